package answer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// leastForPassage is the weight from which a passage answers an open question.
const leastForPassage = 0.15

// giveBest answers with the whole of the weightiest passage, if that bears on the question.
func giveBest(question string, hits []hit, weights []float64, result *Result) bool {
	// A table's row tells how to do a thing only if it has the word for that.
	weights, asked := slices.Clone(weights), wantsPassage.ReplaceAllString(topic(question), "")
	for i, h := range hits {
		if len(rowsOf(h)) > 0 && len(telling(asked, h.Title)) > 0 && covered(asked, h.Title, h.Content()) == 0 {
			weights[i] = 0
		}
	}
	if len(hits) == 0 || slices.Max(weights) < leastForPassage {
		return false
	}
	best := slices.Index(weights, slices.Max(weights))
	result.giveWhole(WholePassage, hits[best].focused(), weights[best], hits[best])
	return true
}

func (r *Result) giveWhole(form Form, text string, confidence float64, from hit) {
	r.Form, r.Answer, r.Confidence, r.Grounded = form, text, confidence, true
	r.Support = &Support{Passage: from.ID, Text: from.focused(), Marks: []Span{}}
}

// giveRecord answers with the first passages on the photo's subject, in their
// document's order. If the knowledge lacks the subject, the guess stands.
func (q *Inquiry) giveRecord(ctx context.Context, count int, clock *stopwatch, result *Result) error {
	s, query, err := q.prepare(ctx, clock)
	if err != nil || len(s.items) == 0 {
		return err
	}
	defer clock.lap(&clock.timings.Search)
	it := s.items[0]
	within := knowledge.Tie{Source: it.Source, Document: it.Document}
	if it.id != it.Document { // one of several things in its document
		if within.Spot = it.Spot; it.id != it.Passage {
			within.Spot = it.Section()
		}
	}
	hits, err := search{it.index, knowledge.SearchOptions{K: MaxSearchK, Filter: q.req.Filter, Within: &within}}.run(ctx, query)
	if err != nil || len(hits) == 0 {
		return err
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(a.Page+a.Line+a.Row, b.Page+b.Line+b.Row) })
	hits = hits[:min(len(hits), count)]
	texts := make([]string, len(hits))
	for i, h := range hits {
		if h.Title = ""; i == 0 && h.Text != s.title {
			h.Title = s.title
		}
		texts[i] = h.Content()
	}
	result.Subject, result.Passages = s.title, passages(hits, "")
	result.giveWhole(Record, strings.Join(texts, "\n\n"), s.chance, hits[0])
	return nil
}
