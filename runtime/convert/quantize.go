package convert

import (
	"math"
	"math/bits"

	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// An int8 layer needs no calibration data. Inputs and weights are both turned,
// block by block, by an orthonormal Hadamard matrix, which leaves their product
// as it was and spreads each outlier over its block. Each token of a text then
// gets a scale of its own, so its result does not depend on the rest of the batch.
const (
	rotationBlock = 64
	// weightLimit keeps two products within 16 bits, past which AVX2 saturates.
	weightLimit = 63
)

// operand is an input made ready for int8 layers, once for all that read it.
type operand struct {
	rotated graph.Value
	// bytes times peak, a token's largest magnitude, over 127 is rotated again.
	bytes, peak graph.Value
}

// rounding gives the block that x is rotated in, and whether all of x shares a scale.
func (n *network) rounding(x graph.Value) (block int, oneScale bool) {
	switch {
	case n.onePhoto && x == n.normed:
		return rotationBlock, true // a norm has made the tokens alike in size
	case n.onePhoto:
		return rotationBlock / 2, false // half the work, and BLIP errs no more
	}
	return rotationBlock, n.oneToken
}

func (n *network) projectInt8(x graph.Value, w matrix, bias graph.Value) graph.Value {
	block, oneScale := n.rounding(x)
	block = min(block, 1<<bits.TrailingZeros(uint(w.cols)))
	in := n.operands[x]
	if in == nil {
		blocks := n.reshape(x, 0, 0, w.cols/block, block)
		in = &operand{rotated: n.reshape(n.Op("MatMul", nil, blocks, n.rotation(block)), 0, 0, w.cols)}
		n.operands[x] = in
	}
	levels, steps := quantize(w, block)
	weights := graph.Const(n.Graph, transposed(levels, w.rows, w.cols), w.cols, w.rows)
	scales := n.floats(steps)

	onCPU := func() graph.Value {
		if oneScale { // one operator then does for nine
			return n.Op("com.microsoft.DynamicQuantizeMatMul", nil, in.rotated, weights, scales, "", bias)
		}
		step, zero := n.scalar(1.0/127), graph.Const(n.Graph, []uint8{128})
		if in.bytes == "" {
			peak := n.Op("ReduceMax", graph.Attrs{"axes": []int64{-1}}, n.Op("Abs", nil, in.rotated))
			in.peak = n.Op("Max", nil, peak, n.scalar(1e-12))
			in.bytes = n.Op("QuantizeLinear", nil, n.mul(in.rotated, n.Op("Reciprocal", nil, in.peak)), step, zero)
		}
		return n.biased(n.mul(n.Op("com.microsoft.MatMulIntegerToFloat", nil, in.bytes, weights, step, scales, zero), in.peak), bias)
	}
	// CUDA has no such integer product. The weights are widened once, as the graph opens.
	onGPU := func() graph.Value {
		return n.biased(n.Op("MatMul", nil, in.rotated, n.mul(n.toFloat(weights), scales)), bias)
	}
	return n.Fork(onCPU, onGPU)
}

// rotation is the orthonormal Hadamard matrix of a size, a power of two.
func (n *network) rotation(size int) graph.Value {
	if n.rotations[size] == "" {
		m := matrix{make([]float32, size*size), size, size}
		for i := range size {
			m.row(i)[i] = 1
			rotate(m.row(i))
		}
		n.rotations[size] = graph.Const(n.Graph, m.data, size, size)
	}
	return n.rotations[size]
}

// rotate multiplies x by that matrix, in place.
func rotate(x []float32) {
	for half := 1; half < len(x); half *= 2 {
		for start := 0; start < len(x); start += 2 * half {
			low, high := x[start:start+half], x[start+half:start+2*half]
			for i, a := range low {
				low[i], high[i] = a+high[i], a-high[i]
			}
		}
	}
	scale := float32(1 / math.Sqrt(float64(len(x))))
	for i := range x {
		x[i] *= scale
	}
}

// quantize rotates w in place and rounds each row to multiples of its own step.
func quantize(w matrix, block int) (levels []int8, steps []float32) {
	levels, steps = make([]int8, len(w.data)), make([]float32, w.rows)
	for r := range w.rows {
		row := w.row(r)
		for start := 0; start < len(row); start += block {
			rotate(row[start : start+block])
		}
		steps[r] = max(largest(row), 1e-30) / weightLimit
		inverse, out := 1/steps[r], levels[r*w.cols:]
		for i, x := range row {
			// Truncating a positive number rounds it down, and is faster than math.Round.
			out[i] = int8(int32(x*inverse+(weightLimit+1.5)) - (weightLimit + 1))
		}
	}
	return levels, steps
}

// largest is the largest magnitude in data, which must be finite.
func largest(data []float32) float32 {
	var peak uint32
	for _, x := range data {
		peak = max(peak, math.Float32bits(x)&^(1<<31))
	}
	return math.Float32frombits(peak)
}
