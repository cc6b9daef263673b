package plaid

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFilteredSearchKeepsItsRecall(t *testing.T) {
	const n, queries = 30_000, 30
	l := newLanguage(32, 2000)
	passages := l.passages(n, 4)
	c := must(Train(t.Context(), passages, TrainOptions{Width: 32}))
	var deleted Bitmap
	for p := 0; p < n/2; p += 7 {
		deleted.Add(p)
	}
	x := must(NewIndex(c,
		Part{must(OpenSegment(segmentBytes(c, passages[:n/2]), c)), deleted},
		Part{Segment: must(OpenSegment(segmentBytes(c, passages[n/2:]), c))}))
	r := rand.New(rand.NewPCG(9, 9))
	for _, share := range []float64{0.5, 0.1, 0.01, 0.0001} {
		only, eligible := make([]Bitmap, 2), 0
		for _, p := range r.Perm(n)[:int(share*n)] {
			only[p/(n/2)].Add(p % (n / 2))
			eligible += oneIf(!deleted.Has(p))
		}
		found := 0
		for i := range queries {
			query := l.queryFor(passages[i], 16)
			all := must(x.Search(t.Context(), query, SearchOptions{K: n, Exact: true}))
			want := slices.DeleteFunc(all, func(r Result) bool { return !only[r.Part].Has(r.Passage) })
			got := must(x.Search(t.Context(), query, SearchOptions{Only: only}))
			require.Len(t, got, min(10, eligible))
			require.Subset(t, want, got)
			for _, r := range got {
				found += oneIf(slices.Contains(want[:len(got)], r))
			}
		}
		require.GreaterOrEqual(t, float64(found), 0.97*float64(queries*min(10, eligible)), "with %v passing", share)
	}
	require.Empty(t, must(x.Search(t.Context(), passages[0], SearchOptions{Only: make([]Bitmap, 2)})))
}
