package model

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"unirvqa.io/unirvqa/runtime/onnx"
)

// lazyGraph is a graph of the bundle that opens on first use.
type lazyGraph struct {
	model   *Model
	open    func() error
	session *onnx.Session
	// name is that of the bundle's graph.
	name string
	// crowds and unpacked are those of onnx.Options.
	crowds, unpacked bool
}

// memory is about what the open graph holds: its weights, as mapped and as packed for the CPU.
func (g *lazyGraph) memory() (bytes int64) {
	m := g.model.manifest
	for _, f := range m.Files {
		if slices.Contains(m.Graphs[g.name].Files(), f.Name) {
			bytes += f.Size
		}
	}
	return bytes * 3 / 2
}

func (m *Model) newGraph(name string, threads int) *lazyGraph {
	g := m.lazily(threads, func(opts onnx.Options) (*onnx.Session, error) {
		info, ok := m.manifest.Graphs[name]
		if !ok {
			return nil, fmt.Errorf("the bundle %s has no graph %q", m.dir, name)
		}
		if err := m.need(info.Files()...); err != nil {
			return nil, err
		}
		return onnx.Open(m.dir, info, opts)
	})
	g.name = name
	return g
}

func (m *Model) lazily(threads int, open func(onnx.Options) (*onnx.Session, error)) *lazyGraph {
	g := &lazyGraph{model: m}
	g.open = sync.OnceValue(func() (err error) {
		g.session, err = open(onnx.Options{CUDA: m.opts.Device == CUDA, Threads: threads, Crowds: g.crowds, Unpacked: g.unpacked})
		return err
	})
	m.graphs = append(m.graphs, g)
	return g
}

// graph is for questions, where one run should end soon, unless many wait.
func (m *Model) graph(name string) *lazyGraph {
	g := m.newGraph(name, m.opts.Threads)
	g.crowds, g.unpacked = true, m.opts.OneQuestion
	m.warmers = append(m.warmers, g.warm)
	return g
}

// batchGraph is for bulk work, where a run on each core gets most done.
type batchGraph struct {
	*lazyGraph
	// tokens is the most that one run takes, and runs the number in flight.
	tokens, runs int
}

func (m *Model) batches(name string) batchGraph { return m.inBatches(m.newGraph(name, 1), 1) }

// inBatches takes a graph whose runs each use that many threads.
func (m *Model) inBatches(g *lazyGraph, threads int) batchGraph {
	if m.opts.Device == CUDA {
		return batchGraph{g, 16384, 2}
	}
	return batchGraph{g, 384, max(onnx.Cores()/threads, 1)}
}

// with opens the graph and keeps it open during use.
func (g *lazyGraph) with(use func() error) error {
	g.model.running.RLock()
	defer g.model.running.RUnlock()
	if g.model.closed {
		return errClosed
	}
	if err := g.open(); err != nil {
		return err
	}
	return use()
}

func (g *lazyGraph) warm() error { return g.with(func() error { return nil }) }

func (g *lazyGraph) run(ctx context.Context, inputs ...onnx.Input) (outputs []onnx.Floats, err error) {
	err = g.with(func() error {
		outputs, err = g.session.Run(ctx, inputs...)
		return err
	})
	return outputs, err
}

// result runs a graph whose first output leaves the model, and so is checked.
// A NaN in any earlier graph ends up there.
func (g *lazyGraph) result(ctx context.Context, inputs ...onnx.Input) ([]onnx.Floats, error) {
	outputs, err := g.run(ctx, inputs...)
	if err != nil {
		return nil, err
	}
	return outputs, onnx.CheckFinite(outputs[0].Data)
}

// textInputs gives the ids and positions that every text graph starts with.
// Rows are padded to length with pad, and positions count from start.
func textInputs(rows [][]int32, length int, pad int32, start int) []onnx.Input {
	ids, positions := make([]int64, len(rows)*length), make([]int64, length)
	for i := range positions {
		positions[i] = int64(start + i)
		for r, row := range rows {
			ids[r*length+i] = int64(pad)
			if i < len(row) {
				ids[r*length+i] = int64(row[i])
			}
		}
	}
	return []onnx.Input{onnx.NewTensor(ids, len(rows), length), onnx.NewTensor(positions, length)}
}

func withMemory(inputs []onnx.Input, memory []onnx.Floats) []onnx.Input {
	for _, t := range memory {
		inputs = append(inputs, t)
	}
	return inputs
}

// frame puts markers around ids, and cuts ids so that the whole fits limit.
func frame(before, ids, after []int32, limit int) []int32 {
	ids = ids[:max(0, min(len(ids), limit-len(before)-len(after)))]
	return append(append(append(make([]int32, 0, len(before)+len(ids)+len(after)), before...), ids...), after...)
}
