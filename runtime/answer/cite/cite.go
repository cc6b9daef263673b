// Package cite puts an answer's evidence into words, for a terminal or a page.
package cite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
)

// Place says where a passage is: its file, its place there, its title and its heading.
func Place(p answer.Passage) string {
	place := strings.Join(append([]string{p.Source}, p.Where(p.Sheet)...), ", ")
	for _, part := range []string{p.Title, p.Heading} {
		if part != "" {
			place += " > " + part
		}
	}
	return place
}

// Basis says in a sentence whether an answer rests on the knowledge or on a guess.
func Basis(r *answer.Result) string {
	switch {
	case r.Grounded && (r.Guess.Answer == "" || r.Form == answer.WholePassage || r.Form == answer.Record):
		return "From the knowledge."
	case r.Grounded:
		return fmt.Sprintf("From the knowledge; the model's own guess was %q (%.2f).", r.Guess.Answer, r.Guess.Confidence)
	case r.Retrieved:
		return "The model's own guess: no passage had a better answer."
	}
	return "The model's own guess: nothing was retrieved."
}

// Piece is a part of a text.
type Piece struct {
	Text   string
	Marked bool
}

// Pieces cuts a text at its marks, which may be in any order, overlap, or lie past its end.
func Pieces(text string, marks []answer.Span) (pieces []Piece) {
	runes, at := []rune(text), 0
	upTo := func(end int, marked bool) {
		if end = min(end, len(runes)); end > at {
			pieces, at = append(pieces, Piece{string(runes[at:end]), marked}), end
		}
	}
	for _, m := range slices.SortedFunc(slices.Values(marks), func(a, b answer.Span) int { return cmp.Compare(a.Start, b.Start) }) {
		upTo(m.Start, false)
		upTo(m.End, true)
	}
	upTo(len(runes), false)
	return pieces
}
