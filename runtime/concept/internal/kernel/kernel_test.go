package kernel

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Small whole numbers add and multiply exactly, in any order.
func values(t *rapid.T, n int) []float32 {
	all, state := make([]float32, n), rapid.Uint32().Draw(t, "seed")
	for i := range all {
		state = state*1664525 + 1013904223
		all[i] = float32(int(state>>28) - 8)
	}
	return all
}

func TestMean(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := Block * rapid.IntRange(1, 3).Draw(t, "blocks")
		table, rows := values(t, 9*width), rapid.SliceOfN(rapid.Int32Range(0, 8), 1, 20).Draw(t, "rows")
		want := make([]float32, width)
		for i := range want {
			for _, row := range rows {
				want[i] += table[int(row)*width+i] / float32(len(rows))
			}
		}
		for _, s := range Available() {
			got := values(t, width)
			s.Mean(got, table, rows)
			require.InDeltaSlice(t, want, got, 1e-5, s.Name)
		}
	})
}

func TestMultiplyAdd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		depth, width := rapid.IntRange(1, 70).Draw(t, "in"), rapid.IntRange(1, 140).Draw(t, "out")
		weights := values(t, depth*width)
		for _, s := range Available() {
			var in, got, want [Tile][]float32
			for i := range Tile {
				in[i], got[i] = values(t, depth), values(t, Padded(width)+1)
				want[i] = append(want[i], got[i]...)
				for j, w := range weights {
					want[i][j%width] += in[i][j/width] * w
				}
			}
			s.MultiplyAdd(&got, &in, s.Pack(weights, depth, width))
			require.Equal(t, want, got, s.Name)
		}
	})
}

func TestTheSetFollowsTheSearchKernel(t *testing.T) {
	for _, s := range Available() {
		assert.Same(t, s, For(s.Name+"-vnni"))
	}
	assert.Same(t, &portable, For("another"))
}
