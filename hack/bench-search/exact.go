package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"unirvqa.io/unirvqa/hack/internal/corpus"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// querySet is queries of one kind, with the ids that exact search finds for each.
type querySet struct {
	name    string
	texts   []string
	vectors []plaid.Matrix
	truth   [][]string
}

func (b *bench) querySets() ([]*querySet, error) {
	names := []string{"entities-test", "fvqa-test", "okvqa-test"}
	if b.train {
		names = []string{"fvqa-train", "okvqa-train"}
	}
	var sets []*querySet
	for _, name := range names {
		questions, err := eval.Load(filepath.Join(b.data, "questions", name+".jsonl"))
		if err != nil {
			return nil, err
		}
		s := &querySet{name: name}
		for _, q := range questions[:min(len(questions), 200)] {
			// An ImageNet photo's file name gives the subject, which answering adds to the query.
			_, subject, _ := strings.Cut(strings.TrimSuffix(filepath.Base(q.Image), filepath.Ext(q.Image)), "_")
			s.texts = append(s.texts, q.Question+" "+strings.ReplaceAll(subject, "_", " "))
		}
		sets = append(sets, s)
	}
	return sets, nil
}

// exact holds default search against exact search, on an index of articles/ built with
// ColBERTv2. Each search runs on one core, from an encoded query to passages with their text.
func (b *bench) exact(ctx context.Context) error {
	sets, err := b.querySets()
	if err != nil {
		return err
	}
	m, err := model.OpenNamed(ctx, model.Base, model.Indexing, model.Options{Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer m.Close()
	x, err := corpus.Open(ctx, m, filepath.Join(b.data, "knowledge", "articles"), "bin/evaluate/articles.int8")
	if err != nil {
		return err
	}
	defer x.Close()
	for _, s := range sets {
		if err := s.prepare(ctx, m, x); err != nil {
			return err
		}
	}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	b.Note("default search against exact", "%d passages, on one core", x.Passages())
	for _, kernel := range slices.DeleteFunc(plaid.Kernels(), func(name string) bool { return name == "portable" && len(plaid.Kernels()) > 1 }) {
		for _, s := range sets {
			recall, times, err := s.measure(ctx, x, kernel)
			if err != nil {
				return err
			}
			what, median, slow := fmt.Sprintf("%s, %d of %s: ", kernel, len(times), s.name), times[len(times)/2], times[len(times)*95/100]
			b.Check(what+"recall@10", fmt.Sprintf("%.3f", recall), "0.95", recall >= 0.95)
			b.Check(what+"95th percentile", fmt.Sprintf("%s (median %s)", ms(slow.Seconds()), ms(median.Seconds())), "3 ms", slow <= 3*time.Millisecond)
		}
	}
	return nil
}

func (s *querySet) prepare(ctx context.Context, m *model.Model, x *knowledge.Index) error {
	for _, text := range s.texts {
		query, err := m.EncodeQuery(ctx, text)
		if err != nil {
			return err
		}
		hits, err := x.Search(ctx, query, knowledge.SearchOptions{K: k, Exact: true})
		if err != nil {
			return err
		}
		var ids []string
		for _, h := range hits {
			ids = append(ids, h.ID)
		}
		s.vectors, s.truth = append(s.vectors, query), append(s.truth, ids)
	}
	return nil
}

// measure runs each query once, and returns the times in order.
func (s *querySet) measure(ctx context.Context, x *knowledge.Index, kernel string) (recall float64, times []time.Duration, err error) {
	found := 0
	for i, query := range s.vectors {
		start := time.Now()
		hits, err := x.Search(ctx, query, knowledge.SearchOptions{K: k, Kernel: kernel})
		if err != nil {
			return 0, nil, err
		}
		times = append(times, time.Since(start))
		for _, h := range hits {
			if slices.Contains(s.truth[i], h.ID) {
				found++
			}
		}
	}
	slices.Sort(times)
	return float64(found) / float64(k*len(times)), times, nil
}
