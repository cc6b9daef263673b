package convert

import (
	"fmt"
	"math"

	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// featureMap is a square of places, as [batch, side*side, channels].
type featureMap struct {
	graph.Value
	side, channels int
}

// resnet runs the bottleneck ResNet under a prefix, with timm's names. As in
// patches, convolutions are products, so that CUDA needs no cuDNN.
func (n *network) resnet(prefix string, x featureMap) featureMap {
	relu := func(x featureMap) featureMap {
		x.Value = n.Op("Relu", nil, x.Value)
		return x
	}
	x = n.maxPool(relu(n.convolve(prefix+"conv1", prefix+"bn1", 2, x)))
	blockAt := func(stage, i int) string { return fmt.Sprintf("%slayer%d.%d.", prefix, stage, i) }
	for stage := 1; n.from.has(blockAt(stage, 0) + "conv1.weight"); stage++ {
		for i := 0; n.from.has(blockAt(stage, i) + "conv1.weight"); i++ {
			block, stride := blockAt(stage, i), 1
			if stage > 1 && i == 0 {
				stride = 2
			}
			y := relu(n.convolve(block+"conv1", block+"bn1", 1, x))
			y = relu(n.convolve(block+"conv2", block+"bn2", stride, y))
			y = n.convolve(block+"conv3", block+"bn3", 1, y)
			if n.from.has(block + "downsample.0.weight") {
				x = n.convolve(block+"downsample.0", block+"downsample.1", stride, x)
			}
			y.Value = n.add(y.Value, x.Value)
			x = relu(y)
		}
	}
	return x
}

// convolve applies a convolution, with the batch norm after it folded in.
func (n *network) convolve(name, norm string, stride int, x featureMap) featureMap {
	const eps = 1e-5
	w := n.weights(name + ".weight")
	taps := w.cols / x.channels
	kernel := int(math.Sqrt(float64(taps)))
	n.require(kernel*kernel*x.channels == w.cols, "%s is not a square convolution of %d channels", name, x.channels)
	statistic := func(name string) []float32 {
		data := n.weights(norm + "." + name).data
		n.require(len(data) == w.rows, "%s.%s has %d values for %d channels", norm, name, len(data), w.rows)
		return data
	}
	gain, bias, mean, variance := statistic("weight"), statistic("bias"), statistic("running_mean"), statistic("running_var")
	for out := range w.rows {
		scale := gain[out] / float32(math.Sqrt(float64(variance[out])+eps))
		bias[out] -= mean[out] * scale
		for i, value := range transposed(w.row(out), x.channels, taps) {
			w.row(out)[i] = value * scale
		}
	}
	x = n.windows(x, kernel, stride)
	return featureMap{n.add(n.projectFloat(x.Value, w), n.floats(bias)), x.side, w.rows}
}

// maxPool may pad with zeros, since it follows a ReLU.
func (n *network) maxPool(x featureMap) featureMap {
	const kernel = 3
	wide := n.windows(x, kernel, 2)
	taps := n.Ops(kernel*kernel, "Split", graph.Attrs{"axis": 2}, wide.Value)
	return featureMap{n.Op("Max", nil, taps...), wide.side, x.channels}
}

// windows gives each place of the output the channels of its window, row by row.
func (n *network) windows(x featureMap, kernel, stride int) featureMap {
	if kernel == 1 && stride == 1 {
		return x
	}
	pad := kernel / 2
	side := (x.side+2*pad-kernel)/stride + 1
	var taps []int
	for i := range side * kernel {
		taps = append(taps, i/kernel*stride+i%kernel)
	}
	at, v := n.ints(taps...), n.reshape(x.Value, 0, x.side, x.side, x.channels)
	if pad > 0 {
		v = n.Op("Pad", nil, v, n.ints(0, pad, pad, 0, 0, pad, pad, 0))
	}
	v = n.Op("Gather", graph.Attrs{"axis": 1}, n.Op("Gather", graph.Attrs{"axis": 2}, v, at), at)
	v = n.transpose(n.reshape(v, 0, side, kernel, side, kernel*x.channels), 0, 1, 3, 2, 4)
	channels := kernel * kernel * x.channels
	return featureMap{n.reshape(v, 0, side*side, channels), side, channels}
}
