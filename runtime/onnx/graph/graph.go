// Package graph writes ONNX models: a small graph file, and beside it a file
// of weights that is streamed to disk and that ONNX Runtime maps into memory.
//
// A Graph is not safe for concurrent use. Its methods return no errors; Save
// reports the first one.
package graph

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/x448/float16"
)

// Value names a tensor in a graph. The empty Value skips an optional input.
type Value string

// Attrs are an operator's attributes: int, float32 or []int64.
type Attrs map[string]any

// Type is an ONNX element type.
type Type int

// The element types in use, numbered as in onnx.proto.
const (
	Float32 Type = 1
	Uint8   Type = 2
	Int8    Type = 3
	Int32   Type = 6
	Int64   Type = 7
	Float16 Type = 10
)

// Element is a Go type that a constant can hold.
type Element interface {
	float32 | uint8 | int8 | int64 | float16.Float16
}

// These stand for dimensions that are known only when the graph runs. Inputs
// that use the same one must agree in it. ONNX Runtime opens a graph up to four
// times as fast when it can tell which shapes are equal.
const (
	Batch = -1 - iota
	Tokens
	Past
	Memory
)

var dimensionNames = map[int]string{Batch: "batch", Tokens: "tokens", Past: "past", Memory: "memory"}

// Constants of up to inlineBytes stay in the graph file, where shape inference
// can read them. Larger ones start on a page of the weights file.
const (
	inlineBytes = 1024
	pageBytes   = 4096
)

// Target is a kind of device that a graph file is written for.
type Target int

// The targets. Most nodes serve both.
const (
	both Target = iota
	CPU
	GPU
)

type node struct {
	op      string
	attrs   Attrs
	in, out []Value
	target  Target
}

type port struct {
	name  Value
	typ   Type
	shape []int
}

type constant struct {
	port
	inline         []byte
	offset, length int64
}

// Graph is a model being written.
type Graph struct {
	dir, name       string
	nodes           []node
	constants       []constant
	inputs, outputs []port
	renamed         map[Value]Value
	target          Target
	forked          bool
	count           int

	file    *os.File
	weights *bufio.Writer
	written int64
}

// Info tells a session how to open and call a saved graph.
type Info struct {
	File string `json:"file"`
	// GPUFile, where set, replaces File on a GPU. Both share one weights file.
	GPUFile string   `json:"gpuFile,omitempty"`
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
}

// Files lists the graph's files.
func (i Info) Files() []string {
	files := []string{i.File, strings.TrimSuffix(i.File, ".onnx") + weightsSuffix}
	if i.GPUFile != "" {
		files = append(files, i.GPUFile)
	}
	return files
}

const weightsSuffix = ".weights"

// New starts the graph dir/name.onnx. The caller must call Save.
func New(dir, name string) (*Graph, error) {
	g := &Graph{dir: dir, name: name, renamed: map[Value]Value{}}
	var err error
	if g.file, err = os.Create(filepath.Join(dir, g.weightsFile())); err != nil {
		return nil, err
	}
	g.weights = bufio.NewWriterSize(g.file, 1<<20)
	return g, nil
}

func (g *Graph) weightsFile() string { return g.name + weightsSuffix }

func (g *Graph) fresh(stem string) Value {
	g.count++
	return Value(fmt.Sprintf("%s_%d", stem, g.count))
}

// Input declares the next input.
func (g *Graph) Input(name string, typ Type, shape ...int) Value {
	g.inputs = append(g.inputs, port{Value(name), typ, shape})
	return Value(name)
}

// Output makes the float32 tensor v the next output.
func (g *Graph) Output(name string, v Value) {
	g.renamed[v] = Value(name)
	g.outputs = append(g.outputs, port{name: Value(name), typ: Float32})
}

// Op adds an operator with one output. Operators of ONNX Runtime's own domain
// are written as "com.microsoft.Name".
func (g *Graph) Op(op string, attrs Attrs, in ...Value) Value {
	return g.Ops(1, op, attrs, in...)[0]
}

// Ops adds an operator with n outputs.
func (g *Graph) Ops(n int, op string, attrs Attrs, in ...Value) []Value {
	out := make([]Value, n)
	for i := range out {
		out[i] = g.fresh(strings.TrimPrefix(op, microsoft+"."))
	}
	g.nodes = append(g.nodes, node{op, attrs, in, out, g.target})
	return out
}

// Fork computes one value in two ways, for operators that only one kind of
// device has. Save then writes a graph file for each kind.
func (g *Graph) Fork(cpu, gpu func() Value) Value {
	joined := g.fresh("fork")
	g.target = CPU
	g.renamed[cpu()] = joined
	g.target = GPU
	g.renamed[gpu()] = joined
	g.target, g.forked = both, true
	return joined
}

// Const adds a constant. With no shape it is a scalar.
func Const[T Element](g *Graph, data []T, shape ...int) Value {
	var zero T
	c := constant{port: port{g.fresh("const"), typeOf(zero), shape}}
	// ONNX is little-endian, as is every platform that ONNX Runtime is built for.
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(zero)))
	if len(raw) <= inlineBytes {
		c.inline = append([]byte{}, raw...)
	} else {
		padding := -g.written & (pageBytes - 1)
		c.offset, c.length = g.written+padding, int64(len(raw))
		g.written = c.offset + c.length
		// A bufio.Writer keeps its first error for Flush.
		_, _ = g.weights.Write(make([]byte, padding))
		_, _ = g.weights.Write(raw)
	}
	g.constants = append(g.constants, c)
	return c.name
}

func typeOf(element any) Type {
	switch element.(type) {
	case uint8:
		return Uint8
	case int8:
		return Int8
	case int64:
		return Int64
	case float16.Float16:
		return Float16
	}
	return Float32
}

// Save finishes the graph's files.
func (g *Graph) Save() (Info, error) {
	info := Info{File: g.name + ".onnx", Inputs: names(g.inputs), Outputs: names(g.outputs)}
	err := errors.Join(g.weights.Flush(), g.file.Close(), os.WriteFile(filepath.Join(g.dir, info.File), g.encode(CPU), 0o644))
	if err == nil && g.forked {
		info.GPUFile = g.name + ".gpu.onnx"
		err = os.WriteFile(filepath.Join(g.dir, info.GPUFile), g.encode(GPU), 0o644)
	}
	return info, err
}

func names(ports []port) []string {
	out := make([]string, len(ports))
	for i, p := range ports {
		out[i] = string(p.name)
	}
	return out
}
