package graph

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	irVersion = 8
	opset     = 17
	microsoft = "com.microsoft"
)

// message is a protocol buffer being written. The field numbers in this file
// are those of onnx.proto; each function is named for the message it writes.
type message []byte

func (m message) int(field protowire.Number, v int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) text(field protowire.Number, v string) message { return m.bytes(field, []byte(v)) }

// encode writes a ModelProto.
func (g *Graph) encode(target Target) []byte {
	return message{}.
		int(1, irVersion).
		text(2, "unirvqa").
		bytes(7, g.graphProto(target)).
		bytes(8, message{}.text(1, "").int(2, opset)).
		bytes(8, message{}.text(1, microsoft).int(2, 1))
}

func (g *Graph) graphProto(target Target) message {
	m := message{}.text(2, g.name)
	used := map[Value]bool{}
	for _, n := range g.nodes {
		if n.target == both || n.target == target {
			m = m.bytes(1, g.nodeProto(n))
			for _, v := range n.in {
				used[v] = true
			}
		}
	}
	for _, c := range g.constants {
		if used[c.name] {
			m = m.bytes(5, g.tensorProto(c))
		}
	}
	for _, p := range g.inputs {
		m = m.bytes(11, valueInfoProto(p))
	}
	for _, p := range g.outputs {
		m = m.bytes(12, valueInfoProto(p))
	}
	return m
}

func (g *Graph) finalName(v Value) string {
	for g.renamed[v] != "" {
		v = g.renamed[v]
	}
	return string(v)
}

func (g *Graph) nodeProto(n node) message {
	var m message
	for _, v := range n.in {
		m = m.text(1, g.finalName(v))
	}
	for _, v := range n.out {
		m = m.text(2, g.finalName(v))
	}
	op, contributed := strings.CutPrefix(n.op, microsoft+".")
	m = m.text(3, string(n.out[0])).text(4, op)
	for _, name := range slices.Sorted(maps.Keys(n.attrs)) {
		m = m.bytes(5, attributeProto(name, n.attrs[name]))
	}
	if contributed {
		m = m.text(7, microsoft)
	}
	return m
}

func attributeProto(name string, value any) message {
	const kind, kindFloat, kindInt, kindInts = 20, 1, 2, 7
	m := message{}.text(1, name)
	switch v := value.(type) {
	case float32:
		m = protowire.AppendFixed32(protowire.AppendTag(m, 2, protowire.Fixed32Type), math.Float32bits(v))
		return m.int(kind, kindFloat)
	case int:
		return m.int(3, int64(v)).int(kind, kindInt)
	case []int64:
		for _, x := range v {
			m = m.int(8, x)
		}
		return m.int(kind, kindInts)
	}
	panic(fmt.Sprintf("attribute %s has type %T", name, value))
}

func (g *Graph) tensorProto(c constant) message {
	var m message
	for _, d := range c.shape {
		m = m.int(1, int64(d))
	}
	m = m.int(2, int64(c.typ)).text(8, string(c.name))
	if c.inline != nil {
		return m.bytes(9, c.inline)
	}
	entry := func(key, value string) message { return message{}.text(1, key).text(2, value) }
	const external = 1
	return m.
		bytes(13, entry("location", g.weightsFile())).
		bytes(13, entry("offset", strconv.FormatInt(c.offset, 10))).
		bytes(13, entry("length", strconv.FormatInt(c.length, 10))).
		int(14, external)
}

func valueInfoProto(p port) message {
	tensor := message{}.int(1, int64(p.typ))
	if p.shape != nil {
		var shape message
		for _, d := range p.shape {
			dim := message{}.int(1, int64(d))
			if name, dynamic := dimensionNames[d]; dynamic {
				dim = message{}.text(2, name)
			}
			shape = shape.bytes(1, dim)
		}
		tensor = tensor.bytes(2, shape)
	}
	return message{}.text(1, string(p.name)).bytes(2, message{}.bytes(1, tensor))
}
