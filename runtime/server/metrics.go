package server

import (
	"context"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/observe"
)

type metrics struct {
	requests, answers *prometheus.CounterVec
	durations, stages *prometheus.HistogramVec
	declined          prometheus.Counter
	running           prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) *metrics {
	add := promauto.With(registry)
	m := &metrics{
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Name: "unirvqa_requests_total", Help: "Requests, by route and status. 499 is a caller who hung up.",
		}, []string{"route", "code"}),
		durations: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "unirvqa_request_duration_seconds", Help: "Time from a request's headers to its reply.", Buckets: observe.Buckets,
		}, []string{"route"}),
		answers: add.NewCounterVec(prometheus.CounterOpts{
			Name: "unirvqa_answers_total", Help: "Answers, by whether the knowledge was searched.",
		}, []string{"retrieved"}),
		declined: add.NewCounter(prometheus.CounterOpts{
			Name: "unirvqa_declined_total", Help: "Answers that minConfidence or groundedOnly withheld.",
		}),
		stages: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "unirvqa_stage_duration_seconds", Help: "Time of each stage of an answer that ran.", Buckets: observe.Buckets,
		}, []string{"stage"}),
		running: add.NewGauge(prometheus.GaugeOpts{
			Name: "unirvqa_running_requests", Help: "Questions and searches that have been admitted and have not ended.",
		}),
	}
	// A ratio of the two needs both from the start.
	m.answers.WithLabelValues("true")
	m.answers.WithLabelValues("false")
	return m
}

func (m *metrics) request(route string, x *observe.Exchange) {
	m.requests.WithLabelValues(route, strconv.Itoa(x.Status)).Inc()
	m.durations.WithLabelValues(route).Observe(x.Elapsed().Seconds())
}

// answer records an answer's stages, in the metrics and on ctx's span.
func (m *metrics) answer(ctx context.Context, result *answer.Result) {
	span := trace.SpanFromContext(ctx)
	span.SetAttributes(attribute.Bool("unirvqa.retrieved", result.Retrieved))
	m.answers.WithLabelValues(strconv.FormatBool(result.Retrieved)).Inc()
	if result.Declined != "" {
		m.declined.Inc()
	}
	t := result.Timings
	for stage, ms := range map[string]float64{
		"photo": t.Photo, "vision": t.Vision, "guess": t.Guess, "link": t.Link, "query": t.Query, "search": t.Search, "read": t.Read,
		"graph": t.Graph,
	} {
		if ms > 0 {
			m.stages.WithLabelValues(stage).Observe(ms / 1000)
			span.SetAttributes(attribute.Float64("unirvqa.stage."+stage+".ms", ms))
		}
	}
}
