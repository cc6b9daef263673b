package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/plaid"
)

const (
	// A short query is a question, and a long one adds its photo's caption.
	shortRows = 32
	// Settings are chosen on the tuning queries. Every figure is from the held ones.
	tuningQueries, heldQueries = 50, 150
)

// dataset is what every engine is given.
type dataset struct {
	Dir      string
	Passages vectors
	// Tuning and Held have the short queries, and then the long ones.
	Tuning, Held [2]queries
}

// queries come with the true best passages of each.
type queries struct {
	vectors
	Truth [][]int
}

func (q queries) recall(found [][]int) float64 {
	right := 0
	for i, truth := range q.Truth {
		for _, id := range truth {
			if slices.Contains(found[i][:min(k, len(found[i]))], id) {
				right++
			}
		}
	}
	return float64(right) / float64(k*len(q.Truth))
}

func (b *bench) dataset(ctx context.Context) (d dataset, err error) {
	texts, err := b.passageTexts(ctx)
	pairs, pairsErr := b.queryTexts()
	if err = errors.Join(err, pairsErr); err != nil {
		return d, err
	}
	encoder, err := b.encoder(ctx)
	if err != nil {
		return d, err
	}
	source, err := model.ParseSource(encoder)
	if err != nil {
		return d, err
	}
	bundleDir, err := model.Resolve(ctx, source, model.Searching, model.Options{Progress: os.Stderr})
	if err != nil {
		return d, err
	}
	m, err := model.Open(ctx, bundleDir, model.Options{Progress: os.Stderr})
	if err != nil {
		return d, err
	}
	defer m.Close()
	if len(texts) < k {
		return d, fmt.Errorf("cannot search only %d passages", len(texts))
	}
	d.Dir = filepath.Join(b.work, nameOf(m.Retriever().Digest(), texts, pairs, b.width, tuningQueries, heldQueries))
	return kept(filepath.Join(d.Dir, "dataset"), func() (dataset, error) {
		passages, err := b.encodePassages(ctx, m, texts)
		if err != nil {
			return d, err
		}
		if d.Passages, err = writeVectors(filepath.Join(d.Dir, "passages"), passages); err != nil {
			return d, err
		}
		if err := writeTokens(bundleDir, m.Manifest().Retriever, texts, d.Passages); err != nil {
			return d, err
		}
		long, err := b.encodeQueries(ctx, m, pairs)
		if err != nil {
			return d, err
		}
		truth, err := trueBest(ctx, passages, long)
		if err != nil {
			return d, err
		}
		for size := range 2 {
			var sized []plaid.Matrix
			for _, q := range long {
				rows := (size + 1) * shortRows
				sized = append(sized, plaid.Matrix{Rows: rows, Width: q.Width, Data: q.Data[:rows*q.Width]})
			}
			held, heldErr := writeVectors(filepath.Join(d.Dir, fmt.Sprint("held", size)), sized[:heldQueries])
			tuning, err := writeVectors(filepath.Join(d.Dir, fmt.Sprint("tuning", size)), sized[heldQueries:])
			if err = errors.Join(heldErr, err); err != nil {
				return d, err
			}
			d.Held[size], d.Tuning[size] = queries{held, truth[size][:heldQueries]}, queries{tuning, truth[size][heldQueries:]}
		}
		return d, nil
	})
}

// encodePassages keeps each batch at its full width, for later runs.
func (b *bench) encodePassages(ctx context.Context, m *model.Model, texts []string) (passages []plaid.Matrix, err error) {
	for batch := range slices.Chunk(texts, 256) {
		path := filepath.Join(b.work, "encoded", nameOf(m.Retriever().Digest(), batch))
		file, err := kept(path, func() (vectors, error) {
			log.Printf("encoding passage %d of %d", len(passages)+1, len(texts))
			encoded, err := m.Retriever().EncodePassages(ctx, batch)
			if err != nil {
				return vectors{}, err
			}
			return writeVectors(path, encoded)
		})
		if err != nil {
			return nil, err
		}
		encoded, err := file.read()
		if err != nil {
			return nil, err
		}
		for _, p := range encoded {
			passages = append(passages, narrowed(p, b.width))
		}
	}
	return passages, nil
}

// encodeQueries gives long queries, from the pairs whose texts both fit a short one.
func (b *bench) encodeQueries(ctx context.Context, m *model.Model, pairs [][2]string) (long []plaid.Matrix, err error) {
	for _, pair := range pairs {
		question, err := m.EncodeQuery(ctx, pair[0])
		caption, captionErr := m.EncodeQuery(ctx, pair[1])
		if err = errors.Join(err, captionErr); err != nil {
			return nil, err
		}
		if question.Rows != shortRows || caption.Rows != shortRows {
			continue
		}
		both := plaid.Matrix{Rows: 2 * shortRows, Width: question.Width, Data: slices.Concat(question.Data, caption.Data)}
		if long = append(long, narrowed(both, b.width)); len(long) == heldQueries+tuningQueries {
			return long, nil
		}
	}
	return nil, fmt.Errorf("only %d queries fit %d rows", len(long), shortRows)
}
