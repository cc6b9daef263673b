package plaid

import (
	"context"
	"math"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// Compressed is a passage's vectors in the terms of one codebook. Each is a
// weighted centroid plus a weighted, quantized residual.
type Compressed struct {
	tokens    []kernel.Token
	residuals []byte
}

// Rows is the number of vectors.
func (p Compressed) Rows() int { return len(p.tokens) }

// Compress compresses passages on all cores.
func (c *Codebook) Compress(ctx context.Context, passages []Matrix) ([]Compressed, error) {
	rows, err := allRows(passages, c.Width())
	if err != nil {
		return nil, err
	}
	size, fields := c.residualBytes(), c.nearestLevels()
	tokens, residuals := make([]kernel.Token, len(rows)), make([]byte, len(rows)*size)
	err = c.assign(ctx, len(rows), rounding(rows), func(i int, centroid ranked) {
		tokens[i] = c.quantize(residuals[i*size:][:size], rows[i], centroid.id(), fields)
	})
	if err != nil {
		return nil, err
	}
	out := make([]Compressed, len(passages))
	for i, m := range passages {
		out[i] = Compressed{tokens[:m.Rows], residuals[:m.Rows*size]}
		tokens, residuals = tokens[m.Rows:], residuals[m.Rows*size:]
	}
	return out, nil
}

// nearestLevels maps twice a stored value, rounded down, to its nearest level.
func (c *Codebook) nearestLevels() *[256]byte {
	var fields [256]byte
	levels, field := c.header.Levels[:1<<c.Bits()], 0
	for twice := range fields {
		for field+1 < len(levels) && twice >= int(levels[field])+int(levels[field+1]) {
			field++
		}
		fields[twice] = byte(field)
	}
	return &fields
}

// quantize writes the packed residual of row and returns its token.
func (c *Codebook) quantize(packed []byte, row []float32, centroid int, fields *[256]byte) kernel.Token {
	var buffer [MaxWidth]float32
	residual, stored, scale := buffer[:len(row)], c.centroid(centroid), scaleTo(row, storedUnit)
	var along, square float32
	for d, v := range row {
		s := float32(int(stored[d]) - kernel.Zero)
		residual[d] = float32(float64(v) * scale)
		along += residual[d] * s
		square += s * s
	}
	centroidWeight := max(0, round(float64(along/max(square, 1))*kernel.WeightOne/kernel.CentroidStep, 15))
	for d := range residual {
		residual[d] -= float32(centroidWeight*kernel.CentroidStep) / kernel.WeightOne * float32(int(stored[d])-kernel.Zero)
	}

	length := norm(residual)
	target := float64(c.header.Spread) * math.Sqrt(float64(len(row)))
	overlap, fits := c.pack(packed, residual, target/max(length, 1e-6), fields)
	for ; !fits && target > 1; target *= 0.9 {
		overlap, fits = c.pack(packed, residual, 0.9*target/max(length, 1e-6), fields)
	}
	// This weight makes the error orthogonal to the residual. Least squares
	// would shrink it, and with it the scores of the best matches.
	weight := length * length / max(overlap, 1e-6)
	return kernel.NewToken(centroid, centroidWeight, round(weight*kernel.WeightOne/kernel.ResidualStep, 255))
}

// pack quantizes the scaled residual. It returns the dot product of the levels
// with the residual, and whether they are short enough for the kernels.
func (c *Codebook) pack(packed []byte, residual []float32, scale float64, fields *[256]byte) (overlap float64, fits bool) {
	clear(packed)
	bits, square := uint(c.Bits()), 0
	for d, v := range residual {
		field := fields[max(0, min(255, int(2*(float64(v)*scale+kernel.Zero))))]
		at := uint(d) * bits
		packed[at/8] |= field << (at % 8)
		level := int(c.header.Levels[field&15]) - kernel.Zero
		overlap += float64(level) * float64(v)
		square += level * level
	}
	return overlap, square <= kernel.MaxStoredNorm*kernel.MaxStoredNorm
}

// Decompress returns the vectors as search sees them.
func (c *Codebook) Decompress(p Compressed) Matrix {
	m := Matrix{Rows: p.Rows(), Width: c.Width(), Data: make([]float32, p.Rows()*c.Width())}
	levels := make([]byte, len(m.Data)+kernel.Slack)
	packed := append(make([]byte, 0, len(p.residuals)+kernel.Slack), p.residuals...)
	c.kernel.Unpack(levels, packed, c.Bits(), &c.header.Levels)
	for i, t := range p.tokens {
		a, b := kernel.Weights(t)
		for d, s := range c.centroid(kernel.Centroid(t)) {
			at := i*m.Width + d
			m.Data[at] = float32(a*(int32(s)-kernel.Zero)+b*(int32(levels[at])-kernel.Zero)) / (kernel.WeightOne * storedUnit)
		}
	}
	return m
}
