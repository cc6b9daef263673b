package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

type t5Config struct {
	Vocabulary    int     `json:"vocab_size"`
	Width         int     `json:"d_model"`
	HeadWidth     int     `json:"d_kv"`
	Heads         int     `json:"num_heads"`
	Layers        int     `json:"num_layers"`
	DecoderLayers int     `json:"num_decoder_layers"`
	MaxDistance   int     `json:"relative_attention_max_distance"`
	FeedForward   string  `json:"feed_forward_proj"`
	Eps           float32 `json:"layer_norm_epsilon"`
	Tied          bool    `json:"tie_word_embeddings"`
	// ScaleOutputs, in newer configurations, takes over from Tied.
	ScaleOutputs *bool `json:"scale_decoder_outputs"`
	Start        int32 `json:"decoder_start_token_id"`
	End          int32 `json:"eos_token_id"`
}

var t5Defaults = t5Config{Vocabulary: 32128, Width: 512, HeadWidth: 64, Heads: 8, Layers: 6, MaxDistance: 128, FeedForward: "relu", Eps: 1e-6, Tied: true, End: 1}

func (c t5Config) generator(part bundle.Part, encoder, decoder string) bundle.Generator {
	return bundle.Generator{
		Part: part, Encoder: encoder, Decoder: decoder,
		After: []string{"</s>"}, Start: c.Start, End: c.End,
		Layers: c.DecoderLayers, Heads: c.Heads, HeadWidth: c.HeadWidth,
	}
}

// t5MaxTokens is twice the length that T5 was trained on; its positions are relative.
const t5MaxTokens = 1024

// T5 converts the reader. Its activations stay in float32 at every precision,
// because they overflow float16.
func (c *Converter) T5(ctx context.Context, from *Checkpoint) error {
	config := t5Defaults
	if err := from.config("t5", &config); err != nil {
		return err
	}
	config.DecoderLayers = cmp.Or(config.DecoderLayers, config.Layers)
	part, err := c.part("reader", from, t5MaxTokens)
	if err != nil {
		return err
	}
	r := config.generator(part, "reader-encoder", "reader-decoder")
	c.manifest.Reader = r
	return errors.Join(
		c.write(ctx, r.Encoder, from, func(n *network) {
			t := t5{n, config, ""}
			ids, positions := n.text()
			n.memoryOutputs("encoded", t.crossMemory(t.encode(t.tokens(ids), positions, "")))
		}),
		c.write(ctx, r.Decoder, from, func(n *network) {
			t := t5{n, config, ""}
			n.decoderStep(config.DecoderLayers, t.attention().heads, func(ids, positions graph.Value, past, encoded []memory) graph.Value {
				return t.decode(t.tokens(ids), positions, past, func(i int, queries graph.Value) graph.Value {
					return n.attend(t.attention(), queries, encoded[i])
				})
			})
		}),
	)
}

// t5 is an encoder and a decoder under one prefix of a checkpoint.
type t5 struct {
	*network
	t5Config
	prefix string
}

func (t t5) attention() attention {
	t.require(min(t.Heads, t.HeadWidth, t.Layers, t.DecoderLayers, t.MaxDistance) > 0, "a size in %s is not positive", ConfigFile)
	return attention{heads: heads{t.Heads, t.HeadWidth}, unscaled: true}
}

func (t t5) sublayer(stack string, block, i int) string {
	return fmt.Sprintf("%s%s.block.%d.layer.%d.", t.prefix, stack, block, i)
}

func (t t5) tokens(ids graph.Value) graph.Value { return t.embed(t.prefix+"shared", ids) }

// encode gives the encoder's states. mask is optional.
func (t t5) encode(x, positions, mask graph.Value) graph.Value {
	self := t.attention()
	self.mask, self.bias = mask, t.positionBias("encoder", positions, positions)
	for i := range t.Layers {
		x = t.selfAttention(t.sublayer("encoder", i, 0), self, x)
		x = t.feedForward(t.sublayer("encoder", i, 1), x)
	}
	return t.norm(t.prefix+"encoder.final_layer_norm", x)
}

// crossMemory is what each layer of the decoder needs of the encoder's states.
func (t t5) crossMemory(states graph.Value) (encoded []memory) {
	for i := range t.DecoderLayers {
		encoded = append(encoded, t.byHead(t.keysAndValues(t.sublayer("decoder", i, 1)+"EncDecAttention.", states), t.attention().heads))
	}
	return encoded
}

