// Command bench-answer times each stage of a warm answer on the test sets, one
// question at a time on all cores, with no photo kept between questions.
//
//	go run ./hack/bench-answer -data ../shared/data
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/klauspost/cpuid/v2"

	"unirvqa.io/unirvqa/hack/internal/corpus"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/onnx"
)

var (
	data      = flag.String("data", "../shared/data", "the folder of public data")
	work      = flag.String("work", "bin/evaluate", "where the indexes are kept")
	precision = flag.String("precision", "int8", "int8 or fp32")
	sample    = flag.Int("n", 30, "questions to take, evenly, from each set")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	m, err := model.OpenNamed(ctx, model.Base, model.Answering, model.Options{Precision: *precision, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer m.Close()
	if err := m.Warm(ctx); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "mean ms\tphoto\tvision\tguess\tlink\tquery\tsearch\tread\ttotal\tretrieved\t")
	var all []eval.Row
	for _, set := range [][2]string{{"fvqa", "fvqa-facts.jsonl"}, {"entities", "articles"}, {"okvqa", "fvqa-facts.jsonl"}} {
		r, err := measure(ctx, m, set[0], set[1])
		if err != nil {
			return err
		}
		all = append(all, r.Rows...)
		s := r.Latency.Stages
		fmt.Fprintf(table, "%s\t%.1f\t%.0f\t%.0f\t%.0f\t%.0f\t%.1f\t%.0f\t%.0f\t%.2f\t\n",
			set[0], s.Photo, s.Vision, s.Guess, s.Link, s.Query, s.Search, s.Read, s.Total, r.RetrievalRate)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	latency := eval.Summarize(all).Latency
	fmt.Printf("a warm answer takes %.0f ms (mean of %d; 95th percentile %.0f ms) in %s on %d cores of %s\n",
		latency.Mean, len(all), latency.P95, *precision, onnx.Cores(), cpuid.CPU.BrandName)
	return nil
}

func measure(ctx context.Context, m *model.Model, name, source string) (*eval.Report, error) {
	questions, err := eval.Load(filepath.Join(*data, "questions", name+"-test.jsonl"))
	if err != nil {
		return nil, err
	}
	x, err := corpus.Open(ctx, m, filepath.Join(*data, "knowledge", source), filepath.Join(*work, source+"."+*precision))
	if err != nil {
		return nil, err
	}
	defer x.Close()
	engine, err := answer.New(ctx, m, []*knowledge.Index{x})
	if err != nil {
		return nil, err
	}
	taken := make([]eval.Question, min(max(*sample, 1), len(questions)))
	for i := range taken {
		taken[i] = questions[i*len(questions)/len(taken)]
	}
	return eval.Run(ctx, taken, func(ctx context.Context, req answer.Request) (*answer.Result, error) {
		m.Forget()
		return engine.Answer(ctx, req)
	}, eval.Options{})
}
