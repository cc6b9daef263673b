package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/problem"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

// DefaultSlots is how many requests run at once. That many fill the cores,
// so more would only add memory.
const DefaultSlots = 4

// LocalOptions say who may call a Local, and how much it takes on.
type LocalOptions struct {
	// Name is that of the Endpoint that is served, if one is.
	Name string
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

// Local is the Backend of a server that faces its callers itself, with one engine at a time.
type Local struct {
	settings answer.Settings
	opts     LocalOptions
	slots    *semaphore.Weighted
	queue    *queue.Queue
	limiter  access.Limiter

	mu      sync.Mutex
	engine  Engine
	release string
	users   *sync.WaitGroup // of the engine
}

// NewLocal returns a backend that serves engine as the named release.
func NewLocal(engine Engine, release string, settings answer.Settings, opts LocalOptions) *Local {
	l := &Local{settings: settings, opts: opts, slots: semaphore.NewWeighted(int64(opts.Slots)), queue: queue.New(), users: new(sync.WaitGroup)}
	l.Swap(engine, release)
	return l
}

// Swap gives new requests to another engine, and returns once the last one has no more.
func (l *Local) Swap(engine Engine, release string) {
	l.mu.Lock()
	earlier := l.users
	l.engine, l.release, l.users = &slottedEngine{engine: engine, slots: l.slots, timeout: l.opts.HoldTimeout}, release, new(sync.WaitGroup)
	l.mu.Unlock()
	earlier.Wait()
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
	case HealthPath, ReadyPath, OpenAPIPath, PlaygroundPath:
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
	l.mu.Lock()
	defer l.mu.Unlock()
	users := l.users
	users.Add(1)
	return Lease{Engine: l.engine, Release: l.release, Settings: l.settings, Done: func() { body.Release(); users.Done() }}, nil
}

// Ready always passes: the engine is open before the server listens.
func (l *Local) Ready() error { return nil }

// Name is the same for every request.
func (l *Local) Name(*http.Request) string { return l.opts.Name }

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

func (e *slottedEngine) Search(ctx context.Context, req answer.SearchRequest) (*answer.SearchResult, error) {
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
