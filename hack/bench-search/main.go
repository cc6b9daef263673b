// Command bench-search holds default search against exact search, on an index of
// articles/ built with ColBERTv2. Each search runs on one core, from an encoded
// query to passages with their text.
//
//	go run ./hack/bench-search -data ../shared/data
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/klauspost/cpuid/v2"

	"unirvqa.io/unirvqa/hack/internal/corpus"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/plaid"
)

const (
	k            = 10
	targetRecall = 0.95
	targetTime   = 3 * time.Millisecond
)

var (
	data  = flag.String("data", "../shared/data", "the folder of public data")
	work  = flag.String("work", "bin/evaluate", "where the index is kept")
	train = flag.Bool("train", false, "ask training questions, to tune with")
)

func main() {
	flag.Parse()
	missed, err := run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(min(missed, 1))
}

// querySet is queries of one kind, with the ids that exact search finds for each.
type querySet struct {
	name    string
	texts   []string
	vectors []plaid.Matrix
	truth   [][]string
}

func querySets() ([]*querySet, error) {
	names := []string{"entities-test", "fvqa-test", "okvqa-test"}
	if *train {
		names = []string{"fvqa-train", "okvqa-train"}
	}
	var sets []*querySet
	for _, name := range names {
		questions, err := eval.Load(filepath.Join(*data, "questions", name+".jsonl"))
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

func run(ctx context.Context) (missed int, err error) {
	sets, err := querySets()
	if err != nil {
		return 0, err
	}
	m, err := model.OpenNamed(ctx, model.Base, model.Indexing, model.Options{Progress: os.Stderr})
	if err != nil {
		return 0, err
	}
	defer m.Close()
	x, err := corpus.Open(ctx, m, filepath.Join(*data, "knowledge", "articles"), filepath.Join(*work, "articles.int8"))
	if err != nil {
		return 0, err
	}
	defer x.Close()
	for _, s := range sets {
		if err := s.prepare(ctx, m, x); err != nil {
			return 0, err
		}
	}

	runtime.GOMAXPROCS(1)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "kernel\tqueries\trecall@%d (target %.2f)\tmedian ms\t95th percentile ms (target %d)\n", k, targetRecall, targetTime.Milliseconds())
	checked := 0
	for _, kernel := range slices.DeleteFunc(plaid.Kernels(), func(name string) bool { return name == "portable" && len(plaid.Kernels()) > 1 }) {
		for _, s := range sets {
			recall, times, err := s.measure(ctx, x, kernel)
			if err != nil {
				return 0, err
			}
			median, slow, verdict := times[len(times)/2], times[len(times)*95/100], "ok"
			if checked++; recall < targetRecall || slow > targetTime {
				missed, verdict = missed+1, "MISSED"
			}
			fmt.Fprintf(table, "%s\t%d of %s\t%.3f\t%.2f\t%.2f\t%s\n", kernel, len(times), s.name, recall, 1000*median.Seconds(), 1000*slow.Seconds(), verdict)
		}
	}
	err = table.Flush()
	fmt.Printf("%d of %d runs met both targets, over %d passages on one core of %s\n", checked-missed, checked, x.Passages(), cpuid.CPU.BrandName)
	return missed, err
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
