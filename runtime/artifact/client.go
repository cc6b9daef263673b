package artifact

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"unirvqa.io/unirvqa/runtime/retry"
)

// Options configure a Client.
type Options struct {
	URL string
	// TokenFile is read for each request, since the kubelet rotates it.
	// The default is DefaultTokenFile.
	TokenFile string
	// Attempts bounds the tries of a request that makes no progress.
	// The default, 8, takes about 25 s against a store that is down.
	Attempts int
	// Stall is how long a request may move no bytes. The default is 60 s.
	Stall time.Duration
}

// Client speaks to the store for one namespace.
type Client struct {
	opts      Options
	http      *http.Client
	namespace string
}

// transfers is the number of files in flight.
const transfers = 4

// FromEnv makes the client of a pod or Job.
func FromEnv() (*Client, error) {
	if os.Getenv(EnvURL) == "" {
		return nil, fmt.Errorf("%s is not set; it must hold the store's address", EnvURL)
	}
	return New(Options{URL: os.Getenv(EnvURL), TokenFile: os.Getenv(EnvTokenFile)})
}

// New makes a client for the namespace of its token. It ignores proxy
// settings: the store is inside the cluster, and the token must stay there.
func New(opts Options) (*Client, error) {
	u, err := url.Parse(opts.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("the store's address %q is not an http or https URL", opts.URL)
	}
	opts.URL = strings.TrimRight(opts.URL, "/")
	opts.TokenFile = cmp.Or(opts.TokenFile, DefaultTokenFile)
	opts.Attempts = cmp.Or(opts.Attempts, 8)
	opts.Stall = cmp.Or(opts.Stall, time.Minute)
	return &Client{opts: opts, namespace: Self, http: &http.Client{
		Transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
			MaxIdleConnsPerHost: 2 * transfers,
			IdleConnTimeout:     30 * time.Second,
			DisableCompression:  true,
			WriteBufferSize:     64 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// In gives a client for the namespace with this UID. Only the manager's token
// may name a namespace other than its own.
func (c *Client) In(namespaceUID string) *Client {
	in := *c
	in.namespace = namespaceUID
	return &in
}

func (c *Client) path(parts ...string) string {
	p := "/v1/namespaces/" + url.PathEscape(c.namespace)
	for _, part := range parts {
		p += "/" + url.PathEscape(part)
	}
	return p
}

// request is one call. Each attempt opens body anew.
type request struct {
	method, path string
	body         func() (io.ReadCloser, error)
	size         int64
	// offset, if set, gives the first byte wanted. An attempt that advances it
	// is not counted against Options.Attempts.
	offset func() int64
	// read takes a 2xx reply.
	read func(status int, body io.Reader) error
}

func (r *request) setBytes(data []byte) {
	r.size = int64(len(data))
	r.body = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}

// do tries r until it succeeds, fails for good or runs out of attempts.
func (c *Client) do(ctx context.Context, r request) error {
	var furthest int64
	err := retry.Policy{Attempts: c.opts.Attempts, Backoff: 250 * time.Millisecond}.Do(ctx, func() error {
		err := c.attempt(ctx, r)
		if r.offset != nil && r.offset() > furthest {
			furthest = r.offset()
			return retry.Gained(err)
		}
		return err
	})
	switch spent, ok := errors.AsType[retry.Spent](err); {
	case !ok:
		return err
	case errors.Is(err, ErrCorrupt) || errors.Is(err, ErrDenied):
		return spent.Err
	default:
		return fmt.Errorf("%w after %d tries: %w", ErrUnavailable, spent.Attempts, spent.Err)
	}
}

func (c *Client) attempt(ctx context.Context, r request) error {
	token, err := os.ReadFile(c.opts.TokenFile)
	if err != nil {
		return retry.Final(fmt.Errorf("reading the token for the store: %w", err))
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := fmt.Errorf("the transfer moved no bytes for %s", c.opts.Stall)
	watchdog := time.AfterFunc(c.opts.Stall, func() { cancel(stalled) })
	defer watchdog.Stop()
	alive := func() { watchdog.Reset(c.opts.Stall) }

	req, err := http.NewRequestWithContext(ctx, r.method, c.opts.URL+r.path, nil)
	if err != nil {
		return retry.Final(err)
	}
	req.Header.Set("Authorization", "Bearer "+string(bytes.TrimSpace(token)))
	if r.offset != nil && r.offset() > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", r.offset()))
	}
	if r.size > 0 {
		body, err := r.body()
		if err != nil {
			return retry.Final(err)
		}
		req.Body, req.ContentLength = watched{body, alive}, r.size
	}
	resp, err := c.http.Do(req)
	if err == nil {
		defer resp.Body.Close()
		alive()
		if resp.StatusCode/100 != 2 {
			err = refusal(resp)
		} else if r.read != nil {
			err = r.read(resp.StatusCode, watched{resp.Body, alive})
		}
	}
	if err != nil && errors.Is(context.Cause(ctx), stalled) {
		return stalled
	}
	return err
}

// watched reports each read that moved bytes.
type watched struct {
	io.ReadCloser
	alive func()
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	if n > 0 {
		w.alive()
	}
	return n, err
}

// refusal turns an error reply into an error, permanent unless waiting may help.
func refusal(resp *http.Response) error {
	var problem struct{ Detail string }
	_ = json.NewDecoder(io.LimitReader(resp.Body, 8<<10)).Decode(&problem) // without one, the status speaks
	detail := cmp.Or(problem.Detail, resp.Status)
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized: // an API server may not know a new pod yet
		return fmt.Errorf("%w: %s", ErrDenied, detail)
	case code == http.StatusForbidden:
		return retry.Final(fmt.Errorf("%w: %s", ErrDenied, detail))
	case code == http.StatusNotFound:
		return retry.Final(ErrNotFound)
	case code == http.StatusInsufficientStorage:
		return retry.Final(fmt.Errorf("%w: %s", ErrQuota, detail))
	case code == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %s", ErrCorrupt, detail)
	case code >= 500 || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests:
		return errors.New(detail)
	}
	return retry.Final(fmt.Errorf("the store answered %d: %s", resp.StatusCode, detail))
}

// call sends in and decodes the reply into out. Either may be nil.
func (c *Client) call(ctx context.Context, method, path string, in, out any) error {
	r := request{method: method, path: path}
	if in != nil {
		data, err := json.Marshal(in)
		if err != nil {
			return err
		}
		r.setBytes(data)
	}
	if out != nil {
		r.read = func(_ int, body io.Reader) error {
			data, err := io.ReadAll(io.LimitReader(body, MaxTreeBytes))
			if err != nil {
				return err
			}
			return retry.Final(json.Unmarshal(data, out))
		}
	}
	return c.do(ctx, r)
}
