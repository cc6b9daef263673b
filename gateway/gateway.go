// Package gateway stands between callers and the pods of all Endpoints. It
// authenticates a request, holds it until a pod has the right release open and
// a slot free, wakes that pod if there is none, and retries until a pod replies.
//
// A Gateway talks to no API server: package cluster tells it what exists. It
// is safe for concurrent use.
package gateway

import (
	"context"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

// DefaultMemory bounds the held requests of all Endpoints together.
const DefaultMemory = 512 << 20

// Options set up a Gateway. All are required.
type Options struct {
	Key *signing.Key
	// Identify names the caller of an Endpoint, or returns a problem. The
	// Endpoint is nil if there is none of that name.
	Identify func(*http.Request, types.NamespacedName, *v1alpha1.Endpoint) (caller string, err error)
	// Wake gives an Endpoint a pod if it is scaled to zero, and reports whether
	// this call did. It is called again and again while requests are held.
	Wake func(context.Context, *v1alpha1.Endpoint) (bool, error)
	// Transport reaches pods. See NewTransport.
	Transport http.RoundTripper
	// Memory is the bytes that all queues share.
	Memory int64
	Log    *slog.Logger
}

// NewTransport returns a transport to pods, which uses no proxy.
func NewTransport() *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        time.Minute,
		DisableCompression:     true,
		MaxResponseHeaderBytes: 16 << 10,
	}
}

// Gateway is the http.Handler that callers reach.
type Gateway struct {
	opts     Options
	memory   *queue.Pool
	registry *prometheus.Registry
	refusals *prometheus.CounterVec

	mu     sync.RWMutex
	routes map[types.NamespacedName]*route
}

// New returns a gateway that knows no Endpoint.
func New(opts Options) *Gateway {
	g := &Gateway{opts: opts, memory: queue.NewPool(opts.Memory), routes: map[types.NamespacedName]*route{}}
	g.registry, g.refusals = newGatewayMetrics()
	return g
}

// Update gives the gateway an Endpoint and all its pods, as they now are. A nil
// Endpoint has been deleted. The caller must not change them afterwards.
func (g *Gateway) Update(name types.NamespacedName, endpoint *v1alpha1.Endpoint, pods []corev1.Pod) {
	g.mu.Lock()
	defer g.mu.Unlock()
	rt := g.routes[name]
	if rt != nil && (endpoint == nil || endpoint.UID != rt.endpoint().UID) {
		rt.close()
		delete(g.routes, name)
		rt = nil
	}
	if endpoint == nil {
		return
	}
	if rt == nil {
		rt = newRoute(&g.opts, endpoint, g.memory.NewQueue())
		g.routes[name] = rt
	}
	rt.update(endpoint, pods)
}

// Close stops probing pods, and turns away the requests that are still held.
func (g *Gateway) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, rt := range g.routes {
		rt.close()
	}
	clear(g.routes)
}

func (g *Gateway) route(name types.NamespacedName) *route {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.routes[name]
}

func (g *Gateway) allRoutes() []*route {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return slices.Collect(maps.Values(g.routes))
}

// Loads reports the load on each Endpoint that has had a request lately.
func (g *Gateway) Loads() report.Loads {
	loads := report.Loads{}
	for _, rt := range g.allRoutes() {
		if load, recent := rt.meter.read(); recent {
			loads[string(rt.endpoint().UID)] = load
		}
	}
	return loads
}

// Release reports how one release of an Endpoint is doing.
func (g *Gateway) Release(endpointUID, id string) report.Release {
	for _, rt := range g.allRoutes() {
		if string(rt.endpoint().UID) == endpointUID {
			return rt.report(id)
		}
	}
	return report.Release{}
}
