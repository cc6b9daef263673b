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
	// asked says that it has a table's row which the question names, and otherRows are those that it does not.
	asked     bool
	otherRows []extent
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

func (s search) run(ctx context.Context, query plaid.Matrix) ([]hit, error) {
	found, err := s.index.Search(ctx, query, s.opts)
	hits := make([]hit, len(found))
	for i, f := range found {
		relevance := float64(f.Score) / float64(query.Rows)
		hits[i] = hit{Hit: f, index: s.index, relevance: relevance, rank: relevance}
	}
	return hits, err
}

// search searches all indexes as one: they share a retriever, so their scores
// compare. It also looks within each of the items.
func (e *Engine) search(ctx context.Context, items []item, query plaid.Matrix, opts knowledge.SearchOptions) ([]hit, error) {
	searches := within(items, opts)
	for _, x := range e.indexes {
		searches = append(searches, search{x, opts})
	}
	var hits []hit
	seen := map[hitKey]bool{}
	for _, search := range searches {
		found, err := search.run(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, h := range found {
			if !seen[h.key()] {
				hits, seen[h.key()] = append(hits, h), true
			}
		}
	}
	return hits, nil
}

// favour ranks the subject's own passages first.
func (e *Engine) favour(question string, s subject, hits []hit) {
	for i, h := range hits {
		hits[i].rank += max(-1, e.bearing(question, s, h))
	}
}

// askedBonus is added to the relevance of a table's row that the question names.
const askedBonus = 0.1

// candidates gives the passages that may answer, ranked. It leaves out copies, and
// the rows of a table that are on other things than the one asked about.
func (e *Engine) candidates(ctx context.Context, question string, s subject, query plaid.Matrix, opts knowledge.SearchOptions) ([]hit, error) {
	items := s.items
	for _, id := range identifier.FindAllString(question, maxItems) {
		named, err := e.gallery.named(id, opts.Filter)
		if err != nil {
			return nil, err
		}
		items = slices.Concat(items, named[:min(len(named), maxItems)])
	}
	hits, err := e.search(ctx, items, query, opts)
	if s.title != "" {
		e.favour(question, s, hits)
	}
	focus(question, s, hits)
	seen := map[string]bool{}
	return slices.DeleteFunc(best(hits, len(hits)), func(h hit) bool {
		copied := seen[h.Content()]
		seen[h.Content()] = true
		return copied || h.focused() == ""
	}), err
}

func best(hits []hit, count int) []hit {
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.rank, a.rank) })
	return hits[:min(len(hits), count)]
}

// passages marks in each the telling words of asked.
func passages(hits []hit, asked string) []Passage {
	out, stems := make([]Passage, len(hits)), telling(asked, "")
	for i, h := range hits {
		out[i] = Passage{
			ID: h.ID, Source: h.Source, Title: h.Title, Heading: h.Heading, Text: h.Text, Score: float64(h.Score),
			Sheet: h.Sheet, Place: h.Place, Link: h.Link, Metadata: h.Metadata, Triple: h.Triple, Matched: shared(h.Text, stems),
		}
	}
	return out
}
