package plaid

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// groupSize is the number of consecutive centroids that share a maximum. A
// row's best centroids lie in its best groups, so few others are looked at.
const groupSize = 32

// wholeGroup names each row of a group once.
var wholeGroup = func() (tokens [groupSize]kernel.Token) {
	for i := range tokens {
		tokens[i] = kernel.Token(i)
	}
	return tokens
}()

// table holds the scores of every centroid for one block of rows.
type table struct {
	block  kernel.Block
	rows   int
	scores []kernel.Scores
	groups []kernel.Scores
}

// resized returns a slice of length n, in s's memory if that is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (t *table) reset(width int) {
	t.block.Reset(width)
	t.rows = 0
}

// addRow scales a row and adds it to the block.
func (t *table) addRow(row []float32, scale float64) {
	for i, v := range row {
		t.block.Set(t.rows, i, int8(round(float64(v)*scale, math.MaxInt8)))
	}
	t.rows++
}

// fill scores the centroids, a few groups at a time while they are in cache.
func (t *table) fill(c *Codebook, set *kernel.Set) {
	const chunk = 8 * groupSize
	n := c.Centroids()
	t.scores = resized(t.scores, kernel.Padded(n))[:n]
	t.groups = resized(t.groups, (n+groupSize-1)/groupSize)
	for first := 0; first < n; first += chunk {
		end := min(first+chunk, n)
		set.Dots(t.scores[first:], c.centroids[first*c.Width():], end-first, &t.block)
		for g := first; g < end; g += groupSize {
			set.MaxRows(&t.groups[g/groupSize], t.scores[g:], wholeGroup[:min(groupSize, end-g)])
		}
	}
}

func (t *table) group(g int) []kernel.Scores {
	return t.scores[g*groupSize : min((g+1)*groupSize, len(t.scores))]
}

// nearest returns a row's best centroid.
func (t *table) nearest(row int) ranked {
	g, top := argmax(t.groups, row)
	i, _ := argmax(t.group(g), row)
	return rank(int32(top), g*groupSize+i)
}

func argmax(scores []kernel.Scores, row int) (at int, top int16) {
	top = scores[0][row]
	for i := range scores {
		if s := scores[i][row]; s > top {
			at, top = i, s
		}
	}
	return at, top
}

// assign finds the nearest centroid of each row, on all cores, and hands it to
// found, which must be safe for concurrent use.
func (c *Codebook) assign(ctx context.Context, rows [][]float32, found func(row int, centroid ranked)) error {
	var workers errgroup.Group
	var taken atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() error {
			var t table
			for ctx.Err() == nil {
				first := int(taken.Add(kernel.Lanes)) - kernel.Lanes
				if first >= len(rows) {
					return nil
				}
				t.reset(c.Width())
				for _, row := range rows[first:min(first+kernel.Lanes, len(rows))] {
					t.addRow(row, scaleTo(row, queryUnit))
				}
				t.fill(c, c.kernel)
				for r := range t.rows {
					found(first+r, t.nearest(r))
				}
			}
			return ctx.Err()
		})
	}
	return workers.Wait()
}

// allRows checks the matrices and lists their rows.
func allRows(matrices []Matrix, width int) ([][]float32, error) {
	var rows [][]float32
	for _, m := range matrices {
		if err := m.Check(width); err != nil {
			return nil, err
		}
		for i := range m.Rows {
			rows = append(rows, m.Row(i))
		}
	}
	return rows, nil
}
