package concept

import (
	"cmp"
	"maps"
	"slices"
)

// Part is some nodes of a graph, with the edges among them.
type Part struct {
	// Nodes are the graph's numbers.
	Nodes []int32
	// Edges have places in Nodes for their ends, and the graph's relations.
	Edges []Edge
	// EdgeIDs are the graph's numbers for Edges.
	EdgeIDs []int32
}

func upTo(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

// Whole is all of the graph.
func (g *Graph) Whole() Part { return Part{upTo(len(g.Nodes)), g.Edges, upTo(len(g.Edges))} }

// Among is the part that has the given nodes, which are distinct, in their order.
func (g *Graph) Among(nodes []int32) Part {
	part, places := Part{Nodes: nodes}, make(map[int32]int32, len(nodes))
	for i, node := range nodes {
		places[node] = int32(i)
	}
	for i, node := range nodes {
		for _, id := range g.Touching(node) {
			if e := g.Edges[id]; e.Head == node {
				if tail, ok := places[e.Tail]; ok {
					part.Edges, part.EdgeIDs = append(part.Edges, Edge{int32(i), e.Relation, tail}), append(part.EdgeIDs, id)
				}
			}
		}
	}
	return part
}

// Around cuts the graph to the seeds and their neighbours: at most limit nodes,
// the seeds first. Where neighbours must be left out, each seed shares a vote
// among those that it has in each file. So the neighbours of several seeds, or of
// a rare one, come first, and a large file does not crowd out a small one.
func (g *Graph) Around(seeds []int32, limit int) Part {
	var nodes []int32
	votes, isSeed := map[int32]float64{}, map[int32]bool{}
	for _, seed := range seeds {
		if !isSeed[seed] && len(nodes) < limit {
			nodes, isSeed[seed] = append(nodes, seed), true
		}
	}
	for _, seed := range nodes {
		inFile := map[string]float64{}
		for _, id := range g.Touching(seed) {
			for _, origin := range g.Origins(id) {
				inFile[origin.Source]++
			}
		}
		for _, id := range g.Touching(seed) {
			if other := g.Edges[id].Other(seed); !isSeed[other] {
				for _, origin := range g.Origins(id) {
					votes[other] += 1 / inFile[origin.Source]
				}
			}
		}
	}
	neighbours := slices.SortedFunc(maps.Keys(votes), func(a, b int32) int {
		return cmp.Or(cmp.Compare(votes[b], votes[a]), len(g.Touching(b))-len(g.Touching(a)), int(a-b))
	})
	return g.Among(append(nodes, neighbours[:min(len(neighbours), max(0, limit-len(nodes)))]...))
}
