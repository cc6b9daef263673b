package convert

import (
	"context"
	"errors"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

type blipConfig struct {
	Text struct {
		stackConfig
		Start int32 `json:"bos_token_id"`
		End   int32 `json:"sep_token_id"`
	} `json:"text_config"`
	Vision visionConfig `json:"vision_config"`
}

// BLIP converts the guesser: a ViT, a BERT that reads the question while it
// attends to the photo, and a BERT that writes the answer while it attends to
// the question. Each graph ends with the next one's keys and values, so a
// photo's are computed once for all its questions.
func (c *Converter) BLIP(ctx context.Context, from *Checkpoint) error {
	var config blipConfig
	config.Text.stackConfig, config.Text.Start, config.Text.End = bertDefaults, 30522, 102
	config.Text.Heads = 8
	config.Vision = visionConfig{bertDefaults, 384, 16}
	config.Vision.Eps = 1e-5
	err := from.config("blip", &config)
	if err != nil {
		return err
	}
	text, vision := config.Text.stackConfig, config.Vision

	g := &c.manifest.Guesser
	g.Vision = "guesser-vision"
	g.Generator = bundle.Generator{
		Encoder: "guesser-encoder", Decoder: "guesser-decoder",
		Before: []string{"[CLS]"}, After: []string{"[SEP]"}, Start: config.Text.Start, End: config.Text.End,
		Layers: text.Layers, Heads: text.Heads, HeadWidth: text.Width / max(text.Heads, 1),
	}
	if g.Part, err = c.part("guesser", from, text.Positions); err != nil {
		return err
	}
	if g.Pixels, err = from.pixels(vision.ImageSize); err != nil {
		return err
	}
	encoder := func(n *network) bert { return bert{n, text, "text_encoder"} }
	decoder := func(n *network) bert { return bert{n, text, "text_decoder.bert"} }

	return errors.Join(
		c.write(ctx, g.Vision, from, func(n *network) {
			n.onePhoto = true
			n.memoryOutputs("photo", encoder(n).crossMemory(n.blipTower(vision)))
		}),
		c.write(ctx, g.Encoder, from, func(n *network) {
			ids, positions := n.text()
			h := text.heads(n)
			x := encoder(n).run(bertInputs{ids: ids, positions: positions, other: n.memoryInputs("photo", text.Layers, graph.Memory, h)})
			n.memoryOutputs("encoded", decoder(n).crossMemory(x))
		}),
		c.write(ctx, g.Decoder, from, func(n *network) {
			n.decoderStep(text.Layers, text.heads(n), func(ids, positions graph.Value, past, encoded []memory) graph.Value {
				const head = "text_decoder.cls.predictions."
				x := decoder(n).run(bertInputs{ids: ids, positions: positions, past: past, other: encoded})
				x = n.layerNorm(head+"transform.LayerNorm", text.Eps, n.activated(head+"transform.dense", text.Activation, x))
				words := head + "decoder.weight"
				if !from.has(words) {
					words = "text_decoder.bert.embeddings.word_embeddings.weight"
				}
				return n.project(x, n.weights(words), n.floats(n.weights(head+"bias").data))
			})
		}),
	)
}

// blipTower gives the features of a photo's class token and patches.
func (n *network) blipTower(vision visionConfig) graph.Value {
	const embeddings = "vision_model.embeddings."
	class, patches := n.table(embeddings+"class_embedding", vision.Width), n.patches(embeddings+"patch_embedding", vision)
	x := n.add(n.Op("Concat", graph.Attrs{"axis": 1}, class, patches), n.table(embeddings+"position_embedding", vision.Width))
	return n.layerNorm("vision_model.post_layernorm", vision.Eps, n.vit("vision_model", vision.stackConfig, x))
}
