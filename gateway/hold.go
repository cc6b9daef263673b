package gateway

import (
	"context"
	"time"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// pause is how long a pod that has refused or broken off a request is left
// alone, so that the next try prefers another.
const pause = 20 * time.Millisecond

// waiter is a held request.
type waiter struct {
	canary bool
	// granted gets the one slot that dispatch gives the request.
	granted chan slot
}

// slot is the right to send one request to a pod. It must be freed.
type slot struct {
	backend *backend
	release string
	canary  bool
	// reachable is the backend's context of that name when the slot was given.
	reachable context.Context
}

// drawCanary reports whether the next request is one of the canary's share.
func (rt *route) drawCanary() bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	rt.canaryCredit += rt.endpoint().Status.CanaryPercent
	if rt.canaryCredit < 100 {
		return false
	}
	rt.canaryCredit -= 100
	return true
}

// hold waits for a slot, first come first served. A retry keeps its turn.
func (rt *route) hold(ctx context.Context, deadline time.Time, canary, retry bool) (slot, error) {
	w := &waiter{canary: canary, granted: make(chan slot, 1)}
	rt.mu.Lock()
	place := rt.held.PushBack(w)
	if retry {
		rt.held.MoveToFront(place)
	}
	rt.dispatch()
	if len(w.granted) > 0 {
		rt.mu.Unlock()
		return <-w.granted, nil
	}
	rt.startWaking()
	rt.mu.Unlock()

	expiry := time.NewTimer(time.Until(deadline))
	defer expiry.Stop()
	var err error
	select {
	case s := <-w.granted:
		return s, nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-rt.ctx.Done():
		err = errNoEndpoint
	case <-expiry.C:
		err = rt.expired()
	}

	rt.mu.Lock()
	defer rt.mu.Unlock()
	rt.held.Remove(place)
	if len(w.granted) > 0 {
		(<-w.granted).backend.running--
		rt.dispatch()
	}
	return slot{}, err
}

// dispatch gives free slots to held requests. The caller holds rt.mu.
func (rt *route) dispatch() {
	status := &rt.endpoint().Status
	for first := rt.held.Front(); first != nil; first = rt.held.Front() {
		w := first.Value.(*waiter)
		var s slot
		if w.canary && status.CanaryPercent > 0 {
			s = rt.pick(status.Candidate)
			s.canary = true
		}
		if s.backend == nil {
			s = rt.pick(status.Serving, status.Previous)
		}
		if s.backend == nil {
			return
		}
		s.backend.running++
		rt.held.Remove(first)
		w.granted <- s
	}
}

// pick returns a slot on the least busy pod that has one of the releases open.
// On that pod it takes the first such release. The map's order breaks ties.
func (rt *route) pick(releases ...*v1alpha1.Release) (best slot) {
	for _, b := range rt.backends {
		if b.paused || b.state == nil || b.running >= b.state.Slots || best.backend != nil && b.running >= best.backend.running {
			continue
		}
		for _, r := range releases {
			if b.has(r) {
				best = slot{backend: b, release: r.ID, reachable: b.reachable}
				break
			}
		}
	}
	return best
}

// standing is what a request has shown about its pod.
type standing int

const (
	sound standing = iota
	// busy: other gateways are using the pod's slots.
	busy
	// doubtful: the pod gets nothing until a probe has found it up.
	doubtful
)

func (rt *route) free(s slot, found standing) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	b := s.backend
	b.running--
	if found == doubtful {
		b.state = nil
		b.probeNow()
	}
	if found != sound && !b.paused {
		b.paused = true
		time.AfterFunc(pause, func() {
			rt.mu.Lock()
			defer rt.mu.Unlock()
			b.paused = false
			rt.dispatch()
		})
	}
	rt.dispatch()
}

// readyPods counts the pods that take requests. The caller holds rt.mu.
func (rt *route) readyPods() (n int) {
	status := &rt.endpoint().Status
	for _, b := range rt.backends {
		if b.has(status.Serving) || b.has(status.Previous) {
			n++
		}
	}
	return n
}
