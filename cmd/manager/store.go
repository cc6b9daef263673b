package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	_ "gocloud.dev/blob/azureblob" // azblob://
	_ "gocloud.dev/blob/gcsblob"   // gs://
	_ "gocloud.dev/blob/s3blob"    // s3://
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"unirvqa.io/unirvqa/runtime/artifact/store"
)

const storeBucketEnv = "UNIRVQA_STORE_BUCKET"

type storeFlags struct {
	listen, metricsListen string
	dir, bucket           string
	managerAccount        string
	quota                 resource.QuantityValue
	grace                 time.Duration
}

func storeCommand(log *slog.Logger) *cobra.Command {
	f := storeFlags{quota: resource.QuantityValue{Quantity: *resource.NewQuantity(store.DefaultQuota, resource.BinarySI)}}
	cmd := &cobra.Command{
		Use:   "store",
		Short: "Keep models and indexes for pods and Jobs, on a volume or in a bucket",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.run(cmd.Context(), log)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", ":8080", "address of the API, /healthz and /readyz")
	flags.StringVar(&f.metricsListen, "metrics-listen", ":8081", "address of /metrics")
	flags.StringVar(&f.dir, "dir", "/var/lib/unirvqa", "folder to keep artifacts in, unless a bucket is named")
	flags.StringVar(&f.bucket, "bucket", os.Getenv(storeBucketEnv), "s3://, gs:// or azblob:// URL to keep artifacts at ($"+storeBucketEnv+")")
	flags.StringVar(&f.managerAccount, "manager-account", "", "the manager's ServiceAccount, as NAMESPACE:NAME (required)")
	flags.Var(&f.quota, "quota", "bytes that each namespace may keep")
	flags.DurationVar(&f.grace, "grace", store.DefaultGrace, "how long collection spares what was pushed or read")
	return cmd
}

func (f *storeFlags) run(ctx context.Context, log *slog.Logger) error {
	if namespace, name, _ := strings.Cut(f.managerAccount, ":"); namespace == "" || name == "" || strings.Contains(name, ":") {
		return fmt.Errorf("--manager-account is %q; give the manager's ServiceAccount as NAMESPACE:NAME", f.managerAccount)
	}
	if f.quota.Value() <= 0 || f.grace <= 0 {
		return errors.New("--quota and --grace must be above zero")
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the API server: %w", err)
	}
	callers, err := newStoreCallers(cluster, f.managerAccount)
	if err != nil {
		return err
	}
	storage, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer storage.Close()

	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics := http.NewServeMux()
	metrics.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	api := store.New(store.Options{
		Storage: storage, Authenticate: callers.authenticate,
		Quota: f.quota.Value(), Grace: f.grace, Log: log, Metrics: registry,
	})

	log.Info("the store is starting", "listen", f.listen, "bucket", f.bucket != "", "quota", f.quota.String())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serveStore(ctx, f.listen, api) })
	group.Go(func() error { return serveStore(ctx, f.metricsListen, metrics) })
	return group.Wait()
}

func (f *storeFlags) open(ctx context.Context) (storage *store.Storage, err error) {
	switch scheme, _, _ := strings.Cut(f.bucket, "://"); scheme {
	case "":
		storage, err = store.OpenDir(f.dir)
	case "s3", "gs", "azblob":
		storage, err = store.OpenBucket(context.WithoutCancel(ctx), f.bucket) // drivers keep it, to renew credentials
	default:
		err = errors.New("the store's bucket must be an s3://, gs:// or azblob:// URL")
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return storage, storage.Check(ctx)
}

// serveStore gives transfers a few seconds after ctx ends. Clients resume or
// repeat those that it cuts.
func serveStore(ctx context.Context, address string, handler http.Handler) error {
	server := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 32 << 10}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
