package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/lexicon"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// InstructionTokenizerFile is where InstructBLIP has its Q-Former's tokenizer.
const InstructionTokenizerFile = "qformer_tokenizer/" + TokenizerFile

// unifiedBase is what differs between the models that UniRVQA is trained from.
type unifiedBase struct {
	vision visionConfig
	// tower gives a photo's features and, if it has one, its unit vector.
	tower      func(*network, visionConfig) (features, vector graph.Value)
	instructed bool
}

var unifiedBases = func() map[string]unifiedBase {
	vitG := visionConfig{stackConfig{Width: 1408, Layers: 39, Heads: 16, Activation: "gelu", Eps: 1e-6}, 224, 14}
	siglip := visionConfig{stackConfig{Width: 768, Layers: 12, Heads: 12, Activation: "gelu_pytorch_tanh", Eps: 1e-6}, 224, 16}
	blip := func(n *network, c visionConfig) (features, _ graph.Value) { return n.blipTower(c), "" }
	return map[string]unifiedBase{
		"blip-2":       {vitG, blip, false},
		"instructblip": {vitG, blip, true},
		"siglip-t5":    {siglip, (*network).siglipTower, false},
	}
}()

type unifiedConfig struct {
	ModelType string        `json:"model_type"`
	Vision    visionConfig  `json:"vision_config"`
	QFormer   qformerConfig `json:"qformer_config"`
	Text      struct {
		t5Config
		ModelType string `json:"model_type"`
	} `json:"text_config"`
}

func readUnifiedConfig(from *Checkpoint) (c unifiedConfig, base unifiedBase, err error) {
	if err := from.decode(ConfigFile, &c); err != nil {
		return c, base, err
	}
	base, ok := unifiedBases[c.ModelType]
	if !ok {
		return c, base, fmt.Errorf("%s has model_type %q, where one of %s is needed", from.name, c.ModelType, strings.Join(slices.Sorted(maps.Keys(unifiedBases)), ", "))
	}
	if c.Text.ModelType != "t5" {
		return c, base, fmt.Errorf("the language model of %s is %q, and only T5 is supported", from.name, c.Text.ModelType)
	}
	c.Vision, c.QFormer, c.Text.t5Config = base.vision, qformerConfig{bertDefaults, 2}, t5Defaults
	err = from.decode(ConfigFile, &c)
	c.Text.DecoderLayers = cmp.Or(c.Text.DecoderLayers, c.Text.Layers)
	return c, base, err
}

// Unified converts a model that was trained to retrieve, answer and reflect: an
// image tower and a Q-Former, T5, and the head that compresses its encoder's states.
// No weight is in two graphs. The manifest must have the model's Training.
func (c *Converter) Unified(ctx context.Context, from *Checkpoint) error {
	config, base, err := readUnifiedConfig(from)
	if err != nil {
		return err
	}
	if err := c.describeUnified(from, config, base); err != nil {
		return err
	}
	m, u, text := c.manifest, c.manifest.Unified, config.Text.t5Config
	language := func(n *network) t5 { return t5{n, text, "language_model."} }
	states := func(n *network, name string) graph.Value {
		return n.Input(name, graph.Float32, graph.Batch, graph.Tokens, text.Width)
	}
	graphs := map[string]func(*network){
		m.Guesser.Vision: func(n *network) {
			features, vector := base.tower(n, config.Vision)
			if base.instructed {
				n.Output("features", features)
			} else {
				n.Output("image", n.qformer(config.QFormer, features, false))
			}
			if u.Words > 0 {
				n.require(vector != "", "words is %d, and a %s model gives no vector to choose them by", u.Words, config.ModelType)
				n.Output("vector", vector)
			}
		},
		u.Embedding: func(n *network) {
			n.Output("embeddings", language(n).tokens(n.Input("ids", graph.Int64, graph.Batch, graph.Tokens)))
		},
		m.Retriever.Graph: func(n *network) {
			x, positions := states(n, "embeddings"), n.positions()
			x = language(n).encode(x, positions, n.Input("mask", graph.Int32, graph.Batch, graph.Tokens))
			n.Output("states", x)
			// The head stays in float32 at every precision: it is small, and ranks every passage.
			layer := func(name string, x graph.Value) graph.Value {
				return n.add(n.projectFloat(x, n.weights(name+".weight")), n.floats(n.weights(name+".bias").data))
			}
			n.Output("vectors", n.unit(layer("head.2", n.Op("Relu", nil, layer("head.0", x)))))
		},
		m.Reader.Encoder: func(n *network) { n.memoryOutputs("encoded", language(n).crossMemory(states(n, "states"))) },
		m.Reader.Decoder: func(n *network) {
			t := language(n)
			x, positions := states(n, "embeddings"), n.positions()
			n.beamStep(text.DecoderLayers, t.attention().heads, 1, func(past, encoded []memory) graph.Value {
				return t.decode(x, positions, past, func(i int, queries graph.Value) graph.Value {
					// All beams read one input, so they attend to it as the tokens of one row.
					width := text.Heads * text.HeadWidth
					return n.reshape(n.attend(t.attention(), n.reshape(queries, 1, -1, width), encoded[i]), -1, 1, width)
				})
			})
		},
	}
	if base.instructed {
		graphs[u.QFormer] = func(n *network) {
			n.Output("image", n.qformer(config.QFormer, n.Input("features", graph.Float32, graph.Batch, graph.Memory, config.Vision.Width), true))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(graphs)) {
		if err := c.write(ctx, name, from, graphs[name]); err != nil {
			return err
		}
	}
	return nil
}

// describeUnified fills in the manifest, and copies the files that need no converting.
func (c *Converter) describeUnified(from *Checkpoint, config unifiedConfig, base unifiedBase) error {
	m, u, text := c.manifest, c.manifest.Unified, config.Text.t5Config
	head, err := from.tensor("head.2.weight")
	if err != nil {
		return fmt.Errorf("not a checkpoint that the trainer wrote: %w", err)
	}
	if last := max(u.Correct, u.Incorrect); int(last) >= text.Vocabulary {
		return fmt.Errorf("%s has no token %d for reflection", from.name, last)
	}
	part, partErr := c.part("unified", from, u.MaxTokens.Passage)
	pixels, pixelsErr := from.pixels(config.Vision.ImageSize)
	digest, err := from.digest("unified", text, u.Layouts.Passage, u.MaxTokens.Passage, u.Lowercase)
	if err = errors.Join(partErr, pixelsErr, err); err != nil {
		return err
	}
	u.Embedding = "embedding"
	m.Retriever = bundle.Retriever{Part: part, Digest: digest, Graph: "encoder", Width: head.rows}
	m.Guesser = bundle.Guesser{Vision: "vision", Pixels: pixels}
	m.Reader = text.generator(part, "memory", "decoder")

	if base.instructed {
		u.QFormer = "qformer"
		u.Instruction = bundle.Part{Checkpoint: from.name, Tokenizer: "qformer-" + TokenizerFile, MaxTokens: min(u.MaxTokens.Question+2, config.QFormer.Positions)}
		if err := c.copy(from, InstructionTokenizerFile, u.Instruction.Tokenizer); err != nil {
			return err
		}
	}
	if u.Words == 0 {
		return nil
	}
	u.Lexicon = lexicon.File
	if err := c.copy(from, lexicon.File, u.Lexicon); err != nil {
		return err
	}
	words, err := lexicon.Read(from.files[lexicon.File])
	return cmp.Or(err, words.Check(config.Vision.Width))
}
