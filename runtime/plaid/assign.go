package plaid

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
	"unirvqa.io/unirvqa/runtime/vector"
)

// Assigner finds nearest centroids on other hardware than the CPU.
type Assigner interface {
	// Nearest gives each row's centroid of the largest dot product, and of equal
	// ones the first. All values are whole numbers from -127 to 127, so that
	// floating point is exact, and gives the kernels' scores.
	Nearest(ctx context.Context, rows, centroids Matrix) ([]int, error)
}

// On returns the same codebook, with its Compress running on a. Nil is the CPU.
func (c *Codebook) On(a Assigner) *Codebook {
	moved := *c
	moved.assigner = a
	return &moved
}

// rowSource writes row i at the length queryUnit. It is safe for concurrent use.
type rowSource func(to []int8, i int)

func rounding(rows [][]float32) rowSource {
	return func(to []int8, i int) { roundRow(to, rows[i], scaleTo(rows[i], queryUnit)) }
}

// rounded holds rows that will be assigned more than once.
type rounded struct {
	width  int
	values []int8
}

func (r *rounded) take(width int, from rowSource, first, end int) {
	r.width, r.values = width, resized(r.values, (end-first)*width)
	for i := range end - first {
		from(r.row(i), first+i)
	}
}

func (r *rounded) row(i int) []int8 { return r.values[i*r.width:][:r.width] }

func (r *rounded) copyRow(to []int8, i int) { copy(to, r.row(i)) }

// assign finds the nearest centroid of each of n rows, or among very many a near one, on all cores,
// and hands it to found, which must be safe for concurrent use.
func (c *Codebook) assign(ctx context.Context, n int, rows rowSource, found func(row int, centroid ranked)) error {
	if c.assigner != nil {
		return c.assignElsewhere(ctx, n, rows, found)
	}
	if c.Centroids() > cellsFromCentroids && n >= cellsFromRows {
		return c.assignByCells(ctx, n, rows, found)
	}
	return inParts(ctx, n, kernel.Lanes, func(t *table, first, end int) error {
		t.reset(c.Width())
		t.addRows(rows, first, end)
		t.fill(c, c.kernel)
		t.findBest(c.kernel, 1)
		for r, best := range t.best[:t.rows] {
			nearest := rank(0, 0) // for a zero row
			if len(best) > 0 {
				nearest = best[0]
			}
			found(first+r, nearest)
		}
		return nil
	})
}

// assignerRows keeps a call's table of scores to 1 GiB, with the most centroids.
const assignerRows = 1 << 30 / 4 / maxCentroids

func (c *Codebook) assignElsewhere(ctx context.Context, n int, rows rowSource, found func(row int, centroid ranked)) error {
	centroids := c.centroidRows()
	return inParts(ctx, n, assignerRows, func(m *Matrix, first, end int) error {
		*m = Matrix{Rows: end - first, Width: c.Width(), Data: m.Data[:0]}
		values := make([]int8, m.Width)
		for i := first; i < end; i++ {
			rows(values, i)
			m.Data = appendAs(m.Data, values)
		}
		nearest, err := c.assigner.Nearest(ctx, *m, centroids)
		if err != nil {
			return fmt.Errorf("assigning centroids: %w", err)
		}
		for r := range m.Rows {
			score := vector.Dot(centroids.Row(nearest[r]), m.Row(r))
			found(first+r, rank(int32(score), nearest[r]))
		}
		return nil
	})
}

// inParts calls do on all cores for each run of size among n. Each core has a scratch value.
func inParts[T any](ctx context.Context, n, size int, do func(scratch *T, first, end int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() error {
			var scratch T
			for ctx.Err() == nil {
				first := int(taken.Add(int64(size))) - size
				if first >= n {
					return nil
				}
				if err := do(&scratch, first, min(first+size, n)); err != nil {
					return err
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
