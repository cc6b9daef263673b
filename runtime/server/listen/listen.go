// Package listen runs an HTTP server with safe limits, TLS whose certificate
// can be replaced, and a shutdown that lets requests finish.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"unirvqa.io/unirvqa/runtime/server/reload"
)

const (
	headerTimeout  = 10 * time.Second
	uploadTimeout  = 2 * time.Minute
	discardTimeout = 20 * time.Second
	maxHeaderBytes = 64 << 10
	// idleTimeout outlasts that of common proxies, so that they close first.
	idleTimeout = 11 * time.Minute
)

// Options say how to serve and how to stop.
type Options struct {
	// TLS is nil for plain HTTP.
	TLS *tls.Config
	// Linger is how long new requests are still taken after the context ends,
	// while load balancers learn of it.
	Linger time.Duration
	// Grace is how long requests then have to finish.
	Grace time.Duration
	Log   *slog.Logger
}

// Serve serves l until ctx ends and the requests in flight have finished.
func Serve(ctx context.Context, l net.Listener, h http.Handler, opts Options) error {
	srv := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if ctx.Err() != nil {
				// Closing an idle connection would race with the caller's next request.
				w.Header().Set("Connection", "close")
			}
			h.ServeHTTP(w, r)
			discardRest(w, r)
		}),
		TLSConfig:         opts.TLS,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       uploadTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(opts.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if opts.TLS != nil {
			failed <- srv.ServeTLS(l, "", "")
		} else {
			failed <- srv.Serve(l)
		}
	}()
	select {
	case err := <-failed:
		return fmt.Errorf("serving %s: %w", l.Addr(), err)
	case <-ctx.Done():
	}
	time.Sleep(opts.Linger)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), opts.Grace)
	defer cancel()
	if err := srv.Shutdown(grace); err != nil {
		return errors.Join(fmt.Errorf("requests were still running %v after the order to stop", opts.Grace), srv.Close())
	}
	return nil
}

// discardRest sends the reply, and then takes what is left of a refused upload.
// Closing on it would reset the connection, and many clients would report that
// in place of the reply.
func discardRest(w http.ResponseWriter, r *http.Request) {
	if r.ProtoMajor != 1 || r.ContentLength == 0 {
		return
	}
	rc := http.NewResponseController(w)
	if rc.Flush() == nil && rc.SetReadDeadline(time.Now().Add(discardTimeout)) == nil {
		_, _ = io.Copy(io.Discard, r.Body) // after an error, net/http closes the connection
	}
}

// TLS returns a configuration that follows changes to the two PEM files, or
// nil if neither is named. While they do not match, as in the middle of a
// renewal, the last good pair stays in use.
func TLS(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, errors.New("TLS needs both --tls-cert-file and --tls-key-file")
	}
	current, err := reload.Watch([]string{certFile, keyFile}, func(files [][]byte, old *tls.Certificate) (*tls.Certificate, error) {
		cert, err := tls.X509KeyPair(files[0], files[1])
		if err != nil {
			return old, err
		}
		return &cert, nil
	}, func(err error) { log.Warn("keeping the old TLS certificate", "error", err) })
	if err != nil {
		return nil, fmt.Errorf("loading the TLS certificate: %w", err)
	}
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return current(), nil },
	}, nil
}
