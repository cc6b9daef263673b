package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

const edits = 12

// edit changes one document at a time among WordNet's glosses, however they are spread over files.
func (b *bench) edit(ctx context.Context) error {
	all, err := b.Records("knowledge/wordnet.jsonl.gz")
	if err != nil {
		return err
	}
	sources, index := filepath.Join(b.Dir, "sources"), filepath.Join(b.Dir, "index")
	r := rand.New(rand.NewPCG(1, 1))
	for _, files := range []int{1, 1000, 50_000} {
		write := func(file int) error {
			return workbench.WriteRecords(filepath.Join(sources, fmt.Sprint(file/500), fmt.Sprint(file, ".jsonl")), all[file*len(all)/files:(file+1)*len(all)/files])
		}
		err := os.RemoveAll(sources)
		for file := 0; err == nil && file < files; file++ {
			err = write(file)
		}
		var report knowledge.Report
		if err == nil {
			err = workbench.Call(b.Command(ctx, "index", sources, "--index", index), &report)
		}
		if err != nil {
			return err
		}
		var times []time.Duration
		var shares [2][]float64 // without a merge, and with one
		for n := range edits {
			before, err := knowledge.Files(index)
			if err != nil {
				return err
			}
			file := r.IntN(files)
			edited := &all[file*len(all)/files+r.IntN(len(all)/files)]
			edited.Text = fmt.Sprintf("As of revision %d of %d, %s", n, files, edited.Text)
			if err := write(file); err != nil {
				return err
			}
			start := time.Now()
			if err := b.indexAndFind(ctx, sources, index, *edited, &report); err != nil {
				return err
			}
			times = append(times, time.Since(start))
			written, err := newBytes(index, before)
			if err != nil {
				return err
			}
			kind := &shares[min(report.Merged, 1)]
			*kind = append(*kind, 100*float64(written)/float64(report.Bytes))
		}
		slices.Sort(times)
		what := fmt.Sprintf("%d passages in %d files: ", report.Passages, files)
		b.Check(what+"index, then search", fmt.Sprintf("median %.2f s, most %.2f s", times[edits/2].Seconds(), times[edits-1].Seconds()), "2 s", times[edits-1] <= 2*time.Second)
		b.Check(what+"new bytes", fmt.Sprintf("most %.3f%% of %d MB", slices.Max(shares[0]), report.Bytes/1e6), "under 1%", slices.Max(shares[0]) < 1)
		b.Note(what+"new bytes with a merge", "most %.3f%%, in %d of %d edits", slices.Max(append(shares[1], 0)), len(shares[1]), edits)
	}
	return nil
}

func (b *bench) indexAndFind(ctx context.Context, sources, index string, edited workbench.Record, report *knowledge.Report) error {
	var found answer.SearchResult
	if err := workbench.Call(b.Command(ctx, "index", sources, "--index", index), report); err != nil {
		return err
	}
	// The tiny encoder's weights are random, so its ranking cannot be relied on to find anything.
	if err := workbench.Call(b.Command(ctx, "search", "revision", "--index", index, "--filter", "document="+edited.ID), &found); err != nil {
		return err
	}
	if !slices.ContainsFunc(found.Passages, func(p answer.Passage) bool { return len(p.Text) > 24 && p.Text[:24] == edited.Text[:24] }) {
		return fmt.Errorf("a search for %s found %v", edited.ID, found.Passages)
	}
	return nil
}

// newBytes is what a store that had the earlier files would be sent.
func newBytes(index string, before []string) (total int64, err error) {
	names, err := knowledge.Files(index)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		if knowledge.IsRoot(name) || !slices.Contains(before, name) {
			info, err := os.Stat(filepath.Join(index, name))
			if err != nil {
				return 0, err
			}
			total += info.Size()
		}
	}
	return total, nil
}
