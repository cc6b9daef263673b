// Package cluster runs a gateway in Kubernetes: it watches Endpoints and pods,
// joins the election of the autoscaler, and serves until it is told to drain.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway"
	"unirvqa.io/unirvqa/gateway/auth"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/gateway/scale"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/server"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/listen"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// grace is how long held and running requests have to finish on shutdown. With
// the default Linger it fits the pod's grace period of 150 s.
const grace = 140 * time.Second

// Options set up Run.
type Options struct {
	Config *rest.Config
	// Namespace is the operator's, and Identity the name of this pod.
	Namespace, Identity string
	// Watch confines the gateway to some namespaces. Empty means all.
	Watch []string

	// Public is for callers; Internal for probes, metrics and reports.
	Public, Internal net.Listener
	// TLS applies to Public, and may be nil.
	TLS     *tls.Config
	Proxies access.Proxies
	Memory  int64
	// Linger is how long new requests are still taken after the order to stop.
	Linger time.Duration
	Log    *slog.Logger
}

// replica is one gateway with its ties to the cluster.
type replica struct {
	Options
	live    client.Client
	key     *signing.Key
	gateway *gateway.Gateway
	scaler  *scale.Scaler
}

// Run serves until ctx ends and all requests have finished.
func Run(ctx context.Context, opts Options) error {
	// Held requests need pods found and woken to the last, so the watches
	// outlive ctx once the gateway has begun to serve.
	watches, stopWatches := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatches()
	started := context.AfterFunc(ctx, stopWatches)
	r := &replica{Options: opts}
	err := r.connect(watches)
	if r.gateway != nil {
		defer r.gateway.Close()
	}
	if !started() {
		return nil
	}
	if err != nil {
		return fmt.Errorf("starting the gateway: %w", err)
	}
	return r.serve(ctx)
}

func (r *replica) connect(ctx context.Context) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	// The client limits each kind apart, so a flood of reviews delays no wake.
	config := rest.CopyConfig(r.Config)
	config.QPS, config.Burst = 200, 400
	var err error
	if r.live, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	if r.key, err = awaitKey(ctx, r.live, r.Namespace, r.Log); err != nil {
		return err
	}
	endpoints, err := watchEndpoints(ctx, config, scheme, r.Watch)
	if err != nil {
		return fmt.Errorf("watching Endpoints: %w", err)
	}
	gateways, err := watchGateways(ctx, config, scheme, r.Namespace)
	if err != nil {
		return fmt.Errorf("watching gateways: %w", err)
	}
	cached, err := client.New(config, client.Options{Scheme: scheme, Cache: &client.CacheOptions{Reader: endpoints}})
	if err != nil {
		return err
	}
	r.scaler = &scale.Scaler{Client: cached, Loads: report.NewClient(gateways, r.Namespace, r.key).Loads, Log: r.Log}
	callers := auth.New(auth.Options{Key: r.key, Reviews: r.live, Issuers: http.DefaultTransport, Proxies: r.Proxies, Log: r.Log})
	r.gateway = gateway.New(gateway.Options{
		Key:       r.key,
		Identify:  callers.Identify,
		Wake:      r.scaler.Wake,
		Transport: gateway.NewTransport(),
		Memory:    r.Memory,
		Log:       r.Log,
	})
	return feed(ctx, endpoints, r.gateway, r.Log)
}

func (r *replica) serve(ctx context.Context) error {
	registry := prometheus.NewRegistry()
	leader := promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: "unirvqa_gateway_leader", Help: "1 on the gateway that autoscales."})
	group, ctx := errgroup.WithContext(ctx)
	internal, err := r.internalHandler(ctx, prometheus.Gatherers{registry, r.gateway})
	if err != nil {
		return err
	}
	// A draining gateway goes on reporting its load, or the leader might take
	// away the pods that it waits for.
	untilDrained, drained := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		defer drained()
		return listen.Serve(ctx, r.Public, r.gateway, listen.Options{TLS: r.TLS, Linger: r.Linger, Grace: grace, Log: r.Log})
	})
	group.Go(func() error {
		return listen.Serve(untilDrained, r.Internal, internal, listen.Options{Grace: 10 * time.Second, Log: r.Log})
	})
	group.Go(func() error { return watchKey(ctx, r.live, r.Namespace, r.key) })
	group.Go(func() error {
		return whileLeading(ctx, r.Config, r.Namespace, r.Identity, func(ctx context.Context) {
			leader.Set(1)
			defer leader.Set(0)
			r.scaler.Run(ctx)
		})
	})
	r.Log.Info("serving", "address", r.Public.Addr().String(), "tls", r.TLS != nil)
	return group.Wait()
}

func (r *replica) internalHandler(serving context.Context, metrics prometheus.Gatherer) (http.Handler, error) {
	reports, err := report.Handler(r.gateway, r.key)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle(report.Prefix, reports)
	mux.Handle("GET "+server.MetricsPath, promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET "+server.HealthPath, func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET "+server.ReadyPath, func(w http.ResponseWriter, _ *http.Request) {
		if serving.Err() != nil {
			problem.Write(w, problem.New(http.StatusServiceUnavailable, "the gateway is draining"))
		}
	})
	return mux, nil
}
