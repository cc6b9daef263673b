package answer

import (
	"cmp"
	"context"
	"slices"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// hit is a retrieved passage with its MaxSim for each query row.
type hit struct {
	knowledge.Hit
	index     *knowledge.Index
	relevance float64
	// rank orders hits.
	rank float64
}

type search struct {
	index *knowledge.Index
	opts  knowledge.SearchOptions
}

// retrieve searches all indexes as one: they share a retriever, so their scores
// compare. Where the subject is certain, its own passages come first.
func (e *Engine) retrieve(ctx context.Context, question string, s subject, opts knowledge.SearchOptions, clock *stopwatch) ([]hit, error) {
	text := question
	if s.seen() {
		text = fill(e.manifest.Prompts.Query, question, s.shows(), "")
	}
	query, err := e.model.EncodeQuery(ctx, text)
	if err != nil {
		return nil, err
	}
	clock.lap(&clock.timings.Query)
	searches := s.searches(opts)
	for _, x := range e.indexes {
		searches = append(searches, search{x, opts})
	}
	type key struct {
		index *knowledge.Index
		id    string
	}
	var hits []hit
	seen := map[key]bool{}
	for _, search := range searches {
		found, err := search.index.Search(ctx, query, search.opts)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			if seen[key{search.index, f.ID}] {
				continue
			}
			h := hit{Hit: f, index: search.index, relevance: float64(f.Score) / float64(query.Rows)}
			if h.rank = h.relevance; s.certain() {
				h.rank += max(-1, e.bearing(question, s, h))
			}
			hits, seen[key{search.index, f.ID}] = append(hits, h), true
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.rank, a.rank) })
	clock.lap(&clock.timings.Search)
	return hits[:min(len(hits), opts.K)], nil
}

func passages(hits []hit) []Passage {
	out := make([]Passage, len(hits))
	for i, h := range hits {
		out[i] = Passage{
			ID: h.ID, Source: h.Source, Title: h.Title, Heading: h.Heading, Text: h.Text, Score: float64(h.Score),
			Sheet: h.Sheet, Place: h.Place, Link: h.Link, Metadata: h.Metadata,
		}
	}
	return out
}
