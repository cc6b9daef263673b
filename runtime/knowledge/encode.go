package knowledge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// encode writes the spool's items to segments. It returns the units that it has left to shards.
func (b *build) encode(ctx context.Context) ([][]item, error) {
	b.progress(StageEncoding, 0, b.work.fresh)
	units, sampled := b.units(), 0
	if b.next.Codebook == (file{}) && len(units) > 0 {
		var err error
		if sampled, err = b.train(ctx, units); err != nil {
			return nil, err
		}
	}
	for i, unit := range units {
		if i >= sampled && b.opts.Shards > 1 && len(units)-i > 1 {
			return units[i:], nil
		}
		texts, err := b.textsOf(unit)
		if err != nil {
			return nil, err
		}
		seg, err := b.writeUnit(ctx, texts)
		if seg != nil && (err != nil || len(units) > 1) {
			b.pending.Segments = append(b.pending.Segments, seg.segmentEntry)
			if i == sampled-1 && err == nil {
				b.dropSample()
			}
			err = errors.Join(err, b.checkpoint(context.WithoutCancel(ctx)))
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// writeUnit writes texts to a segment. If encoding fails or is interrupted, it
// returns a segment of what was done, if any, with the error.
func (b *build) writeUnit(ctx context.Context, texts []text) (*segment, error) {
	codebook, err := b.shelf.codebook(b.next.Codebook)
	if err != nil {
		return nil, err
	}
	w := &segmentWriter{build: b}
	defer w.abandon()
	for batch := range slices.Chunk(texts, batchTexts) {
		matrices, err := b.matricesOf(ctx, batch)
		if err != nil {
			seg, finishErr := w.finish()
			return seg, errors.Join(err, finishErr)
		}
		// Compressing is quick beside encoding, so an interruption waits for it.
		compressed, err := codebook.On(b.opts.Assigner).Compress(context.WithoutCancel(ctx), matrices)
		if err != nil {
			return nil, err
		}
		for i := range batch {
			if err := b.writeText(w, &batch[i], matrices[i], compressed[i]); err != nil {
				return nil, err
			}
		}
	}
	return w.finish()
}

func (b *build) writeText(w *segmentWriter, t *text, m plaid.Matrix, vectors plaid.Compressed) (err error) {
	late, rounds := !b.report.Trained, uint8(0)
	var original []int8
	if late {
		original = originalOf(m)
	}
	if !t.fresh() {
		seg, n := b.row(t.Donor)
		if rounds = seg.rows[n].Rounds; t.Current {
			var originalErr error
			late = seg.rows[n].Late
			vectors, err = seg.compressed(n)
			original, originalErr = seg.original(n)
			if err = errors.Join(err, originalErr); err != nil {
				return err
			}
		} else if !seg.rows[n].Late {
			rounds++
		}
	}
	for i, k := range t.Keys {
		k.Late, k.Rounds = late, rounds
		if err := w.add(k, t.Records[i], vectors, original); err != nil {
			return err
		}
	}
	return nil
}

// matricesOf gives vectors to the texts of a batch that cannot simply be copied.
func (b *build) matricesOf(ctx context.Context, batch []text) ([]plaid.Matrix, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	matrices := make([]plaid.Matrix, len(batch))
	var fresh []text
	var places []int
	for i, t := range batch {
		if m, ok := b.sample[t.Keys[0].Content]; ok && t.fresh() {
			matrices[i] = m
		} else if t.fresh() {
			fresh, places = append(fresh, t), append(places, i)
		} else if !t.Current {
			seg, n := b.row(t.Donor)
			var err error
			if matrices[i], err = seg.matrix(n); err != nil {
				return nil, err
			}
		}
	}
	if len(fresh) == 0 {
		return matrices, nil
	}
	encoded, err := b.encodeTexts(ctx, fresh)
	if err != nil {
		return nil, err
	}
	for i, m := range encoded {
		matrices[places[i]] = m
	}
	if b.report.Encoded == 0 && b.work.items > 0 {
		err = b.checkDisk(fresh, encoded)
	}
	b.report.Encoded += len(fresh)
	b.progress(StageEncoding, b.report.Encoded, b.work.fresh)
	return matrices, err
}

func (b *build) encodeTexts(ctx context.Context, texts []text) ([]plaid.Matrix, error) {
	passages, contents := make([]document.Passage, len(texts)), make([]string, len(texts))
	for i, t := range texts {
		if err := json.Unmarshal(t.Records[0], &passages[i]); err != nil {
			return nil, err
		}
		contents[i] = passages[i].Content()
	}
	matrices, err := b.opts.Retriever.EncodePassages(ctx, contents)
	if err != nil {
		return nil, fmt.Errorf("encoding passages: %w", err)
	}
	if len(matrices) != len(texts) {
		return nil, fmt.Errorf("encoding passages: the retriever gave %d results for %d texts", len(matrices), len(texts))
	}
	for i, m := range matrices {
		if err := m.Check(b.next.Width); err != nil {
			return nil, fmt.Errorf("encoding a passage of %s: %w", passages[i].Source, err)
		}
	}
	return matrices, nil
}
