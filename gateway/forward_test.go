package gateway

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/server"
)

func TestNoRequestFailsAsPodsComeAndGo(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.load(12, func() {
			pass(5 * time.Second)
			crashing, vanishing, stopping := w.addPod("a"), w.addPod("a"), w.addPod("a")
			require.EqualValues(t, 2*4, w.metric("ready_pods"))
			crashing.kill()
			w.change(func() { vanishing.fault = context.DeadlineExceeded })
			w.stop(stopping)
			pass(20 * time.Second)
			require.EqualValues(t, 2*1, w.metric("ready_pods"))
			for _, p := range []*testPod{crashing, vanishing, w.pods[0]} {
				w.stop(p)
			}
			pass(5 * time.Second)
		})
		require.Equal(t, 2, w.wakes)
		require.Zero(t, w.metric("running_requests"))
		for _, p := range w.pods {
			require.NotEmpty(t, p.headers, "%s got no request", p.Name)
		}
	})
}

func TestARefusedConnectionIsRetriedWithTheBodyIntact(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		p := w.addPod("a")
		w.mu.Lock()
		p.fault = errRefused
		w.mu.Unlock()
		time.AfterFunc(5*time.Second, func() { w.change(func() { p.fault = nil }) })
		w.answer(0)
		require.Len(t, p.headers, 2)
		require.EqualValues(t, 1, w.metric("retries_total"))
	})
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// tamper changes what pods reply to questions. No pod may be running yet.
func (w *world) tamper(change func(*http.Response) error) {
	w.gateways[0].opts.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
		resp, err := w.RoundTrip(r)
		if err == nil && r.Method == http.MethodPost {
			err = change(resp)
		}
		return resp, err
	})
}

func TestARequestThatKillsPodsIsGivenUp(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.tamper(func(*http.Response) error { return io.ErrUnexpectedEOF })
		requireProblem(t, w.ask("zoo"), 502, "running out of memory")
		require.Len(t, w.pods[0].headers, maxBreaks)
	})
}

func TestAPodGetsNoCredentialAndCannotServeAPage(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.tamper(func(resp *http.Response) error {
			resp.Header = http.Header{"Content-Type": {"text/html"}, "Set-Cookie": {"a=b"}}
			return nil
		})
		reply := w.ask("zoo", "Cookie", "PRIVATE", "Unirvqa-Release", "b/2")
		require.Equal(t, http.StatusOK, reply.Code)
		require.Equal(t, "application/json", reply.Header().Get("Content-Type"))
		require.Empty(t, reply.Header().Get("Set-Cookie"))
		require.Equal(t, "application/json", w.do(0, newRequest(http.MethodPost, "/ns/zoo"+server.ChatPath)).Header().Get("Content-Type"))
		sent := w.pods[0].headers[0]
		require.ElementsMatch(t, []string{"Authorization", "Content-Type", "Unirvqa-Endpoint", "Unirvqa-Release"}, slices.Collect(maps.Keys(sent)))
		require.NotContains(t, sent.Get("Authorization"), "PRIVATE")
	})
}

func TestAPodsProblemReachesTheCaller(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.faults["a"] = "answer"
		requireProblem(t, w.ask("zoo", "Content-Type", "text/plain"), 415, "curl -F")
		requireProblem(t, w.ask("zoo"), 500, "cannot answer")
		requireProblem(t, w.do(0, newRequest(http.MethodPost, "/ns/zoo"+server.AnswerPath+"?topK=1")), 400, "not in its URL")
		require.Len(t, w.pods[0].headers, 2)
	})
}

func (w *world) setReleases(serving, candidate, previous string, canaryPercent int32) {
	orNil := func(id string) *v1alpha1.Release {
		if id == "" {
			return nil
		}
		return releaseOf(id)
	}
	w.edit("zoo", func(e *v1alpha1.Endpoint) {
		s := &e.Status
		s.Serving, s.Candidate, s.Previous, s.CanaryPercent = orNil(serving), orNil(candidate), orNil(previous), canaryPercent
	})
}

func TestReleasesAreSwappedUnderLoad(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		old := w.addPod("a")
		counts := w.load(4, func() {
			w.setReleases("a/1", "a/2", "", 0)
			pass(time.Second)
			require.Equal(t, 1, w.gateways[0].Release("zoo", "a/2").Opening)
			pass(openTime)
			require.Equal(t, 1, w.gateways[0].Release("zoo", "a/2").Open)
			require.Equal(t, "a/1", w.answer(0), "a candidate gets no traffic unless it is a canary")
			w.setReleases("a/2", "", "", 0)
			require.Equal(t, "a/2", w.answer(0))

			w.setReleases("b/3", "", "a/2", 0)
			require.Equal(t, "a/2", w.answer(0), "old pods answer until there are new ones")
			w.addPod("b")
			w.stop(old)
			w.setReleases("b/3", "", "", 0)
			require.Equal(t, "b/3", w.answer(1))

			w.setReleases("b/1", "", "", 0) // with no warning
			require.Equal(t, "b/1", w.answer(1))
		})
		require.ElementsMatch(t, []string{"a/1", "a/2", "b/3", "b/1"}, slices.Collect(maps.Keys(counts)))
	})
}

func TestACanaryTakesItsShareAndItsFailuresCostNoCaller(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		hundred := func() map[string]int {
			counts := map[string]int{}
			for range 100 {
				counts[w.answer(0)]++
			}
			return counts
		}
		figures := func(id string) report.Release { return w.gateways[0].Release("zoo", id) }
		w.setReleases("a/1", "b/1", "", 15)
		w.addPod("a")
		require.Equal(t, map[string]int{"a/1": 100}, hundred(), "the canary has no pod yet")
		w.addPod("b")
		require.Equal(t, map[string]int{"a/1": 85, "b/1": 15}, hundred())
		require.InEpsilon(t, answerTime, figures("b/1").Quantile(0.95), 0.05)

		w.change(func() { w.faults["b"] = "answer" })
		require.Equal(t, map[string]int{"a/1": 100}, hundred())
		for range 10 {
			w.ask("zoo", "Content-Type", "text/plain") // a caller's mistake counts for neither
		}
		require.Equal(t, []int64{30, 15}, []int64{figures("b/1").Requests, figures("b/1").Errors})
		require.Equal(t, []int64{285, 0}, []int64{figures("a/1").Requests, figures("a/1").Errors})

		w.change(func() { w.faults["c"] = "open" })
		w.setReleases("a/1", "c/1", "", 0)
		w.addPod("c")
		require.Equal(t, report.Release{Failed: 1, Error: "model c cannot open"}, figures("c/1"))
		require.Equal(t, report.Release{Open: 1}, figures("a/1"), "a new candidate starts a new count")
	})
}
