package convert

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/lexicon"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// wordWidth is the most dimensions of a kbcen model's retriever.
const wordWidth = 32

// BERT converts the text encoder of a kbcen model. Its token table alone is the
// retriever, so that an index costs no BERT, and outlives a new training.
func (c *Converter) BERT(ctx context.Context, from *Checkpoint) error {
	const words = "bert.embeddings.word_embeddings"
	config, k := bertDefaults, c.manifest.KBCEN
	if err := from.config("bert", &config); err != nil {
		return err
	}
	table, err := from.tensor(words + ".weight")
	if err != nil {
		return err
	}
	if k.Text, err = c.part("text", from, config.Positions); err != nil {
		return err
	}
	r := bundle.Retriever{Part: k.Text, Graph: "retriever", Width: min(table.cols, wordWidth)}
	if r.Digest, err = from.digest("words", r.Width); err != nil {
		return err
	}
	c.manifest.Retriever, k.Embedding = r, "embedding"
	ids := func(n *network) graph.Value { return n.Input("ids", graph.Int64, graph.Batch, graph.Tokens) }
	err = errors.Join(
		c.write(ctx, r.Graph, from, func(n *network) {
			n.Output("vectors", n.unit(n.Op("Gather", nil, graph.Const(n.Graph, narrowed(table, r.Width), table.rows, r.Width), ids(n))))
		}),
		c.write(ctx, k.Embedding, from, func(n *network) { n.Output("embeddings", n.embed(words, ids(n))) }),
	)
	if err != nil || k.Reasoning == nil {
		return err
	}
	k.Encoder = "encoder"
	return c.write(ctx, k.Encoder, from, func(n *network) {
		n.require(k.Reasoning.Layers <= config.Layers, "it has %d layers, and the model was trained on %d", config.Layers, k.Reasoning.Layers)
		config.Layers = k.Reasoning.Layers
		x := n.Input("embeddings", graph.Float32, graph.Batch, graph.Tokens, table.cols)
		n.Output("states", bert{n, config, "bert"}.runEmbedded(x, bertInputs{positions: n.positions()}))
	})
}

// narrowed centres a table's rows and projects them to a width. Each block of a
// row is turned first, so that no one dimension weighs more than the others.
func narrowed(table matrix, width int) []float32 {
	mean, out := make([]float32, table.cols), make([]float32, table.rows*width)
	for i, x := range table.data {
		mean[i%table.cols] += x / float32(table.rows)
	}
	block := 1 << bits.TrailingZeros(uint(table.cols))
	for r := range table.rows {
		row := table.row(r)
		for d := range row {
			row[d] -= mean[d]
		}
		for start := 0; start < len(row); start += block {
			rotate(row[start : start+block])
		}
		for d, x := range row {
			out[r*width+d%width] += x
		}
	}
	return out
}

