package plaid

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"sync/atomic"
	"unsafe"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

var segmentMagic = [8]byte{'P', 'L', 'A', 'I', 'D', 'S', 'G', '1'}

// A segment is laid out so that it can be written as a stream and read in place:
//
//	residuals   packed, vector after vector
//	padding     kernel.Slack zeros or more, to a multiple of 64
//	tokens      uint32 for each vector
//	starts      uint32 for each passage and one more: its first vector
//	checksums   uint32 for each passage: the CRC-32C of its residuals
//	lists       uint32 for each centroid and one more: its first posting
//	postings    uint32 passage numbers, rising within each list
//	footer      segmentFooter
//	checksum    uint32: the CRC-32C of all from the padding on
type segmentFooter struct {
	Passages, Vectors, Postings uint32
	Codebook                    uint32 // its checksum
	Magic                       [8]byte
}

func paddedResiduals(n int) int { return (n + kernel.Slack + 63) &^ 63 }

// Segment is an immutable run of passages, numbered from zero.
type Segment struct {
	codebook                           *Codebook
	residuals                          []byte
	tokens                             []kernel.Token
	starts, checksums, lists, postings []uint32
	checksum                           uint32
	verified                           []atomic.Bool
}

// OpenSegment reads a segment in place: data, typically a mapped file, must
// outlive it. Residuals, nine tenths of the bytes, are checked when first read,
// and all else now.
func OpenSegment(data []byte, c *Codebook) (*Segment, error) {
	var f segmentFooter
	end := len(data) - 4
	footer := end - binary.Size(f)
	if footer < 0 {
		return nil, fmt.Errorf("%w: the segment is cut short", ErrCorrupt)
	}
	if _, err := binary.Decode(data[footer:], binary.LittleEndian, &f); err != nil || f.Magic != segmentMagic {
		return nil, fmt.Errorf("%w: not a whole segment of this version", ErrCorrupt)
	}
	passages, vectors := int(f.Passages), int(f.Vectors)
	residuals := vectors * c.residualBytes()
	at := paddedResiduals(residuals)
	if f.Codebook != c.checksum || at+4*(vectors+2*passages+c.Centroids()+2+int(f.Postings)) != footer {
		return nil, fmt.Errorf("%w: the segment does not match its size or its codebook", ErrCorrupt)
	}
	s := &Segment{codebook: c, residuals: data[:residuals], checksum: binary.LittleEndian.Uint32(data[end:])}
	if crc32.Checksum(data[residuals:end], castagnoli) != s.checksum {
		return nil, fmt.Errorf("%w: the segment fails its checksum", ErrCorrupt)
	}
	s.tokens = column(data, &at, vectors)
	s.starts = column(data, &at, passages+1)
	s.checksums = column(data, &at, passages)
	s.lists = column(data, &at, c.Centroids()+1)
	s.postings = column(data, &at, int(f.Postings))
	s.verified = make([]atomic.Bool, passages)
	if !s.inBounds() {
		return nil, fmt.Errorf("%w: the segment points outside itself", ErrCorrupt)
	}
	return s, nil
}

// column views n words of data at *at, and moves past them.
func column(data []byte, at *int, n int) []uint32 {
	words := unsafe.Slice((*uint32)(unsafe.Pointer(&data[*at])), n)
	*at += 4 * n
	return words
}

// inBounds guards the assembly, which checks no index, against a segment that
// was written wrongly but has a true checksum.
func (s *Segment) inBounds() bool {
	centroids, passages := s.codebook.Centroids(), s.Passages()
	return slices.IsSorted(s.starts) && int(s.starts[passages]) == len(s.tokens) &&
		slices.IsSorted(s.lists) && int(s.lists[centroids]) == len(s.postings) &&
		!slices.ContainsFunc(s.tokens, func(t kernel.Token) bool { return kernel.Centroid(t) >= centroids }) &&
		!slices.ContainsFunc(s.postings, func(p uint32) bool { return int(p) >= passages })
}

// Passages is the number of passages.
func (s *Segment) Passages() int { return len(s.checksums) }

// Rows is the number of vectors in passage i.
func (s *Segment) Rows(i int) int { return int(s.starts[i+1] - s.starts[i]) }

// Checksum covers the whole segment, as SegmentWriter.Finish returned it.
func (s *Segment) Checksum() uint32 { return s.checksum }

func (s *Segment) tokensOf(i int) []kernel.Token { return s.tokens[s.starts[i]:s.starts[i+1]] }

// Passage returns passage i, which shares the segment's memory.
func (s *Segment) Passage(i int) (Compressed, error) {
	size := s.codebook.residualBytes()
	p := Compressed{s.tokensOf(i), s.residuals[int(s.starts[i])*size : int(s.starts[i+1])*size]}
	if !s.verified[i].Load() {
		if crc32.Checksum(p.residuals, castagnoli) != s.checksums[i] {
			return Compressed{}, fmt.Errorf("%w: the vectors of passage %d fail their checksum", ErrCorrupt, i)
		}
		s.verified[i].Store(true)
	}
	return p, nil
}

// Verify checks all that OpenSegment left for later.
func (s *Segment) Verify() error {
	for i := range s.Passages() {
		if _, err := s.Passage(i); err != nil {
			return err
		}
	}
	return nil
}
