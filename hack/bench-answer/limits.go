package main

import (
	"fmt"
	"os"
	"sync"
	"text/tabwriter"
	"time"

	"unirvqa.io/unirvqa/hack/internal/machine"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// All of base's networks have 12 layers of width 768. A square is one 768 x 768 matrix.
const (
	layers, width = 12, 768
	square        = width * width
	bertMLP       = 2 * width * 3072
	t5MLP         = 3 * width * 2048
	passageRuns   = "passages"
)

// stages gives the int8 weights that each token of a graph is multiplied by.
// That leaves out attention, rotations and all else that is done in fp32.
var stages = []struct {
	name, graph string
	weights     float64
	// tokens is fixed for a photo, and otherwise follows the input.
	tokens int64
}{
	{"vision", "guesser-vision", layers * (4*square + bertMLP + 2*square), 577},
	{"link: SigLIP", "linker-vision", layers*(4*square+bertMLP) + 2*square, 196},
	{"guess, link: encoder", "guesser-encoder", layers * (6*square + bertMLP + 2*square), 0},
	{"guess, link: a token", "guesser-decoder", layers*(6*square+bertMLP) + square + 30524*width, 0},
	{"query", "retriever", layers * (4*square + bertMLP), 0},
	{"read: encoder", "reader-encoder", layers * (4*square + t5MLP + 2*square), 0},
	{"read: a token", "reader-decoder", layers*(6*square+t5MLP) + 32128*width, 0},
	{"passages, on one core", passageRuns, layers * (4*square + bertMLP), 0},
}

// runs adds up the runs of each graph.
type runs struct {
	mu      sync.Mutex
	byGraph map[string]total
}

type total struct {
	count, tokens int64
	// busy is the time that the runs took, times their threads.
	took, busy time.Duration
}

// watcher counts runs under name, or under their graph's if it is empty.
func (r *runs) watcher(name string) func(onnx.Run) {
	return func(run onnx.Run) {
		if name != "" {
			run.Graph = name
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		t := r.byGraph[run.Graph]
		r.byGraph[run.Graph] = total{t.count + 1, t.tokens + run.Shape[0]*run.Shape[1], t.took + run.Took, t.busy + run.Took*time.Duration(run.Threads)}
	}
}

// limits says how near each stage that has run comes to what the machine can
// multiply, and to what it can read: a run reads each of its weights once.
func (b *bench) limits() error {
	if len(b.runs.byGraph) == 0 {
		return nil
	}
	core := machine.Measure()
	b.Note("The limits of one core", "%.0f billion int8 multiply-adds and %.1f GB a second", core.MultiplyAdds/1e9, core.Bandwidth/1e9)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "stage\truns\ttokens a run\tms a run\tbillion multiply-adds a second\tof the limit\tGB of weights a second\tof the limit\t")
	for _, s := range stages {
		t := b.runs.byGraph[s.graph]
		if t.count == 0 {
			continue
		}
		if s.tokens > 0 {
			t.tokens = t.count * s.tokens
		}
		count, seconds, cores := float64(t.count), t.took.Seconds(), float64(t.busy)/float64(t.took)
		products, bytes := s.weights*float64(t.tokens)/seconds, s.weights*count/seconds
		fmt.Fprintf(table, "%s\t%d\t%.0f\t%.1f\t%.0f\t%.0f%%\t%.1f\t%.0f%%\t\n", s.name, t.count, float64(t.tokens)/count, 1000*seconds/count,
			products/1e9, 100*products/cores/core.MultiplyAdds, bytes/1e9, 100*bytes/cores/core.Bandwidth)
	}
	return table.Flush()
}
