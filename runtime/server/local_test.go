package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/server/access"
)

const (
	keyA = "aaaaaaaaaaaaaaaaaaaa"
	keyB = "bbbbbbbbbbbbbbbbbbbb"
)

func TestKeysRotateWithNoRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "keys")
		write := func(text string) {
			require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
			time.Sleep(time.Second)
		}
		write("\ufeff# from Windows\r\n" + keyA + "\r\n")
		var warnings []error
		keys, err := access.WatchKeys(file, func(err error) { warnings = append(warnings, err) })
		require.NoError(t, err)
		s := newLocal(instant, func(o *LocalOptions) { o.Keys = keys })
		statuses := func() []int {
			return []int{s.do(anyQuestion(), "Authorization", "Bearer "+keyA).Code, s.do(anyQuestion(), "Authorization", "bearer "+keyB).Code}
		}

		refusal := s.do(anyQuestion())
		requireProblem(t, refusal, 401, "Authorization: Bearer")
		require.NotEmpty(t, refusal.Header().Get("WWW-Authenticate"))
		for path, status := range map[string]int{HealthPath: 200, ReadyPath: 200, OpenAPIPath: 200, PlaygroundPath: 200, MetricsPath: 401, ModelsPath: 401} {
			require.Equal(t, status, s.do(get(path)).Code, path)
		}
		require.Equal(t, []int{200, 401}, statuses())
		write(keyA + "\n" + keyB)
		require.Equal(t, []int{200, 200}, statuses())
		require.Empty(t, warnings)

		write("short\n" + keyB)
		require.Equal(t, []int{401, 200}, statuses(), "a fault in the file keeps no old key alive")
		require.ErrorContains(t, warnings[0], "line 1")
		require.NoError(t, os.Remove(file))
		time.Sleep(time.Second)
		require.Equal(t, []int{401, 401}, statuses())
		requireProblem(t, s.do(anyQuestion()), 401, "")
	})
}

func TestEachCallerHasARate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		proxies, err := access.ParseProxies([]string{"10.0.0.0/8"})
		require.NoError(t, err)
		s := newLocal(instant, func(o *LocalOptions) { o.Rate, o.Proxies = access.Rate{PerMinute: 6, Burst: 1}, proxies })
		from := func(address, forwardedFor string) *httptest.ResponseRecorder {
			r := anyQuestion()
			r.RemoteAddr = net.JoinHostPort(address, "1234")
			return s.do(r, "X-Forwarded-For", forwardedFor)
		}
		require.Equal(t, 200, from("192.0.2.1", "").Code)
		refusal := from("192.0.2.1", "")
		requireProblem(t, refusal, 429, "6 requests a minute")
		require.Equal(t, "10", refusal.Header().Get("Retry-After"))
		require.Equal(t, 429, from("192.0.2.1", "192.0.2.9").Code, "only a trusted proxy may name the caller")
		require.Equal(t, 429, from("10.0.0.1", "192.0.2.9, 192.0.2.1, 10.0.0.2").Code)
		require.Equal(t, 200, from("10.0.0.1", "192.0.2.2").Code)
		require.Equal(t, 200, from("2001:db8::1", "").Code)
		require.Equal(t, 429, from("2001:db8::2", "").Code, "one host owns the /64")
		time.Sleep(10 * time.Second)
		require.Equal(t, 200, from("192.0.2.1", "").Code)
	})
}

func TestOnlyListedPagesMayCall(t *testing.T) {
	const app, stranger = "https://app.example.org", "https://stranger.example.org"
	s := newLocal(instant, func(o *LocalOptions) { o.Origins = access.Origins{app + ":443"} })
	preflight := func(origin string) *httptest.ResponseRecorder {
		return s.do(request(http.MethodOptions, AnswerPath, nil), "Origin", origin, "Access-Control-Request-Method", "POST")
	}
	require.Equal(t, 204, preflight(app).Code)
	require.Contains(t, preflight(app).Header().Get("Access-Control-Allow-Headers"), "Authorization")
	for _, w := range []*httptest.ResponseRecorder{preflight(app), s.do(anyQuestion(), "Origin", app), s.do(postJSON(AnswerPath, ""), "Origin", app)} {
		require.Equal(t, app, w.Header().Get("Access-Control-Allow-Origin"))
	}
	for _, w := range []*httptest.ResponseRecorder{preflight(stranger), s.do(anyQuestion(), "Origin", stranger)} {
		requireProblem(t, w, 403, "CORS origins")
		require.Empty(t, w.Header().Get("Access-Control-Allow-Origin"))
	}
}

func TestWithNoKeyOnlyLocalNamesAreAnswered(t *testing.T) {
	status := func(host string, anonymous bool) int {
		r := anyQuestion()
		r.Host = host
		return newLocal(instant, func(o *LocalOptions) { o.Anonymous = anonymous }).do(r).Code
	}
	for _, host := range []string{"localhost:8080", "127.0.0.1", "[::1]:8080", "app.localhost"} {
		require.Equal(t, 200, status(host, false), host)
	}
	require.Equal(t, 403, status("localhost.example.org:8080", false))
	require.Equal(t, 200, status("localhost.example.org:8080", true))
}

func TestTheQueueIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newLocal(funcEngine(func(context.Context) error { time.Sleep(40 * time.Second); return nil }),
			func(o *LocalOptions) { o.Slots, o.Queue.Requests, o.Queue.Bytes = 1, 3, 1000 })
		replies := make([]*httptest.ResponseRecorder, 3)
		for i := range replies {
			large := postJSON(SearchPath, strings.Repeat(" ", 999))
			if i > 0 {
				requireProblem(t, s.do(large), 503, "limit of 1000 bytes")
			}
			go func() { replies[i] = s.do(anyQuestion()) }()
			synctest.Wait()
		}
		start := time.Now()
		full := s.do(anyQuestion())
		requireProblem(t, full, 503, "3 requests are already waiting")
		require.Equal(t, "1", full.Header().Get("Retry-After"))
		require.Zero(t, time.Since(start))

		time.Sleep(2 * time.Minute)
		synctest.Wait()
		require.Equal(t, []int{200, 200}, []int{replies[0].Code, replies[1].Code})
		requireProblem(t, replies[2], 503, "busy with other requests for 1m0s")
		require.Equal(t, 200, s.do(anyQuestion()).Code)
	})
}

func TestACallerWhoHangsUpFreesTheSlot(t *testing.T) {
	started := make(chan struct{})
	s := newLocal(funcEngine(func(ctx context.Context) error {
		select {
		case <-started:
			return nil
		default:
			close(started)
			<-ctx.Done()
			return fmt.Errorf("the run was terminated")
		}
	}), func(o *LocalOptions) { o.Slots = 1 })
	server := httptest.NewServer(s)
	defer server.Close()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	require.NoError(t, anyQuestion().Write(conn))
	<-started
	require.NoError(t, conn.Close())

	require.Equal(t, 200, s.do(anyQuestion()).Code)
	server.Close()
	require.Contains(t, s.do(get(MetricsPath)).Body.String(), `unirvqa_requests_total{code="499",route="/v1/answer"} 1`)
}
