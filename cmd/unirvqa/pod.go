package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/pod"
	"unirvqa.io/unirvqa/runtime/pod/ticket"
	"unirvqa.io/unirvqa/runtime/server"
	"unirvqa.io/unirvqa/runtime/server/listen"
	"unirvqa.io/unirvqa/runtime/server/observe"
)

// podGrace is how long running requests have to finish. It fits the grace
// period that the operator gives the pod.
const podGrace = 80 * time.Second

type podFlags struct {
	listen, endpointUID, gatewayKey string
	store                           artifact.Options
	cache, model, device            string
	slots                           int
}

func podCommand() *cobra.Command {
	var f podFlags
	cmd := &cobra.Command{
		Use:    "pod",
		Short:  "Serve an Endpoint's releases to the gateway",
		Hidden: true,
		Args:   arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.run(cmd.Context(), slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil)))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", ":8080", "address to serve on")
	flags.StringVar(&f.endpointUID, "endpoint-uid", "", "the Endpoint's UID, for which the gateway's tickets must be")
	flags.StringVar(&f.gatewayKey, "gateway-key", "", "the gateway's public key")
	flags.StringVar(&f.store.URL, "store", "", "the store's address (default $"+artifact.EnvURL+")")
	flags.StringVar(&f.store.TokenFile, "store-token-file", "", "the token for the store (default $"+artifact.EnvTokenFile+", or "+artifact.DefaultTokenFile+")")
	flags.StringVar(&f.cache, "cache", "", "folder to keep models and indexes in")
	flags.StringVar(&f.model, "model", "", "digest of a model to start opening at once")
	flags.StringVar(&f.device, "device", model.CPU, "cpu or cuda")
	flags.IntVar(&f.slots, "slots", server.DefaultSlots, "requests to run at once")
	for _, name := range []string{"endpoint-uid", "gateway-key", "cache"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}

func (f *podFlags) run(ctx context.Context, log *slog.Logger) error {
	if f.slots < 1 {
		return errors.New("--slots must be at least 1")
	}
	tickets, err := ticket.NewChecker(f.gatewayKey, f.endpointUID)
	if err != nil {
		return err
	}
	f.store.URL = cmp.Or(f.store.URL, os.Getenv(artifact.EnvURL))
	f.store.TokenFile = cmp.Or(f.store.TokenFile, os.Getenv(artifact.EnvTokenFile))
	store, err := artifact.New(f.store)
	if err != nil {
		return err
	}
	cache, err := artifact.OpenCache(f.cache, store, 0)
	if err != nil {
		return err
	}
	stopTraces, err := observe.ExportTraces(ctx, "unirvqa-pod", log)
	if err != nil {
		return err
	}
	defer stopTraces()
	l, err := net.Listen("tcp", f.listen)
	if err != nil {
		return err
	}

	loader := pod.NewLoader(cache, model.Options{Device: f.device}, log)
	var keeper sync.WaitGroup
	defer keeper.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if f.model != "" {
		keeper.Go(func() { loader.Keep(ctx, f.model) })
	}
	p := pod.New(pod.Options{Open: loader.Open, Tickets: tickets, Slots: f.slots, Log: log})
	defer p.Close()
	// No lingering: the gateway takes a refused connection to another pod.
	return listen.Serve(ctx, l, p, listen.Options{Grace: podGrace, Log: log})
}
