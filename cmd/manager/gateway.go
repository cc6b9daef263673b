package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"unirvqa.io/unirvqa/gateway"
	"unirvqa.io/unirvqa/gateway/cluster"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/listen"
	"unirvqa.io/unirvqa/runtime/server/observe"
)

// memoryBesideQueues, with the default queues, fits the chart's limit of 1 GiB.
const memoryBesideQueues = 384 << 20

type gatewayFlags struct {
	listen, internalListen string
	certFile, keyFile      string
	watch, proxies         []string
	memory                 resource.QuantityValue
	linger                 time.Duration
}

func gatewayCommand(log *slog.Logger) *cobra.Command {
	f := gatewayFlags{memory: resource.QuantityValue{Quantity: *resource.NewQuantity(gateway.DefaultMemory, resource.BinarySI)}}
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Authenticate, hold and balance requests, and scale Endpoints",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.run(cmd.Context(), log)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", ":8080", "address for callers")
	flags.StringVar(&f.internalListen, "internal-listen", ":"+strconv.Itoa(report.Port), "address of /healthz, /readyz, /metrics and reports")
	flags.StringVar(&f.certFile, "tls-cert-file", "", "PEM certificate chain for callers; it may be replaced while serving")
	flags.StringVar(&f.keyFile, "tls-key-file", "", "PEM private key of the certificate")
	flags.StringSliceVar(&f.watch, "watch-namespaces", nil, "serve only these namespaces (default all)")
	flags.StringSliceVar(&f.proxies, "trusted-proxies", nil, "networks whose X-Forwarded-For names the caller")
	flags.Var(&f.memory, "queue-memory", "bytes of requests that all Endpoints together may hold")
	flags.DurationVar(&f.linger, "linger", 5*time.Second, "how long to take new requests after SIGTERM, while Services catch up")
	return cmd
}

func (f *gatewayFlags) run(ctx context.Context, log *slog.Logger) (err error) {
	opts := cluster.Options{
		Namespace: os.Getenv("POD_NAMESPACE"), Identity: os.Getenv("POD_NAME"),
		Watch: f.watch, Memory: f.memory.Value(), Linger: f.linger, Log: log,
	}
	if opts.Namespace == "" || opts.Identity == "" {
		return errors.New("set POD_NAMESPACE and POD_NAME to those of the gateway's pod")
	}
	if opts.Memory <= 0 {
		return errors.New("--queue-memory must be above zero")
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		// Left alone, Go lets the heap grow to twice what full queues hold.
		debug.SetMemoryLimit(opts.Memory + memoryBesideQueues)
	}
	if opts.Proxies, err = access.ParseProxies(f.proxies); err != nil {
		return err
	}
	if opts.TLS, err = listen.TLS(f.certFile, f.keyFile, log); err != nil {
		return err
	}
	if opts.Config, err = config.GetConfig(); err != nil {
		return fmt.Errorf("finding the API server: %w", err)
	}
	stopTraces, err := observe.ExportTraces(ctx, "unirvqa-gateway", log)
	if err != nil {
		return err
	}
	defer stopTraces()
	if opts.Public, err = net.Listen("tcp", f.listen); err != nil {
		return err
	}
	defer opts.Public.Close()
	if opts.Internal, err = net.Listen("tcp", f.internalListen); err != nil {
		return err
	}
	defer opts.Internal.Close()
	return cluster.Run(ctx, opts)
}
