package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// train makes a codebook from the first texts, and returns how many units they reach into.
func (b *build) train(ctx context.Context, units [][]item) (int, error) {
	var sample []plaid.Matrix
	var vectors, bytes int64
	opts := plaid.TrainOptions{Width: b.next.Width, Bits: b.next.Bits, Assigner: b.opts.Assigner}
	if b.training == extend {
		var err error
		if opts.Base, err = b.shelf.codebook(b.published.Codebook); err != nil {
			return 0, err
		}
	}
	for u, unit := range units {
		texts, err := b.textsOf(unit)
		if err != nil {
			return 0, err
		}
		for len(texts) > 0 {
			batch := texts[:min(len(texts), batchTexts)]
			texts = texts[len(batch):]
			matrices, err := b.sampleOf(ctx, batch)
			if err != nil {
				return 0, err
			}
			sample = append(sample, matrices...)
			for i, t := range batch {
				vectors, bytes = vectors+int64(matrices[i].Rows), bytes+int64(t.Keys[0].Bytes)
			}
			opts.Vectors, opts.Added = int(vectors*b.textBytes/bytes), int(vectors*b.work.textBytes/bytes)
			if int(vectors) >= cmp.Or(b.sizes.sample, opts.SampleSize()) || u == len(units)-1 && len(texts) == 0 {
				return u + 1, b.trainOn(ctx, sample, opts)
			}
		}
	}
	return 0, errors.New("there is nothing to train centroids on")
}

func (b *build) trainOn(ctx context.Context, sample []plaid.Matrix, opts plaid.TrainOptions) error {
	c, err := plaid.Train(ctx, sample, opts)
	if err != nil {
		return fmt.Errorf("training centroids: %w", err)
	}
	data := c.Bytes()
	b.next.Codebook, err = b.folder.write(contentName("codebook", data), data)
	b.pending.Codebook, b.pending.Training, b.pending.TrainedBytes = b.next.Codebook, b.training, b.textBytes
	return err
}

// sampleHeader leads the vectors of a text in a file of the sample.
type sampleHeader struct {
	Content hash
	Rows    uint32
}

// sampleOf returns a batch's vectors. Nothing can be compressed yet, so they are
// kept as they are: on disk, where they outlast a kill and take no heap.
func (b *build) sampleOf(ctx context.Context, batch []text) ([]plaid.Matrix, error) {
	matrices, err := b.matricesOf(ctx, batch)
	if err != nil {
		return nil, err
	}
	var data []byte
	encoded := false
	for i, t := range batch {
		if _, kept := b.sample[t.Keys[0].Content]; !kept {
			data = append(data, view[byte]([]sampleHeader{{t.Keys[0].Content, uint32(matrices[i].Rows)}})...)
			data, encoded = append(data, view[byte](matrices[i].Data)...), encoded || t.fresh()
		}
	}
	if len(data) > 0 {
		f, err := b.folder.write(contentName("sample", data), data)
		if err != nil {
			return nil, err
		}
		if err := b.openSample(f); err != nil {
			return nil, err
		}
		if encoded {
			b.pending.Sample = append(b.pending.Sample, f)
			err = b.checkpoint(context.WithoutCancel(ctx))
		}
		if err != nil {
			return nil, err
		}
	}
	for i, t := range batch {
		matrices[i] = b.sample[t.Keys[0].Content]
	}
	return matrices, nil
}

func (b *build) openSample(f file) error {
	mapped, err := b.shelf.mapFile(f)
	if err != nil {
		return err
	}
	b.mappedSample = append(b.mappedSample, mapped)
	for data := []byte(mapped); len(data) > 0; {
		for _, h := range take[sampleHeader](&data, 1) {
			b.sample[h.Content] = plaid.Matrix{Rows: int(h.Rows), Width: b.next.Width, Data: take[float32](&data, int(h.Rows)*b.next.Width)}
		}
	}
	return nil
}

func (b *build) dropSample() {
	clear(b.sample)
	_ = unmap(b.mappedSample...) // fails only for a wrong address
	b.mappedSample, b.pending.Sample = nil, nil
}
