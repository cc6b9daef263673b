package gateway

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"unirvqa.io/unirvqa/gateway/limits"
	"unirvqa.io/unirvqa/runtime/pod/protocol"
	"unirvqa.io/unirvqa/runtime/server"
	"unirvqa.io/unirvqa/runtime/server/observe"
	"unirvqa.io/unirvqa/runtime/server/openai"
	"unirvqa.io/unirvqa/runtime/server/problem"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

const (
	// maxBreaks bounds the pods that may break off one request, since that
	// request may be what kills them.
	maxBreaks = 4
	// runTimeout bounds one pod's work on one request.
	runTimeout    = 5 * time.Minute
	maxReplyBytes = 16 << 20
)

var errRunTimeout = problem.New(http.StatusGatewayTimeout, "the pod did not answer within %v", runTimeout)

// forward gets a pod's reply to a question or a search. Neither changes
// anything, so trying again is safe; and a reply is read whole before any of it
// is passed on, so a pod that dies in the middle of one costs nothing.
func (rt *route) forward(x *observe.Exchange, r *http.Request, path string) error {
	traffic := &rt.endpoint().Spec.Traffic
	if r.URL.RawQuery != "" {
		return server.ErrQueryString
	}
	body, err := rt.queue.Admit(r, limits.Queue(traffic))
	if err != nil {
		return err
	}
	defer body.Release()
	rt.meter.add(1)
	defer rt.meter.add(-1)

	ctx := r.Context()
	canary := server.IsQuestion(path) && rt.drawCanary()
	deadline := time.Now().Add(traffic.HoldTimeout.Duration)
	for try, breaks := 0, 0; ; try++ {
		if try > 0 {
			rt.metrics.retries.Inc()
			if !time.Now().Before(deadline) {
				return rt.expired()
			}
		}
		s, err := rt.hold(ctx, deadline, canary, try > 0)
		if err != nil {
			return err
		}
		start := time.Now()
		reply, err := rt.send(r, s, path, body)
		rt.free(s, judge(ctx, reply, err))
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case neverConnected(err), err == nil && reply.header.Get(protocol.RefusedHeader) != "":
			continue
		}

		failed := err != nil || reply.status >= http.StatusInternalServerError
		// A pod that was told to stop says nothing of its release by breaking off.
		if server.IsQuestion(path) && (failed && !s.backend.retired() || !failed && reply.status == http.StatusOK) {
			rt.record(s.release, time.Since(start), failed)
		}
		switch {
		case failed && s.canary: // the caller does not pay for the trial
		case err == nil:
			x.Note("pod", s.backend.name)
			x.Note("release", s.release)
			relay(x, path, reply)
			return nil
		case errors.Is(err, errRunTimeout):
			return err
		default:
			rt.log.Warn("a pod broke off a request", "pod", s.backend.name, "error", err)
			if breaks++; breaks == maxBreaks {
				return problem.New(http.StatusBadGateway, "pods broke off the request %d times; they may be running out of memory", breaks)
			}
		}
		canary = false
		deadline = time.Now().Add(traffic.HoldTimeout.Duration)
	}
}

// send makes one try. Of the caller's headers only the Content-Type goes on,
// so no credential reaches a pod.
func (rt *route) send(r *http.Request, s slot, path string, body *queue.Body) (*reply, error) {
	ctx, span := observe.Tracer().Start(r.Context(), "pod", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("k8s.pod.name", s.backend.name)))
	defer span.End()
	ctx, cancel := context.WithTimeoutCause(ctx, runTimeout, errRunTimeout)
	defer cancel()
	defer context.AfterFunc(s.reachable, cancel)()

	req, err := rt.newRequest(ctx, http.MethodPost, s.backend.url+path, nil)
	if err != nil {
		return nil, err
	}
	if req.ContentLength = body.Size(); req.ContentLength > 0 {
		req.Body = body.Reader()
		req.GetBody = func() (io.ReadCloser, error) { return body.Reader(), nil }
	}
	req.Header.Set("Content-Type", r.Header.Get("Content-Type"))
	req.Header.Set(protocol.ReleaseHeader, s.release)
	req.Header.Set(protocol.EndpointHeader, rt.endpoint().Name)
	observe.Propagate(ctx, req.Header)
	reply, err := rt.exchange(req, maxReplyBytes)
	if err != nil && errors.Is(context.Cause(ctx), errRunTimeout) {
		err = errRunTimeout
	}
	return reply, err
}

func judge(ctx context.Context, reply *reply, err error) standing {
	if err != nil {
		if ctx.Err() != nil {
			return sound // the caller hung up
		}
		return doubtful
	}
	switch reply.header.Get(protocol.RefusedHeader) {
	case "":
		return sound
	case protocol.RefusedFull:
		return busy
	}
	return doubtful
}

func neverConnected(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// relay passes a reply on as JSON or events, and nothing else. All Endpoints share
// the gateway's origin, so no pod may serve a page or set a cookie there.
func relay(w http.ResponseWriter, path string, reply *reply) {
	contentType := "application/json"
	switch {
	case path == server.ChatPath && reply.header.Get("Content-Type") == openai.StreamType:
		contentType = openai.StreamType
	case path != server.ChatPath && reply.status != http.StatusOK:
		contentType = problem.ContentType
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(reply.body)))
	w.WriteHeader(reply.status)
	_, _ = w.Write(reply.body) // fails only if the caller has gone
}
