package plaid

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCellsFindCentroidsAsNearAsTryingAll(t *testing.T) {
	l := newLanguage(48, 3000)
	c := must(Train(t.Context(), l.passages(2500, 8), TrainOptions{Width: 48, Vectors: 4_500_000}))
	require.Greater(t, c.Centroids(), cellsFromCentroids)
	rows := append(must(allRows(l.passages(600, 8), 48)), make([]float32, 48))
	exact, near := make([]ranked, len(rows)), make([]ranked, len(rows))
	require.NoError(t, c.assign(t.Context(), len(rows), rounding(rows), func(row int, centroid ranked) { near[row] = centroid }))
	require.NotNil(t, c.cells.all)
	same := 0
	for first := 0; first < len(rows); first += 100 { // too few for cells
		few := rows[first:min(first+100, len(rows))]
		require.NoError(t, c.assign(t.Context(), len(few), rounding(few), func(row int, centroid ranked) { exact[first+row] = centroid }))
	}
	for i := range rows {
		require.LessOrEqual(t, near[i].score(), exact[i].score())
		same += oneIf(near[i] == exact[i])
	}
	require.Greater(t, same, len(rows)*95/100)
}
