package listen

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

func TestCertificatesAreRenewedWithNoRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		certFile, keyFile := filepath.Join(t.TempDir(), "crt"), filepath.Join(t.TempDir(), "key")
		write := func(path string, pem []byte) {
			require.NoError(t, os.WriteFile(path, pem, 0o600))
			time.Sleep(time.Second)
		}
		chain, key, err := cert.GenerateSelfSignedCertKey("old", nil, nil)
		require.NoError(t, err)
		write(certFile, chain)
		_, err = TLS(certFile, keyFile, slog.Default())
		require.ErrorIs(t, err, os.ErrNotExist)
		write(keyFile, key)
		config, err := TLS(certFile, keyFile, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		name := func() string {
			served, err := config.GetCertificate(&tls.ClientHelloInfo{})
			require.NoError(t, err)
			return served.Leaf.DNSNames[0]
		}

		chain, key, err = cert.GenerateSelfSignedCertKey("new", nil, nil)
		require.NoError(t, err)
		write(certFile, chain)
		require.Equal(t, "old", name(), "the key does not match yet")
		write(keyFile, key)
		require.Equal(t, "new", name())
	})
}

// running is a server with one request in flight, which ends when finish closes.
type running struct {
	address       string
	stop          func()
	finish        chan struct{}
	served, asked chan error
}

func start(t *testing.T, opts Options) *running {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	r := &running{l.Addr().String(), stop, make(chan struct{}), make(chan error, 1), make(chan error, 1)}
	started := make(chan struct{})
	opts.Log = slog.Default()
	go func() {
		r.served <- Serve(ctx, l, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { close(started); <-r.finish }), opts)
	}()
	go func() {
		resp, err := http.Get("http://" + r.address)
		if err == nil {
			err = resp.Body.Close()
		}
		r.asked <- err
	}()
	<-started
	return r
}

func TestStoppingLetsRequestsFinish(t *testing.T) {
	r := start(t, Options{Grace: time.Minute})
	r.stop()
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", r.address)
		return err != nil || conn.Close() != nil
	}, time.Minute, time.Millisecond, "new connections are refused")
	require.Empty(t, r.served)
	close(r.finish)
	require.NoError(t, <-r.asked)
	require.NoError(t, <-r.served)
}

func TestStoppingGivesUpAfterTheGrace(t *testing.T) {
	r := start(t, Options{Grace: time.Millisecond})
	defer close(r.finish)
	r.stop()
	require.ErrorContains(t, <-r.served, "still running")
	require.Error(t, <-r.asked)
}

// Browsers and Python's http.client read nothing until they have sent everything.
func TestARefusalReachesACallerWhoIsStillSending(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() {
		_ = Serve(t.Context(), l, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			problem.Write(w, problem.New(http.StatusTooManyRequests, "later"))
		}), Options{Log: slog.Default()})
	}()
	for _, sent := range []int{32 << 20, 0} {
		conn, err := net.Dial("tcp", l.Addr().String())
		require.NoError(t, err)
		defer conn.Close()
		_, err = conn.Write(append(fmt.Appendf(nil, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", 32<<20), make([]byte, sent)...))
		require.NoError(t, err)
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(discardTimeout/2)), "the reply does not wait for the rest")
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		require.Equal(t, http.StatusTooManyRequests, resp.StatusCode)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, errors.Join(err, resp.Body.Close()))
		require.Contains(t, string(body), "later")
	}
}