// decode gives the logits after one token. cross attends to the encoder, for a layer.
func (t t5) decode(x, positions graph.Value, past []memory, cross func(layer int, queries graph.Value) graph.Value) graph.Value {
	length := t.add(t.Op("Squeeze", nil, positions), t.index(1))
	self := t.attention()
	self.bias = t.positionBias("decoder", positions, t.Op("Range", nil, t.index(0), length, t.index(1)))
	for i := range t.DecoderLayers {
		self.past = &past[i]
		x = t.selfAttention(t.sublayer("decoder", i, 0), self, x)

		layer := t.sublayer("decoder", i, 1)
		queries := t.linear(layer+"EncDecAttention.q", t.norm(layer+"layer_norm", x))
		x = t.add(x, t.linear(layer+"EncDecAttention.o", cross(i, queries)))

		x = t.feedForward(t.sublayer("decoder", i, 2), x)
	}
	x = t.norm(t.prefix+"decoder.final_layer_norm", x)
	if *cmp.Or(t.ScaleOutputs, &t.Tied) {
		x = t.mul(x, t.scalar(float32(1/math.Sqrt(float64(t.Width)))))
	}
	if t.from.has(t.prefix + "lm_head.weight") {
		return t.linear(t.prefix+"lm_head", x)
	}
	return t.linear(t.prefix+"shared", x)
}

func (t t5) norm(name string, x graph.Value) graph.Value {
	return t.Op("SimplifiedLayerNormalization", graph.Attrs{"epsilon": t.Eps, "axis": -1}, x, t.floats(t.weights(name+".weight").data))
}

func (t t5) keysAndValues(block string, x graph.Value) memory {
	return memory{t.linear(block+"k", x), t.linear(block+"v", x)}
}

func (t t5) selfAttention(layer string, a attention, x graph.Value) graph.Value {
	block, y := layer+"SelfAttention.", t.norm(layer+"layer_norm", x)
	return t.add(x, t.linear(block+"o", t.attend(a, t.linear(block+"q", y), t.keysAndValues(block, y))))
}

func (t t5) feedForward(layer string, x graph.Value) graph.Value {
	block, y := layer+"DenseReluDense.", t.norm(layer+"layer_norm", x)
	activation, gated := strings.CutPrefix(t.FeedForward, "gated-")
	if t.FeedForward == "gated-gelu" {
		activation = "gelu_new"
	}
	if gated {
		y = t.mul(t.activated(block+"wi_0", activation, y), t.linear(block+"wi_1", y))
	} else {
		y = t.activated(block+"wi", activation, y)
	}
	return t.add(x, t.linear(block+"wo", y))
}

// positionBias is [1, heads, queries, keys]. The buckets are worked out here,
// into a table by distance, so the graph only looks distances up.
func (t t5) positionBias(stack string, queries, keys graph.Value) graph.Value {
	buckets := t.weights(t.sublayer(stack, 0, 0) + "SelfAttention.relative_attention_bias.weight")
	t.require(buckets.cols == t.Heads && buckets.rows >= 4 && buckets.rows/2 < t.MaxDistance, "the position bias of the %s does not fit its configuration", stack)
	var table []float32
	for distance := -t.MaxDistance; distance <= t.MaxDistance; distance++ {
		table = append(table, buckets.row(t.bucket(distance, buckets.rows, stack == "encoder"))...)
	}
	span := 2*t.MaxDistance + 1
	distances := t.Op("Sub", nil, keys, t.reshape(queries, -1, 1))
	rows := t.Op("Clip", nil, t.add(distances, t.index(t.MaxDistance)), t.index(0), t.index(span-1))
	return t.Op("Gather", graph.Attrs{"axis": 2}, graph.Const(t.Graph, transposed(table, span, t.Heads), 1, t.Heads, span), rows)
}

// bucket gives near distances a bucket each, and far ones a logarithmic share.
func (t t5) bucket(distance, buckets int, bothWays bool) int {
	first := 0
	if bothWays {
		buckets /= 2
		if distance > 0 {
			first, distance = buckets, -distance
		}
	}
	distance = max(-distance, 0)
	exact := buckets / 2
	if distance < exact {
		return first + distance
	}
	share := math.Log(float64(distance)/float64(exact)) / math.Log(float64(t.MaxDistance)/float64(exact))
	// The nudge keeps a distance that is on a bucket's edge out of the one below.
	return first + min(exact+int(share*float64(buckets-exact)+1e-9), buckets-1)
}
