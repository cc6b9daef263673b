package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

func TestRequestsAreObservedButNeverQuoted(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))
	s, photo := newLocal(tinyEngine(t), nil), rocket(t)

	const traceID, secret = "0af7651916cd43dd8448eb211c80319c", "PRIVATE"
	s.do(postForm(AnswerPath, "image", photo, "question", secret),
		"Traceparent", "00-"+traceID+"-b7ad6b7169203331-01", "Authorization", "Bearer "+secret)
	s.do(postForm(AnswerPath, "image", photo, "question", secret, "retrieval", "never"))
	s.do(postForm(AnswerPath, "image", []byte(secret), "question", secret))
	s.do(postForm(AnswerPath, secret, secret))
	s.do(postForm(SearchPath, "query", secret))
	s.do(postForm("/"+secret+"?"+secret, "query", secret))
	metrics := s.do(get(MetricsPath)).Body.String()

	for _, line := range []string{
		`unirvqa_requests_total{code="200",route="/v1/answer"} 2`,
		`unirvqa_requests_total{code="415",route="/v1/answer"} 1`,
		`unirvqa_requests_total{code="404",route="other"} 1`,
		`unirvqa_answers_total{retrieved="true"} 1`,
		`unirvqa_answers_total{retrieved="false"} 1`,
		`unirvqa_stage_duration_seconds_count{stage="guess"} 2`,
		`unirvqa_stage_duration_seconds_count{stage="search"} 1`,
		`unirvqa_running_requests 0`,
	} {
		require.Contains(t, metrics, line+"\n")
	}
	ended := tracetest.SpanStubsFromReadOnlySpans(spans.Ended())
	require.Len(t, ended, 6, "a scrape has no span")
	require.Equal(t, traceID, ended[0].SpanContext.TraceID().String())
	require.Contains(t, fmt.Sprint(ended[0].Attributes), "unirvqa.stage.search.ms")
	log := s.log.String()
	require.Equal(t, 7, strings.Count(log, `"msg":"request"`))
	require.Regexp(t, `"route":"/v1/answer","status":200,"ms":[0-9.]+,"release":"r-1","trace":"`+traceID, log)
	require.NotContains(t, log+metrics+fmt.Sprint(ended), secret)
}
