package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"unirvqa.io/unirvqa/cmd/internal/cli"
)

// waitFlags have a command wait for what it asked of the manager.
type waitFlags struct {
	wanted  bool
	timeout time.Duration
}

func (f *waitFlags) register(cmd *cobra.Command, until string) {
	cmd.Flags().BoolVar(&f.wanted, "wait", false, "wait until "+until)
	cmd.Flags().DurationVar(&f.timeout, "timeout", 30*time.Minute, "the longest to wait")
}

// until polls check, if waiting is wanted, and prints each new state that it gives.
func (f *waitFlags) until(cmd *cobra.Command, check func(context.Context) (done bool, state string, err error)) error {
	if !f.wanted {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), f.timeout)
	defer cancel()
	last := "nothing is known yet"
	err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		done, state, err := check(ctx)
		if state != last && state != "" {
			last = state
			cli.Line(cmd.ErrOrStderr(), "%s", state)
		}
		return done, err
	})
	if err != nil && ctx.Err() == context.DeadlineExceeded {
		return fmt.Errorf("gave up waiting after %v, but the request stands: %s", f.timeout, last)
	}
	return err
}
