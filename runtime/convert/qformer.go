package convert

import (
	"math"

	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

type qformerConfig struct {
	stackConfig
	// CrossEvery is the number of layers from one that attends to the photo to the next.
	CrossEvery int `json:"cross_attention_frequency"`
}

// qformer gives the image vectors: learned queries go through a BERT that
// attends to a photo's features, and are projected to the language model's width.
// An instructed one, InstructBLIP's, has the question's tokens beside its queries.
func (n *network) qformer(c qformerConfig, features graph.Value, instructed bool) graph.Value {
	n.require(c.CrossEvery > 0, "the Q-Former's cross_attention_frequency is not positive")
	b, a := bert{n, c.stackConfig, "qformer"}, attention{heads: c.heads(n)}
	x, norm := n.table("query_tokens", c.Width), "qformer.layernorm"
	count := n.weights("query_tokens").cols / c.Width
	join := func(queries, text graph.Value) graph.Value {
		return n.Op("Concat", graph.Attrs{"axis": 1}, queries, text)
	}
	rows := func(x graph.Value, from, to int) graph.Value {
		return n.Op("Slice", nil, x, n.ints(from), n.ints(to), n.ints(1))
	}
	if instructed {
		const embeddings = "qformer.embeddings."
		ids, positions := n.text()
		x = join(x, n.add(n.embed(embeddings+"word_embeddings", ids), n.embed(embeddings+"position_embeddings", positions)))
		norm = embeddings + "layernorm"
	}
	x = n.layerNorm(norm, c.Eps, x)

	for i := range c.Layers {
		layer := b.layer(i)
		all := b.attention(layer+"attention.", a, x, b.keysAndValues(layer+"attention.", x))
		if x = all; instructed {
			x = rows(all, 0, count)
		}
		if i%c.CrossEvery == 0 {
			x = b.attention(layer+"crossattention.", a, x, b.keysAndValues(layer+"crossattention.", features))
		}
		if x = b.feedForward(layer, "_query", x); instructed && i < c.Layers-1 {
			x = join(x, b.feedForward(layer, "", rows(all, count, math.MaxInt32)))
		}
	}
	return n.linear("language_projection", x)
}
