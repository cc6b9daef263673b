package convert

import (
	"context"
	"fmt"
	"math"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// detectorSize is the side to which a photo is stretched, unless config.json has an image_size.
const detectorSize = 384

type detrConfig struct {
	Width         int            `json:"d_model"`
	EncoderLayers int            `json:"encoder_layers"`
	DecoderLayers int            `json:"decoder_layers"`
	EncoderHeads  int            `json:"encoder_attention_heads"`
	DecoderHeads  int            `json:"decoder_attention_heads"`
	Activation    string         `json:"activation_function"`
	Positions     string         `json:"position_embedding_type"`
	Dilation      bool           `json:"dilation"`
	Labels        map[int]string `json:"id2label"`
	ImageSize     int            `json:"image_size"`
}

// DETR converts the detector of a kbcen model. For each of its queries, the graph
// gives features, a box, and the chances of each label and, last, of no object.
func (c *Converter) DETR(ctx context.Context, from *Checkpoint) error {
	config := detrConfig{
		Width: 256, EncoderLayers: 6, DecoderLayers: 6, EncoderHeads: 8, DecoderHeads: 8, Activation: "relu", Positions: "sine", ImageSize: detectorSize,
	}
	if err := from.config("detr", &config); err != nil {
		return err
	}
	d := bundle.Detector{Checkpoint: from.name, Labels: make([]string, len(config.Labels))}
	for i := range d.Labels {
		if label := config.Labels[i]; label != "N/A" {
			d.Labels[i] = label
		}
	}
	pixels, err := from.pixels(config.ImageSize)
	if err != nil {
		return err
	}
	c.manifest.KBCEN.Detector, c.manifest.Guesser = d, bundle.Guesser{Vision: "detector", Pixels: pixels}
	return c.write(ctx, c.manifest.Guesser.Vision, from, func(n *network) {
		// It stays in float32 at every precision: its layers are too narrow to gain from int8.
		n.int8 = false
		n.require(config.Positions == "sine" && !config.Dilation, "only sine positions and a backbone with no dilation are supported")
		n.require(config.ImageSize >= 32 && config.ImageSize <= 1536, "image_size is %d; use 32 to 1536", config.ImageSize)
		n.require(n.weights("class_labels_classifier.bias").rows == len(d.Labels)+1, "id2label does not name the classifier's labels")
		x := n.detr(config)
		n.Output("features", x)
		box := n.activated("bbox_predictor.layers.1", "relu", n.activated("bbox_predictor.layers.0", "relu", x))
		n.Output("boxes", n.Op("Sigmoid", nil, n.linear("bbox_predictor.layers.2", box)))
		n.Output("labels", n.Op("Softmax", nil, n.linear("class_labels_classifier", x)))
	})
}

func (n *network) detr(c detrConfig) graph.Value {
	const eps = 1e-5
	size := c.ImageSize
	pixels := n.reshape(n.transpose(n.Input("pixels", graph.Float32, 1, 3, size, size), 0, 2, 3, 1), 0, size*size, 3)
	seen := n.resnet("model.backbone.conv_encoder.model.", featureMap{pixels, size, 3})

	// Positions are added to what attention compares, and not to what it passes on.
	attend := func(block string, count int, x, at, other, otherAt graph.Value) graph.Value {
		a := attention{heads: stackConfig{Width: c.Width, Layers: 1, Heads: count}.heads(n)}
		m := memory{n.linear(block+".k_proj", n.add(other, otherAt)), n.linear(block+".v_proj", other)}
		y := n.linear(block+".out_proj", n.attend(a, n.linear(block+".q_proj", n.add(x, at)), m))
		return n.layerNorm(block+"_layer_norm", eps, n.add(x, y))
	}
	feedForward := func(layer string, x graph.Value) graph.Value {
		return n.layerNorm(layer+"final_layer_norm", eps, n.add(x, n.mlp(layer, stackConfig{Activation: c.Activation}, x)))
	}
	encoded, places := n.linear("model.input_projection", seen.Value), n.sinePlaces(seen.side, c.Width)
	for i := range c.EncoderLayers {
		layer := fmt.Sprintf("model.encoder.layers.%d.", i)
		encoded = feedForward(layer, attend(layer+"self_attn", c.EncoderHeads, encoded, places, encoded, places))
	}
	queries := n.table("model.query_position_embeddings.weight", c.Width)
	x := n.mul(queries, n.scalar(0))
	for i := range c.DecoderLayers {
		layer := fmt.Sprintf("model.decoder.layers.%d.", i)
		x = attend(layer+"self_attn", c.DecoderHeads, x, queries, x, queries)
		x = feedForward(layer, attend(layer+"encoder_attn", c.DecoderHeads, x, queries, encoded, places))
	}
	return n.layerNorm("model.decoder.layernorm", eps, x)
}

// sinePlaces encodes each place's row in the first half of the width, and its column in the second.
func (n *network) sinePlaces(side, width int) graph.Value {
	n.require(width > 0 && width%4 == 0, "the width %d is not a multiple of 4", width)
	data := make([]float32, 0, side*side*width)
	for place := range side * side {
		for _, at := range []int{place / side, place % side} {
			for i := range width / 4 {
				sin, cos := math.Sincos(2 * math.Pi * float64(at+1) / float64(side) / math.Pow(10000, float64(4*i)/float64(width)))
				data = append(data, float32(sin), float32(cos))
			}
		}
	}
	return graph.Const(n.Graph, data, 1, side*side, width)
}
