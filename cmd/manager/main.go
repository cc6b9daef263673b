// Command manager runs the parts of the operator, one to a Deployment: the
// controllers, the gateway and the store.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func main() {
	logger := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	libraries := logr.FromSlogHandler(logger.Handler())
	log.SetLogger(libraries)
	klog.SetLogger(libraries)

	root := &cobra.Command{
		Use:               "manager",
		Short:             "Run a part of the UniRVQA operator",
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(controllersCommand(), gatewayCommand(logger), storeCommand(logger))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "manager:", err)
		os.Exit(1)
	}
}
