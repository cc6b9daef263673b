package gateway

import (
	"container/list"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/pod/ticket"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

// route is all that the gateway keeps for one Endpoint. Routes share no lock
// while they hold requests, so one cannot stall another.
type route struct {
	opts *Options
	log  *slog.Logger
	// ctx ends when the Endpoint is deleted.
	ctx   context.Context
	close context.CancelFunc

	current atomic.Pointer[v1alpha1.Endpoint] // written with mu held
	tickets *ticket.Signer
	queue   *queue.Queue
	limiter access.Limiter
	meter   meter
	metrics *routeMetrics

	// mu guards the rest, and the changing fields of each backend.
	mu       sync.Mutex
	pods     []corev1.Pod
	backends map[string]*backend
	held     list.List // of *waiter, oldest first
	// canaryCredit gains the canary's percentage with each request.
	canaryCredit int32
	// figures holds the outcomes of each release, while there is a candidate.
	figures map[string]*report.Release

	waking    bool
	wakeError error
	// coldSince is when this gateway woke the Endpoint, until a pod can answer.
	coldSince time.Time
}

func newRoute(opts *Options, endpoint *v1alpha1.Endpoint, q *queue.Queue) *route {
	rt := &route{
		opts:     opts,
		log:      opts.Log.With("endpoint", endpoint.Namespace+"/"+endpoint.Name),
		tickets:  opts.Key.Signer(string(endpoint.UID)),
		queue:    q,
		backends: map[string]*backend{},
		figures:  map[string]*report.Release{},
	}
	rt.ctx, rt.close = context.WithCancel(context.Background())
	rt.current.Store(endpoint)
	rt.metrics = newRouteMetrics(rt)
	return rt
}

func (rt *route) endpoint() *v1alpha1.Endpoint { return rt.current.Load() }

func (rt *route) update(endpoint *v1alpha1.Endpoint, pods []corev1.Pod) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	old := rt.current.Swap(endpoint)
	if idOf(old.Status.Candidate) != idOf(endpoint.Status.Candidate) {
		clear(rt.figures)
	}
	rt.pods = pods

	running := map[string]bool{}
	for i := range pods {
		pod := &pods[i]
		if !addressable(pod) {
			continue
		}
		key := string(pod.UID) + "@" + pod.Status.PodIP
		running[key] = true
		b := rt.backends[key]
		if b == nil {
			b = newBackend(rt.ctx, pod)
			rt.backends[key] = b
			go rt.probe(b)
		} else {
			b.probeNow()
		}
		if pod.DeletionTimestamp != nil {
			b.retire()
		}
	}
	for key, b := range rt.backends {
		if !running[key] {
			b.retire()
			b.abandon()
			delete(rt.backends, key)
		}
	}
	rt.dispatch()
}

// addressable reports whether a pod has an address of its own. That of a pod
// that has ended may already be another's.
func addressable(pod *corev1.Pod) bool {
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return pod.Status.PodIP != "" && !ended && !pod.Spec.HostNetwork
}

func idOf(r *v1alpha1.Release) string {
	if r == nil {
		return ""
	}
	return r.ID
}

// record counts one question's outcome toward the verdict on a candidate.
func (rt *route) record(release string, took time.Duration, failed bool) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	status := &rt.endpoint().Status
	if status.Candidate == nil {
		return
	}
	if rt.figures[release] == nil {
		rt.figures[release] = &report.Release{}
	}
	rt.figures[release].Count(took, failed)
}

func (rt *route) report(id string) report.Release {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	var r report.Release
	if figures := rt.figures[id]; figures != nil {
		r = *figures
	}
	for _, b := range rt.backends {
		if b.retired() || b.state == nil {
			continue
		}
		for _, assigned := range rt.endpoint().Status.ReleasesFor(b.model) {
			switch progress := b.state.Releases[id]; {
			case assigned.ID != id:
			case progress.Open:
				r.Open++
			case progress.Error != "":
				r.Failed++
				r.Error = clip(progress.Error)
			default:
				r.Opening++
			}
		}
	}
	return r
}
