package answer

import (
	"context"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/lexicon"
)

// An answer's supporting triples are its best few edges, down to a share of the first one's score.
const (
	maxSupporting   = 3
	supportingShare = 0.5
)

// triples is the one graph of an engine's indexes.
type triples struct {
	*grounding.Finder
	indexOf map[*document.Passage]*knowledge.Index
	// words are the graph's subjects that the model's captions would otherwise lack.
	words lexicon.Lexicon
}

func newTriples(ctx context.Context, m GraphModel, indexes []*knowledge.Index) (t *triples, err error) {
	t = &triples{indexOf: map[*document.Passage]*knowledge.Index{}}
	lists := make([][]document.Passage, len(indexes))
	for i, x := range indexes {
		if lists[i], err = x.Triples(ctx); err != nil {
			return nil, err
		}
		for p := range lists[i] {
			t.indexOf[&lists[i][p]] = x
		}
	}
	t.Finder = grounding.NewFinder(concept.Merge(lists...))
	t.words, err = m.Learn(ctx, grounding.Subjects(t.Graph))
	return t, err
}

func (t *triples) hit(p *document.Passage, score float32) hit {
	h := hit{Hit: knowledge.Hit{Passage: *p, Score: score}, index: t.indexOf[p]}
	h.Link = h.index.LinkTo(p)
	return h
}

// concepts lists the nodes that the cues name in full.
func (t *triples) concepts(cues grounding.Cues, keep grounding.Keep) []Concept {
	all := []Concept{}
	add := func(from string, phrases grounding.Phrases) {
		for _, cue := range phrases {
			for _, node := range t.Activate(cue.Text) {
				name := t.Nodes[node].Name
				switch i := slices.IndexFunc(all, func(c Concept) bool { return c.Name == name }); {
				case i < 0 && t.Has(node, keep):
					all = append(all, Concept{name, []string{from}})
				case i >= 0 && !slices.Contains(all[i].From, from):
					all[i].From = append(all[i].From, from)
				}
			}
		}
	}
	add("tag", cues.Tags)
	add("caption", cues.Caption)
	add("question", grounding.Phrases{{Text: topic(cues.Question)}})
	return all
}

// cite gives a result its passages: the triples that support the node at a place
// of the cut, or none for -1, and then the cut's best others.
func (t *triples) cite(cut *grounding.Cut, place, count int, cues grounding.Cues, result *Result) {
	edges := cut.Touching(place)
	for i, edge := range edges {
		if i == min(count, maxSupporting) || cut.Scores[edge] < supportingShare*cut.Scores[edges[0]] {
			edges = edges[:i]
			break
		}
	}
	supporting := len(edges)
	for edge := 0; edge < len(cut.Edges) && len(edges) < count; edge++ {
		if !slices.Contains(edges[:supporting], edge) {
			edges = append(edges, edge)
		}
	}
	hits := make([]hit, len(edges))
	for i, edge := range edges {
		hits[i] = t.hit(cut.Origins[edge], cut.Scores[edge])
	}
	result.Passages = passages(hits, strings.Join([]string{cues.Question, cues.Tags.String(), cues.Caption.String()}, " "))
	for i, h := range hits[:supporting] {
		result.Passages[i].Answer = result.Answer
		result.Graph.Triples = append(result.Graph.Triples, CitedTriple{*h.Triple, h.ID, h.Source, h.Place})
	}
	if result.Grounded = supporting > 0; result.Grounded {
		places := locate(hits[0].Text, cut.Names[place])
		result.Support = quotation{within: extent{0, len(hits[0].Text)}, marks: places[:min(len(places), 1)]}.support(hits[0])
	}
}

// giveRecord answers with the triples of a name, its own first, and says whether there are any.
func (t *triples) giveRecord(name string, confidence float64, count int, keep grounding.Keep, result *Result) bool {
	node, ok := t.Find(name)
	if !ok {
		return false
	}
	var hits []hit
	var texts []string
	for _, own := range []bool{true, false} {
		for _, edge := range t.Touching(node) {
			if p := t.Origin(edge, keep); p != nil && (t.Edges[edge].Head == node) == own && len(hits) < count {
				hits, texts = append(hits, t.hit(p, 1)), append(texts, p.Text)
			}
		}
	}
	if len(hits) > 0 {
		result.Subject, result.Passages = t.Nodes[node].Name, passages(hits, "")
		result.giveWhole(Record, strings.Join(texts, "\n"), confidence, hits[0])
	}
	return len(hits) > 0
}
