package plaid

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"
)

// The checksum is mended after each change, to reach the checks behind it.
func FuzzOpenSegment(f *testing.F) {
	passages := newLanguage(32, 5).passages(300, 1)
	c := must(Train(context.Background(), passages, TrainOptions{Width: 32}))
	whole := segmentBytes(c, passages)
	residuals := len(must(OpenSegment(whole, c)).residuals)
	for at := 0; at < len(whole)-residuals; at += 293 {
		f.Add(uint16(at), []byte{0xFF, 0xFF, 0x0F})
	}
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		data := slices.Clone(whole)
		columns := data[residuals : len(data)-4]
		copy(columns[int(at)%len(columns):], patch)
		binary.LittleEndian.PutUint32(data[len(data)-4:], crc32.Checksum(columns, castagnoli))
		s, err := OpenSegment(data, c)
		if err != nil {
			return
		}
		results, err := must(NewIndex(c, Part{Segment: s})).Search(t.Context(), passages[0], SearchOptions{K: 3})
		if err == nil && len(results) != min(3, s.Passages()) {
			t.Fatalf("got %d results", len(results))
		}
	})
}
