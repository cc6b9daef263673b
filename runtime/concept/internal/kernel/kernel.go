// Package kernel holds the two inner loops of a graph convolution: a portable
// version of each, and assembly that differs from it only in rounding.
package kernel

import (
	"slices"
	"strings"
)

//go:generate go run ./gen -out kernel_amd64.s -stubs stubs_amd64.go -pkg kernel

const (
	// Block divides the length of every row.
	Block = 64
	// Tile is how many rows are multiplied at once.
	Tile = 6
)

// Padded rounds a width up to whole blocks.
func Padded(width int) int { return (width + Block - 1) / Block * Block }

// Set is one implementation of the kernels.
type Set struct {
	Name string
	// panel is how many columns multiply makes.
	panel int
	// sum sets a block to scale times the sum of the table's blocks at rows times stride.
	sum func(out, table []float32, rows []int32, stride int, scale float32)
	// multiply adds, to a panel of each row of out from column on, its row of in times the weights.
	multiply func(out, in *[Tile][]float32, weights []float32, column int)
}

// Available lists the sets that this CPU can run, fastest first.
func Available() []*Set { return append(accelerated(), &portable) }

// For returns the set that goes with the search kernel of that name.
func For(search string) *Set {
	sets := Available()
	if i := slices.IndexFunc(sets, func(s *Set) bool { return strings.HasPrefix(search, s.Name) }); i >= 0 {
		return sets[i]
	}
	return &portable
}

// Mean sets out to the mean of some rows of a table that is as wide. It trusts
// that there is a row, and that the table has them all.
func (s *Set) Mean(out, table []float32, rows []int32) {
	for at := 0; at < len(out); at += Block {
		s.sum(out[at:at+Block], table[at:], rows, len(out), 1/float32(len(rows)))
	}
}

// Matrix is weights in the order in which a set reads them: panel by panel.
type Matrix struct {
	in, out int
	values  []float32
}

// Pack takes row-major weights, and pads their rows with zeros.
func (s *Set) Pack(weights []float32, in, out int) Matrix {
	m := Matrix{in, Padded(out), make([]float32, in*Padded(out))}
	for column := 0; column < out; column += s.panel {
		for row := range in {
			copy(m.values[column*in+row*s.panel:], weights[row*out+column:row*out+min(out, column+s.panel)])
		}
	}
	return m
}

// MultiplyAdd adds each row of in, times a matrix that s packed, to its row of
// out. The rows of out must be distinct, unless their result is not wanted.
func (s *Set) MultiplyAdd(out, in *[Tile][]float32, m Matrix) {
	for i := range Tile {
		_, _ = out[i][m.out-1], in[i][m.in-1]
	}
	for column := 0; column < m.out; column += s.panel {
		s.multiply(out, in, m.values[column*m.in:][:s.panel*m.in], column)
	}
}
