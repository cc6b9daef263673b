package model

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// retriever is ColBERT's encoder of queries and passages.
type retriever struct {
	bundle.Retriever
	tokenizer lazyTokenizer
	queries   *lazyGraph
	passages  batchGraph
}

func (r *retriever) Digest() string { return r.Retriever.Digest }
func (r *retriever) Memory() int64  { return r.passages.memory() }
func (r *retriever) Width() int     { return r.Retriever.Width }

// tokenize gives [CLS], the marker, each text and [SEP], and the id of [MASK].
func (r *retriever) tokenize(marker string, texts ...string) (rows [][]int32, mask int32, err error) {
	t, err := r.tokenizer()
	if err != nil {
		return nil, 0, err
	}
	special, err := tokenIDs(t, "[CLS]", marker, "[SEP]", "[MASK]")
	if err != nil {
		return nil, 0, err
	}
	for _, text := range texts {
		rows = append(rows, frame(special[:2], t.Encode(text), special[2:3], r.MaxTokens))
	}
	return rows, special[3], nil
}

// encode gives length vectors for each row. The padding is not attended to.
func (r *retriever) encode(ctx context.Context, g *lazyGraph, rows [][]int32, length int, pad int32) ([]float32, error) {
	mask := make([]int32, len(rows)*length)
	for i, row := range rows {
		for j := range row {
			mask[i*length+j] = 1
		}
	}
	out, err := g.result(ctx, append(textInputs(rows, length, pad, 0), onnx.NewTensor(mask, len(rows), length))...)
	if err != nil {
		return nil, err
	}
	return out[0].Data, nil
}

// EncodeQuery gives a vector for each token, and for each mask token that
// extends a short query.
func (m *Model) EncodeQuery(ctx context.Context, text string) (plaid.Matrix, error) {
	r := &m.retriever
	rows, mask, err := r.tokenize(r.QueryMarker, text)
	if err != nil {
		return plaid.Matrix{}, err
	}
	length := max(len(rows[0]), r.QueryRows)
	data, err := r.encode(ctx, r.queries, rows, length, mask)
	return plaid.Matrix{Rows: length, Width: r.Width(), Data: data}, err
}

// EncodePassages gives a vector for each token that is not punctuation.
func (r *retriever) EncodePassages(ctx context.Context, texts []string) ([]plaid.Matrix, error) {
	rows, pad, err := r.tokenize(r.PassageMarker, texts...)
	if err != nil {
		return nil, err
	}
	t, _ := r.tokenizer() // tokenize has loaded it
	// Longest first, so that a batch is as long as its first row and has little padding.
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(rows[b]), len(rows[a])) })

	out, width := make([]plaid.Matrix, len(texts)), r.Width()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.passages.runs)
	for len(order) > 0 {
		length := len(rows[order[0]])
		members := order[:min(len(order), max(1, r.passages.tokens/length))]
		order = order[len(members):]
		group.Go(func() error {
			var batch [][]int32
			for _, i := range members {
				batch = append(batch, rows[i])
			}
			vectors, err := r.encode(ctx, r.passages.lazyGraph, batch, length, pad)
			if err != nil {
				return err
			}
			for b, i := range members {
				kept := make([]float32, 0, len(rows[i])*width)
				for j, id := range rows[i] {
					if !isPunctuation(t.Token(id)) {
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

// isPunctuation is ColBERT's skip list.
func isPunctuation(token string) bool {
	return len(token) == 1 && strings.Contains("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", token)
}
