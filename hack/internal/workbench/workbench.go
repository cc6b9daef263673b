// Package workbench is what the benchmarks that run the built program share.
package workbench

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"unirvqa.io/unirvqa/hack/internal/scorecard"
)

// Bench is where a part works.
type Bench struct {
	scorecard.Card
	Program, Model, Data string
	// Dir is a folder that each part finds absent, and Kept one that outlasts the run.
	Dir, Kept string
}

// Part is a part of a benchmark that can run alone.
type Part struct {
	Name string
	Run  func(context.Context) error
}

// Main runs the parts that the command line names, or else all, and exits.
func (b *Bench) Main(name string, parts []Part) {
	flag.StringVar(&b.Program, "program", "bin/unirvqa", "the built program")
	flag.StringVar(&b.Model, "model", "testdata/tiny", "its model")
	flag.StringVar(&b.Data, "data", "../shared/data", "the folder of public data")
	flag.StringVar(&b.Kept, "work", filepath.Join("bin", name), "where to work, and to keep what later runs use")
	flag.Parse()
	var chosen []Part
	for _, name := range flag.Args() {
		i := slices.IndexFunc(parts, func(p Part) bool { return p.Name == name })
		if i < 0 {
			b.Exit(fmt.Errorf("there is no part %q", name))
		}
		chosen = append(chosen, parts[i])
	}
	if chosen == nil {
		chosen = parts
	}
	b.Exit(b.run(context.Background(), chosen))
}

func (b *Bench) run(ctx context.Context, parts []Part) error {
	b.Dir = filepath.Join(b.Kept, "scratch")
	defer os.RemoveAll(b.Dir)
	for _, part := range parts {
		if err := os.RemoveAll(b.Dir); err != nil {
			return err
		}
		if err := part.Run(ctx); err != nil {
			return fmt.Errorf("%s: %w", part.Name, err)
		}
	}
	return nil
}

// Command is a call of the program that prints JSON.
func (b *Bench) Command(ctx context.Context, args ...string) *exec.Cmd {
	return b.CommandWith(ctx, b.Model, args...)
}

// CommandWith is Command with another model.
func (b *Bench) CommandWith(ctx context.Context, model string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.Program, slices.Concat(args, []string{"--model", model, "--json"})...)
	cmd.Stderr = new(bytes.Buffer)
	return cmd
}

// Call runs a command, and decodes what it prints unless result is nil.
func Call(cmd *exec.Cmd, result any) error {
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w: %s", cmd.Args[1], err, cmd.Stderr)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(out, result)
}
