// Package observe gives each request a log line and a span. Neither ever holds
// a question, a photo, a credential or a path that the caller chose.
package observe

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

// Buckets are the bounds, in seconds, of every latency histogram.
var Buckets = []float64{.001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120}

// NewRegistry returns a registry that holds the process's own metrics.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// replyTimeout is how long a caller has to take a reply.
const replyTimeout = time.Minute

// Exchange is one request, with the writer of its reply.
type Exchange struct {
	http.ResponseWriter
	// Status is that of the reply, once it has begun.
	Status int
	// WriteError replies with the handler's error, by default as a problem.
	WriteError func(http.ResponseWriter, error)

	start time.Time
	notes []slog.Attr
}

// WriteHeader records the status.
func (x *Exchange) WriteHeader(status int) {
	if x.Status == 0 {
		x.Status = status
		// A writer with no deadlines, as in a test, has no slow reader either.
		_ = http.NewResponseController(x.ResponseWriter).SetWriteDeadline(time.Now().Add(replyTimeout))
	}
	x.ResponseWriter.WriteHeader(status)
}

func (x *Exchange) Write(p []byte) (int, error) {
	if x.Status == 0 {
		x.WriteHeader(http.StatusOK)
	}
	return x.ResponseWriter.Write(p)
}

// Note adds a fact to the log line and the span.
func (x *Exchange) Note(key, value string) { x.notes = append(x.notes, slog.String(key, value)) }

// Elapsed returns the time since the request's headers arrived.
func (x *Exchange) Elapsed() time.Duration { return time.Since(x.start) }

// Request runs handle for r, and replies with a problem if it fails or panics.
// route names the operation, and must come from a fixed set.
func Request(w http.ResponseWriter, r *http.Request, route string, log *slog.Logger, handle func(*Exchange, *http.Request) error) *Exchange {
	// Probes and scrapes would drown the questions, so they get no span and a quiet line.
	ctx, span, level := r.Context(), trace.Span(noop.Span{}), slog.LevelDebug
	if r.Method == http.MethodPost {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(r.Header))
		ctx, span = Tracer().Start(ctx, route, trace.WithSpanKind(trace.SpanKindServer))
		level = slog.LevelInfo
	}
	defer span.End()

	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	x := &Exchange{ResponseWriter: w, WriteError: problem.Write, start: time.Now()}
	if err := rescue(x, r.WithContext(ctx), log, handle); err != nil {
		if ctx.Err() != nil {
			err = context.Canceled // however the work reported its interruption
		}
		x.WriteError(x, err)
		// Other details may quote the request.
		if x.Status >= http.StatusInternalServerError {
			x.Note("error", err.Error())
		}
	}
	if x.Header().Get("Content-Length") != "" {
		// The reply is whole, so the caller need not wait for the log.
		_ = http.NewResponseController(w).Flush() // fails only if the caller has gone
	}
	if x.Status == http.StatusInternalServerError {
		level = slog.LevelError
	}
	x.annotate(span)
	log.LogAttrs(ctx, level, "request", append([]slog.Attr{
		slog.String("route", route),
		slog.Int("status", x.Status),
		slog.Float64("ms", float64(x.Elapsed().Microseconds())/1000),
	}, x.notes...)...)
	return x
}

func (x *Exchange) annotate(span trace.Span) {
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(attribute.Int("http.response.status_code", x.Status))
	for _, note := range x.notes {
		span.SetAttributes(attribute.String("unirvqa."+note.Key, note.Value.String()))
	}
	if x.Status >= http.StatusInternalServerError {
		span.SetStatus(codes.Error, "")
	}
	x.Note("trace", span.SpanContext().TraceID().String())
}

func rescue(x *Exchange, r *http.Request, log *slog.Logger, handle func(*Exchange, *http.Request) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("panic", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = problem.New(http.StatusInternalServerError, "the server met a fault of its own; its log has the cause")
		}
	}()
	return handle(x, r)
}

// Tracer returns the tracer of all our spans.
func Tracer() trace.Tracer { return otel.Tracer("unirvqa.io/unirvqa") }

// Propagate makes an outgoing request part of ctx's trace.
func Propagate(ctx context.Context, h http.Header) {
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(h))
}
