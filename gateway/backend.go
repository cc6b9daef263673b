package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/pod/protocol"
)

// The gateway probes pods itself, since the kubelet's readiness comes late and
// says nothing of releases. How often depends on what it is waiting for.
const (
	probeForHeld    = 20 * time.Millisecond
	probeForOpening = 250 * time.Millisecond
	probeSettled    = 2 * time.Second

	probeTimeout = 5 * time.Second
	// maxSilentProbes in a row mean that the pod, or its node, is lost.
	maxSilentProbes = 3
	maxStateBytes   = 64 << 10
)

// backend is a pod that has an address.
type backend struct {
	name, url, model string
	// active ends when the pod should get no more requests.
	active context.Context
	retire context.CancelFunc
	wanted chan struct{}

	// state is the last probe's reply, or nil if the pod is not known to be up.
	state      *protocol.State
	probeError error
	running    int
	paused     bool
	// reachable ends when the requests running on the pod should be given up.
	reachable context.Context
	abandon   context.CancelFunc
}

func newBackend(ctx context.Context, pod *corev1.Pod) *backend {
	b := &backend{
		name:   pod.Name,
		url:    report.URL(pod, "http", v1alpha1.PodPort),
		model:  pod.Annotations[v1alpha1.ModelAnnotation],
		wanted: make(chan struct{}, 1),
	}
	b.active, b.retire = context.WithCancel(ctx)
	b.reachable, b.abandon = context.WithCancel(context.Background())
	return b
}

func (b *backend) retired() bool { return b.active.Err() != nil }

// has reports whether the pod can answer from a release, which may be nil.
func (b *backend) has(r *v1alpha1.Release) bool {
	return r != nil && b.state != nil && b.state.Releases[r.ID].Open && !b.retired()
}

func (b *backend) probeNow() {
	select {
	case b.wanted <- struct{}{}:
	default:
	}
}

// probe tells a pod what to open, and learns what it has, until it retires.
func (rt *route) probe(b *backend) {
	for silent := 0; !b.retired(); {
		endpoint := rt.endpoint()
		state, err := rt.assign(b, endpoint)
		if silent++; !errors.Is(err, context.DeadlineExceeded) && !unreachable(err) {
			silent = 0
		}
		select {
		case <-time.After(rt.probed(b, state, err, silent)):
		case <-b.wanted:
		case <-b.active.Done():
		}
	}
}

// unreachable reports whether nothing answered at the pod's address. A pod that
// is draining refuses connections, which is an answer.
func unreachable(err error) bool {
	return errors.Is(err, syscall.EHOSTUNREACH) || errors.Is(err, syscall.ENETUNREACH)
}

// probed takes in a probe's outcome, and returns the time until the next.
func (rt *route) probed(b *backend, state *protocol.State, err error, silent int) time.Duration {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	b.state, b.probeError = state, err
	if silent == maxSilentProbes && b.running > 0 {
		rt.log.Warn("giving up on a pod that does not reply", "pod", b.name, "error", err)
		b.abandon()
		b.reachable, b.abandon = context.WithCancel(context.Background())
	}
	rt.endColdStart()
	rt.dispatch()

	settled := state != nil
	for _, r := range rt.endpoint().Status.ReleasesFor(b.model) {
		settled = settled && b.has(r)
	}
	switch {
	case settled:
		return probeSettled
	case rt.held.Len() > 0:
		return probeForHeld
	}
	return probeForOpening
}

func (rt *route) assign(b *backend, endpoint *v1alpha1.Endpoint) (*protocol.State, error) {
	// Resource versions of one kind are ordered numbers. Were one not, all would
	// be zero and pods would obey every gateway.
	sequence, _ := strconv.ParseUint(endpoint.ResourceVersion, 10, 64)
	assignment := protocol.Assignment{Sequence: sequence}
	for _, r := range endpoint.Status.ReleasesFor(b.model) {
		// A faulty document goes too. The pod checks it and reports the fault as
		// that release's alone.
		document, _ := r.Document()
		assignment.Releases = append(assignment.Releases, protocol.Release{Name: r.ID, Document: document})
	}
	body, err := json.Marshal(assignment)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(b.active, probeTimeout)
	defer cancel()
	req, err := rt.newRequest(ctx, http.MethodPut, b.url+protocol.AssignPath, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	reply, err := rt.exchange(req, maxStateBytes)
	if err != nil {
		return nil, err
	}
	if reply.status != http.StatusOK {
		return nil, fmt.Errorf("status %d: %s", reply.status, clip(string(reply.body)))
	}
	var state protocol.State
	if err := json.Unmarshal(reply.body, &state); err != nil {
		return nil, fmt.Errorf("reading the pod's state: %w", err)
	}
	return &state, nil
}

// newRequest returns a request that carries a ticket for this Endpoint's pods.
func (rt *route) newRequest(ctx context.Context, method, url string, body io.Reader) (*http.Request, error) {
	ticket, err := rt.tickets.Ticket()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+ticket)
	return req, nil
}

// reply is a pod's whole reply.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// exchange sends req and reads a reply of at most limit bytes. It follows no
// redirect: a pod is a tenant's, and may not steer the gateway.
func (rt *route) exchange(req *http.Request, limit int64) (*reply, error) {
	resp, err := rt.opts.Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK && (resp.StatusCode < http.StatusBadRequest || resp.StatusCode > 599) {
		return nil, fmt.Errorf("the pod replied with status %d", resp.StatusCode)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, limit))
	if err != nil {
		return nil, fmt.Errorf("reading the pod's reply: %w", err)
	}
	return &reply{status: resp.StatusCode, header: resp.Header, body: body}, nil
}
