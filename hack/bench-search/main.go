// Command bench-search measures search on real token vectors. The part exact holds
// default search against exact search, and the others against other engines.
//
//	go run ./hack/bench-search [exact] [small] [narrow] [large]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"unirvqa.io/unirvqa/hack/internal/scorecard"
)

const (
	k         = 10
	fullWidth = 128
)

// bench holds the flags, and the card that the parts fill.
type bench struct {
	scorecard.Card
	data, work, corpus, only string
	width, thin              int
	train, reuse             bool
	buildLimit               time.Duration
}

var parts = map[string]func(*bench, context.Context) error{
	"exact": (*bench).exact, "small": against("small", fullWidth), "narrow": against("small", 32), "large": against("large", fullWidth),
}

func against(corpus string, width int) func(*bench, context.Context) error {
	return func(b *bench, ctx context.Context) error {
		b.corpus, b.width = corpus, width
		return b.peers(ctx)
	}
}

func main() {
	var b bench
	flag.StringVar(&b.data, "data", "../shared/data", "the folder of public data")
	flag.BoolVar(&b.train, "train", false, "exact: ask training questions, to tune with")
	flag.StringVar(&b.work, "work", "bin/bench-search", "peers: where vectors, indexes and results are kept")
	flag.StringVar(&b.only, "only", "", "peers: the names of those to run, if not all")
	flag.IntVar(&b.thin, "thin", 1, "peers: take one passage in this many, for a trial")
	flag.BoolVar(&b.reuse, "reuse", false, "peers: keep their builds and sweeps from the last finished run")
	flag.DurationVar(&b.buildLimit, "build-limit", 45*time.Minute, "peers: leave out one that takes longer to build")
	bits := flag.Int("serve", 0, "be our own engine's runner, at this many bits")
	flag.Parse()
	if *bits != 0 {
		serve(*bits)
		return
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"exact", "small", "narrow", "large"}
	}
	// A signal must end the runner too, or it would go on building in the next run's folder.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b.Exit(b.run(ctx, names))
}

func (b *bench) run(ctx context.Context, names []string) error {
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q", name)
		}
		if err := parts[name](b, ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
