package plaid

import (
	"context"
	"errors"
	"time"
)

// Bytes estimates the size of that many vectors in segments, with their codebook.
func Bytes(vectors, width, bits int) int64 {
	const tokenAndPosting = 8
	return int64(vectors)*int64(width*bits/8+tokenAndPosting) + int64(centroidsFor(vectors)*width)
}

// BuildSeconds estimates the time that this CPU takes to compress that many
// vectors for an index of total, and to train its codebook if train is set. It
// times the sample against centroids of that number.
func BuildSeconds(ctx context.Context, sample []Matrix, vectors, total int, train bool) (float64, error) {
	rows := 0
	for _, m := range sample {
		rows += m.Rows
	}
	if rows == 0 {
		return 0, nil
	}
	c, err := newCodebook(sample[0].Width, 4, max(1, centroidsFor(total)), total)
	all, rowsErr := allRows(sample, sample[0].Width)
	if err = errors.Join(err, rowsErr); err != nil {
		return 0, err
	}
	for i := range c.Centroids() {
		c.setCentroid(i, all[i%rows])
	}
	c.cells = new(cells)
	if _, err := c.Compress(ctx, sample); err != nil { // the first call groups the centroids
		return 0, err
	}
	if train {
		vectors += passes * min(vectors, TrainOptions{Vectors: total}.SampleSize())
	}
	start := time.Now()
	_, err = c.Compress(ctx, sample)
	return time.Since(start).Seconds() * float64(vectors) / float64(rows), err
}
