package main

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// remembered is a retriever that encodes each text once, in any number of runs.
type remembered struct {
	knowledge.Retriever
	vectors map[string]plaid.Matrix
}

func (r *remembered) EncodePassages(ctx context.Context, texts []string) (out []plaid.Matrix, err error) {
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return r.vectors[text].Rows > 0 })
	encoded, err := r.Retriever.EncodePassages(ctx, missing)
	if err != nil {
		return nil, err
	}
	for i, text := range missing {
		r.vectors[text] = encoded[i]
	}
	for _, text := range texts {
		out = append(out, r.vectors[text])
	}
	return out, nil
}

func (r *remembered) save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(r.vectors), file.Close())
}

// judged is a query, with the true MaxSim of each text that it has been held against.
type judged struct {
	plaid.Matrix
	scores map[string]float32
}

func (q *judged) score(text string, p plaid.Matrix) (sum float32) {
	if known, ok := q.scores[text]; ok {
		return known
	}
	for i := range q.Rows {
		row, best := q.Row(i), float32(-1)
		for j := range p.Rows {
			var dot float32
			for v, w := row, p.Row(j); len(v) >= 4 && len(w) >= 4; v, w = v[4:], w[4:] {
				dot += (v[0]*w[0] + v[1]*w[1]) + (v[2]*w[2] + v[3]*w[3])
			}
			best = max(best, dot)
		}
		sum += best
	}
	q.scores[text] = sum
	return sum
}

// recall is the share of the true top ten that default search finds. The true
// ones are sought among the hundred best by compressed vectors.
func (r *remembered) recall(ctx context.Context, dir string, queries []*judged) (float64, error) {
	x, err := knowledge.Open(dir)
	if err != nil {
		return 0, err
	}
	defer x.Close()
	found := 0
	for _, q := range queries {
		wide, err := x.Search(ctx, q.Matrix, knowledge.SearchOptions{K: 100, Exact: true})
		hits, searchErr := x.Search(ctx, q.Matrix, knowledge.SearchOptions{})
		if err = errors.Join(err, searchErr); err != nil {
			return 0, err
		}
		truth := func(h knowledge.Hit) float32 { return q.score(h.Content(), r.vectors[h.Content()]) }
		slices.SortFunc(wide, func(a, b knowledge.Hit) int { return cmp.Compare(truth(b), truth(a)) })
		for _, h := range hits {
			if truth(h) >= truth(wide[9]) {
				found++
			}
		}
	}
	return float64(found) / float64(10*len(queries)), nil
}

// topic is documents, and queries that they answer.
type topic struct {
	records []workbench.Record
	queries []*judged
}

func (b *bench) topics(ctx context.Context, m *model.Model) (topics []topic, err error) {
	for _, names := range [][2]string{
		{"retrieval/xquad/corpus.jsonl", "retrieval/xquad/questions.jsonl"},
		{"knowledge/fvqa-facts.jsonl", "questions/fvqa-train.jsonl"},
		{"retrieval/cranfield/corpus.jsonl", "retrieval/cranfield/queries.jsonl"},
	} {
		var t topic
		t.records, err = b.Records(names[0])
		questions, queriesErr := b.Records(names[1])
		if err = errors.Join(err, queriesErr); err != nil {
			return nil, err
		}
		for i := range 150 {
			question := questions[i*len(questions)/150]
			query, err := m.EncodeQuery(ctx, cmp.Or(question.Question, question.Text))
			if err != nil {
				return nil, err
			}
			t.queries = append(t.queries, &judged{query, map[string]float32{}})
		}
		topics = append(topics, t)
	}
	return topics, nil
}

// drift grows an index of ColBERTv2 from encyclopedia paragraphs into everyday
// facts and then aeronautics: one index in 16 steps, and one in five times as many.
// It holds their recall, on queries about the topics so far, against a fresh build's.
func (b *bench) drift(ctx context.Context) (err error) {
	m, err := model.OpenNamed(ctx, model.Base, model.Searching, model.Options{Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer m.Close()
	r, kept := &remembered{m.Retriever(), map[string]plaid.Matrix{}}, filepath.Join(b.Kept, "vectors.gob")
	if file, err := os.Open(kept); err == nil {
		_ = errors.Join(gob.NewDecoder(file).Decode(&r.vectors), file.Close()) // what cannot be read is encoded again
	}
	defer func() { err = errors.Join(err, r.save(kept)) }()
	topics, err := b.topics(ctx, m)
	if err != nil {
		return err
	}
	sources := filepath.Join(b.Dir, "sources")
	sync := func(index string) (*knowledge.Report, error) {
		return knowledge.SyncPaths(ctx, filepath.Join(b.Dir, index), []string{sources}, knowledge.SyncOptions{Retriever: r})
	}
	var queries []*judged
	var first, files int
	var gap, worst, growth float64
	for t, steps := range []int{1, 3, 12} {
		queries = append(queries, topics[t].queries...)
		for records := range inParts(topics[t].records, steps) {
			for few := range inParts(records, 5) {
				files++
				if err := workbench.WriteRecords(filepath.Join(sources, fmt.Sprint(files, ".jsonl")), few); err != nil {
					return err
				}
				if _, err := sync("trickled"); err != nil {
					return err
				}
			}
			var recalls [3]float64
			for i, index := range []string{fmt.Sprint("fresh", files), "grown", "trickled"} {
				report, err := sync(index)
				if err != nil {
					return err
				}
				first = cmp.Or(first, report.Vectors)
				growth = float64(report.Vectors) / float64(first)
				if recalls[i], err = r.recall(ctx, filepath.Join(b.Dir, index), queries); err != nil {
					return err
				}
			}
			gap = recalls[0] - min(recalls[1], recalls[2])
			worst = max(worst, gap)
			b.Note(fmt.Sprintf("recall@10, grown %.1f times", growth), "fresh %.3f, in steps %.3f, in small steps %.3f", recalls[0], recalls[1], recalls[2])
		}
	}
	b.Note("recall below a fresh build's, at the worst step", "%.3f", worst)
	b.Check(fmt.Sprintf("recall below a fresh build's, grown %.1f times", growth), fmt.Sprintf("%.3f", gap), "0.01", gap <= 0.01)
	return nil
}

func inParts(records []workbench.Record, parts int) iter.Seq[[]workbench.Record] {
	return slices.Chunk(records, (len(records)+parts-1)/parts)
}
