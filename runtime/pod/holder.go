package pod

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"unirvqa.io/unirvqa/runtime/pod/protocol"
	"unirvqa.io/unirvqa/runtime/server"
)

const (
	// sequenceMemory is how long an assignment outranks older ones without
	// being repeated. It lapses, so a cluster restored from a backup, whose
	// sequence starts again lower, is obeyed.
	sequenceMemory = 10 * time.Second

	firstRetry = time.Second
	lastRetry  = 30 * time.Second
)

// holder keeps the assigned releases open. One goroutine does all opening and
// closing, in turn. A release that is no longer assigned goes on answering
// until its room is needed or its successors are open, so that they can share
// its model.
type holder struct {
	opener  Opener
	log     *slog.Logger
	changed chan struct{}
	stop    context.CancelFunc
	worker  sync.WaitGroup

	mu         sync.Mutex
	sequence   uint64
	assignedAt time.Time
	wanted     []*wanted
	open       map[string]*opened
}

// wanted is an assigned release. Its context ends when it is assigned no more.
type wanted struct {
	protocol.Release
	ctx    context.Context
	cancel context.CancelFunc

	failure string
	backoff time.Duration
	retryAt time.Time
}

type opened struct {
	lease    server.Lease
	close    func()
	requests sync.WaitGroup
}

func newHolder(opener Opener, log *slog.Logger) *holder {
	ctx, stop := context.WithCancel(context.Background())
	h := &holder{opener: opener, log: log, changed: make(chan struct{}, 1), stop: stop, open: map[string]*opened{}}
	h.worker.Go(func() { h.work(ctx) })
	return h
}

// assign takes a gateway's assignment, unless it is out of date, and returns
// the state of each release.
func (h *holder) assign(a protocol.Assignment) map[string]protocol.Progress {
	h.mu.Lock()
	defer h.mu.Unlock()
	if a.Sequence >= h.sequence || time.Since(h.assignedAt) > sequenceMemory {
		h.sequence, h.assignedAt = a.Sequence, time.Now()
		h.want(a.Releases)
	}
	states := map[string]protocol.Progress{}
	for _, w := range h.wanted {
		states[w.Name] = protocol.Progress{Error: w.failure}
	}
	for name := range h.open {
		states[name] = protocol.Progress{Open: true}
	}
	return states
}

func (h *holder) want(releases []protocol.Release) {
	var next []*wanted
	for _, r := range releases {
		w := h.find(r.Name)
		if w == nil {
			w = &wanted{Release: r}
			w.ctx, w.cancel = context.WithCancel(context.Background())
		}
		next = append(next, w)
	}
	for _, w := range h.wanted {
		if !slices.Contains(next, w) {
			w.cancel()
		}
	}
	h.wanted = next
	select {
	case h.changed <- struct{}{}:
	default:
	}
}

func (h *holder) find(name string) *wanted {
	for _, w := range h.wanted {
		if w.Name == name {
			return w
		}
	}
	return nil
}

// lease keeps the named release open until the lease is done.
func (h *holder) lease(name string) (server.Lease, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o := h.open[name]
	if o == nil {
		return server.Lease{}, false
	}
	o.requests.Add(1)
	return o.lease, true
}

func (h *holder) count() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.open)
}

func (h *holder) close() {
	h.mu.Lock()
	h.want(nil)
	h.mu.Unlock()
	h.stop()
	h.worker.Wait()
}

// work takes steps until ctx has ended and there are none left.
func (h *holder) work(ctx context.Context) {
	for {
		stopping := ctx.Err() != nil
		step, retry := h.plan()
		if step != nil {
			step()
			continue
		}
		if stopping {
			return
		}
		select {
		case <-h.changed:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// plan returns the next step, or else a timer for a failed release's next try.
func (h *holder) plan() (step func(), retry <-chan time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var next *wanted
	for _, w := range h.wanted {
		if h.open[w.Name] == nil && (next == nil || w.retryAt.Before(next.retryAt)) {
			next = w
		}
	}
	if next != nil && time.Now().Before(next.retryAt) {
		return nil, time.After(time.Until(next.retryAt))
	}
	if next != nil && len(h.open) < protocol.MaxReleases {
		return func() { h.openOne(next) }, nil
	}
	for name, o := range h.open {
		if h.find(name) == nil {
			delete(h.open, name)
			return func() {
				o.requests.Wait()
				o.close()
				h.log.Info("closed a release", "release", name)
			}, nil
		}
	}
	return nil, nil
}

func (h *holder) openOne(w *wanted) {
	start := time.Now()
	o := &opened{}
	o.lease = server.Lease{Release: w.Name, Settings: w.Document.Settings, Done: o.requests.Done}
	err := w.Document.Check()
	if err == nil {
		o.lease.Engine, o.close, err = h.opener(w.ctx, w.Document)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case err == nil:
		h.open[w.Name] = o
		h.log.Info("opened a release", "release", w.Name, "ms", time.Since(start).Milliseconds())
	case w.ctx.Err() == nil:
		w.failure = err.Error()
		w.backoff = min(max(firstRetry, 2*w.backoff), lastRetry)
		w.retryAt = time.Now().Add(w.backoff)
		h.log.Error("cannot open a release", "release", w.Name, "error", err, "retryIn", w.backoff.String())
	}
}
