package model

import (
	"context"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
)

// titlesPerRun keeps a run short, since questions may be waiting behind it.
const titlesPerRun = 8

// linker is SigLIP's two towers.
type linker struct {
	bundle.Linker
	prompt       string
	tokenizer    lazyTokenizer
	vision, text *lazyGraph
}

func (l *linker) Digest() string { return l.Linker.Digest }

// EmbedTitles gives a unit vector for each title.
func (l *linker) EmbedTitles(ctx context.Context, titles []string) ([][]float32, error) {
	t, err := l.tokenizer()
	if err != nil {
		return nil, err
	}
	end, err := tokenIDs(t, "</s>")
	if err != nil {
		return nil, err
	}
	var vectors [][]float32
	for batch := range slices.Chunk(titles, titlesPerRun) {
		var rows [][]int32
		for _, title := range batch {
			rows = append(rows, frame(nil, t.Encode(strings.ReplaceAll(l.prompt, "{title}", title)), end, l.MaxTokens))
		}
		// SigLIP was trained on full-length rows, padded with the end token and not masked.
		out, err := l.text.result(ctx, textInputs(rows, l.MaxTokens, end[0], 0)...)
		if err != nil {
			return nil, err
		}
		vectors = slices.AppendSeq(vectors, slices.Chunk(out[0].Data, len(out[0].Data)/len(batch)))
	}
	return vectors, nil
}
