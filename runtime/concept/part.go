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
