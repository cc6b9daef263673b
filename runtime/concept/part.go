package concept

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
