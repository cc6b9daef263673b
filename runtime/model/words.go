package model

import (
	"context"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// wordTable is a kbcen model's retriever. It gives each word piece a vector that does not depend on its context.
type wordTable struct {
	space     bundle.Retriever
	tokenizer lazyTokenizer
	table     batchGraph
}

func (w *wordTable) Digest() string { return w.space.Digest }
func (w *wordTable) Width() int     { return w.space.Width }
func (w *wordTable) Memory() int64  { return w.table.memory() }
func (w *wordTable) warm() error    { return w.table.warm() }

// EncodePassages gives a vector for each piece of the words that are not stop words.
func (w *wordTable) EncodePassages(ctx context.Context, texts []string) ([]plaid.Matrix, error) {
	t, err := w.tokenizer()
	if err != nil {
		return nil, err
	}
	unknown, err := tokenIDs(t, "[UNK]")
	if err != nil {
		return nil, err
	}
	rows := make([][]int32, len(texts))
	for i, text := range texts {
		if rows[i] = frame(nil, t.Encode(strings.Join(grounding.Telling(text), " ")), nil, w.space.MaxTokens); len(rows[i]) == 0 {
			rows[i] = unknown
		}
	}
	return w.table.encodeAll(ctx, rows, w.Width(), func(int32) bool { return true }, func(ctx context.Context, batch [][]int32, length int) ([]float32, error) {
		out, err := w.table.result(ctx, textInputs(batch, length, 0, 0)[0])
		if err != nil {
			return nil, err
		}
		return out[0].Data, nil
	})
}

func (w *wordTable) encodeQuery(ctx context.Context, text string) (plaid.Matrix, error) {
	encoded, err := w.EncodePassages(ctx, []string{text})
	if err != nil {
		return plaid.Matrix{}, err
	}
	return encoded[0], nil
}
