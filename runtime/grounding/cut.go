package grounding

import (
	"cmp"
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/document"
)

const (
	// MaxEdges bounds a cut.
	MaxEdges = 128
	// maxSpokes bounds the edges that a node brings in for its own sake, so that "person" leaves room for others.
	maxSpokes = 16
	// NodeCues is the number of values that describe a node.
	NodeCues = 16
)

// Cut is the part of a graph that bears on a question. Its edges are best first,
// and its nodes in the order of their first edges.
type Cut struct {
	concept.Part
	Graph *concept.Graph
	// Names spells each node as its first edge does.
	Names []string
	// Cues has NodeCues values for each node.
	Cues []float32
	// Origins has a passage that states each edge, and Scores how well the edge fits.
	Origins []*document.Passage
	Scores  []float32
}

// Keep says whether a passage may be used. Nil keeps all.
type Keep func(*document.Passage) bool

// Origin is the first kept passage that states an edge, if there is one.
func (f *Finder) Origin(edge int32, keep Keep) *document.Passage {
	for _, p := range f.Origins(edge) {
		if keep == nil || keep(p) {
			return p
		}
	}
	return nil
}

// Has says whether a node has an edge that is kept.
func (f *Finder) Has(node int32, keep Keep) bool {
	return slices.ContainsFunc(f.Touching(node), func(edge int32) bool { return f.Origin(edge, keep) != nil })
}

type candidate struct {
	edge, from int32
	score      float32
	// joins says that both ends are active.
	joins bool
}

// rank scores the edges of active nodes. The best join what is asked to what is seen, by a relation that the question names.
func (f *Finder) rank(active map[int32]activation, named []float32) (all []candidate) {
	strength := func(a activation) float32 { return max(a.asked(), a.seen()) }
	for node, a := range active {
		if strength(a) < faint {
			continue
		}
		// By itself, what is seen matters less if it is as rare as "we person", or as common as "person".
		degree := float64(len(f.Touching(node)))
		alone := 0.15 * a.seen() * float32(degree/(degree+2)/math.Sqrt(1+degree/300))
		for _, id := range f.Touching(node) {
			e := f.Edges[id]
			other := e.Other(node)
			if cmp.Or(cmp.Compare(strength(a), strength(active[other])), cmp.Compare(other, node)) < 0 {
				continue // it is ranked from its stronger end
			}
			a, b := a.beside(active[other]), active[other].beside(a)
			score := max(a.asked()*(b.seen()+0.15), b.asked()*(a.seen()+0.15)) + alone*a.seen()*(1+named[e.Relation])
			all = append(all, candidate{id, node, score * (1 + named[e.Relation]/2), min(a.asked(), b.seen()) >= faint || min(a.seen(), b.asked()) >= faint})
		}
	}
	slices.SortFunc(all, func(a, b candidate) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(len(f.Origins(b.edge))-len(f.Origins(a.edge)), f.fame(b)-f.fame(a), int(a.edge-b.edge))
	})
	return all
}

// fame is the number of edges at a candidate's far end.
func (f *Finder) fame(c candidate) int { return len(f.Touching(f.Edges[c.edge].Other(c.from))) }

// Cut gives the edges that fit the cues best, among those that a kept passage states.
func (f *Finder) Cut(c Cues, keep Keep) *Cut {
	question := parse(c.Question)
	active, named := f.activate(c, question), f.named(question)
	cut, places, spokes := &Cut{Graph: f.Graph}, map[int32]int32{}, map[int32]int{}
	place := func(node int32, name string) int32 {
		if _, ok := places[node]; !ok {
			places[node], cut.Nodes, cut.Names = int32(len(cut.Nodes)), append(cut.Nodes, node), append(cut.Names, name)
		}
		return places[node]
	}
	for _, best := range f.rank(active, named) {
		if len(cut.Edges) == MaxEdges {
			break
		}
		if !best.joins && spokes[best.from] == maxSpokes {
			continue
		}
		origin := f.Origin(best.edge, keep)
		if origin == nil {
			continue
		}
		if !best.joins {
			spokes[best.from]++
		}
		e := f.Edges[best.edge]
		e.Head = place(e.Head, origin.Triple.Head)
		e.Tail = place(e.Tail, origin.Triple.Tail)
		cut.Edges, cut.EdgeIDs = append(cut.Edges, e), append(cut.EdgeIDs, best.edge)
		cut.Origins, cut.Scores = append(cut.Origins, origin), append(cut.Scores, best.score)
	}
	cut.describe(active, named)
	return cut
}

// describe gives each node its own activation, and the most that any of its edges leads to.
// An RGCN averages over neighbours, in which the one that matters would be lost.
func (c *Cut) describe(active map[int32]activation, named []float32) {
	c.Cues = make([]float32, len(c.Nodes)*NodeCues)
	for i, node := range c.Nodes {
		a, degree := active[node], float32(len(c.Graph.Touching(node)))
		copy(c.Cues[i*NodeCues:], []float32{a.covered, a.explains, a.asked(), a.tag, a.caption, degree / (degree + 50)})
	}
	for rank, e := range c.Edges {
		score, relation := c.Scores[rank], named[e.Relation]
		for end, place := range [2]int32{e.Head, e.Tail} {
			other, asEnd := active[c.Nodes[e.Other(place)]].beside(active[c.Nodes[place]]), [2]float32{}
			asEnd[end] = score
			reached := []float32{
				asEnd[0], asEnd[1], score / cmp.Or(c.Scores[0], 1), 1 / float32(1+rank), other.covered, other.explains, other.asked(), other.seen(),
				relation * other.asked(), relation * other.seen(),
			}
			cues := c.Cues[(int(place)+1)*NodeCues-len(reached):]
			for i, value := range reached {
				cues[i] = max(cues[i], value)
			}
		}
	}
}

// Touching lists the places in Edges of a node's edges, best first.
func (c *Cut) Touching(place int) (edges []int) {
	for i, e := range c.Edges {
		if int(e.Head) == place || int(e.Tail) == place {
			edges = append(edges, i)
		}
	}
	return edges
}

// Place finds a name among the nodes. It is -1 for one that is not there.
func (c *Cut) Place(name string) int {
	if len(c.Nodes) > 0 {
		if node, ok := c.Graph.Find(name); ok {
			return slices.Index(c.Nodes, node)
		}
	}
	return -1
}
