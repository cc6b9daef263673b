package scale

import (
	"math"
	"slices"
	"time"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
)

const (
	// The panic window is this fraction of the window.
	panicFraction = 10
	// panicFactor times the ready pods' worth of load, within the panic window,
	// starts a panic.
	panicFactor = 2
)

// observation is what one round knows of an Endpoint.
type observation struct {
	now             time.Time
	replicas, ready int32
	// load is nil if no gateway has had a request lately.
	load *report.Load
	// watched is how long every ready gateway has been heard from, without a gap.
	watched time.Duration
}

// history is what the rule remembers of an Endpoint.
type history struct {
	// samples begin with the first request after a whole window without any, so
	// that past idleness does not dilute a burst.
	samples    []sample
	replicas   int32
	lastActive time.Time
	grewAt     time.Time
	panicUntil time.Time
}

type sample struct {
	at          time.Time
	concurrency float64
}

// decide returns the number of pods that an Endpoint should have.
//
// It is Knative's rule: the mean load over the window, divided by the target.
// A burst within the panic window is met at once, and nothing is taken away
// until a window after it.
func (h *history) decide(spec *v1alpha1.Scaling, o observation) int32 {
	window := spec.Window.Duration
	h.observe(o, window)

	want := h.pods(spec, o.now, window)
	if burst := h.pods(spec, o.now, window/panicFraction); burst >= panicFactor*max(1, o.ready) {
		h.panicUntil = o.now.Add(window)
	}
	panicking := o.now.Before(h.panicUntil)
	if panicking {
		want = max(want, h.pods(spec, o.now, window/panicFraction))
	}

	switch {
	case o.replicas == 0: // waking is the business of the gateway that holds a request
		want = 0
	case o.watched >= window && o.now.Sub(h.lastActive) >= spec.IdleTimeout.Duration:
		want = 0
	case o.watched < window, o.now.Sub(h.grewAt) < window, panicking:
		want = max(want, o.replicas)
	default:
		want = max(want, 1)
	}
	return min(max(want, spec.MinReplicas), spec.MaxReplicas)
}

func (h *history) observe(o observation, window time.Duration) {
	if o.replicas > h.replicas {
		h.grewAt = o.now
		if h.replicas == 0 {
			h.lastActive = o.now
		}
	}
	if h.replicas = o.replicas; o.replicas == 0 {
		h.samples, h.panicUntil = nil, time.Time{}
	}

	latest := sample{at: o.now}
	if o.load != nil {
		latest.concurrency = o.load.Concurrency
		if active := o.now.Add(-o.load.Idle); active.After(h.lastActive) {
			h.lastActive = active
		}
	}
	h.samples = append(h.samples, latest)
	for o.now.Sub(h.samples[0].at) >= window {
		h.samples = h.samples[1:]
	}
	if !slices.ContainsFunc(h.samples, func(s sample) bool { return s.concurrency > 0 }) {
		h.samples = nil
	}
}

// pods returns how many pods the mean load over the last span needs.
func (h *history) pods(spec *v1alpha1.Scaling, now time.Time, span time.Duration) int32 {
	var sum, n float64
	for _, s := range h.samples {
		if now.Sub(s.at) < span {
			sum, n = sum+s.concurrency, n+1
		}
	}
	if n == 0 {
		return 0
	}
	const rounding = 1e-6 // a load of exactly the target is one pod's
	return int32(math.Ceil(sum/n/float64(spec.Target) - rounding))
}
