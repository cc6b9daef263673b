// Command unirvqa answers questions about photos from a user's own documents.
// It is also what the operator's pods and Jobs run.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal winds the work down; a second one ends the process.
	context.AfterFunc(ctx, stop)
	switch err := rootCommand().ExecuteContext(ctx); {
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "unirvqa: interrupted")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "unirvqa:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "unirvqa",
		Short:         "Answer questions about photos from your own documents",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(askCommand(), indexCommand(), searchCommand(), evalCommand(), datasetCommand(), serveCommand(), modelCommand(), podCommand(), jobCommand())
	return root
}

// arguments checks the count of a command's arguments, and shows its usage line
// if that is wrong.
func arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
		}
		return nil
	}
}
