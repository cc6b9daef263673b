package gateway

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace/noop"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/server"
)

const app = "https://app.example.org"

func TestARefusedCallerWakesNothingAndLearnsNothing(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.edit("zoo", func(e *v1alpha1.Endpoint) { e.Spec.Traffic.CORSOrigins = []string{app} })
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodOptions} {
			for _, path := range []string{server.AnswerPath, server.MetricsPath, server.ReadyPath, server.OpenAPIPath, "/x", "/v1"} {
				for _, origin := range []string{"", app, "https://stranger.example.org"} {
					try := func(endpoint string) *httptest.ResponseRecorder {
						return w.do(0, newRequest(method, endpoint+path), "Authorization", "Bearer bad", "Origin", origin, "Access-Control-Request-Method", "POST")
					}
					present := try("/ns/zoo")
					require.Equal(t, present, try("/ns/absent"))
					require.Equal(t, present, try("/absent/zoo"))
					if method != http.MethodOptions {
						requireProblem(t, present, 401, "")
					}
				}
			}
		}
		pass(time.Minute)
		require.Zero(t, w.wakes)
		require.Empty(t, w.gateways[0].Loads())
		require.EqualValues(t, 2*6*3*3, w.metric(`refusals_total{code="401"}`))
		requireProblem(t, w.ask("absent"), 404, "no such Endpoint")
		requireProblem(t, w.do(0, newRequest(http.MethodGet, "/")), 404, "status.url")
	})
}

func TestThePlaygroundNeedsNoCredentialAndTellsNothing(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		get := func(path string) *httptest.ResponseRecorder {
			return w.do(0, newRequest(http.MethodGet, path), "Authorization", "")
		}
		page := get("/ns/zoo/")
		require.Equal(t, http.StatusOK, page.Code)
		require.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'")
		require.Equal(t, page, get("/absent/farm/"))
		require.Equal(t, "zoo/", get("/ns/zoo").Header().Get("Location"))
		require.Equal(t, get("/ns/zoo"), get("/absent/zoo"))
		requireProblem(t, get("/ns/https:"), 404, "status.url")
		requireProblem(t, w.do(0, newRequest(http.MethodPost, "/ns/zoo/")), 405, "GET")

		models := get("/ns/zoo" + server.ModelsPath)
		require.Equal(t, http.StatusUnauthorized, models.Code)
		require.Equal(t, models, get("/ns/absent"+server.ModelsPath))
		pass(time.Minute)
		require.Zero(t, w.wakes)
	})
}

func TestProbesAndScrapesWakeNothing(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.edit("farm", func(e *v1alpha1.Endpoint) { e.Status.Serving = nil })
		get := func(path string) *httptest.ResponseRecorder { return w.do(0, newRequest(http.MethodGet, path)) }
		for _, path := range []string{server.HealthPath, server.ReadyPath, server.OpenAPIPath, server.MetricsPath, server.ModelsPath, server.ModelsPath + "/zoo"} {
			require.Equal(t, http.StatusOK, get("/ns/zoo"+path).Code, path)
		}
		require.Equal(t, http.StatusOK, w.do(0, newRequest(http.MethodGet, server.HealthPath), "Authorization", "").Code)
		requireProblem(t, get("/ns/farm"+server.ReadyPath), 503, "no release yet")
		requireProblem(t, get("/ns/zoo"+server.AnswerPath), 405, "POST")
		requireProblem(t, w.do(0, newRequest(http.MethodPut, "/ns/zoo/gateway/v1/releases")), 404, "no such path")
		metrics := get("/ns/zoo" + server.MetricsPath).Body.String()
		require.Contains(t, metrics, `name="zoo"`)
		require.NotContains(t, metrics, "farm")
		pass(time.Minute)
		require.Zero(t, w.wakes)
	})
}

func TestAnEndpointSetsItsOriginsAndARateForEachCaller(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.edit("farm", func(*v1alpha1.Endpoint) {})
		w.edit("zoo", func(e *v1alpha1.Endpoint) {
			e.Spec.Traffic.CORSOrigins, e.Spec.Traffic.RateLimit = []string{app}, &v1alpha1.RateLimit{RequestsPerMinute: 1, Burst: 1}
		})
		requireProblem(t, w.ask("farm", "Origin", app), 403, "CORS")
		require.Zero(t, w.wakes)
		for _, status := range []int{200, 429} {
			reply := w.ask("zoo", "Origin", app)
			require.Equal(t, status, reply.Code)
			require.Equal(t, app, reply.Header().Get("Access-Control-Allow-Origin"))
		}
		requireProblem(t, w.ask("zoo"), 429, "a minute")
		require.Equal(t, http.StatusOK, w.ask("zoo", "Authorization", "Bearer good-other").Code)
		require.Equal(t, http.StatusOK, w.ask("farm").Code)
	})
}

func TestOneTraceSpansGatewayAndPodAndNothingQuotesTheCaller(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))
	defer otel.SetTracerProvider(noop.NewTracerProvider())
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.answer(0)
		w.ask("PRIVATE")
		ended := tracetest.SpanStubsFromReadOnlySpans(spans.Ended())
		require.Len(t, ended, 4)
		inPod, try, inGateway := ended[0], ended[1], ended[2]
		require.Equal(t, try.SpanContext.SpanID(), inPod.Parent.SpanID())
		require.Equal(t, inGateway.SpanContext.SpanID(), try.Parent.SpanID())

		w.log.Lock()
		defer w.log.Unlock()
		log := w.log.text.String()
		require.Contains(t, log, fmt.Sprintf(`"endpoint":"ns/zoo","pod":"pod0","release":"a/1","trace":"%s"`, inPod.SpanContext.TraceID()))
		require.NotContains(t, log+fmt.Sprint(ended), "PRIVATE")
	})
}
