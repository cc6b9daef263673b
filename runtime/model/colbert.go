package model

import (
	"context"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// colbert is a composed model's retriever.
type colbert struct {
	bundle.Retriever
	tokenizer lazyTokenizer
	queries   *lazyGraph
	passages  batchGraph
}

func (r *colbert) Digest() string { return r.Retriever.Digest }
func (r *colbert) Memory() int64  { return r.passages.memory() }
func (r *colbert) Width() int     { return r.Retriever.Width }
func (r *colbert) warm() error    { return r.passages.warm() }

// tokenize gives [CLS], the marker, each text and [SEP], and the id of [MASK].
func (r *colbert) tokenize(marker string, texts ...string) (rows [][]int32, mask int32, err error) {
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
func (r *colbert) encode(ctx context.Context, g *lazyGraph, rows [][]int32, length int, pad int32) ([]float32, error) {
	out, err := g.result(ctx, append(textInputs(rows, length, pad, 0), maskOf(rows, length))...)
	if err != nil {
		return nil, err
	}
	return out[0].Data, nil
}

// encodeQuery gives a vector for each token, and for each mask token that
// extends a short query.
func (r *colbert) encodeQuery(ctx context.Context, text string) (plaid.Matrix, error) {
	rows, mask, err := r.tokenize(r.QueryMarker, text)
	if err != nil {
		return plaid.Matrix{}, err
	}
	length := max(len(rows[0]), r.QueryRows)
	data, err := r.encode(ctx, r.queries, rows, length, mask)
	return plaid.Matrix{Rows: length, Width: r.Width(), Data: data}, err
}

// EncodePassages gives a vector for each token that is not punctuation.
func (r *colbert) EncodePassages(ctx context.Context, texts []string) ([]plaid.Matrix, error) {
	rows, pad, err := r.tokenize(r.PassageMarker, texts...)
	if err != nil {
		return nil, err
	}
	t, _ := r.tokenizer() // tokenize has loaded it
	keep := func(id int32) bool { return !isPunctuation(t.Token(id)) }
	return r.passages.encodeAll(ctx, rows, r.Width(), keep, func(ctx context.Context, batch [][]int32, length int) ([]float32, error) {
		return r.encode(ctx, r.passages.lazyGraph, batch, length, pad)
	})
}

// isPunctuation is ColBERT's skip list.
func isPunctuation(token string) bool {
	return len(token) == 1 && strings.Contains("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", token)
}
