// Command bench-answer holds the preset base against the same models and
// procedure in PyTorch, on all cores. Its arguments name the parts to run; the
// default is all of them.
//
//	go run ./hack/bench-answer -data ../shared/data [passages] [answers] [callers]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/hack/internal/corpus"
	"unirvqa.io/unirvqa/hack/internal/scorecard"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/onnx"
)

var (
	data      = flag.String("data", "../shared/data", "the folder of public data")
	work      = flag.String("work", "bin/evaluate", "where the indexes are kept")
	program   = flag.String("program", "bin/unirvqa", "the built program, which serves the callers")
	sample    = flag.Int("n", 30, "questions to take, evenly, from each set")
	processes = flag.Int("processes", 2, "PyTorch's processes, of 4 GB each, where several share the cores")
	stock     = flag.Bool("stock", false, "leave PyTorch's linear layers in its default library, even if oneDNN is faster")
)

type bench struct {
	scorecard.Card
	model *model.Model
	peers []*peer
	sets  []*set
	runs  runs
	// peerSeconds is what one process on all cores took for the questions, once that is known.
	peerSeconds float64
}

// set is the questions taken from a test set, and an engine for us and for each peer.
type set struct {
	name, dir string
	index     *knowledge.Index
	questions []eval.Question
	ours      *answer.Engine
	theirs    []*answer.Engine
}

func main() {
	flag.Parse()
	b := &bench{runs: runs{byGraph: map[string]total{}}}
	b.Exit(b.run(context.Background(), flag.Args()))
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	parts := map[string]func(context.Context) error{"passages": b.passages, "answers": b.answers, "callers": b.callers}
	if len(names) == 0 {
		names = []string{"passages", "answers", "callers"}
	}
	if slices.ContainsFunc(names, func(name string) bool { return parts[name] == nil }) {
		return errors.New("the parts are passages, answers and callers")
	}
	if *sample < 1 || *processes < 1 || onnx.Cores()%*processes != 0 {
		return fmt.Errorf("-n must be 1 or more, and -processes must divide the %d cores", onnx.Cores())
	}
	defer func() { err = errors.Join(err, b.close()) }()
	if err := b.open(ctx); err != nil {
		return err
	}
	b.Note("PyTorch", "%s", b.peers[0].version)
	for _, name := range names {
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return b.limits()
}

func (b *bench) open(ctx context.Context) (err error) {
	if b.model, err = model.OpenNamed(ctx, model.Base, model.Answering, model.Options{Threads: onnx.Cores(), Progress: os.Stderr}); err != nil {
		return err
	}
	// One after another, since each times PyTorch's two libraries.
	for range *processes {
		p, err := startPeer(ctx, b.model)
		if err != nil {
			return err
		}
		b.peers = append(b.peers, p)
	}
	for _, s := range [][2]string{{"fvqa-test", "fvqa-facts.jsonl"}, {"entities-test", "articles"}, {"okvqa-test", "fvqa-facts.jsonl"}} {
		if err := b.addSet(ctx, s[0], s[1]); err != nil {
			return err
		}
	}
	return b.model.Warm(ctx)
}

func (b *bench) addSet(ctx context.Context, name, source string) error {
	questions, err := eval.Load(filepath.Join(*data, "questions", name+".jsonl"))
	if err != nil {
		return err
	}
	s := &set{name: name, dir: filepath.Join(*work, source+".int8"), questions: evenly(questions, *sample)}
	if s.index, err = corpus.Open(ctx, b.model, filepath.Join(*data, "knowledge", source), s.dir); err != nil {
		return err
	}
	b.sets = append(b.sets, s)
	for _, p := range b.peers {
		engine, err := answer.New(ctx, p, []*knowledge.Index{s.index})
		if err != nil {
			return err
		}
		s.theirs = append(s.theirs, engine)
	}
	s.ours, err = answer.New(ctx, b.model, []*knowledge.Index{s.index})
	return err
}

func (b *bench) close() (err error) {
	for _, p := range b.peers {
		err = errors.Join(err, p.stop())
	}
	for _, s := range b.sets {
		err = errors.Join(err, s.index.Close())
	}
	if b.model != nil {
		err = errors.Join(err, b.model.Close())
	}
	return err
}

// share divides the cores among the first count peers.
func (b *bench) share(count int) error {
	settle()
	return together(count, func(i int) error {
		_, err := b.peers[i].call("threads", arguments{"count": onnx.Cores() / count})
		return err
	})
}

func arrangement(count int) string {
	return fmt.Sprintf("%d x %d threads", count, onnx.Cores()/count)
}

func together(count int, work func(i int) error) error {
	var group errgroup.Group
	for i := range count {
		group.Go(func() error { return work(i) })
	}
	return group.Wait()
}

func evenly[T any](all []T, count int) []T {
	taken := make([]T, min(count, len(all)))
	for i := range taken {
		taken[i] = all[i*len(all)/len(taken)]
	}
	return taken
}
