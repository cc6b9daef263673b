package convert

import (
	"context"
	"errors"
	"math"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// SigLIP converts the linker: an image tower pooled by attention, and a text
// tower pooled at its last position.
func (c *Converter) SigLIP(ctx context.Context, from *Checkpoint) error {
	tower := stackConfig{Width: 768, Layers: 12, Heads: 12, Activation: "gelu_pytorch_tanh", Eps: 1e-6, Positions: 64}
	config := struct {
		Text   stackConfig  `json:"text_config"`
		Vision visionConfig `json:"vision_config"`
	}{tower, visionConfig{tower, 224, 16}}
	if err := from.config("siglip", &config); err != nil {
		return err
	}
	text, vision := config.Text, config.Vision

	scale, scaleErr := from.tensor("logit_scale")
	bias, err := from.tensor("logit_bias")
	if err = errors.Join(scaleErr, err); err != nil {
		return err
	}
	l := bundle.Linker{
		Vision: "linker-vision", Text: "linker-text",
		Scale: math.Exp(float64(scale.data[0])), Bias: float64(bias.data[0]),
	}
	if l.Part, err = c.part("linker", from, text.Positions); err != nil {
		return err
	}
	if l.Pixels, err = from.pixels(vision.ImageSize); err != nil {
		return err
	}
	if l.Digest, err = from.digest("siglip", text, c.manifest.Prompts.Title); err != nil {
		return err
	}
	c.manifest.Linker = l

	return errors.Join(
		c.write(ctx, l.Vision, from, func(n *network) {
			_, vector := n.siglipTower(vision)
			n.Output("vector", vector)
		}),
		c.write(ctx, l.Text, from, func(n *network) {
			const embeddings = "text_model.embeddings."
			ids, positions := n.text()
			x := n.add(n.embed(embeddings+"token_embedding", ids), n.embed(embeddings+"position_embedding", positions))
			x = n.Op("Gather", graph.Attrs{"axis": 1}, n.vit("text_model", text, x), n.ints(-1))
			x = n.layerNorm("text_model.final_layer_norm", text.Eps, x)
			n.Output("vectors", n.unit(n.linear("text_model.head", x)))
		}),
	)
}

// siglipTower gives the features of a photo's patches, and its pooled unit vector.
func (n *network) siglipTower(vision visionConfig) (features, vector graph.Value) {
	const embeddings, head = "vision_model.embeddings.", "vision_model.head."
	x := n.add(n.patches(embeddings+"patch_embedding", vision), n.table(embeddings+"position_embedding.weight", vision.Width))
	features = n.layerNorm("vision_model.post_layernorm", vision.Eps, n.vit("vision_model", vision.stackConfig, x))

	qkv := func(i int, x graph.Value) graph.Value {
		return n.stacked(head+"attention.in_proj_weight", head+"attention.in_proj_bias", i, x)
	}
	probe := qkv(0, n.table(head+"probe", vision.Width))
	x = n.linear(head+"attention.out_proj", n.attend(attention{heads: vision.heads(n)}, probe, memory{qkv(1, features), qkv(2, features)}))
	x = n.add(x, n.mlp(head+"mlp.", vision.stackConfig, n.layerNorm(head+"layernorm", vision.Eps, x)))
	return features, n.unit(x)
}
