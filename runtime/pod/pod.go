// Package pod is what an Endpoint's pod runs. It opens the releases that the
// gateway assigns, and answers the gateway's requests from them. Requests
// queue at the gateway: if no slot frees soon, a pod refuses, and the gateway
// tries elsewhere.
package pod

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"unirvqa.io/unirvqa/runtime/pod/protocol"
	"unirvqa.io/unirvqa/runtime/pod/ticket"
	"unirvqa.io/unirvqa/runtime/release"
	"unirvqa.io/unirvqa/runtime/server"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/observe"
	"unirvqa.io/unirvqa/runtime/server/problem"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

// slotWait is how long a request waits for a slot. A gateway sends no more than
// there are slots, so it waits only for another gateway's. Refusing at once would
// make gateways poll, each time with the whole photo.
const slotWait = 500 * time.Millisecond

// Opener makes a release ready to answer. ctx bounds only the opening.
type Opener func(ctx context.Context, r release.Release) (engine server.Engine, closeEngine func(), err error)

// Options set up a Pod. All are required.
type Options struct {
	Open    Opener
	Tickets *ticket.Checker
	Slots   int
	Log     *slog.Logger
}

// Pod is the http.Handler of a pod.
type Pod struct {
	http.Handler
	tickets  *ticket.Checker
	releases *holder
	slots    chan struct{}
}

// New returns a pod that holds no release. Close it when it has stopped serving.
func New(opts Options) *Pod {
	p := &Pod{tickets: opts.Tickets, releases: newHolder(opts.Open, opts.Log), slots: make(chan struct{}, opts.Slots)}
	registry := observe.NewRegistry()
	registry.MustRegister(prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "unirvqa_open_releases", Help: "Releases that the pod can answer from."},
		func() float64 { return float64(p.releases.count()) }))
	p.Handler = server.New(p, registry, opts.Log)
	return p
}

// Close closes every release, once its requests have ended.
func (p *Pod) Close() { p.releases.close() }

// Authorize asks for the gateway's ticket on all but probes and metrics. It
// answers assignments itself.
func (p *Pod) Authorize(w http.ResponseWriter, r *http.Request) error {
	switch r.URL.Path {
	case server.HealthPath, server.ReadyPath, server.MetricsPath:
		return nil
	}
	if err := p.tickets.Check(access.Bearer(r)); err != nil {
		w.Header().Set(protocol.RefusedHeader, protocol.RefusedTicket)
		return problem.New(http.StatusUnauthorized, "a pod answers only the gateway; use the address in the Endpoint's status.url (%v)", err)
	}
	if r.URL.Path == protocol.AssignPath {
		return p.assign(w, r)
	}
	return nil
}

func (p *Pod) assign(w http.ResponseWriter, r *http.Request) error {
	if err := problem.CheckMethod(w, r, http.MethodPut); err != nil {
		return err
	}
	var assignment protocol.Assignment
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, 2*protocol.MaxReleases*release.MaxBytes)).Decode(&assignment); err != nil {
		return queue.ReadError(err)
	}
	if n := len(assignment.Releases); n > protocol.MaxReleases {
		return problem.New(http.StatusBadRequest, "%d releases are assigned, and a pod holds at most %d", n, protocol.MaxReleases)
	}
	return server.WriteJSON(w, protocol.State{Slots: cap(p.slots), Releases: p.releases.assign(assignment)})
}

// Admit gives the request a slot and the release that it names, or refuses it.
func (p *Pod) Admit(w http.ResponseWriter, r *http.Request) (server.Lease, error) {
	lease, ok := p.releases.lease(r.Header.Get(protocol.ReleaseHeader))
	if !ok {
		return lease, refuse(w, r, protocol.RefusedNotOpen, "the pod does not have that release open")
	}
	select {
	case p.slots <- struct{}{}:
	case <-time.After(slotWait):
		lease.Done()
		return lease, refuse(w, r, protocol.RefusedFull, "every slot of the pod is taken")
	}
	endLease := lease.Done
	lease.Done = func() {
		<-p.slots
		endLease()
	}
	return lease, nil
}

func refuse(w http.ResponseWriter, r *http.Request, reason, detail string) error {
	// With the body unread the connection would be reset, and the refusal
	// might look like a crash.
	_, _ = io.CopyN(io.Discard, r.Body, queue.MaxBodyBytes)
	w.Header().Set(protocol.RefusedHeader, reason)
	return problem.New(http.StatusTooManyRequests, "%s", detail).RetryAfter(time.Second)
}

// Name takes the gateway's word.
func (p *Pod) Name(r *http.Request) string { return r.Header.Get(protocol.EndpointHeader) }

// Ready passes once a release is open.
func (p *Pod) Ready() error {
	if p.releases.count() > 0 {
		return nil
	}
	return problem.New(http.StatusServiceUnavailable, "the pod has no release open").RetryAfter(time.Second)
}
