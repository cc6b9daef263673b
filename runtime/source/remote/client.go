package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const maxRedirects = 10

// newClient speaks HTTP/1.1 only, so that a silent connection is a stalled request.
func (s *session) newClient() (*http.Client, error) {
	config, err := s.tlsConfig()
	if err != nil {
		return nil, err
	}
	proxyFor := httpproxy.FromEnvironment().ProxyFunc()
	proxy := func(req *http.Request) (*url.URL, error) {
		proxy, err := proxyFor(req.URL)
		if proxy == nil {
			return nil, err
		}
		// The guard will see only the proxy's address, so the host is checked here.
		// A name that only the proxy can resolve is left to it.
		return proxy, s.refusal(req.Context(), req.URL.Hostname())
	}
	return &http.Client{CheckRedirect: checkRedirect, Transport: &http.Transport{
		DialContext:         s.dial,
		Proxy:               proxy,
		TLSClientConfig:     config,
		DisableCompression:  true, // sizes, offsets and digests are those of the stored bytes
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     s.Stall / 2,
	}}, nil
}

// identityClient asks a cloud for the machine's token, and so has no guard.
// Nothing that a spec names may be sent through it.
func (s *session) identityClient() *http.Client {
	return &http.Client{Timeout: s.Stall, Transport: &http.Transport{DialContext: s.Dial, Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
}

func (s *session) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	if bundle := cmp.Or(s.secret("ca.crt"), s.secret("caFile")); bundle != "" {
		system, _ := x509.SystemCertPool() // the bundle alone will do
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
		if !config.RootCAs.AppendCertsFromPEM([]byte(bundle)) {
			return nil, permanentf("ca.crt holds no PEM certificate")
		}
	}
	mutual, err := s.secrets("tls.crt", "tls.key")
	if !mutual {
		return config, err
	}
	pair, err := tls.X509KeyPair(s.Secret["tls.crt"], s.Secret["tls.key"])
	if err != nil {
		return nil, permanentf("reading tls.crt and tls.key: %w", err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// checkRedirect is stricter than net/http, which lets credentials follow to
// another port or a subdomain, and tells the next host of the last URL's query.
func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return permanentf("too many redirects")
	}
	if from := via[len(via)-1].URL.Scheme; req.URL.Scheme != "https" && req.URL.Scheme != from {
		return permanentf("refused a redirect from %s to %s", from, req.URL.Scheme)
	}
	req.Header.Del("Referer")
	if slices.ContainsFunc(via, func(r *http.Request) bool { return !trusted(r.URL, req.URL) }) {
		req.Header.Del("Authorization")
		req.Header.Del("X-Amz-Security-Token")
	}
	return nil
}

// trusted reports whether credentials for one URL may go to another: the same
// server, or its HTTPS.
func trusted(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

// statusError is a server's refusal. It has nothing of the reply's body but a code.
type statusError struct {
	host, code string
	status     int
	retryAfter time.Duration
}

func newStatusError(resp *http.Response, code string) *statusError {
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
	return &statusError{resp.Request.URL.Host, code, resp.StatusCode, time.Duration(seconds) * time.Second}
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.host, e.status, http.StatusText(e.status))
	if e.code != "" {
		text += " (" + e.code + ")"
	}
	return text
}

func (e *statusError) RetryAfter() time.Duration { return e.retryAfter }

func (e *statusError) Is(target error) bool {
	passing := []int{http.StatusRequestTimeout, http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable, http.StatusTooManyRequests}
	return target == ErrPermanent && e.status < http.StatusInternalServerError && !slices.Contains(passing, e.status)
}

func hasStatus(err error, statuses ...int) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains(statuses, e.status)
}

func denied(err error) bool { return hasStatus(err, http.StatusUnauthorized, http.StatusForbidden) }

// newRequest takes headers as names and values in turn, and leaves out empty ones.
func newRequest(ctx context.Context, method, address string, body io.Reader, headers ...string) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, permanent{withoutURL(err)}
	}
	req.Header.Set("User-Agent", "unirvqa")
	for pair := range slices.Chunk(headers, 2) {
		if pair[1] != "" {
			req.Header.Set(pair[0], pair[1])
		}
	}
	return req, nil
}

// send makes one request, and turns any status but 200 and 206 into an error.
func (s *session) send(ctx context.Context, method, address string, body io.Reader, headers ...string) (*http.Response, error) {
	req, err := newRequest(ctx, method, address, body, headers...)
	if err != nil {
		return nil, err
	}
	return accepted(s.client.Do(req))
}

func accepted(resp *http.Response, err error) (*http.Response, error) {
	if err != nil {
		return nil, withoutURL(err)
	}
	if resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusPartialContent {
		resp.Body.Close()
		return nil, newStatusError(resp, resp.Header.Get("X-Ms-Error-Code"))
	}
	return resp, nil
}

// withoutURL drops net/http's quote of the URL, which may be a signed one.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
