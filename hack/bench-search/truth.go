package main

import (
	"cmp"
	"context"
	"os"
	"slices"

	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// trueBest gives the k best passages by fp32 MaxSim, for the first half of each
// long query and then for the whole. It shares no arithmetic with any engine.
func trueBest(ctx context.Context, passages, long []plaid.Matrix) (best [2][][]int, err error) {
	session, err := openMaxima()
	if err != nil {
		return best, err
	}
	defer session.Close()
	var all []float32
	scores := make([][2][]float32, len(long))
	for _, q := range long {
		all = append(all, q.Data...)
	}
	for _, p := range passages {
		out, err := session.Run(ctx, onnx.NewTensor(all, len(all)/p.Width, p.Width), onnx.NewTensor(p.Data, p.Rows, p.Width))
		if err != nil {
			return best, err
		}
		for q := range long {
			var sum float32
			for size := range 2 {
				for _, v := range out[0].Data[(2*q+size)*shortRows:][:shortRows] {
					sum += v
				}
				scores[q][size] = append(scores[q][size], sum)
			}
		}
	}
	for _, both := range scores {
		for size, score := range both {
			ids := make([]int, len(passages))
			for i := range ids {
				ids[i] = i
			}
			slices.SortFunc(ids, func(a, b int) int { return cmp.Or(cmp.Compare(score[b], score[a]), a-b) })
			best[size] = append(best[size], slices.Clone(ids[:k]))
		}
	}
	return best, nil
}

// openMaxima opens a graph that gives each query row's best dot product in a passage.
func openMaxima() (*onnx.Session, error) {
	dir, err := os.MkdirTemp("", "bench-search-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	g, err := graph.New(dir, "maxima")
	if err != nil {
		return nil, err
	}
	rows, passage := g.Input("rows", graph.Float32, graph.Batch, graph.Tokens), g.Input("passage", graph.Float32, graph.Memory, graph.Tokens)
	dots := g.Op("Gemm", graph.Attrs{"transB": 1}, passage, rows)
	g.Output("maxima", g.Op("ReduceMax", graph.Attrs{"axes": []int64{0}, "keepdims": 0}, dots))
	info, err := g.Save()
	if err != nil {
		return nil, err
	}
	return onnx.Open(dir, info, onnx.Options{Threads: onnx.Cores()})
}
