package convert

import (
	"fmt"

	"github.com/x448/float16"

	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// Activations are [batch, tokens, width] throughout.

func (n *network) add(a, b graph.Value) graph.Value { return n.Op("Add", nil, a, b) }
func (n *network) mul(a, b graph.Value) graph.Value { return n.Op("Mul", nil, a, b) }

func (n *network) scalar(x float32) graph.Value { return graph.Const(n.Graph, []float32{x}) }
func (n *network) index(i int) graph.Value      { return graph.Const(n.Graph, []int64{int64(i)}) }

func (n *network) floats(data []float32) graph.Value { return graph.Const(n.Graph, data, len(data)) }

func (n *network) ints(values ...int) graph.Value {
	data := make([]int64, len(values))
	for i, v := range values {
		data[i] = int64(v)
	}
	return graph.Const(n.Graph, data, len(data))
}

// reshape keeps a dimension given as 0 and infers one given as -1.
func (n *network) reshape(x graph.Value, shape ...int) graph.Value {
	return n.Op("Reshape", nil, x, n.ints(shape...))
}

func (n *network) transpose(x graph.Value, perm ...int64) graph.Value {
	return n.Op("Transpose", graph.Attrs{"perm": perm}, x)
}

func (n *network) toFloat(x graph.Value) graph.Value {
	return n.Op("Cast", graph.Attrs{"to": int(graph.Float32)}, x)
}

// text declares the two inputs that every text graph starts with.
func (n *network) text() (ids, positions graph.Value) {
	return n.Input("ids", graph.Int64, graph.Batch, graph.Tokens), n.positions()
}

func (n *network) positions() graph.Value { return n.Input("positions", graph.Int64, graph.Tokens) }

// embed looks ids up in a table, which an int8 bundle stores in float16 if it fits.
func (n *network) embed(name string, ids graph.Value) graph.Value {
	table := n.weights(name + ".weight")
	if !n.int8 || largest(table.data) > 65504 {
		return n.Op("Gather", nil, graph.Const(n.Graph, table.data, table.rows, table.cols), ids)
	}
	half := make([]float16.Float16, len(table.data))
	for i, x := range table.data {
		half[i] = float16.Fromfloat32(x)
	}
	return n.toFloat(n.Op("Gather", nil, graph.Const(n.Graph, half, table.rows, table.cols), ids))
}

// linear applies the layer name, with its bias if it has one.
func (n *network) linear(name string, x graph.Value) graph.Value {
	var bias graph.Value
	if n.from.has(name + ".bias") {
		bias = n.floats(n.weights(name + ".bias").data)
	}
	return n.project(x, n.weights(name+".weight"), bias)
}

// stacked applies the i-th of a query, key and value layer that are stored as one.
func (n *network) stacked(weight, bias string, i int, x graph.Value) graph.Value {
	return n.project(x, n.weights(weight).third(i), n.floats(n.weights(bias).third(i).data))
}

// project multiplies x by a layer's weight at the bundle's precision, and adds its bias, if any.
func (n *network) project(x graph.Value, w matrix, bias graph.Value) graph.Value {
	if n.int8 {
		return n.projectInt8(x, w, bias)
	}
	return n.biased(n.projectFloat(x, w), bias)
}

func (n *network) biased(x, bias graph.Value) graph.Value {
	if bias == "" {
		return x
	}
	return n.add(x, bias)
}

func (n *network) projectFloat(x graph.Value, w matrix) graph.Value {
	return n.Op("MatMul", nil, x, graph.Const(n.Graph, transposed(w.data, w.rows, w.cols), w.cols, w.rows))
}

// transposed works in bands of rows, so that what it reads stays in the cache.
func transposed[T any](data []T, rows, cols int) []T {
	const band = 64
	out := make([]T, len(data))
	for top := 0; top < rows; top += band {
		for c := range cols {
			for r := top; r < min(top+band, rows); r++ {
				out[c*rows+r] = data[r*cols+c]
			}
		}
	}
	return out
}

// activated applies the layer name and then an activation, as config.json spells it.
func (n *network) activated(name, activation string, x graph.Value) graph.Value {
	// Adding the bias apart is quicker than BiasGelu.
	op := map[string]string{
		"gelu": "com.microsoft.Gelu", "gelu_new": "com.microsoft.FastGelu", "gelu_pytorch_tanh": "com.microsoft.FastGelu", "relu": "Relu",
	}[activation]
	n.require(op != "", "the activation %q is not supported", activation)
	return n.Op(op, nil, n.linear(name, x))
}

func (n *network) layerNorm(name string, eps float32, x graph.Value) graph.Value {
	gain, bias := name+".weight", name+".bias"
	if n.from.has(name + ".gamma") { // as Google's BERT has them
		gain, bias = name+".gamma", name+".beta"
	}
	n.normed = n.Op("LayerNormalization", graph.Attrs{"epsilon": eps}, x, n.floats(n.weights(gain).data), n.floats(n.weights(bias).data))
	return n.normed
}

// unit scales each row to length one.
func (n *network) unit(x graph.Value) graph.Value {
	length := n.Op("ReduceL2", graph.Attrs{"axes": []int64{-1}}, x)
	return n.Op("Div", nil, x, n.Op("Max", nil, length, n.scalar(1e-12)))
}

// memory is the keys and values that one layer attends to. Between graphs
// they are [batch, heads, tokens, head width].
type memory struct{ keys, values graph.Value }

// heads is the shape of a model's attention.
type heads struct{ count, width int }

// memoryInputs declares the keys and values of each layer as inputs.
func (n *network) memoryInputs(name string, layers, length int, h heads) []memory {
	return n.memoryRows(name, layers, graph.Batch, length, h)
}

func (n *network) memoryRows(name string, layers, rows, length int, h heads) []memory {
	out := make([]memory, layers)
	for i := range out {
		out[i] = memory{
			n.Input(fmt.Sprintf("%s.%d.keys", name, i), graph.Float32, rows, h.count, length, h.width),
			n.Input(fmt.Sprintf("%s.%d.values", name, i), graph.Float32, rows, h.count, length, h.width),
		}
	}
	return out
}

func (n *network) memoryOutputs(name string, layers []memory) {
	for i, m := range layers {
		n.Output(fmt.Sprintf("%s.%d.keys", name, i), m.keys)
		n.Output(fmt.Sprintf("%s.%d.values", name, i), m.values)
	}
}

// byHead lays keys and values out for another graph to attend to.
func (n *network) byHead(m memory, h heads) memory {
	split := func(x graph.Value) graph.Value { return n.transpose(n.reshape(x, 0, 0, h.count, h.width), 0, 2, 1, 3) }
	return memory{split(m.keys), split(m.values)}
}

// attention holds what an attention layer takes beside queries, keys and values.
type attention struct {
	heads
	// unscaled leaves out the division by the root of the head width.
	unscaled bool
	// mask is [batch, keys], 1 for a key that counts. bias is added to the scores.
	mask, bias graph.Value
	// past, in a decoder, is what earlier tokens left; attend adds this token to it.
	past *memory
}

func (n *network) attend(a attention, queries graph.Value, m memory) graph.Value {
	const op = "com.microsoft.MultiHeadAttention"
	attrs := graph.Attrs{"num_heads": a.count}
	if a.unscaled {
		attrs["scale"] = float32(1)
	}
	if a.past == nil {
		return n.Op(op, attrs, queries, m.keys, m.values, "", a.mask, a.bias)
	}
	out := n.Ops(3, op, attrs, queries, m.keys, m.values, "", a.mask, a.bias, a.past.keys, a.past.values)
	*a.past = memory{out[1], out[2]}
	return out[0]
}

// decoderStep builds the graph of one step of a decoder: from a token, its
// position, the past and the encoder's memory, to the next token's log
// probabilities and the new past. logits must update past.
func (n *network) decoderStep(layers int, h heads, logits func(ids, positions graph.Value, past, encoded []memory) graph.Value) {
	ids, positions := n.text()
	n.oneToken = true
	n.beamStep(layers, h, graph.Batch, func(past, encoded []memory) graph.Value { return logits(ids, positions, past, encoded) })
}

// beamStep is decoderStep once the tokens are declared. The past has a row for
// each beam, and the encoder's memory has encodedRows.
func (n *network) beamStep(layers int, h heads, encodedRows int, logits func(past, encoded []memory) graph.Value) {
	past := n.memoryInputs("past", layers, graph.Past, h)
	encoded := n.memoryRows("encoded", layers, encodedRows, graph.Memory, h)
	n.Output("logprobs", n.Op("LogSoftmax", nil, logits(past, encoded)))
	n.memoryOutputs("present", past)
}
