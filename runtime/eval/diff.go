package eval

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Diff compares two runs on the questions that both asked.
type Diff struct {
	// Before and After score those questions alone, and have no rows.
	Before *Report `json:"before"`
	After  *Report `json:"after"`
	// OnlyBefore and OnlyAfter count the other questions.
	OnlyBefore int `json:"onlyBefore"`
	OnlyAfter  int `json:"onlyAfter"`
	// Conditions are those that differ.
	Conditions []Change `json:"conditions"`
	// Fixed went from wrong to right, and Broken the other way.
	Fixed  []Flip `json:"fixed"`
	Broken []Flip `json:"broken"`
	// PValue is the chance of so uneven a split between the two, if neither run is the better (McNemar's exact test).
	PValue float64 `json:"pValue"`

	earlier map[string]Row
}

// Change is a value in each of two runs.
type Change struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Flip is a question that just one of two runs got right, with both answers.
type Flip struct {
	ID       string `json:"id"`
	Question string `json:"question"`
	Before   string `json:"before"`
	After    string `json:"after"`
}

// Earlier gives the first run's row with the id, question and accepted answers of one of the second's.
func (d *Diff) Earlier(row Row) (Row, bool) {
	was, ok := d.earlier[row.ID]
	return was, ok && was.Question == row.Question && slices.Equal(was.Answers, row.Answers)
}

// NewDiff compares two runs that have their rows.
func NewDiff(before, after *Record) (*Diff, error) {
	d := &Diff{Conditions: []Change{}, Fixed: []Flip{}, Broken: []Flip{}, earlier: map[string]Row{}}
	for _, row := range before.Rows {
		d.earlier[row.ID] = row
	}
	var were, are []Row
	for _, row := range after.Rows {
		was, ok := d.Earlier(row)
		if !ok {
			continue
		}
		were, are = append(were, was), append(are, row)
		switch flip := (Flip{row.ID, row.Question, was.Result.Answer, row.Result.Answer}); {
		case row.Correct && !was.Correct:
			d.Fixed = append(d.Fixed, flip)
		case was.Correct && !row.Correct:
			d.Broken = append(d.Broken, flip)
		}
	}
	if len(are) == 0 {
		return nil, errors.New("the two runs share no question with the same id, wording and accepted answers")
	}
	d.Before, d.After = before.part(were), after.part(are)
	d.OnlyBefore, d.OnlyAfter, d.PValue = len(before.Rows)-len(were), len(after.Rows)-len(are), signTest(len(d.Fixed), len(d.Broken))
	now := after.Conditions()
	for i, c := range before.Conditions() {
		if c != now[i] {
			d.Conditions = append(d.Conditions, Change{c.Name, c.Value, now[i].Value})
		}
	}
	return d, nil
}

// part scores some of a run's rows, by the scores that the whole has.
func (r *Report) part(rows []Row) *Report {
	part := Summarize(rows)
	if part.Rows = nil; r.CalibrationError == nil {
		part.Calibration, part.CalibrationError = nil, nil
	}
	if r.PRRAt5 == nil {
		part.PRRAt5, part.PRRAt10 = nil, nil
	}
	return part
}

// signTest is the chance that a+b tosses of a fair coin split at least as unevenly as a to b.
func signTest(a, b int) float64 {
	n, tail := float64(a+b), 0.0
	logChance := -n * math.Ln2 // of no heads
	for k := range min(a, b) + 1 {
		tail += math.Exp(logChance)
		logChance += math.Log((n - float64(k)) / float64(k+1))
	}
	return min(2*tail, 1)
}

// Shift is a score in each of two runs.
type Shift struct {
	Name                  string
	Before, After, Change float64
}

// Shifts lists the scores that both runs have.
func (d *Diff) Shifts() (shifts []Shift) {
	now := d.After.Figures()
	for i, was := range d.Before.Figures() {
		if is := now[i]; was.Value != nil && is.Value != nil {
			shifts = append(shifts, Shift{was.Name, *was.Value, *is.Value, *is.Value - *was.Value})
		}
	}
	return shifts
}

// Verdict says in a sentence whether the difference could be chance.
func (d *Diff) Verdict() string {
	const level = 0.05
	verdict := "Chance could explain that"
	if d.PValue < level {
		verdict = "Chance is unlikely to explain that"
	}
	return fmt.Sprintf("Of %d questions, %d were fixed and %d broken. %s (p = %.2g).", d.After.Questions, len(d.Fixed), len(d.Broken), verdict, d.PValue)
}
