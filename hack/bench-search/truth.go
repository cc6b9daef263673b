package main

import (
	"cmp"
	"context"
	"log"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// trueBest gives the k best passages by fp32 MaxSim, for the first half of each
// long query and then for the whole. It shares no arithmetic with any engine.
func trueBest(ctx context.Context, passages, long []plaid.Matrix) (best [2][][]int, err error) {
	session, err := openMaxima(long)
	if err != nil {
		return best, err
	}
	defer session.Close()
	scores := make([][2][]float32, len(long))
	for q := range scores {
		scores[q] = [2][]float32{make([]float32, len(passages)), make([]float32, len(passages))}
	}
	var group errgroup.Group
	group.SetLimit(onnx.Cores())
	for i, p := range passages {
		group.Go(func() error {
			out, err := session.Run(ctx, onnx.NewTensor(p.Data, p.Rows, p.Width))
			if err != nil {
				return err
			}
			for q := range long {
				var sum float32
				for size := range 2 {
					for _, v := range out[0].Data[(2*q+size)*shortRows:][:shortRows] {
						sum += v
					}
					scores[q][size][i] = sum
				}
			}
			return nil
		})
		if i%20_000 == 0 {
			log.Printf("scoring passage %d of %d exactly", i+1, len(passages))
		}
	}
	if err := group.Wait(); err != nil {
		return best, err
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
func openMaxima(long []plaid.Matrix) (*onnx.Session, error) {
	dir, err := os.MkdirTemp("", "bench-search-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	g, err := graph.New(dir, "maxima")
	if err != nil {
		return nil, err
	}
	var rows []float32
	for _, q := range long {
		rows = append(rows, q.Data...)
	}
	width := long[0].Width
	dots := g.Op("Gemm", graph.Attrs{"transB": 1}, g.Input("passage", graph.Float32, graph.Tokens, width), graph.Const(g, rows, len(rows)/width, width))
	g.Output("maxima", g.Op("ReduceMax", graph.Attrs{"axes": []int64{0}, "keepdims": 0}, dots))
	info, err := g.Save()
	if err != nil {
		return nil, err
	}
	return onnx.Open(dir, info, onnx.Options{Threads: 1})
}