// KBCEN converts what the trainer trained. The manifest must have the model's Reasoning.
func (c *Converter) KBCEN(ctx context.Context, from *Checkpoint) error {
	if err := from.config("kbcen", new(struct{})); err != nil {
		return err
	}
	k := c.manifest.KBCEN
	r := bundle.Reasoner{Fusion: "fusion", Nodes: "nodes", Heads: "heads", RGCN: "rgcn.weights", Lexicon: lexicon.File}
	// These layers are small, and stay in float32 at every precision.
	write := func(name string, describe func(n *network, input func(name string, length int, layer string) graph.Value)) error {
		return c.write(ctx, name, from, func(n *network) {
			n.int8 = false
			describe(n, func(name string, length int, layer string) graph.Value {
				return n.Input(name, graph.Float32, 1, length, n.weights(layer+".weight").cols)
			})
		})
	}
	var rgcn []float32
	err := cmp.Or(
		write(r.Fusion, func(n *network, input func(string, int, string) graph.Value) {
			text, regions := n.linear("text", input("states", graph.Tokens, "text")), n.linear("regions", input("regions", graph.Memory, "regions"))
			n.Output("implicit", n.fuse(k.Reasoning.Heads, n.Op("Concat", graph.Attrs{"axis": 1}, text, regions)))
		}),
		write(r.Nodes, func(n *network, input func(string, int, string) graph.Value) {
			names := n.linear("names", n.unit(input("names", graph.Memory, "names")))
			n.Output("nodes", n.Op("Relu", nil, n.add(names, n.linear("cues", input("cues", graph.Memory, "cues")))))
			r.NodeWidth = n.weights("cues.weight").rows
			rgcn = n.expandBases(2*len(k.Reasoning.Relations), r.NodeWidth)
		}),
		write(r.Heads, func(n *network, input func(string, int, string) graph.Value) {
			n.require(n.weights("implicit_head.3.bias").rows == len(k.Reasoning.Answers), "the implicit head does not score the listed answers")
			n.correlate(input("implicit", graph.Tokens, "w_z"), n.Op("Relu", nil, input("explicit", graph.Memory, "w_s")))
		}),
		c.copy(from, lexicon.File, r.Lexicon),
	)
	if err != nil {
		return err
	}
	k.Reasoner = r
	data, err := binary.Append(nil, binary.LittleEndian, rgcn)
	_, wordsErr := lexicon.Read(from.files[lexicon.File])
	return cmp.Or(err, wordsErr, os.WriteFile(filepath.Join(c.dir, r.RGCN), data, 0o644))
}

// fuse is one layer of PyTorch's transformer encoder.
func (n *network) fuse(count int, x graph.Value) graph.Value {
	const layer, eps = "fusion.", 1e-5
	qkv := func(i int) graph.Value {
		return n.stacked(layer+"self_attn.in_proj_weight", layer+"self_attn.in_proj_bias", i, x)
	}
	a := attention{heads: stackConfig{Width: n.weights("text.weight").rows, Layers: 1, Heads: count}.heads(n)}
	y := n.layerNorm(layer+"norm1", eps, n.add(x, n.linear(layer+"self_attn.out_proj", n.attend(a, qkv(0), memory{qkv(1), qkv(2)}))))
	return n.layerNorm(layer+"norm2", eps, n.add(y, n.linear(layer+"linear2", n.activated(layer+"linear1", "relu", y))))
}

// correlate is the mutual correlation, with the paper's names for its weights, and the two heads.
func (n *network) correlate(implicit, explicit graph.Value) {
	overRows := func(op string, x graph.Value) graph.Value { return n.Op(op, graph.Attrs{"axes": []int64{1}}, x) }
	head := func(name string, x graph.Value) graph.Value {
		return n.linear(name+".3", n.activated(name+".0", "relu", x))
	}

	m := n.Op("Tanh", nil, n.add(n.linear("w_z", implicit), n.linear("w_p", overRows("ReduceMean", explicit))))
	alpha := n.Op("Softmax", nil, n.reshape(n.linear("w_a", m), 1, 1, -1))
	n.Output("answers", head("implicit_head", n.Op("MatMul", nil, alpha, implicit)))

	s := n.mul(n.linear("w_s", explicit), n.linear("w_h", overRows("ReduceMean", implicit)))
	n.Output("nodes", head("explicit_head", s))
}

// expandBases gives the content of a Reasoner's RGCN file, from matrices that were trained as sums of a few bases.
func (n *network) expandBases(types, width int) (out []float32) {
	for i := range bundle.RGCNLayers {
		layer := fmt.Sprintf("rgcn.%d.", i)
		bases, mixes, root, bias := n.weights(layer+"bases"), n.weights(layer+"mixes"), n.weights(layer+"root"), n.weights(layer+"bias")
		n.require(mixes.rows == types && mixes.cols == bases.rows && bases.cols == width*width && len(root.data) == width*width && len(bias.data) == width,
			"%s does not have width %d and the listed relations", layer, width)
		for t := range types {
			w := make([]float32, bases.cols)
			for b, share := range mixes.row(t) {
				for j, x := range bases.row(b) {
					w[j] += share * x
				}
			}
			out = append(out, w...)
		}
		out = append(append(out, root.data...), bias.data...)
	}
	return out
}
