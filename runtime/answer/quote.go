package answer

import (
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/document"
)

// quotation is a reading, as its passage has it.
type quotation struct {
	text string
	// within is the sentence or row that it rests on.
	within extent
	// marks are its words there. There are none for "yes", or for words of the title.
	marks []extent
}

// statements gives the rows and the sentences of a hit's text that may answer.
func statements(h hit) (all []extent) {
	rows := rowsOf(h)
	for start, end := range document.Sentences(h.Text) {
		x := extent{start, end}
		if i := slices.IndexFunc(rows, func(r row) bool { return r.holds(x) }); i >= 0 {
			x = rows[i].extent
		}
		if !slices.Contains(h.otherRows, x) {
			all = append(all, x)
		}
	}
	return slices.Compact(all)
}

// quote finds a reading in its passage, in the statement that has most of the
// question. A number is taken from there with its sign and unit, since readers drop
// both, and cannot spell "µ" or "Ω".
func quote(question string, h hit, reading string) quotation {
	places := locate(h.Text, reading)
	if words := terms(reading); places == nil && len(words) == 2 && hasDigit(words[0].stem) {
		places = locate(h.Text, words[0].of(reading))
	}
	q, most := quotation{text: reading, within: extent{0, len(h.Text)}}, -1.0
	for _, x := range statements(h) {
		worth, marks := covered(question, h.Title, x.of(h.Text)), []extent(nil)
		if i := slices.IndexFunc(places, x.holds); i >= 0 && !yesOrNo(reading) {
			worth, marks = worth+2, places[i:i+1]
		}
		if worth > most {
			q.within, q.marks, most = x, marks, worth
		}
	}
	if q.marks == nil || !hasDigit(q.marks[0].of(h.Text)) {
		return q
	}
	// Of two cells or places with the same digits, the reading's own sign tells which it meant.
	for _, x := range places {
		if q.within.holds(x) && key(measured(question, h.Text, x).of(h.Text)) == key(reading) {
			q.marks = []extent{x}
			break
		}
	}
	for _, r := range rowsOf(h) {
		i := slices.IndexFunc(r.cells, func(c cell) bool { return c.value.holds(q.marks[0]) })
		if i >= 0 && figure.MatchString(r.cells[i].value.of(h.Text)) {
			c := r.bestCell(question, h.Text, r.cells[i])
			return quotation{c.measured(h.Text), q.within, []extent{c.value}}
		}
	}
	x := measured(question, h.Text, q.marks[0])
	x.start, x.end = max(x.start, q.within.start), min(x.end, q.within.end)
	if strings.Count(x.of(h.Text), "(") > strings.Count(x.of(h.Text), ")") && strings.HasPrefix(h.Text[x.end:q.within.end], ")") {
		x.end++
	}
	return quotation{x.of(h.Text), q.within, []extent{x}}
}

func (q quotation) support(h hit) *Support {
	s := &Support{Passage: h.ID, Text: q.within.of(h.Text), Marks: []Span{}}
	for _, x := range q.marks {
		s.Marks = append(s.Marks, x.span(h.Text, q.within))
	}
	return s
}
