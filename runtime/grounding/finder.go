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

// overlap is the terms of a text that a node's name has.
type overlap struct {
	// rarity is the sum of theirs, and which has a bit for each.
	rarity float32
	which  uint64
}

// shared gives the overlap of each node that has one, and the rarity of all the terms that the graph has.
func (f *Finder) shared(terms []string) (byNode map[int32]overlap, all float32) {
	byNode = map[int32]overlap{}
	for i, t := range terms {
		if nodes := f.nodesWith[t]; len(nodes) > 0 {
			rarity := f.rarity(t)
			all += rarity
			for _, node := range nodes {
				o := byNode[node]
				byNode[node] = overlap{o.rarity + rarity, o.which | 1<<(i%64)}
			}
		}
	}
	return byNode, all
}

// activation says how far the cues point at a node. Each value is from 0 to 1.
type activation struct {
	// covered is the share of its name that the question has, and explains the share of the question that it has.
	covered, explains float32
	// tag and caption say that it is seen, and shown that the question takes it to be in the photo.
	tag, caption, shown float32
	which               uint64
}

func (a activation) asked() float32 { return a.covered * float32(math.Sqrt(float64(a.explains))) }
func (a activation) seen() float32  { return max(a.tag, a.caption, a.shown) }

// beside is a as the neighbour of b. "Alarm clock" is not asked for by the word that names its neighbour "clock".
func (a activation) beside(b activation) activation {
	if a.covered < 0.99 && a.which&^b.which == 0 {
		a.covered, a.explains = 0, 0
	}
	return a
}

const (
	// faint is the activation below which a node's edges are not looked at.
	faint = 0.1
	// shownWeight is low, since a question mostly points with a word as wide as "animal".
	shownWeight = 0.4
)

func (f *Finder) activate(c Cues, q question) map[int32]activation {
	active := map[int32]activation{}
	inQuestion, all := f.shared(q.asked)
	for node, o := range inQuestion {
		active[node] = activation{covered: o.rarity / f.weights[node], explains: o.rarity / all, which: o.which}
	}
	see := func(terms []string, weight float32, value func(*activation) *float32) {
		inCue, _ := f.shared(terms)
		for node, o := range inCue {
			covered, a := o.rarity/f.weights[node], active[node]
			*value(&a) = max(*value(&a), weight*covered*covered*covered)
			active[node] = a
		}
	}
	for _, cue := range c.Tags {
		see(textTerms(cue.Text), cue.Weight, func(a *activation) *float32 { return &a.tag })
	}
	for _, cue := range c.Caption {
		see(textTerms(cue.Text), cue.Weight, func(a *activation) *float32 { return &a.caption })
	}
	see(slices.Compact(slices.Sorted(slices.Values(q.shown))), shownWeight, func(a *activation) *float32 { return &a.shown })
	return active
}

// named says how far a question names each relation.
func (f *Finder) named(q question) []float32 {
	shares := make([]float32, len(f.Relations))
	for r, terms := range f.relationTerms {
		shares[r] = q.names(f.Relations[r], terms)
	}
	return shares
}
