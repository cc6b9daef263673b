package plaid

import (
	"context"
	"math"
	"slices"
	"sync"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// Centroids grow with the root of an index, so trying them all for each vector
// would make a build grow faster than its input. Many are therefore grouped in
// cells, and a vector tries only those of the cells that are nearest to it.
const (
	// Below this many, trying them all is cheap, and a little more exact.
	cellsFromCentroids = 1 << 14
	// cellsFromRows is the least work that repays the grouping.
	cellsFromRows = 2048
	// A vector tries one cell in this many.
	cellsPerTry = 6
)

type cell struct {
	members   []int
	centroids []byte // padded to a whole tile
}

// cells are made on first use.
type cells struct {
	once    sync.Once
	err     error
	centres *Codebook
	all     []cell
	// every names each row of the largest cell.
	every []kernel.Token
}

func (c *Codebook) centroidRows() Matrix {
	m := Matrix{Rows: c.Centroids(), Width: c.Width(), Data: make([]float32, c.Centroids()*c.Width())}
	for i := range m.Data {
		m.Data[i] = float32(int(c.centroids[i]) - kernel.Zero)
	}
	return m
}

// group runs k-means on the centroids themselves.
func (g *cells) group(ctx context.Context, c *Codebook) (err error) {
	rows, _ := allRows([]Matrix{c.centroidRows()}, c.Width()) // they are finite
	g.all = make([]cell, int(math.Sqrt(float64(len(rows)))))
	if g.centres, err = newCodebook(c.Width(), c.Bits(), len(g.all), len(rows)); err != nil {
		return err
	}
	for i := range g.all {
		g.centres.setCentroid(i, rows[i*len(rows)/len(g.all)])
	}
	nearest, err := g.centres.fit(ctx, rows, 0)
	for i, centre := range nearest {
		cell := &g.all[centre.id()]
		cell.members, cell.centroids = append(cell.members, i), append(cell.centroids, c.centroid(i)...)
		if len(cell.members) > len(g.every) {
			g.every = append(g.every, kernel.Token(len(g.every)))
		}
	}
	for i := range g.all {
		g.all[i].centroids = append(g.all[i].centroids, make([]byte, kernel.Tile*c.Width())...)
	}
	return err
}

// cellSearch is the memory that one core needs for a run of rows.
type cellSearch struct {
	table
	run     rounded
	tries   [][]int32 // for each cell, the rows that try it
	centres []ranked
	nearest []ranked
}

func (c *Codebook) assignByCells(ctx context.Context, n int, rows rowSource, found func(row int, centroid ranked)) error {
	g := c.cells
	if g.once.Do(func() { g.err = g.group(context.WithoutCancel(ctx), c) }); g.err != nil {
		return g.err
	}
	return inParts(ctx, n, cellsFromRows, func(s *cellSearch, first, end int) error {
		s.run.take(c.Width(), rows, first, end)
		s.chooseCells(c, end-first)
		for i, tries := range s.tries {
			for block := range slices.Chunk(tries, kernel.Lanes) {
				s.try(c, &g.all[i], block)
			}
		}
		for r, centroid := range s.nearest {
			found(first+r, centroid)
		}
		return nil
	})
}

func (s *cellSearch) chooseCells(c *Codebook, rows int) {
	s.tries, s.nearest = resized(s.tries, len(c.cells.all)), resized(s.nearest, rows)
	for i := range s.tries {
		s.tries[i] = s.tries[i][:0]
	}
	for first := 0; first < rows; first += kernel.Lanes {
		s.reset(c.Width())
		for row := first; row < min(first+kernel.Lanes, rows); row++ {
			s.addRow(s.run.row(row))
		}
		s.fill(c.cells.centres, c.kernel)
		for lane := range s.rows {
			s.centres = s.centres[:0]
			for i := range s.scores {
				if len(c.cells.all[i].members) > 0 {
					s.centres = append(s.centres, rank(int32(s.scores[i][lane]), i))
				}
			}
			for _, centre := range best(s.centres, len(s.tries)/cellsPerTry) {
				s.tries[centre.id()] = append(s.tries[centre.id()], int32(first+lane))
			}
			s.nearest[first+lane] = math.MaxUint64
		}
	}
}

// try holds up to kernel.Lanes rows against a cell's centroids.
func (s *cellSearch) try(c *Codebook, cell *cell, rows []int32) {
	s.reset(c.Width())
	for _, row := range rows {
		s.addRow(s.run.row(int(row)))
	}
	n := len(cell.members)
	s.scores = resized(s.scores, kernel.Padded(n))[:n]
	var maxima kernel.Scores
	c.kernel.Dots(s.scores, cell.centroids, n, &s.block)
	c.kernel.MaxRows(&maxima, s.scores, c.cells.every[:n])
	for lane, row := range rows {
		if top := int32(maxima[lane]); top >= s.nearest[row].score() {
			at := 0
			for s.scores[at][lane] != maxima[lane] {
				at++
			}
			s.nearest[row] = min(s.nearest[row], rank(top, cell.members[at]))
		}
	}
}
