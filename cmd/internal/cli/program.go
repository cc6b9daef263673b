// Package cli is what unirvqa and its kubectl plugin have in common: the flags
// of a question, and the way that results and failures are printed.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs a program, and ends the process if it fails.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal winds the work down; a second one ends the process.
	context.AfterFunc(ctx, stop)
	switch err := root.ExecuteContext(ctx); {
	case errors.Is(err, context.Canceled):
		fmt.Fprintf(os.Stderr, "%s: interrupted\n", root.DisplayName())
		os.Exit(130)
	case err != nil:
		fmt.Fprintf(os.Stderr, "%s: %s\n", root.DisplayName(), Plain(err.Error()))
		os.Exit(1)
	}
}

// Arguments checks the count of a command's arguments, and shows its usage line
// if that is wrong.
func Arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
		}
		return nil
	}
}

// Choices has the shell complete a flag to one of some values.
func Choices[T ~string](cmd *cobra.Command, flag string, choices ...T) {
	var values []string
	for _, choice := range choices {
		values = append(values, string(choice))
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// Build is what a program was built from.
type Build struct {
	// Version is the commit's tag, or else has its date and hash. It is "(devel)" for a build outside a repository.
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	// ONNXRuntime is the release that the program loads, if it runs models.
	ONNXRuntime string `json:"onnxRuntime,omitempty"`
}

// AddVersion gives a program its version command and flag.
func AddVersion(root *cobra.Command, onnxRuntime string) {
	b := Build{"(devel)", runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, onnxRuntime}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		b.Version = info.Main.Version
	}
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "version",
		Short:             "Print what this program was built from",
		Args:              Arguments(cobra.NoArgs),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return Print(cmd.OutOrStdout(), asJSON, b, func(w io.Writer) {
				if fmt.Fprintf(w, "%s %s\n%s, %s\n", root.DisplayName(), b.Version, b.Go, b.Platform); onnxRuntime != "" {
					fmt.Fprintln(w, "ONNX Runtime", onnxRuntime)
				}
			})
		},
	}
	JSONFlag(cmd, &asJSON)
	root.Version = b.Version
	root.AddCommand(cmd)
}
