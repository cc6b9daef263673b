package model

import (
	"context"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/photo"
)

// titlesPerRun keeps a run short, since questions may be waiting behind it.
const titlesPerRun = 8

// linker is SigLIP's two towers.
type linker struct {
	bundle.Linker
	prompt       string
	tokenizer    lazyTokenizer
	vision, text *lazyGraph
	pictures     batchGraph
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

// EmbedPicture gives a unit vector for each of a picture's four right-angled
// turns, so that a question's photo needs no turning. Their mean comes first.
func (l *linker) EmbedPicture(ctx context.Context, picture *photo.Photo) ([][]float32, error) {
	picture = picture.Stretched(l.Pixels.Size)
	views := make([][]float32, 5)
	group, ctx := errgroup.WithContext(ctx)
	for i := 1; i < len(views); i, picture = i+1, picture.Turned() {
		pixels := pixelsOf(picture, l.Pixels)
		group.Go(func() error {
			out, err := l.pictures.result(ctx, pixels)
			if err == nil {
				views[i] = out[0].Data
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	mean, square := make([]float32, len(views[1])), 0.0
	for d := range mean {
		for _, view := range views[1:] {
			mean[d] += view[d]
		}
		square += float64(mean[d] * mean[d])
	}
	for d := range mean {
		mean[d] /= float32(math.Sqrt(square))
	}
	views[0] = mean
	return views, nil
}

func (l *linker) Memory() int64 { return l.pictures.memory() + l.text.memory() }
