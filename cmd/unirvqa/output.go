package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
)

// output prints a command's result, for a person or, with --json, a program.
type output struct{ json bool }

func (o *output) register(cmd *cobra.Command) { cli.JSONFlag(cmd, &o.json) }

func (o *output) print(cmd *cobra.Command, result any, describe func(w io.Writer)) error {
	return cli.Print(cmd.OutOrStdout(), o.json, result, describe)
}

// progress reports on work that takes over a few seconds, a line at a time.
func progress(stderr io.Writer, what string) func(done, total int) {
	const every = 5 * time.Second
	last := time.Now()
	return func(done, total int) {
		if time.Since(last) >= every {
			last = time.Now()
			fmt.Fprintf(stderr, "%s: %d of %d\n", what, done, total)
		}
	}
}
