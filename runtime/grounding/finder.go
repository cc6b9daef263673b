package grounding

import (
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/document"
)

// Finder finds the nodes of a graph by the words of their names, so that
// "carrying passengers" meets "carry many passengers". It is safe for concurrent use.
type Finder struct {
	*concept.Graph
	nodesWith map[string][]int32
	// weights has the sum of the rarities of each node's terms.
	weights []float32
	// relationTerms has the terms of each relation's name.
	relationTerms [][]string
}

// NewFinder indexes a graph.
func NewFinder(g *concept.Graph) *Finder {
	f := &Finder{Graph: g, nodesWith: map[string][]int32{}, weights: make([]float32, len(g.Nodes))}
	known := map[string]string{}
	term := func(word string) string {
		t, ok := known[word]
		if !ok {
			t = termOf(word)
			known[word] = t
		}
		return t
	}
	terms := make([][]string, len(g.Nodes))
	for i, n := range g.Nodes {
		terms[i] = termsOf(n.Key, term)
		for _, t := range terms[i] {
			f.nodesWith[t] = append(f.nodesWith[t], int32(i))
		}
	}
	for i := range terms {
		for _, t := range terms[i] {
			f.weights[i] += f.rarity(t)
		}
	}
	for _, name := range g.Relations {
		f.relationTerms = append(f.relationTerms, textTerms(document.RelationWords(name)))
	}
	return f
}

func (f *Finder) rarity(term string) float32 {
	return float32(math.Log1p(float64(len(f.Nodes)) / float64(len(f.nodesWith[term]))))
}

// shared gives, for each node that has any of the terms, the sum of their rarities, and that of all in the graph.
func (f *Finder) shared(terms []string) (byNode map[int32]float32, all float32) {
	byNode = map[int32]float32{}
	for _, t := range terms {
		if nodes := f.nodesWith[t]; len(nodes) > 0 {
			rarity := f.rarity(t)
			all += rarity
			for _, node := range nodes {
				byNode[node] += rarity
			}
		}
	}
	return byNode, all
}

// activation says how far the cues point at a node. Each value is from 0 to 1.
type activation struct {
	// covered is the share of its name that the question has, and explains the share of the question that it has.
	covered, explains float32
	tag, caption      float32
}

func (a activation) asked() float32 { return a.covered * float32(math.Sqrt(float64(a.explains))) }
func (a activation) seen() float32  { return max(a.tag, a.caption) }

// faint is the activation below which a node's edges are not looked at.
const faint = 0.1

func (f *Finder) activate(c Cues, question []string) map[int32]activation {
	active := map[int32]activation{}
	inQuestion, all := f.shared(slices.DeleteFunc(slices.Clone(question), func(t string) bool { return slices.Contains(framingTerms, t) }))
	for node, shared := range inQuestion {
		active[node] = activation{covered: shared / f.weights[node], explains: shared / all}
	}
	see := func(phrases Phrases, value func(*activation) *float32) {
		for _, cue := range phrases {
			inCue, _ := f.shared(textTerms(cue.Text))
			for node, shared := range inCue {
				covered, a := shared/f.weights[node], active[node]
				*value(&a) = max(*value(&a), cue.Weight*covered*covered*covered)
				active[node] = a
			}
		}
	}
	see(c.Tags, func(a *activation) *float32 { return &a.tag })
	see(c.Caption, func(a *activation) *float32 { return &a.caption })
	return active
}

// named gives, for each relation, the share of its name's terms that the question has.
func (f *Finder) named(question []string) []float32 {
	shares := make([]float32, len(f.Relations))
	for r, terms := range f.relationTerms {
		for _, t := range terms {
			if slices.Contains(question, t) {
				shares[r] += 1 / float32(len(terms))
			}
		}
	}
	return shares
}
