package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/document"
)

const (
	width     = 128 // the paper's
	relations = 34  // as many as ConceptNet's common ones
)

// randomTriples are distinct. In a skewed graph, as in ConceptNet, a few nodes
// and relations have most edges. An even one has the most distinct pairs of a node
// and a relation, which is the worst case for us.
func randomTriples(r *rand.Rand, skewed bool) []document.Passage {
	draw := func(n int, power float64) int {
		if !skewed {
			power = 1
		}
		return int(float64(n) * math.Pow(r.Float64(), power))
	}
	var triples []document.Passage
	for seen := map[[3]int]bool{}; len(triples) < *edges; {
		edge := [3]int{draw(*nodes, 2), draw(relations, 3), draw(*nodes, 2)}
		if len(triples) < *nodes {
			edge[0] = len(triples) // so that every node has an edge
		}
		if edge[0] != edge[2] && !seen[edge] {
			seen[edge] = true
			triples = append(triples, document.Passage{Source: "random.tsv", Triple: &document.Triple{
				Head: fmt.Sprint("node ", edge[0]), Relation: fmt.Sprint("relation ", edge[1]), Tail: fmt.Sprint("node ", edge[2]),
			}})
		}
	}
	return triples
}

func noise(r *rand.Rand, n int, scale float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(r.NormFloat64() * scale)
	}
	return values
}

func randomLayer(r *rand.Rand, relations int) concept.Layer {
	scale := 1 / math.Sqrt(width)
	return concept.Layer{
		In: width, Out: width,
		Weight: noise(r, 2*relations*width*width, scale), Root: noise(r, width*width, scale), Bias: noise(r, width, 1),
	}
}
