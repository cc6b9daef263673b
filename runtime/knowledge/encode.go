package knowledge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/plaid"
)

const (
	batchTexts = 256
	// retrainGrowth is how many times its text must grow for an index to get new centroids.
	retrainGrowth = 4
)

// text is one distinct content, and the passages that are to get its vectors.
type text struct {
	items []*item
	// donor already has the vectors, perhaps in another codebook's terms.
	donor  row
	matrix plaid.Matrix
}

// sortByContent puts equal texts side by side, and all in an order unrelated to
// their subject: any prefix is a fair sample to train on.
func sortByContent(items []*item) {
	slices.SortFunc(items, func(a, b *item) int {
		if c := bytes.Compare(a.content[:], b.content[:]); c != 0 {
			return c
		}
		return bytes.Compare(a.record[:], b.record[:])
	})
}

// plan drops the codebook if it is outgrown, and lists the texts to be written.
func (b *build) plan(byContent map[hash]row) (texts []text, totalBytes int64) {
	reused := false
	for _, it := range b.items {
		totalBytes += int64(it.contentBytes)
		reused = reused || byContent[it.content].segment != nil
	}
	if !reused || totalBytes >= retrainGrowth*b.next.TrainedBytes {
		b.next.Codebook, b.next.TrainedBytes = file{}, 0
	}
	var unplaced []*item
	for i := range b.items {
		if it := &b.items[i]; !b.isCurrent(it.at) {
			unplaced = append(unplaced, it)
		}
	}
	sortByContent(unplaced)
	for i, it := range unplaced {
		if i == 0 || it.content != unplaced[i-1].content {
			texts = append(texts, text{donor: byContent[it.content]})
		}
		t := &texts[len(texts)-1]
		t.items = append(t.items, it)
	}
	return texts, totalBytes
}

// isCurrent says whether a row's vectors are in the terms of the next codebook.
func (b *build) isCurrent(r row) bool {
	return r.segment != nil && r.segment.Codebook == b.next.Codebook
}

// encode writes new segments until every item has a current row.
func (b *build) encode(ctx context.Context, byContent map[hash]row) error {
	texts, totalBytes := b.plan(byContent)
	total := 0
	for _, t := range texts {
		if t.donor.segment == nil {
			total++
		}
	}
	progress := func() {
		if b.opts.Progress != nil && total > 0 {
			b.opts.Progress(b.report.Encoded, total)
		}
	}
	progress()

	w := &segmentWriter{build: b, limit: b.sizes.checkpoint, finished: b.checkpoint}
	defer w.abandon()
	var sampleVectors, sampleBytes int64
	written := 0
	for ready := 0; ready < len(texts); {
		batch := texts[ready:min(ready+batchTexts, len(texts))]
		if err := b.fillMatrices(ctx, batch); err != nil {
			return errors.Join(err, w.finish()) // keeps what was encoded
		}
		ready += len(batch)
		progress()
		if b.next.Codebook == (file{}) {
			for _, t := range batch {
				sampleVectors, sampleBytes = sampleVectors+int64(t.matrix.Rows), sampleBytes+int64(t.items[0].contentBytes)
			}
			expected := int(sampleVectors * totalBytes / sampleBytes)
			if ready < len(texts) && int(sampleVectors) < plaid.SampleSize(expected) {
				continue
			}
			if err := b.train(ctx, texts[:ready], expected, totalBytes); err != nil {
				return err
			}
		}
		// Compressing is quick beside encoding, so an interruption waits for it.
		if err := b.write(context.WithoutCancel(ctx), w, texts[written:ready]); err != nil {
			return err
		}
		written = ready
	}
	return w.finish()
}

// fillMatrices gives vectors to the texts that cannot simply be copied.
func (b *build) fillMatrices(ctx context.Context, texts []text) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var fresh []*text
	var contents, sources []string
	for i := range texts {
		switch t := &texts[i]; {
		case t.donor.segment == nil:
			var p document.Passage
			record, err := b.record(t.items[0])
			if err = errors.Join(err, json.Unmarshal(record, &p)); err != nil {
				return err
			}
			fresh, contents, sources = append(fresh, t), append(contents, p.Content()), append(sources, p.Source)
		case !b.isCurrent(t.donor):
			p, err := t.donor.compressed()
			if err != nil {
				return err
			}
			t.matrix = t.donor.segment.codebook.Decompress(p)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	matrices, err := b.opts.Retriever.EncodePassages(ctx, contents)
	if err != nil {
		return fmt.Errorf("encoding passages: %w", err)
	}
	if len(matrices) != len(fresh) {
		return fmt.Errorf("encoding passages: the retriever gave %d results for %d texts", len(matrices), len(fresh))
	}
	for i, m := range matrices {
		if err := m.Check(b.next.Width); err != nil {
			return fmt.Errorf("encoding a passage of %s: %w", sources[i], err)
		}
		fresh[i].matrix = m
	}
	b.report.Encoded += len(fresh)
	return nil
}

func matricesOf(texts []text) []plaid.Matrix {
	matrices := make([]plaid.Matrix, len(texts))
	for i, t := range texts {
		matrices[i] = t.matrix
	}
	return matrices
}

func (b *build) train(ctx context.Context, sample []text, vectors int, totalBytes int64) error {
	c, err := plaid.Train(ctx, matricesOf(sample), plaid.TrainOptions{Width: b.next.Width, Bits: b.next.Bits, Vectors: vectors})
	if err != nil {
		return fmt.Errorf("training centroids: %w", err)
	}
	data := c.Bytes()
	b.next.TrainedBytes = totalBytes
	b.next.Codebook, err = b.folder.write(contentName("codebook", data), data)
	return err
}

// write compresses texts, hands their passages to w, and lets go of their vectors.
func (b *build) write(ctx context.Context, w *segmentWriter, texts []text) error {
	codebook, err := b.shelf.codebook(b.next.Codebook)
	if err != nil {
		return err
	}
	compressed, err := codebook.Compress(ctx, matricesOf(texts))
	if err != nil {
		return err
	}
	for i, t := range texts {
		texts[i].matrix = plaid.Matrix{}
		if b.isCurrent(t.donor) {
			if compressed[i], err = t.donor.compressed(); err != nil {
				return err
			}
		}
		for _, it := range t.items {
			if err := w.add(it, compressed[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// record returns an item's stored form.
func (b *build) record(it *item) ([]byte, error) {
	if it.at.segment != nil {
		return it.at.record()
	}
	data := make([]byte, it.recordBytes)
	_, err := b.spool.ReadAt(data, it.offset)
	return data, err
}
