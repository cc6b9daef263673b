package gateway

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	dto "github.com/prometheus/client_model/go"

	"unirvqa.io/unirvqa/runtime/server"
	"unirvqa.io/unirvqa/runtime/server/observe"
)

func newGatewayMetrics() (*prometheus.Registry, *prometheus.CounterVec) {
	registry := observe.NewRegistry()
	return registry, promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "unirvqa_gateway_refusals_total", Help: "Requests that were turned away before they reached an Endpoint.",
	}, []string{"code"})
}

// Gather returns the metrics of the gateway and of every Endpoint.
func (g *Gateway) Gather() ([]*dto.MetricFamily, error) {
	all := prometheus.Gatherers{g.registry}
	for _, rt := range g.allRoutes() {
		all = append(all, rt.metrics.registry)
	}
	return all.Gather()
}

// routeMetrics has a registry to itself, which is what the Endpoint's callers
// may read, and which goes when the Endpoint does.
type routeMetrics struct {
	registry              *prometheus.Registry
	requests              *prometheus.CounterVec
	retries               prometheus.Counter
	durations, coldStarts prometheus.Histogram
}

func newRouteMetrics(rt *route) *routeMetrics {
	registry := prometheus.NewRegistry()
	endpoint := rt.endpoint()
	add := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"namespace": endpoint.Namespace, "name": endpoint.Name}, registry))
	gauge := func(name, help string, read func() int) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			rt.mu.Lock()
			defer rt.mu.Unlock()
			return float64(read())
		})
	}
	gauge("unirvqa_gateway_held_requests", "Requests that wait for a pod.", rt.held.Len)
	gauge("unirvqa_gateway_running_requests", "Requests that a pod is working on.", func() (n int) {
		for _, b := range rt.backends {
			n += b.running
		}
		return n
	})
	gauge("unirvqa_gateway_queue_bytes", "Bytes of the bodies of held and running requests.", func() int { return int(rt.queue.Bytes()) })
	gauge("unirvqa_gateway_ready_pods", "Pods that take requests.", rt.readyPods)
	return &routeMetrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Name: "unirvqa_gateway_requests_total", Help: "Questions and searches, by status. 499 is a caller who hung up.",
		}, []string{"code"}),
		retries: add.NewCounter(prometheus.CounterOpts{
			Name: "unirvqa_gateway_retries_total", Help: "Tries after a pod refused or broke off, or a canary failed.",
		}),
		durations: add.NewHistogram(prometheus.HistogramOpts{
			Name: "unirvqa_gateway_request_duration_seconds", Help: "Time to reply to a question or search, holding included.", Buckets: observe.Buckets,
		}),
		coldStarts: add.NewHistogram(prometheus.HistogramOpts{
			Name: "unirvqa_gateway_cold_start_seconds", Help: "Time from waking an Endpoint until a pod can answer.", Buckets: observe.Buckets,
		}),
	}
}

func (m *routeMetrics) request(path string, x *observe.Exchange) {
	if server.NeedsEngine(path) {
		m.requests.WithLabelValues(strconv.Itoa(x.Status)).Inc()
		m.durations.Observe(x.Elapsed().Seconds())
	}
}
