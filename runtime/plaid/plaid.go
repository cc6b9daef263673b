// Package plaid ranks passages by late interaction: a passage scores the sum,
// over the rows of a query, of the row's best dot product with any of the
// passage's vectors (MaxSim).
//
// Train makes a Codebook, which compresses each vector to a centroid and a
// residual of 2 or 4 bits a value. A SegmentWriter writes compressed passages
// with their inverted lists, OpenSegment reads them in place, and an Index
// searches any number of segments that share a codebook, or earlier forms of one
// that was extended.
//
// Codebooks, segments and indexes never change, and are safe for concurrent
// use. Scores are computed in integers, so every kernel gives the same results.
// The formats are little-endian, and are read only on such machines.
package plaid

import (
	"errors"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// Errors that callers can tell apart with errors.Is.
var (
	ErrInvalid = errors.New("invalid vectors")
	ErrCorrupt = errors.New("corrupt data")
)

// Kernel names the instructions in use: the fastest that the CPU has, or those
// that the environment variable UNIRVQA_KERNEL names.
func Kernel() (string, error) {
	set, err := kernel.Default()
	if err != nil {
		return "", err
	}
	return set.Name, nil
}

// Kernels lists the kernels that this CPU can run, fastest first.
func Kernels() []string {
	var names []string
	for _, set := range kernel.Available() {
		names = append(names, set.Name)
	}
	return names
}
