package gateway

import (
	"context"
	"time"
)

const (
	// Waking is tried for as long as requests are held: the autoscaler may take
	// the last pod away just as one arrives.
	wakeInterval = 100 * time.Millisecond
	wakeRetry    = time.Second
	wakeTimeout  = 10 * time.Second
)

// startWaking sees to it that held requests get a pod. The caller holds rt.mu.
func (rt *route) startWaking() {
	if !rt.waking {
		rt.waking = true
		go rt.wake()
	}
}

func (rt *route) wake() {
	for {
		start := time.Now()
		ctx, cancel := context.WithTimeout(rt.ctx, wakeTimeout)
		woke, err := rt.opts.Wake(ctx, rt.endpoint())
		cancel()

		rt.mu.Lock()
		rt.wakeError = err
		if woke {
			rt.log.Info("woke from zero")
			rt.coldSince = start
			rt.endColdStart()
		}
		rt.mu.Unlock()

		wait := wakeInterval
		if err != nil {
			rt.log.Warn("cannot wake", "error", err)
			wait = wakeRetry
		}
		select {
		case <-time.After(wait):
		case <-rt.ctx.Done():
			return
		}
		if !rt.keepWaking() {
			return
		}
	}
}

func (rt *route) keepWaking() bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	rt.waking = rt.held.Len() > 0
	return rt.waking
}

// endColdStart records a cold start once a pod can answer. Only the gateway
// whose write woke the Endpoint has one to record. The caller holds rt.mu.
func (rt *route) endColdStart() {
	if !rt.coldSince.IsZero() && rt.readyPods() > 0 {
		rt.metrics.coldStarts.Observe(time.Since(rt.coldSince).Seconds())
		rt.coldSince = time.Time{}
	}
}
