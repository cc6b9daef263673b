package convert

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// Version changes whenever the same checkpoint would give other graphs, so
// that cached conversions are made again.
const Version = 3

// Converter writes the parts of one bundle. Each family's method converts a
// checkpoint and fills in its part of the manifest; different ones may run at
// the same time.
type Converter struct {
	dir      string
	manifest *bundle.Manifest
	graphs   sync.Mutex
}

// New returns a converter into dir, at the manifest's precision.
func New(dir string, manifest *bundle.Manifest) *Converter {
	manifest.Graphs = map[string]graph.Info{}
	return &Converter{dir: dir, manifest: manifest}
}

// part copies a checkpoint's tokenizer into the bundle.
func (c *Converter) part(role string, from *Checkpoint, maxTokens int) (bundle.Part, error) {
	part := bundle.Part{Checkpoint: from.name, Tokenizer: role + "-" + TokenizerFile, MaxTokens: maxTokens}
	return part, c.copy(from, TokenizerFile, part.Tokenizer)
}

// copy puts a file of a checkpoint into the bundle, under another name.
func (c *Converter) copy(from *Checkpoint, file, name string) error {
	if from.files[file] == "" {
		return fmt.Errorf("%s needs %s: %w", from.name, file, fs.ErrNotExist)
	}
	data, err := os.ReadFile(from.files[file])
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.dir, name), data, 0o644)
}

// write saves the graph that describe builds.
func (c *Converter) write(ctx context.Context, name string, from *Checkpoint, describe func(*network)) error {
	g, err := graph.New(c.dir, name)
	if err != nil {
		return err
	}
	n := &network{
		Graph: g, ctx: ctx, from: from, int8: c.manifest.Precision == bundle.Int8,
		operands: map[graph.Value]*operand{}, rotations: map[int]graph.Value{},
	}
	buildErr := n.build(describe)
	info, err := g.Save()
	if err = errors.Join(buildErr, err); err != nil {
		return fmt.Errorf("converting %s: %w", name, err)
	}
	c.graphs.Lock()
	defer c.graphs.Unlock()
	c.manifest.Graphs[name] = info
	return nil
}

// network is a graph being built from a checkpoint's weights. Its methods
// give up by panicking with a failure, which build turns back into an error,
// so that a family reads as its layers alone.
type network struct {
	*graph.Graph
	ctx       context.Context
	from      *Checkpoint
	int8      bool
	operands  map[graph.Value]*operand
	rotations map[int]graph.Value
	// oneToken and onePhoto say that a run takes no more than that, which lets
	// int8 layers do less. normed is the latest output of a layer norm.
	oneToken, onePhoto bool
	normed             graph.Value
}

type failure struct{ error }

func (n *network) build(describe func(*network)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	describe(n)
	return nil
}

func (n *network) require(ok bool, format string, args ...any) {
	if !ok {
		panic(failure{fmt.Errorf("%s: %s", n.from.name, fmt.Sprintf(format, args...))})
	}
}

func (n *network) weights(name string) matrix {
	m, err := n.from.tensor(name)
	if err = errors.Join(err, n.ctx.Err()); err != nil {
		panic(failure{err})
	}
	return m
}
