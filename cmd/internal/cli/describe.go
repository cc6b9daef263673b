package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/answer/cite"
)

// DescribeAnswer prints an answer, what it rests on, and the passages that were read.
func DescribeAnswer(w io.Writer, r *answer.Result) {
	switch {
	case r.Declined != "":
		Line(w, "No answer. %s", r.Declined)
	case r.Form == answer.WholePassage || r.Form == answer.Record:
		DescribeText(w, r.Answer, "", nil)
	default:
		Line(w, "%s", r.Answer)
	}
	fmt.Fprintln(w)
	if r.Declined == "" {
		Line(w, "Confidence %.2f. %s", r.Confidence, cite.Basis(r))
	}
	if r.Reflection.Reason != "" {
		Line(w, "%s", r.Reflection.Reason)
	}
	if DescribeRecognition(w, r.Recognition); r.Subject != "" && len(r.Matches) == 0 {
		Line(w, "The photo shows: %s.", r.Subject)
	}
	describeSupport(w, r)
	if r.Graph != nil {
		describeTrace(w, r.Graph)
		return
	}
	for i, p := range r.Passages {
		if p.Answer != "" && r.Declined == "" {
			fmt.Fprintln(w)
			DescribePassage(w, i+1, p)
		}
	}
}

func describeSupport(w io.Writer, r *answer.Result) {
	s := r.Support
	if s == nil {
		return
	}
	fmt.Fprintln(w)
	if r.Form != answer.WholePassage && r.Form != answer.Record { // those are quotations themselves
		var text strings.Builder
		for _, piece := range cite.Pieces(s.Text, s.Marks) {
			if piece.Marked {
				piece.Text = "«" + piece.Text + "»"
			}
			text.WriteString(piece.Text)
		}
		DescribeText(w, text.String(), "", nil)
	}
	if i := slices.IndexFunc(r.Passages, func(p answer.Passage) bool { return p.ID == s.Passage }); i >= 0 {
		Line(w, "   — %s", strings.TrimSpace(cite.Place(r.Passages[i])+" "+r.Passages[i].Link))
	}
}

func describeTrace(w io.Writer, g *answer.GraphTrace) {
	list := func(name string, items []string) {
		for _, item := range items {
			Line(w, "%-10s%s", name, item)
			name = ""
		}
	}
	var top, concepts, triples []string
	for _, c := range g.Top {
		top = append(top, fmt.Sprintf("%s (%.2f, %s head)", c.Answer, c.Score, c.Head))
	}
	for _, c := range g.Concepts {
		concepts = append(concepts, fmt.Sprintf("%s (%s)", c.Name, strings.Join(c.From, ", ")))
	}
	for _, t := range g.Triples {
		place := cite.Place(answer.Passage{Source: t.Source, Place: t.Place})
		triples = append(triples, fmt.Sprintf("%s —%s→ %s (%s)", t.Head, t.Relation, t.Tail, place))
	}
	fmt.Fprintln(w)
	list("Top", top)
	if Line(w, "%-10s%s", "Caption", g.Caption); len(concepts) > 0 {
		Line(w, "%-10s%s", "Concepts", strings.Join(concepts, "; "))
	}
	list("Triples", triples)
}

// DescribePassage prints a passage under its rank and place.
func DescribePassage(w io.Writer, rank int, p answer.Passage) {
	reading := ""
	if p.Answer != "" {
		reading = fmt.Sprintf(", read as %q", p.Answer)
	}
	Line(w, "%d. %s (score %.1f%s)", rank, cite.Place(p), p.Score, reading)
	DescribeText(w, p.Text, p.Link, p.Metadata)
}

// DescribeText prints a document's words, indented.
func DescribeText(w io.Writer, text, link string, metadata map[string]string) {
	lines := strings.Split(text, "\n")
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		lines = append(lines, fmt.Sprintf("[%s=%s]", key, metadata[key]))
	}
	if link != "" {
		lines = append(lines, link)
	}
	for _, line := range lines {
		Line(w, "   %s", line)
	}
}

// DescribeRecognition prints the things of the knowledge that a photo matched.
func DescribeRecognition(w io.Writer, r answer.Recognition) {
	if r.Matched != nil && !*r.Matched {
		fmt.Fprintln(w, "Nothing in the knowledge matched.")
	}
	for _, m := range r.Matches {
		Line(w, "Matches %s (%s, score %.2f).", m.Title, m.ID, m.Score)
	}
}
