package plaid

import (
	"iter"
	"math/bits"
)

// Bitmap is a set of passage numbers. Nil is the empty set.
type Bitmap []byte

// Has says whether i is in the set.
func (b Bitmap) Has(i int) bool { return i/8 < len(b) && b[i/8]>>(i%8)&1 != 0 }

// Add puts i in the set.
func (b *Bitmap) Add(i int) {
	if missing := i/8 + 1 - len(*b); missing > 0 {
		*b = append(*b, make([]byte, missing)...)
	}
	(*b)[i/8] |= 1 << (i % 8)
}

// All yields the members in rising order.
func (b Bitmap) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, eight := range b {
			for ; eight != 0; eight &= eight - 1 {
				if !yield(8*i + bits.TrailingZeros8(eight)) {
					return
				}
			}
		}
	}
}

// Keep removes the members that other lacks.
func (b *Bitmap) Keep(other Bitmap) {
	*b = (*b)[:min(len(*b), len(other))]
	for i := range *b {
		(*b)[i] &= other[i]
	}
}
