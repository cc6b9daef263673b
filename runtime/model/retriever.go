package model

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// retriever encodes passages and queries.
type retriever interface {
	knowledge.Retriever
	encodeQuery(ctx context.Context, text string) (plaid.Matrix, error)
	// warm opens the graph that encodes passages.
	warm() error
}

// EncodeQuery gives the vectors of a query that is text alone.
func (m *Model) EncodeQuery(ctx context.Context, text string) (plaid.Matrix, error) {
	return m.retriever.encodeQuery(ctx, text)
}

// maskOf is 1 for the tokens of rows, and 0 for their padding to length.
func maskOf(rows [][]int32, length int) onnx.Input {
	mask := make([]int32, len(rows)*length)
	for i, row := range rows {
		for j := range row {
			mask[i*length+j] = 1
		}
	}
	return onnx.NewTensor(mask, len(rows), length)
}

// encodeAll gives each row the vectors of the tokens that keep accepts. encode
// gives length vectors for each row of a batch.
func (g batchGraph) encodeAll(ctx context.Context, rows [][]int32, width int, keep func(id int32) bool,
	encode func(ctx context.Context, batch [][]int32, length int) ([]float32, error),
) ([]plaid.Matrix, error) {
	// Longest first, so that a batch is as long as its first row and has little padding.
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(rows[b]), len(rows[a])) })

	out := make([]plaid.Matrix, len(rows))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(g.runs)
	for len(order) > 0 {
		length := len(rows[order[0]])
		members := order[:min(len(order), max(1, g.tokens/length))]
		order = order[len(members):]
		group.Go(func() error {
			var batch [][]int32
			for _, i := range members {
				batch = append(batch, rows[i])
			}
			vectors, err := encode(ctx, batch, length)
			if err != nil {
				return err
			}
			for b, i := range members {
				kept := make([]float32, 0, len(rows[i])*width)
				for j, id := range rows[i] {
					if keep(id) {
						kept = append(kept, vectors[(b*length+j)*width:][:width]...)
					}
				}
				out[i] = plaid.Matrix{Rows: len(kept) / width, Width: width, Data: kept}
			}
			return nil
		})
	}
	return out, group.Wait()
}
