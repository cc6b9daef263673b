package plaid

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheStagesAllocateNothing(t *testing.T) {
	for _, width := range []int{32, 128} {
		l := newLanguage(width, 500)
		passages := l.passages(3000, 4)
		x := indexOf(passages, width, 4)
		query, trace := l.queryFor(passages[0], 50), Trace{}
		s := &search{Index: x, set: x.codebook.kernel, trace: &trace}
		run := func() {
			s.scoreCentroids(query, queryScale(query))
			must(0, s.narrow(t.Context(), SearchOptions{K: 10}))
		}
		run() // two buffers trade places, so each must have grown
		assert.Zero(t, testing.AllocsPerRun(5, run), "width %d", width)
		for _, stage := range []Stage{trace.Centroids, trace.Walk, trace.Interact, trace.Estimate, trace.Rescore} {
			assert.Positive(t, stage.Bytes, "width %d", width)
		}
	}
}

func TestZeroRowsAndEmptyPassagesChangeNoStagedResult(t *testing.T) {
	l := newLanguage(64, 500)
	passages := l.passages(3500, 4)
	for i := 100; i < len(passages); i += 9 {
		passages[i] = Matrix{}
	}
	x := indexOf(passages, 64, 4)
	for i := range 10 {
		query := l.queryFor(passages[i], 12)
		padded := Matrix{Rows: 32, Width: 64, Data: slices.Concat(query.Data, make([]float32, 20*64))}
		want := must(x.Search(t.Context(), query, SearchOptions{}))
		require.Equal(t, i, want[0].Passage)
		require.Equal(t, want, must(x.Search(t.Context(), padded, SearchOptions{})))
	}
	zero := Matrix{Rows: 3, Width: 64, Data: make([]float32, 3*64)}
	require.Equal(t, []Result{{}, {Passage: 1}}, must(x.Search(t.Context(), zero, SearchOptions{K: 2})))
}

func TestAStagedSearchReturnsKWhateverIsDeleted(t *testing.T) {
	l := newLanguage(32, 500)
	passages := l.passages(30_000, 1)
	whole := indexOf(passages, 32, 4)
	query := l.queryFor(passages[0], 1)
	var deleted Bitmap
	for _, r := range must(whole.Search(t.Context(), query, SearchOptions{K: 10_000, Exact: true})) {
		deleted.Add(r.Passage) // all that the walk can reach
	}
	x := must(NewIndex(whole.codebook, Part{whole.parts[0].Segment, deleted}))
	for _, k := range []int{1, 10, 200} {
		results := must(x.Search(t.Context(), query, SearchOptions{K: k}))
		require.Len(t, results, k)
		require.False(t, slices.ContainsFunc(results, func(r Result) bool { return deleted.Has(r.Passage) }))
	}
}
