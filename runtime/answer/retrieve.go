package answer

import (
	"cmp"
	"context"
	"slices"

	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// hit is a retrieved passage with its MaxSim for each query row.
type hit struct {
	knowledge.Hit
	index     *knowledge.Index
	relevance float64
	// rank orders hits.
	rank float64
}

type hitKey struct {
	index *knowledge.Index
	id    string
}

func (h hit) key() hitKey { return hitKey{h.index, h.ID} }

type search struct {
	index *knowledge.Index
	opts  knowledge.SearchOptions
}

// search searches all indexes as one: they share a retriever, so their scores
// compare. Where the subject is certain, its own passages come first.
func (e *Engine) search(ctx context.Context, question string, s subject, query plaid.Matrix, opts knowledge.SearchOptions) ([]hit, error) {
	searches := s.searches(opts)
	for _, x := range e.indexes {
		searches = append(searches, search{x, opts})
	}
	var hits []hit
	seen := map[hitKey]bool{}
	for _, search := range searches {
		found, err := search.index.Search(ctx, query, search.opts)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			if seen[hitKey{search.index, f.ID}] {
				continue
			}
			h := hit{Hit: f, index: search.index, relevance: float64(f.Score) / float64(query.Rows)}
			if h.rank = h.relevance; s.certain() {
				h.rank += max(-1, e.bearing(question, s, h))
			}
			hits, seen[hitKey{search.index, f.ID}] = append(hits, h), true
		}
	}
	return best(hits, opts.K), nil
}

func best(hits []hit, count int) []hit {
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.rank, a.rank) })
	return hits[:min(len(hits), count)]
}

func passages(hits []hit) []Passage {
	out := make([]Passage, len(hits))
	for i, h := range hits {
		out[i] = Passage{
			ID: h.ID, Source: h.Source, Title: h.Title, Heading: h.Heading, Text: h.Text, Score: float64(h.Score),
			Sheet: h.Sheet, Place: h.Place, Link: h.Link, Metadata: h.Metadata, Triple: h.Triple,
		}
	}
	return out
}
