package plaid

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

const (
	samplePerCentroid = 40
	maxSample         = 400_000
	maxCentroids      = 1 << 16
)

// quarters is how much of the sample each iteration sees. The first ones only
// place the centroids roughly, for which a few rows each are enough.
var quarters = []int{1, 1, 2, 4, 4, 4}

// passes is the work of training, in passes over the sample.
const passes = 4

// TrainOptions describe the index that a codebook is for.
type TrainOptions struct {
	Width int
	// Bits is 2 or 4. Zero means 4.
	Bits int
	// Vectors is how many the index is expected to hold, if more than the sample.
	Vectors int
	// Base, if set, is extended: its centroids stay as they are, and more are
	// trained for the Added vectors among Vectors, of which the sample is.
	Base  *Codebook
	Added int
	// Assigner may be nil.
	Assigner Assigner
}

func centroidsFor(vectors int) int { return min(int(8*math.Sqrt(float64(vectors))), maxCentroids) }

// centroids is how many are trained. Added vectors get their share of a fresh codebook's.
func (o TrainOptions) centroids() int {
	if o.Base == nil {
		return centroidsFor(o.Vectors)
	}
	return centroidsFor(o.Vectors) * o.Added / max(o.Vectors, 1)
}

// SampleSize is how many vectors Train should see.
func (o TrainOptions) SampleSize() int {
	return min(o.Vectors, samplePerCentroid*o.centroids(), maxSample)
}

// Outgrown says that a codebook has over twice the centroids that a fresh one for
// that many vectors would. Growth alone does not bring it there, but churn does.
func (c *Codebook) Outgrown(vectors int) bool { return c.Centroids() > 2*centroidsFor(vectors) }

// Train runs spherical k-means on all cores. The same sample gives the same
// codebook, whatever the number of cores or the kernel.
func Train(ctx context.Context, sample []Matrix, opts TrainOptions) (*Codebook, error) {
	if opts.Bits == 0 {
		opts.Bits = 4
	}
	if err := checkShape(opts.Width, opts.Bits); err != nil {
		return nil, err
	}
	rows, err := allRows(sample, opts.Width)
	if err != nil {
		return nil, err
	}
	opts.Vectors = max(opts.Vectors, len(rows))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	rows = rows[:min(len(rows), opts.SampleSize())]
	seeds, fixed := rows, 0
	if base := opts.Base; base != nil {
		if base.Width() != opts.Width || base.Bits() != opts.Bits {
			return nil, errors.New("a codebook is extended at its own width and bits")
		}
		if seeds, err = base.On(opts.Assigner).worseHalf(ctx, rows); err != nil {
			return nil, err
		}
		fixed = base.Centroids()
	}
	seeds = seeds[:min(opts.centroids(), len(seeds))]
	c, err := newCodebook(opts.Width, opts.Bits, max(fixed+len(seeds), 1), opts.Vectors)
	if err != nil {
		return nil, err
	}
	if c.assigner = opts.Assigner; fixed > 0 {
		copy(c.centroids, opts.Base.centroids)
	}
	for i, row := range seeds {
		c.setCentroid(fixed+i, row)
	}
	if _, err := c.fit(ctx, rows, fixed); err != nil {
		return nil, err
	}
	return ParseCodebook(c.Bytes())
}

// fit runs k-means on all but the first fixed centroids. It returns the rows' last assignment.
func (c *Codebook) fit(ctx context.Context, rows [][]float32, fixed int) ([]ranked, error) {
	var sample rounded
	sample.take(c.Width(), rounding(rows), 0, len(rows))
	var nearest []ranked
	for _, quarters := range quarters {
		enough := samplePerCentroid / 4 * (c.Centroids() - fixed)
		nearest = resized(nearest, min(len(rows), max(enough, len(rows)*quarters/4)))
		c.cells = new(cells)
		if err := c.assign(ctx, len(nearest), sample.copyRow, func(row int, centroid ranked) { nearest[row] = centroid }); err != nil {
			return nil, err
		}
		c.moveCentroids(&sample, nearest, fixed)
	}
	return nearest, nil
}

// worseHalf keeps, in order, the rows that lie further from their centroids than the median.
func (c *Codebook) worseHalf(ctx context.Context, rows [][]float32) (worse [][]float32, err error) {
	misfits := make([]ranked, len(rows))
	err = c.assign(ctx, len(rows), rounding(rows), func(row int, centroid ranked) { misfits[row] = rank(-centroid.score(), row) })
	if err != nil {
		return nil, err
	}
	misfits = best(misfits, len(rows)/2)
	slices.SortFunc(misfits, func(a, b ranked) int { return a.id() - b.id() })
	for _, m := range misfits {
		worse = append(worse, rows[m.id()])
	}
	return worse, nil
}

func (c *Codebook) setCentroid(i int, direction []float32) {
	scale, centroid := scaleTo(direction, storedUnit), c.centroid(i)
	for d, v := range direction {
		centroid[d] = byte(kernel.Zero + round(float64(v)*scale, kernel.Zero-1))
	}
}

// moveCentroids moves each centroid after the fixed ones to the mean of its
// rows, and those that have none to the rows that fit worst.
func (c *Codebook) moveCentroids(rows *rounded, nearest []ranked, fixed int) {
	width := c.Width()
	sums, misfits := make([]int32, c.Centroids()*width), make([]ranked, len(nearest))
	for i, centroid := range nearest {
		row := rows.row(i)
		sum := sums[centroid.id()*width:][:len(row)]
		for d, v := range row {
			sum[d] += int32(v)
		}
		misfits[i] = rank(-centroid.score(), i)
	}
	var unused []int
	var direction []float32
	for i := fixed; i < c.Centroids(); i++ {
		if direction = appendAs(direction[:0], sums[i*width:][:width]); norm(direction) == 0 {
			unused = append(unused, i)
		} else {
			c.setCentroid(i, direction)
		}
	}
	misfits = best(misfits, len(unused))
	slices.Sort(misfits)
	for i, m := range misfits {
		c.setCentroid(unused[i], appendAs(direction[:0], rows.row(m.id())))
	}
}
