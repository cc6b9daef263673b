package concept

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var (
	trained = []string{"IsA", "", "PartOf"}
	// stated has two relations that the network does not know.
	stated = &Graph{Relations: []string{"PartOf", "eats", "IsA", "drinks"}}
	kindOf = []int{2, 1, 0, 1}
)

func noise(r *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(r.NormFloat64()) / 4
	}
	return values
}

func randomLayer(r *rand.Rand, in, out int) Layer {
	return Layer{in, out, noise(r, 2*len(trained)*in*out), noise(r, in*out), noise(r, out)}
}

func randomPart(r *rand.Rand, nodes, edges int) Part {
	part := Part{Nodes: upTo(nodes)}
	for range edges {
		part.Edges = append(part.Edges, Edge{r.Int32N(int32(nodes)), r.Int32N(4), r.Int32N(1 + r.Int32N(int32(nodes)))})
	}
	return part
}

// byTheFormula sends each message by itself.
func byTheFormula(l Layer, part Part, x []float32) []float32 {
	var out []float32
	senders := map[[2]int][]int32{}
	for _, e := range part.Edges {
		forth, back := [2]int{int(e.Tail), kindOf[e.Relation]}, [2]int{int(e.Head), len(trained) + kindOf[e.Relation]}
		senders[forth], senders[back] = append(senders[forth], e.Head), append(senders[back], e.Tail)
	}
	for node := range part.Nodes {
		row := slices.Clone(l.Bias)
		send := func(from int, weights []float32, share float32) {
			for i, w := range weights[:l.In*l.Out] {
				row[i%l.Out] += share * w * x[from*l.In+i/l.Out]
			}
		}
		send(node, l.Root, 1)
		for kind := range 2 * len(trained) {
			all := senders[[2]int{node, kind}]
			for _, from := range all {
				send(int(from), l.Weight[kind*l.In*l.Out:], 1/float32(len(all)))
			}
		}
		out = append(out, row...)
	}
	return out
}

func TestTheNetworkFollowsItsFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		widths := rapid.SliceOfN(rapid.SampledFrom([]int{1, 5, 16, 64, 70}), 3, 3).Draw(t, "widths")
		nodes := rapid.IntRange(0, 20).Draw(t, "nodes")
		part := randomPart(r, nodes, rapid.IntRange(0, 4*nodes).Draw(t, "edges"))
		first, second, x := randomLayer(r, widths[0], widths[1]), randomLayer(r, widths[1], widths[2]), noise(r, nodes*widths[0])
		hidden := byTheFormula(first, part, x)
		for i, v := range hidden {
			hidden[i] = max(v, 0)
		}
		n, err := NewRGCN(trained, first, second)
		require.NoError(t, err)
		got, err := n.Run(context.Background(), stated, part, x)
		require.NoError(t, err)
		require.InDeltaSlice(t, byTheFormula(second, part, hidden), got, 1e-4)
	})
}

func TestMoreCoresGiveTheSameBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := rand.New(rand.NewPCG(1, 2))
	n, err := NewRGCN(trained, randomLayer(r, 8, 8), randomLayer(r, 8, 3))
	require.NoError(t, err)
	for _, nodes := range []int{2, 500} {
		part, x := randomPart(r, nodes, 3*minShardMessages), noise(r, nodes*8)
		var results [2][]float32
		for i, cores := range []int{1, 5} {
			runtime.GOMAXPROCS(cores)
			results[i], err = n.Run(t.Context(), stated, part, x)
			require.NoError(t, err)
		}
		assert.Equal(t, results[0], results[1])
	}
}

func TestTheNetworkRefusesWhatDoesNotFit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	l := randomLayer(r, 2, 3)
	for cause, try := range map[string]func() (*RGCN, error){
		"twice":    func() (*RGCN, error) { return NewRGCN([]string{"", "IsA", "IsA"}, l) },
		`named ""`: func() (*RGCN, error) { return NewRGCN([]string{"a", "b", "c"}, l) },
		"no layer": func() (*RGCN, error) { return NewRGCN(trained) },
		"layer 1":  func() (*RGCN, error) { return NewRGCN(trained[:2], l) },
		"layer 2":  func() (*RGCN, error) { return NewRGCN(trained, l, l) },
	} {
		_, err := try()
		assert.ErrorContains(t, err, cause)
	}
	n, err := NewRGCN(trained, l)
	require.NoError(t, err)
	one, x := Part{Nodes: upTo(1)}, noise(r, 2)
	_, err = n.Run(t.Context(), stated, one, x[:1])
	require.ErrorContains(t, err, "1 values for 1 nodes")
	for _, e := range []Edge{{0, 0, 1}, {-1, 0, 0}, {0, 4, 0}} {
		_, err = n.Run(t.Context(), stated, Part{Nodes: one.Nodes, Edges: []Edge{e}}, x)
		require.ErrorContains(t, err, "outside")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = n.Run(ended, stated, one, x)
	require.ErrorIs(t, err, context.Canceled)
}
