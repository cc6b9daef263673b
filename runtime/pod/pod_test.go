package pod

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/pod/protocol"
	"unirvqa.io/unirvqa/runtime/pod/ticket"
	"unirvqa.io/unirvqa/runtime/release"
	"unirvqa.io/unirvqa/runtime/server"
)

var gatewayKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// gateway plays the gateway's part for one pod of two slots.
type gateway struct {
	t require.TestingT
	*Pod
}

func newGateway(t *testing.T, open Opener) gateway {
	tickets, err := ticket.NewChecker(ticket.Public(gatewayKey), "zoo")
	require.NoError(t, err)
	p := New(Options{Open: open, Tickets: tickets, Slots: 2, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(p.Close)
	return gateway{t, p}
}

// call sends a request with a ticket for audience.
func (g gateway) call(audience, method, path, release string, body any) *httptest.ResponseRecorder {
	data, _ := json.Marshal(body)
	r, w := httptest.NewRequest(method, path, bytes.NewReader(data)), httptest.NewRecorder()
	if audience != "" {
		token, _ := ticket.Sign(gatewayKey, audience)
		r.Header.Set("Authorization", "Bearer "+token)
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set(protocol.ReleaseHeader, release)
	g.ServeHTTP(w, r)
	return w
}

func (g gateway) search(release string) *httptest.ResponseRecorder {
	return g.call("zoo", http.MethodPost, server.SearchPath, release, map[string]string{"query": "food"})
}

func (g gateway) assign(sequence uint64, releases ...protocol.Release) map[string]protocol.Progress {
	w := g.call("zoo", http.MethodPut, protocol.AssignPath, "", protocol.Assignment{Sequence: sequence, Releases: releases})
	require.Equal(g.t, http.StatusOK, w.Code, w.Body.String())
	var state protocol.State
	require.NoError(g.t, json.Unmarshal(w.Body.Bytes(), &state))
	return state.Releases
}

func named(name string) protocol.Release {
	return protocol.Release{Name: name, Document: release.Release{Format: 1, Model: artifact.Digest([]byte(name))}}
}

// slowEngines take a second to open and ten to search, and fail the test if a
// pod breaks its rules.
type slowEngines struct {
	t     *testing.T
	mu    sync.Mutex
	open  int
	fault error
}

type slowEngine struct {
	server.Engine
	closed chan struct{}
}

func (s *slowEngines) opener(ctx context.Context, _ release.Release) (server.Engine, func(), error) {
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fault != nil {
		return nil, nil, s.fault
	}
	if s.open++; s.open > protocol.MaxReleases {
		s.t.Errorf("%d releases are open", s.open)
	}
	e := &slowEngine{closed: make(chan struct{})}
	return e, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open--
		close(e.closed)
	}, nil
}

func (e *slowEngine) Search(context.Context, answer.SearchRequest) (*answer.SearchResult, error) {
	select {
	case <-time.After(10 * time.Second):
		return &answer.SearchResult{}, nil
	case <-e.closed:
		return nil, errors.New("closed in the middle of a request")
	}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestAPodAnswersOnlyTheGateway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engines := &slowEngines{t: t}
		g := newGateway(t, engines.opener)
		g.assign(1, named("a"))
		pass(time.Second)
		for _, audience := range []string{"", "another Endpoint"} {
			for path, method := range map[string]string{server.AnswerPath: "POST", server.SearchPath: "POST", protocol.AssignPath: "PUT"} {
				w := g.call(audience, method, path, "a", protocol.Assignment{Sequence: 2})
				require.Equal(t, http.StatusUnauthorized, w.Code)
				require.Contains(t, w.Body.String(), "status.url")
			}
		}
		require.Equal(t, http.StatusOK, g.search("a").Code)
		require.Contains(t, g.call("", "GET", server.MetricsPath, "", nil).Body.String(), "unirvqa_open_releases 1\n")
	})
}

func TestAPodRefusesUntilOpenAndWhenFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway(t, (&slowEngines{t: t}).opener)
		refusal := func() string { return g.search("a").Header().Get(protocol.RefusedHeader) }
		ready := func() int { return g.call("", "GET", server.ReadyPath, "", nil).Code }
		require.Equal(t, map[string]protocol.Progress{"a": {}}, g.assign(1, named("a")))
		require.Equal(t, protocol.RefusedNotOpen, refusal())
		require.Equal(t, http.StatusServiceUnavailable, ready())

		pass(time.Second)
		require.Equal(t, http.StatusOK, ready())
		go g.search("a")
		go g.search("a")
		synctest.Wait()
		start := time.Now()
		require.Equal(t, protocol.RefusedFull, refusal())
		require.Equal(t, slotWait, time.Since(start))
		pass(10*time.Second - slotWait*3/2)
		require.Empty(t, refusal(), "a slot frees in time")
	})
}

func TestAFailedReleaseIsReportedAndTriedAgainWhileTheOldOneAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engines := &slowEngines{t: t}
		g := newGateway(t, engines.opener)
		setFault := func(err error) {
			engines.mu.Lock()
			defer engines.mu.Unlock()
			engines.fault = err
		}
		g.assign(1, named("a"))
		pass(time.Second)
		setFault(errors.New("the store is down"))
		g.assign(2, named("b"))
		pass(time.Minute)
		require.Equal(t, map[string]protocol.Progress{"a": {Open: true}, "b": {Error: "the store is down"}}, g.assign(2, named("b")))
		setFault(nil)
		pass(lastRetry + time.Second)
		require.Equal(t, map[string]protocol.Progress{"b": {Open: true}}, g.assign(2, named("b")))
	})
}

func TestAGatewayThatIsBehindIsIgnoredForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway(t, (&slowEngines{t: t}).opener)
		g.assign(9, named("new"))
		require.NotContains(t, g.assign(8, named("old")), "old")
		pass(sequenceMemory + time.Second)
		require.Contains(t, g.assign(8, named("old")), "old")
	})
}

func TestAnyRunOfAssignmentsSettlesAndBreaksNoRequest(t *testing.T) {
	names := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 0, protocol.MaxReleases, rapid.ID)
	for seed := range 100 {
		synctest.Test(t, func(t *testing.T) {
			engines := &slowEngines{t: t}
			g := newGateway(t, engines.opener)
			var last []string
			var releases []protocol.Release
			for step := range 12 {
				last, releases = names.Example(100*seed+step), nil
				for _, name := range last {
					releases = append(releases, named(name))
				}
				for name := range g.assign(uint64(step), releases...) {
					go func() {
						if w := g.search(name); w.Code != http.StatusOK && w.Header().Get(protocol.RefusedHeader) == "" {
							t.Errorf("seed %d: %s", seed, w.Body)
						}
					}()
				}
				pass(time.Duration((seed+step*step)%5) * 700 * time.Millisecond)
			}
			pass(time.Minute)
			require.ElementsMatch(t, last, slices.Collect(maps.Keys(g.assign(12, releases...))))
			require.Equal(t, len(last), g.releases.count())
			g.Close()
			require.Zero(t, engines.open)
		})
	}
}
