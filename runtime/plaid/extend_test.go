package plaid

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnExtendedCodebookSearchesItsEarlierSegments(t *testing.T) {
	l, other := newLanguage(32, 200), newLanguage(32, 400)
	other.words = other.words[200:]
	old, added := l.passages(2000, 4), other.passages(1000, 4)
	base := must(Train(t.Context(), old, TrainOptions{Width: 32}))
	extended := must(Train(t.Context(), added, TrainOptions{Width: 32, Base: base, Vectors: 13_500, Added: 4500}))
	require.Equal(t, base.Centroids()+centroidsFor(13_500)/3, extended.Centroids())
	parts := []Part{{Segment: must(OpenSegment(segmentBytes(base, old), base))}, {Segment: must(OpenSegment(segmentBytes(extended, added), extended))}}
	x := must(NewIndex(extended, parts...))
	for part, passages := range [][]Matrix{old, added} {
		for _, p := range passages[:20] {
			top := must(x.Search(t.Context(), p, SearchOptions{}))[0]
			require.Equal(t, part, top.Part)
			require.InDelta(t, p.Rows, top.Score, 0.02*float64(p.Rows))
		}
	}
	_, err := NewIndex(base, parts...)
	require.Error(t, err)
	_, err = NewIndex(must(Train(t.Context(), added, TrainOptions{Width: 32, Vectors: 100_000})), parts[0])
	require.Error(t, err)
}
