// Command bench-sync measures what keeping an index current costs. All parts but
// drift run the built program with the tiny encoder.
//
//	go run ./hack/bench-sync [edit] [scale] [kill] [drift]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"unirvqa.io/unirvqa/hack/internal/scorecard"
)

// bench is where a part works.
type bench struct {
	scorecard.Card
	program, model, data string
	// dir is an empty folder, and kept one that outlasts the run.
	dir, kept string
}

var parts = map[string]func(*bench, context.Context) error{
	"edit": (*bench).edit, "scale": (*bench).scale, "kill": (*bench).kill, "drift": (*bench).drift,
}

func main() {
	var b bench
	flag.StringVar(&b.program, "program", "bin/unirvqa", "the built program")
	flag.StringVar(&b.model, "model", "testdata/tiny", "its model")
	flag.StringVar(&b.data, "data", "../shared/data", "the folder of public data")
	flag.StringVar(&b.kept, "work", "bin/bench-sync", "where to work, and to keep encoded vectors")
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"edit", "scale", "kill", "drift"}
	}
	b.Exit(b.run(context.Background(), names))
}

func (b *bench) run(ctx context.Context, names []string) error {
	b.dir = filepath.Join(b.kept, "scratch")
	defer os.RemoveAll(b.dir)
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q", name)
		}
		if err := os.RemoveAll(b.dir); err != nil {
			return err
		}
		if err := parts[name](b, ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
