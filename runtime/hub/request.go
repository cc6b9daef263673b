package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"unirvqa.io/unirvqa/runtime/retry"
)

const (
	commitHeader = "X-Repo-Commit"
	// linkedETagHeader holds a file's digest on a redirect to its content.
	linkedETagHeader = "X-Linked-Etag"
	maxRedirects     = 10
)

// metadata is what the hub says of a file.
type metadata struct{ commit, etag string }

// head asks about f. With fs.ErrNotExist it returns a commit only if the hub
// says that the commit exists and lacks the file.
func (c *Client) head(ctx context.Context, f File) (metadata, error) {
	var m metadata
	err := c.retry(ctx, f, func() (bool, error) {
		resp, err := c.send(ctx, http.MethodHead, f, 0)
		if err != nil {
			return false, err
		}
		defer resp.Body.Close()
		commit := resp.Header.Get(commitHeader)
		sound := commitPattern.MatchString(commit) && (commit == f.Revision || !commitPattern.MatchString(f.Revision))
		if resp.StatusCode >= http.StatusBadRequest {
			if sound && resp.Header.Get("X-Error-Code") == "EntryNotFound" {
				m.commit = commit
			}
			return false, statusError(resp)
		}
		if !sound {
			return false, fmt.Errorf("the reply's %s is %q, which is not this revision; check HF_ENDPOINT", commitHeader, commit)
		}
		etag := cmp.Or(resp.Header.Get(linkedETagHeader), resp.Header.Get("ETag"))
		m = metadata{commit, strings.Trim(strings.TrimPrefix(etag, "W/"), `"`)}
		return false, nil
	})
	return m, err
}

// send makes one request for f, from a byte offset. The request fails once
// nothing has arrived for c.Stall.
func (c *Client) send(ctx context.Context, method string, f File, offset int64) (*http.Response, error) {
	endpoint, err := url.Parse(c.Endpoint)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("HF_ENDPOINT is not an http or https URL")
	}
	address := fmt.Sprintf("%s/%s/resolve/%s/%s", strings.TrimRight(c.Endpoint, "/"), f.Repo,
		url.PathEscape(f.Revision), (&url.URL{Path: f.Path}).EscapedPath())

	ctx, cancel := context.WithCancelCause(ctx)
	watch := &watchedBody{stall: c.Stall, cancel: cancel}
	watch.timer = time.AfterFunc(c.Stall, func() { cancel(fmt.Errorf("stalled: nothing arrived for %v", c.Stall)) })
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		watch.stop()
		return nil, err
	}
	req.Header.Set("User-Agent", "unirvqa")
	req.Header.Set("Accept-Encoding", "identity") // offsets and ETags are those of the plain bytes
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	client := http.Client{Transport: authorizer{endpoint, c.Token}, CheckRedirect: checkRedirect}
	resp, err := client.Do(req)
	if err != nil {
		watch.stop()
		// The wrapper quotes the URL, which after a redirect is a signed one.
		if wrapper, ok := errors.AsType[*url.Error](err); ok {
			err = wrapper.Err
		}
		return nil, transient{err}
	}
	watch.body, resp.Body = resp.Body, watch
	return resp, nil
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	switch {
	case req.Method == http.MethodHead && req.Response.Header.Get(linkedETagHeader) != "":
		return http.ErrUseLastResponse
	case len(via) >= maxRedirects:
		return errors.New("too many redirects")
	case via[0].URL.Scheme == "https" && req.URL.Scheme != "https":
		return errors.New("refused a redirect from https to http")
	}
	return nil
}

// authorizer adds the token to each request for the hub itself. A header set on
// the first request would follow a redirect to another port or to a subdomain.
type authorizer struct {
	hub   *url.URL
	token string
}

func (a authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	if a.token != "" && req.URL.Scheme == a.hub.Scheme && strings.EqualFold(req.URL.Host, a.hub.Host) {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+a.token)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// watchedBody puts off its request's time-out whenever bytes arrive.
type watchedBody struct {
	body   io.ReadCloser
	stall  time.Duration
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func (w *watchedBody) Read(p []byte) (int, error) {
	w.timer.Reset(w.stall)
	n, err := w.body.Read(p)
	w.timer.Stop() // a slow disk is no stall
	if err != nil && err != io.EOF {
		err = transient{err}
	}
	return n, err
}

func (w *watchedBody) Close() error {
	defer w.stop()
	return w.body.Close()
}

func (w *watchedBody) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

func statusError(resp *http.Response) error {
	err := fmt.Errorf("%s answered %d %s", resp.Request.URL.Host, resp.StatusCode, http.StatusText(resp.StatusCode))
	switch code := resp.StatusCode; {
	case code == http.StatusNotFound:
		return errAbsent
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return fmt.Errorf("%w: check the repository's name, and if it is private or gated, set HF_TOKEN to a token that may read it", err)
	case code == http.StatusRequestTimeout, code == http.StatusTooManyRequests, code >= http.StatusInternalServerError:
		return transient{err}
	}
	return err
}

// transient is a failure that another try may not meet.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// retry calls try until it succeeds, fails for good, or has failed c.Attempts
// times in a row without getting further.
func (c *Client) retry(ctx context.Context, f File, try func() (further bool, err error)) error {
	notify := func(err error) { c.retrying(f, err) }
	return retry.Policy{Attempts: c.Attempts, Backoff: c.Backoff, Notify: notify}.Do(ctx, func() error {
		further, err := try()
		if _, ok := errors.AsType[transient](err); !ok {
			return retry.Final(err)
		}
		if further {
			return retry.Gained(err)
		}
		return err
	})
}

func (c *Client) retrying(f File, err error) { c.printf("Retrying %s/%s: %v\n", f.Repo, f.Path, err) }
