package eval

import (
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/eval/score"
)

// Scores are shares from 0 to 1, or means, of all questions.
type Scores struct {
	ExactMatch float64 `json:"exactMatch"`
	// VQAScore is the papers' formula, and VQAOfficial that of the benchmark's script.
	VQAScore      float64 `json:"vqaScore"`
	VQAOfficial   float64 `json:"vqaOfficial"`
	TokenF1       float64 `json:"tokenF1"`
	RetrievalRate float64 `json:"retrievalRate"`
}

// Report holds a run's scores.
type Report struct {
	Questions int `json:"questions"`
	Scores
	// Top3 is the share with an exact match among a kbcen model's three best answers.
	Top3 *float64 `json:"top3,omitempty"`
	// Declined is the share that got no answer. Those count as wrong in Scores.
	Declined float64 `json:"declined"`
	// CalibrationError is the mean gap between confidence and exact match over the
	// Calibration's bins, weighted by their sizes. Both leave out what was declined.
	CalibrationError *float64 `json:"calibrationError,omitempty"`
	Calibration      []Bin    `json:"calibration,omitempty"`
	// PRR is pseudo-relevance recall: the text of a returned passage contains an
	// accepted answer. A question that retrieved nothing is a miss.
	PRR float64 `json:"prr"`
	// PRRAt5 and PRRAt10 are that of the best passages for every question, if the rows have them.
	PRRAt5  *float64 `json:"prrAt5,omitempty"`
	PRRAt10 *float64 `json:"prrAt10,omitempty"`
	// Splits has the scores of each part of a set that has parts.
	Splits     map[string]Scores `json:"splits,omitempty"`
	Comparison *Comparison       `json:"comparison,omitempty"`
	Latency    Latency           `json:"latency"`
	// Reused counts the results that came from the journal, with the times they took then.
	Reused int `json:"reused,omitempty"`
	// Rows are in the order of the questions.
	Rows []Row `json:"rows,omitempty"`
}

// Latency is the time that a question took, in milliseconds.
type Latency struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	// Stages has the mean of each stage, over all questions.
	Stages answer.Timings `json:"stages"`
}

// Row is one question and what became of it.
type Row struct {
	ID string `json:"id"`
	// Image is the photo's path, as the run opened it.
	Image    string         `json:"image,omitempty"`
	Question string         `json:"question"`
	Answers  []string       `json:"answers"`
	Split    string         `json:"split,omitempty"`
	Result   *answer.Result `json:"result"`
	Findings *Findings      `json:"findings,omitempty"`
	// Correct says that the answer is an exact match, or a number in the accepted range.
	Correct bool `json:"correct"`
	// InTop3 says that of one of a kbcen model's three best answers.
	InTop3       bool    `json:"inTop3,omitempty"`
	Milliseconds float64 `json:"milliseconds"`
}

func newRow(q Question, result *answer.Result, milliseconds float64) Row {
	row := Row{ID: q.ID, Image: q.Image, Question: q.Question, Answers: q.Answers, Split: q.Split, Result: result, Milliseconds: milliseconds}
	if row.Correct = q.accepts(result.Answer); result.Graph != nil {
		row.InTop3 = slices.ContainsFunc(result.Graph.Top, func(c answer.Choice) bool { return q.accepts(c.Answer) })
	}
	return row
}

func (row Row) correct() bool   { return row.Correct }
func (row Row) retrieved() bool { return row.Result.Retrieved }

func (row Row) declined() bool { return row.Result.Declined != "" }

func mean(rows []Row, value func(Row) float64) float64 {
	sum := 0.0
	for _, row := range rows {
		sum += value(row)
	}
	return sum / float64(len(rows))
}

func share(rows []Row, holds func(Row) bool) float64 {
	return mean(rows, func(row Row) float64 {
		if holds(row) {
			return 1
		}
		return 0
	})
}

func scoresOf(rows []Row) Scores {
	by := func(metric func(string, []string) float64) float64 {
		return mean(rows, func(row Row) float64 { return metric(row.Result.Answer, row.Answers) })
	}
	return Scores{share(rows, Row.correct), by(score.VQA), by(score.OfficialVQA), by(score.TokenF1), share(rows, Row.retrieved)}
}

// Summarize scores rows, which may come from several runs.
func Summarize(rows []Row) *Report {
	r := &Report{Questions: len(rows), Rows: rows}
	if len(rows) == 0 {
		return r
	}
	r.Scores, r.Splits, r.Latency = scoresOf(rows), splitsOf(rows), latencyOf(rows)
	r.Declined = share(rows, Row.declined)
	r.Calibration, r.CalibrationError = calibrationOf(rows)
	if slices.ContainsFunc(rows, func(row Row) bool { return row.Result.Graph != nil }) {
		r.Top3 = new(share(rows, func(row Row) bool { return row.InTop3 }))
	}
	r.PRR = share(rows, func(row Row) bool {
		return slices.ContainsFunc(row.Result.Passages, func(p answer.Passage) bool { return row.answeredBy(p.Text) })
	})
	if !slices.ContainsFunc(rows, func(row Row) bool { return row.Findings == nil }) {
		r.PRRAt5, r.PRRAt10 = recall(rows, 5), recall(rows, recallDepth)
	}
	return r
}

func (row Row) answeredBy(passage string) bool { return score.PseudoRelevant(passage, row.Answers) }

func recall(rows []Row, k int) *float64 {
	return new(share(rows, func(row Row) bool {
		best := row.Findings.Best
		return slices.ContainsFunc(best[:min(k, len(best))], row.answeredBy)
	}))
}

func splitsOf(rows []Row) map[string]Scores {
	parts := map[string][]Row{}
	for _, row := range rows {
		parts[row.Split] = append(parts[row.Split], row)
	}
	if len(parts) == 1 {
		return nil
	}
	splits := map[string]Scores{}
	for name, part := range parts {
		splits[name] = scoresOf(part)
	}
	return splits
}

func latencyOf(rows []Row) Latency {
	times := make([]float64, len(rows))
	for i, row := range rows {
		times[i] = row.Milliseconds
	}
	slices.Sort(times)
	l := Latency{Mean: mean(rows, func(row Row) float64 { return row.Milliseconds }), P50: nearestRank(times, 50), P95: nearestRank(times, 95)}
	for i, stage := range stages(&l.Stages) {
		*stage = mean(rows, func(row Row) float64 { return *stages(&row.Result.Timings)[i] })
	}
	return l
}

func stages(t *answer.Timings) []*float64 {
	return []*float64{&t.Photo, &t.Vision, &t.Guess, &t.Link, &t.Query, &t.Search, &t.Read, &t.Graph, &t.Total}
}

func nearestRank(sorted []float64, percentile int) float64 {
	return sorted[int(math.Ceil(float64(percentile*len(sorted))/100))-1]
}
