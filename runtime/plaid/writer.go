package plaid

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// SegmentWriter streams a segment. It holds about eight bytes a vector.
type SegmentWriter struct {
	out               *bufio.Writer
	codebook          *Codebook
	tokens            []kernel.Token
	starts, checksums []uint32
}

// NewSegmentWriter starts a segment of passages that c compressed.
func NewSegmentWriter(w io.Writer, c *Codebook) *SegmentWriter {
	return &SegmentWriter{out: bufio.NewWriterSize(w, 1<<18), codebook: c, starts: []uint32{0}}
}

// Vectors is the number of vectors added so far.
func (w *SegmentWriter) Vectors() int { return len(w.tokens) }

// Add appends a passage.
func (w *SegmentWriter) Add(p Compressed) error {
	if len(w.tokens)+p.Rows() > math.MaxInt32 {
		return errors.New("a segment holds at most 2^31 vectors")
	}
	if len(p.residuals) != p.Rows()*w.codebook.residualBytes() ||
		slices.ContainsFunc(p.tokens, func(t kernel.Token) bool { return kernel.Centroid(t) >= w.codebook.Centroids() }) {
		return errors.New("the passage was compressed by another codebook than the segment's")
	}
	w.tokens = append(w.tokens, p.tokens...)
	w.starts = append(w.starts, uint32(len(w.tokens)))
	w.checksums = append(w.checksums, crc32.Checksum(p.residuals, castagnoli))
	_, err := w.out.Write(p.residuals)
	return err
}

// Finish writes the rest of the segment and returns its checksum.
func (w *SegmentWriter) Finish() (uint32, error) {
	lists, postings := w.invert()
	residuals := len(w.tokens) * w.codebook.residualBytes()
	sum := crc32.New(castagnoli)
	for _, part := range []any{
		make([]byte, paddedResiduals(residuals)-residuals), w.tokens, w.starts, w.checksums, lists, postings,
		segmentFooter{uint32(len(w.checksums)), uint32(len(w.tokens)), uint32(len(postings)), w.codebook.checksum, segmentMagic},
	} {
		if err := binary.Write(io.MultiWriter(w.out, sum), binary.LittleEndian, part); err != nil {
			return 0, err
		}
	}
	if err := binary.Write(w.out, binary.LittleEndian, sum.Sum32()); err != nil {
		return 0, err
	}
	return sum.Sum32(), w.out.Flush()
}

// invert lists each centroid's passages, by a counting sort.
func (w *SegmentWriter) invert() (lists, postings []uint32) {
	centroids := w.codebook.Centroids()
	eachPair := func(visit func(centroid int, passage uint32)) {
		listed := make([]int, centroids) // one more than the last passage seen
		for p := range w.checksums {
			for _, t := range w.tokens[w.starts[p]:w.starts[p+1]] {
				if c := kernel.Centroid(t); listed[c] != p+1 {
					listed[c] = p + 1
					visit(c, uint32(p))
				}
			}
		}
	}
	lists = make([]uint32, centroids+1)
	eachPair(func(c int, _ uint32) { lists[c+1]++ })
	for c := range centroids {
		lists[c+1] += lists[c]
	}
	postings = make([]uint32, lists[centroids])
	next := slices.Clone(lists)
	eachPair(func(c int, p uint32) {
		postings[next[c]] = p
		next[c]++
	})
	return lists, postings
}
