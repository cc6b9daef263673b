package model

import (
	"context"
	"os"
	"sync"

	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// assigner finds nearest centroids in ONNX Runtime.
type assigner struct {
	graph *lazyGraph
	// turn keeps one table of scores at a time in the GPU's memory.
	turn sync.Mutex
}

// Assigner runs k-means' assignment on the GPU. On a CPU it is nil, since the
// index's own kernels are faster.
func (m *Model) Assigner() plaid.Assigner {
	if m.opts.Device != CUDA {
		return nil
	}
	return &m.assigner
}

// openAssigner takes the ArgMax in the graph, so the scores never leave the device.
func openAssigner(opts onnx.Options) (*onnx.Session, error) {
	dir, err := os.MkdirTemp("", "unirvqa-graph-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	g, err := graph.New(dir, "assigner")
	if err != nil {
		return nil, err
	}
	rows, centroids := g.Input("rows", graph.Float32, graph.Batch, graph.Tokens), g.Input("centroids", graph.Float32, graph.Memory, graph.Tokens)
	nearest := g.Op("ArgMax", graph.Attrs{"axis": 1, "keepdims": 0}, g.Op("Gemm", graph.Attrs{"transB": 1}, rows, centroids))
	g.Output("nearest", g.Op("Cast", graph.Attrs{"to": int(graph.Float32)}, nearest))
	info, err := g.Save()
	if err != nil {
		return nil, err
	}
	return onnx.Open(dir, info, opts)
}

func (a *assigner) Nearest(ctx context.Context, rows, centroids plaid.Matrix) ([]int, error) {
	a.turn.Lock()
	defer a.turn.Unlock()
	out, err := a.graph.result(ctx, onnx.NewTensor(rows.Data, rows.Rows, rows.Width), onnx.NewTensor(centroids.Data, centroids.Rows, centroids.Width))
	if err != nil {
		return nil, err
	}
	nearest := make([]int, len(out[0].Data))
	for i, centroid := range out[0].Data {
		nearest[i] = int(centroid)
	}
	return nearest, nil
}
