package server

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/problem"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

// DefaultSlots is how many requests run at once. One run already uses every
// core, so more would only add memory.
const DefaultSlots = 4

// LocalOptions say who may call a Local, and how much it takes on.
type LocalOptions struct {
	// Keys, if not nil, are asked of every caller.
	Keys *access.Keys
	// Anonymous lets a server that has no keys answer under any host name.
	Anonymous bool
	Origins   access.Origins
	Rate      access.Rate
	Proxies   access.Proxies

	Slots int
	Queue queue.Limits
	// HoldTimeout is how long a request waits for a slot.
	HoldTimeout time.Duration
}

// Local is the Backend of a server that faces its callers itself, with one engine.
type Local struct {
	lease   Lease
	opts    LocalOptions
	queue   *queue.Queue
	limiter access.Limiter
}

// NewLocal returns a backend that serves engine as the named release.
func NewLocal(engine Engine, release string, settings answer.Settings, opts LocalOptions) *Local {
	slotted := &slottedEngine{engine: engine, slots: semaphore.NewWeighted(int64(opts.Slots)), timeout: opts.HoldTimeout}
	return &Local{lease: Lease{Engine: slotted, Release: release, Settings: settings}, opts: opts, queue: queue.New()}
}

// Authorize checks the host name, the origin, the key and the rate.
func (l *Local) Authorize(w http.ResponseWriter, r *http.Request) error {
	if l.opts.Keys == nil && !l.opts.Anonymous {
		if err := access.CheckLocalHost(r); err != nil {
			return err
		}
	}
	if access.IsPreflight(r) {
		access.Preflight(w, r, l.opts.Origins.Lists(r))
		return nil
	}
	if err := l.opts.Origins.Check(w, r); err != nil {
		return err
	}
	switch r.URL.Path {
	case HealthPath, ReadyPath, OpenAPIPath:
		return nil
	}
	caller, err := l.identify(r)
	if err != nil || r.Method != http.MethodPost {
		return err
	}
	return l.limiter.Take(caller, l.opts.Rate)
}

func (l *Local) identify(r *http.Request) (caller string, err error) {
	if l.opts.Keys == nil {
		return l.opts.Proxies.Caller(r), nil
	}
	caller, ok := l.opts.Keys.Match(access.Bearer(r))
	if !ok {
		return "", problem.New(http.StatusUnauthorized, "send a valid API key in the header Authorization: Bearer KEY")
	}
	return caller, nil
}

// Admit reads the body into the queue. A slot is taken only once the request
// has been parsed, so a slow upload holds none and a mistake waits for none.
func (l *Local) Admit(_ http.ResponseWriter, r *http.Request) (Lease, error) {
	body, err := l.queue.Admit(r, l.opts.Queue)
	if err != nil {
		return Lease{}, err
	}
	r.Body = body.Reader()
	lease := l.lease
	lease.Done = body.Release
	return lease, nil
}

// Ready always passes: the engine is open before the server listens.
func (l *Local) Ready() error { return nil }

// slottedEngine makes calls wait, first come first served, for a slot.
type slottedEngine struct {
	engine  Engine
	slots   *semaphore.Weighted
	timeout time.Duration
}

func (e *slottedEngine) Answer(ctx context.Context, req answer.Request) (*answer.Result, error) {
	if err := e.wait(ctx); err != nil {
		return nil, err
	}
	defer e.slots.Release(1)
	return e.engine.Answer(ctx, req)
}

func (e *slottedEngine) Search(ctx context.Context, req answer.SearchRequest) ([]answer.Passage, error) {
	if err := e.wait(ctx); err != nil {
		return nil, err
	}
	defer e.slots.Release(1)
	return e.engine.Search(ctx, req)
}

func (e *slottedEngine) wait(ctx context.Context) error {
	held, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	if e.slots.Acquire(held, 1) == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return problem.New(http.StatusServiceUnavailable, "the server was busy with other requests for %v", e.timeout).RetryAfter(5 * time.Second)
}
