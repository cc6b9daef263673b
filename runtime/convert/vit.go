package convert

import (
	"fmt"

	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

type visionConfig struct {
	stackConfig
	ImageSize int `json:"image_size"`
	PatchSize int `json:"patch_size"`
}

// patches declares a photo as the input and embeds its patches. The
// convolution is written as a product, so that CUDA needs no cuDNN.
func (n *network) patches(name string, c visionConfig) graph.Value {
	n.require(c.PatchSize > 0 && c.ImageSize > 0 && c.ImageSize%c.PatchSize == 0,
		"patches of %d pixels do not tile an image of %d", c.PatchSize, c.ImageSize)
	side, patch := c.ImageSize/c.PatchSize, c.PatchSize
	x := n.Input("pixels", graph.Float32, graph.Batch, 3, c.ImageSize, c.ImageSize)
	x = n.transpose(n.reshape(x, 0, 3, side, patch, side, patch), 0, 2, 4, 1, 3, 5)
	x = n.projectFloat(n.reshape(x, 0, side*side, 3*patch*patch), n.weights(name+".weight"))
	return n.add(x, n.floats(n.weights(name+".bias").data))
}

// table is a whole tensor as [1, rows, width].
func (n *network) table(name string, width int) graph.Value {
	data := n.weights(name).data
	n.require(width > 0 && len(data)%width == 0, "tensor %s does not have the configured width %d", name, width)
	return graph.Const(n.Graph, data, 1, len(data)/width, width)
}

// vit runs a stack of pre-norm layers, as ViT and CLIP-like text towers have.
func (n *network) vit(prefix string, c stackConfig, x graph.Value) graph.Value {
	a := attention{heads: c.heads(n)}
	for i := range c.Layers {
		layer := fmt.Sprintf("%s.encoder.layers.%d.", prefix, i)
		self := layer + "self_attn."
		y := n.layerNorm(layer+"layer_norm1", c.Eps, x)
		if n.from.has(self + "qkv.weight") {
			qkv := func(i int) graph.Value { return n.stacked(self+"qkv.weight", self+"qkv.bias", i, y) }
			y = n.linear(self+"projection", n.attend(a, qkv(0), memory{qkv(1), qkv(2)}))
		} else {
			m := memory{n.linear(self+"k_proj", y), n.linear(self+"v_proj", y)}
			y = n.linear(self+"out_proj", n.attend(a, n.linear(self+"q_proj", y), m))
		}
		x = n.add(x, y)
		x = n.add(x, n.mlp(layer+"mlp.", c, n.layerNorm(layer+"layer_norm2", c.Eps, x)))
	}
	return x
}

func (n *network) mlp(prefix string, c stackConfig, x graph.Value) graph.Value {
	return n.linear(prefix+"fc2", n.activated(prefix+"fc1", c.Activation, x))
}
