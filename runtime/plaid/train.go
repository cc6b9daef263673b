package plaid

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

const (
	iterations        = 6
	samplePerCentroid = 40
	maxSample         = 400_000
	maxCentroids      = 1 << 16
)

// TrainOptions describe the index that a codebook is for.
type TrainOptions struct {
	Width int
	// Bits is 2 or 4. Zero means 4.
	Bits int
	// Vectors is how many the index is expected to hold, if more than the sample.
	Vectors int
	// Assigner may be nil.
	Assigner Assigner
}

func centroidsFor(vectors int) int { return min(int(8*math.Sqrt(float64(vectors))), maxCentroids) }

// SampleSize is how many vectors Train should see for an index of that many.
func SampleSize(vectors int) int {
	return min(vectors, samplePerCentroid*centroidsFor(vectors), maxSample)
}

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
	vectors := max(opts.Vectors, len(rows))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	rows = rows[:min(len(rows), SampleSize(vectors))]
	seeds := min(centroidsFor(vectors), len(rows))
	c, err := newCodebook(opts.Width, opts.Bits, max(seeds, 1), vectors)
	if err != nil {
		return nil, err
	}
	c.assigner = opts.Assigner
	for i, row := range rows[:seeds] {
		c.setCentroid(i, row)
	}
	nearest := make([]ranked, len(rows))
	for range iterations {
		if err := c.assign(ctx, rows, func(row int, centroid ranked) { nearest[row] = centroid }); err != nil {
			return nil, err
		}
		c.moveCentroids(rows, nearest)
	}
	return ParseCodebook(c.Bytes())
}

func (c *Codebook) setCentroid(i int, direction []float32) {
	scale, centroid := scaleTo(direction, storedUnit), c.centroid(i)
	for d, v := range direction {
		centroid[d] = byte(kernel.Zero + round(float64(v)*scale, kernel.Zero-1))
	}
}

// moveCentroids moves each centroid to the mean of its rows, and those that
// have none to the rows that fit worst.
func (c *Codebook) moveCentroids(rows [][]float32, nearest []ranked) {
	sums := Matrix{Rows: c.Centroids(), Width: c.Width(), Data: make([]float32, c.Centroids()*c.Width())}
	misfits := make([]ranked, len(rows))
	for i, row := range rows {
		sum, scale := sums.Row(nearest[i].id()), scaleTo(row, 1)
		for d, v := range row {
			sum[d] += float32(float64(v) * scale)
		}
		misfits[i] = rank(-nearest[i].score(), i)
	}
	var unused []int
	for i := range sums.Rows {
		if norm(sums.Row(i)) == 0 {
			unused = append(unused, i)
		} else {
			c.setCentroid(i, sums.Row(i))
		}
	}
	misfits = best(misfits, len(unused))
	slices.Sort(misfits)
	for i, m := range misfits {
		c.setCentroid(unused[i], rows[m.id()])
	}
}
