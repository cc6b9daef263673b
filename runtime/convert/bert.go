package convert

import (
	"fmt"

	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// stackConfig is what the configurations of BERT and ViT models share.
type stackConfig struct {
	Width      int     `json:"hidden_size"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Activation string  `json:"hidden_act"`
	Eps        float32 `json:"layer_norm_eps"`
	Positions  int     `json:"max_position_embeddings"`
}

var bertDefaults = stackConfig{Width: 768, Layers: 12, Heads: 12, Activation: "gelu", Eps: 1e-12, Positions: 512}

func (c stackConfig) heads(n *network) heads {
	n.require(c.Layers > 0 && c.Heads > 0 && c.Width > 0 && c.Width%c.Heads == 0,
		"%d layers of width %d with %d heads is not a valid shape", c.Layers, c.Width, c.Heads)
	return heads{c.Heads, c.Width / c.Heads}
}

// bert is a stack of post-norm layers under one prefix of a checkpoint.
type bert struct {
	*network
	stackConfig
	prefix string
}

// bertInputs holds what a stack reads. mask, past and other are optional.
type bertInputs struct {
	ids, positions, mask graph.Value
	// past makes the stack a decoder of one token; other adds cross-attention.
	past, other []memory
}

func (b bert) layer(i int) string { return fmt.Sprintf("%s.encoder.layer.%d.", b.prefix, i) }

func (b bert) run(in bertInputs) graph.Value {
	return b.runEmbedded(b.embed(b.prefix+".embeddings.word_embeddings", in.ids), in)
}

// runEmbedded takes the rows of the token table in place of ids.
func (b bert) runEmbedded(x graph.Value, in bertInputs) graph.Value {
	h := b.heads(b.network)
	embeddings := b.prefix + ".embeddings."
	x = b.add(x, b.embed(embeddings+"position_embeddings", in.positions))
	if types := embeddings + "token_type_embeddings.weight"; b.from.has(types) {
		x = b.add(x, b.floats(b.weights(types).row(0)))
	}
	x = b.layerNorm(embeddings+"LayerNorm", b.Eps, x)

	for i := range b.Layers {
		layer := b.layer(i)
		self := attention{heads: h, mask: in.mask}
		if in.past != nil {
			self.past = &in.past[i]
		}
		x = b.attention(layer+"attention.", self, x, b.keysAndValues(layer+"attention.", x))
		if in.other != nil {
			x = b.attention(layer+"crossattention.", attention{heads: h}, x, in.other[i])
		}
		x = b.feedForward(layer, "", x)
	}
	return x
}

// projections is the prefix of a block's query, key and value, which a Q-Former names otherwise.
func (b bert) projections(block string) string {
	if b.from.has(block + "attention.query.weight") {
		return block + "attention."
	}
	return block + "self."
}

func (b bert) keysAndValues(block string, x graph.Value) memory {
	return memory{b.linear(b.projections(block)+"key", x), b.linear(b.projections(block)+"value", x)}
}

func (b bert) attention(block string, a attention, x graph.Value, m memory) graph.Value {
	return b.output(block+"output.", b.attend(a, b.linear(b.projections(block)+"query", x), m), x)
}

// feedForward takes the suffix that tells a Q-Former's layers for queries from those for text.
func (b bert) feedForward(layer, suffix string, x graph.Value) graph.Value {
	return b.output(layer+"output"+suffix+".", b.activated(layer+"intermediate"+suffix+".dense", b.Activation, x), x)
}

func (b bert) output(block string, y, residual graph.Value) graph.Value {
	return b.layerNorm(block+"LayerNorm", b.Eps, b.add(b.linear(block+"dense", y), residual))
}

// crossMemory is what each layer's cross-attention needs of another model's states.
func (b bert) crossMemory(states graph.Value) []memory {
	h := b.heads(b.network)
	var out []memory
	for i := range b.Layers {
		out = append(out, b.byHead(b.keysAndValues(b.layer(i)+"crossattention.", states), h))
	}
	return out
}
