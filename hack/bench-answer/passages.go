package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// The sides take turns at this many lots of passages, after one that warms them.
const (
	lots         = 3
	passagesALot = 64
)

// passages encodes passages of the articles, from their text to their vectors.
func (b *bench) passages(ctx context.Context) error {
	texts, err := articlePassages(ctx)
	if err != nil {
		return err
	}
	texts = evenly(texts, lots*passagesALot)
	counts := slices.Compact([]int{1, len(b.peers)})
	var ours time.Duration
	var tokens int
	theirs := map[int]float64{}
	for i, lot := range slices.Insert(slices.Collect(slices.Chunk(texts, passagesALot)), 0, texts[:8]) {
		settle()
		watched, start := ctx, time.Now()
		if i > 0 {
			watched = onnx.Watch(ctx, b.runs.watcher(passageRuns))
		}
		matrices, err := b.model.Retriever().EncodePassages(watched, lot)
		if err != nil {
			return err
		}
		took, vectors := time.Since(start), 0
		for _, m := range matrices {
			vectors += m.Rows
		}
		for _, count := range counts {
			r, err := b.encodeInPeers(count, lot)
			if err != nil {
				return err
			}
			if r.Vectors != vectors {
				return fmt.Errorf("PyTorch made %d vectors of passages that gave us %d", r.Vectors, vectors)
			}
			if i > 0 {
				theirs[count] += r.Seconds
			}
			if i > 0 && count == 1 {
				ours, tokens = ours+took, tokens+r.Tokens
			}
		}
	}
	rate, best := float64(tokens)/ours.Seconds(), 0.0
	b.Note(fmt.Sprintf("Encoding %d passages of %d tokens", len(texts), tokens), "%.0f tokens a second", rate)
	for _, count := range counts {
		best = max(best, float64(tokens)/theirs[count])
		b.Note("  PyTorch, "+arrangement(count), "%.0f", float64(tokens)/theirs[count])
	}
	b.Check("  against PyTorch's best", fmt.Sprintf("%.2f times", rate/best), "2 at least", rate >= 2*best)
	return nil
}

// encodeInPeers gives each of count peers a part of texts. The time is their
// mean, as if the parts were perfectly even.
func (b *bench) encodeInPeers(count int, texts []string) (sum reply, err error) {
	if err := b.share(count); err != nil {
		return sum, err
	}
	// Neighbours in length stay together, so that sharing adds no padding.
	texts = slices.SortedFunc(slices.Values(texts), func(a, b string) int { return len(a) - len(b) })
	replies := make([]reply, count)
	err = together(count, func(i int) (err error) {
		replies[i], err = b.peers[i].call("passages", arguments{"texts": texts[i*len(texts)/count : (i+1)*len(texts)/count]})
		return err
	})
	for _, r := range replies {
		sum.Tokens, sum.Vectors, sum.Seconds = sum.Tokens+r.Tokens, sum.Vectors+r.Vectors, sum.Seconds+r.Seconds/float64(count)
	}
	return sum, err
}

// articlePassages cuts the articles as an index would.
func articlePassages(ctx context.Context) (texts []string, err error) {
	dir := filepath.Join(*data, "knowledge", "articles")
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		for doc, err := range document.Read(ctx, entry.Name(), bytes.NewReader(content), document.Options{}) {
			if err != nil {
				return nil, fmt.Errorf("%s: %w", entry.Name(), err)
			}
			for _, p := range doc.Passages {
				texts = append(texts, p.Content())
			}
		}
	}
	return texts, nil
}
