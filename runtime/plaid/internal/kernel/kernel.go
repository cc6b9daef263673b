// Package kernel holds the inner loops of building and search: a portable
// version of each, and generated assembly that gives the same bits.
//
// All work on a block of Lanes query rows at once, in 16-bit integers. Stored
// vectors are bytes with Zero added, no longer than MaxStoredNorm; query rows
// are no longer than MaxQueryNorm. So every dot product fits 16 bits, and a
// kernel may let its partial sums wrap.
package kernel

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"
)

//go:generate go run ./gen -out kernel_amd64.s -stubs stubs_amd64.go -pkg kernel

const (
	// Lanes is the number of query rows in a Block.
	Lanes = 32
	// Tile is the number of vectors to which Dots rounds its work up.
	Tile = 8
	// Slack is how far Unpack may read and write past its input and output.
	Slack = 64

	// Zero is the stored byte that stands for 0. Stored bytes are below 128, so
	// AVX2's saturating multiply-add never saturates.
	Zero          = 64
	MaxStoredNorm = 128
	MaxQueryNorm  = 255
)

// Scores holds a value for each row of a Block.
type Scores = [Lanes]int16

// A Token packs a centroid's number (20 bits), that centroid's weight (4 bits)
// and the residual's weight (8 bits), from the lowest bit up.
type Token = uint32

// A weight of n stands for n*step/WeightOne.
const (
	MaxCentroids = 1 << 20
	WeightOne    = 1 << 14
	CentroidStep = 1088
	ResidualStep = 128
)

// NewToken packs its arguments, which must fit their fields.
func NewToken(centroid, centroidWeight, residualWeight int) Token {
	return Token(centroid | centroidWeight<<20 | residualWeight<<24)
}

// Centroid returns the number of the token's centroid.
func Centroid(t Token) int { return int(t % MaxCentroids) }

// Weights returns the centroid's and the residual's weights, times WeightOne.
func Weights(t Token) (centroid, residual int32) {
	return int32(t>>20&15) * CentroidStep, int32(t>>24) * ResidualStep
}

// Hit is a token's position, and a bit for each lane in which it has reached a floor.
type Hit = struct{ Token, Lanes uint32 }

// Block is up to Lanes query rows, interleaved four values at a time.
type Block struct {
	values []int8
	bias   Scores // cancels the Zero in stored bytes
}

// Reset makes b a block of zero rows whose width is a multiple of four.
func (b *Block) Reset(width int) {
	b.values = append(b.values[:0], make([]int8, width*Lanes)...)
	b.bias = Scores{}
}

// SetRow gives values to a whole row that is still zero.
func (b *Block) SetRow(row int, values []int8) {
	var sum int16
	for at := 4 * row; len(values) >= 4; at, values = at+4*Lanes, values[4:] {
		*(*[4]int8)(b.values[at:]) = [4]int8(values)
		sum += int16(values[0]) + int16(values[1]) + int16(values[2]) + int16(values[3])
	}
	b.bias[row] = -Zero * sum
}

// Set is one implementation of all the kernels. Its methods check lengths, but
// trust that tokens name rows of the table.
type Set struct {
	Name        string
	dots        func(out []Scores, vectors []byte, query []int8, bias *Scores)
	unpack2     func(out, packed []byte, levels *[16]byte)
	unpack4     func(out, packed []byte, levels *[16]byte)
	maxRows     func(best *Scores, table []Scores, tokens []Token)
	maxScaled   func(best *Scores, table []Scores, tokens []Token, dots []Scores)
	keepLargest func(top, rows []Scores)
	reaching    func(hits []Hit, table []Scores, tokens []Token, floors *Scores, lanes uint32) int
}

// Padded rounds n up to a whole number of tiles.
func Padded(n int) int { return (n + Tile - 1) / Tile * Tile }

// Dots scores n vectors against b. Both slices must have room for Padded(n).
func (s *Set) Dots(out []Scores, vectors []byte, n int, b *Block) {
	if n = Padded(n); n > 0 {
		s.dots(out[:n], vectors[:n*len(b.values)/Lanes], b.values, &b.bias)
	}
}

// Unpack turns each field of 2 or 4 bits, lowest first, into its level. Both
// slices need Slack bytes of capacity to spare.
func (s *Set) Unpack(out, packed []byte, bits int, levels *[16]byte) {
	_, _ = out[:len(packed)*8/bits+Slack], packed[:len(packed)+Slack]
	if bits == 2 {
		s.unpack2(out, packed, levels)
	} else {
		s.unpack4(out, packed, levels)
	}
}

// MaxRows sets best to the largest of the table's rows that tokens name. There
// must be a token.
func (s *Set) MaxRows(best *Scores, table []Scores, tokens []Token) {
	_ = tokens[0]
	s.maxRows(best, table, tokens)
}

// MaxScaled sets best to half the largest weighted sum of a token's row in the
// table and its residual's row in dots. There must be a token.
func (s *Set) MaxScaled(best *Scores, table []Scores, tokens []Token, dots []Scores) {
	_ = dots[len(tokens)-1]
	s.maxScaled(best, table, tokens, dots)
}

// KeepLargest merges rows into top, which holds each lane's largest values in falling order.
func (s *Set) KeepLargest(top, rows []Scores) {
	_, _ = top[0], rows[0]
	s.keepLargest(top, rows)
}

// Reaching lists the tokens whose row of the table is at least floors in any of
// lanes. There must be a token, and room in hits for all.
func (s *Set) Reaching(hits []Hit, table []Scores, tokens []Token, floors *Scores, lanes uint32) []Hit {
	_ = hits[len(tokens)-1]
	return hits[:s.reaching(hits, table, tokens, floors, lanes)]
}

// Prefetch starts to bring values into the cache.
func Prefetch[T byte | uint32](values []T) {
	prefetch(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0)))))
}

// Available lists the sets that this CPU can run, fastest first.
func Available() []*Set { return append(accelerated(), &portable) }

// Named returns the available set of that name, or the fastest for "".
func Named(name string) (*Set, error) {
	var names []string
	for _, s := range Available() {
		if name == "" || name == s.Name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return nil, fmt.Errorf("kernel %q does not run on this CPU; use one of %s", name, strings.Join(names, ", "))
}

// Default returns the set that UNIRVQA_KERNEL names, or else the fastest.
var Default = sync.OnceValues(func() (*Set, error) {
	s, err := Named(os.Getenv("UNIRVQA_KERNEL"))
	if err != nil {
		return nil, fmt.Errorf("UNIRVQA_KERNEL: %w", err)
	}
	return s, nil
})
