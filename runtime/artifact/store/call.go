package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"syscall"
	"time"

	"gocloud.dev/gcerrors"

	"unirvqa.io/unirvqa/runtime/artifact"
)

const copyBytes = 256 << 10

// call is one request. As a reader and a writer it gives the request's body
// and the reply's, and fails if the peer stalls.
type call struct {
	server *Server
	ctx    context.Context
	w      http.ResponseWriter
	r      *http.Request
	conn   *http.ResponseController
	status int
	begun  bool // the reply's header is sent

	// Set by admit.
	caller Caller
	space  *space
	digest string
}

func newCall(s *Server, w http.ResponseWriter, r *http.Request) *call {
	c := &call{server: s, ctx: r.Context(), w: w, r: r, conn: http.NewResponseController(w), status: http.StatusOK}
	if r.ContentLength != 0 {
		// net/http reads some of a refused body before it replies.
		_ = c.conn.SetReadDeadline(time.Now().Add(s.stall))
	}
	return c
}

func (c *call) Read(p []byte) (int, error) {
	if c.r.ContentLength == 0 {
		return 0, io.EOF
	}
	_ = c.conn.SetReadDeadline(time.Now().Add(c.server.stall)) // a closed connection fails the read
	n, err := c.r.Body.Read(p)
	c.server.metrics.received.Add(float64(n))
	switch {
	case errors.Is(err, io.EOF):
		// Left set, it would cancel the request while the storage works.
		_ = c.conn.SetReadDeadline(time.Time{})
	case err != nil:
		err = refuse(http.StatusRequestTimeout, "the upload broke off: %v", err)
	}
	return n, err
}

func (c *call) Write(p []byte) (int, error) {
	_ = c.conn.SetWriteDeadline(time.Now().Add(c.server.stall)) // a closed connection fails the write
	if !c.begun {
		c.begun = true
		c.w.WriteHeader(c.status)
	}
	n, err := c.w.Write(p)
	c.server.metrics.sent.Add(float64(n))
	return n, err
}

// body reads a request's body of at most limit bytes.
func (c *call) body(limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(c, limit+1))
	if int64(len(data)) > limit {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the request is over the limit of %d bytes", limit)
	}
	return data, err
}

func (c *call) decode(v any) error {
	data, err := c.body(artifact.MaxTreeBytes)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return refuse(http.StatusBadRequest, "reading the request: %v", err)
	}
	return nil
}

func (c *call) reply(v any) error {
	c.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(c).Encode(v)
}

// problem is an RFC 9457 reply.
type problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

func (p *problem) Error() string { return p.Detail }

func refuse(status int, format string, args ...any) *problem {
	return &problem{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

// fail reports err. What a bucket says can name its address and account, so a
// tenant gets only the kind of error, and the log gets the rest.
func (c *call) fail(operation string, err error) {
	var p *problem
	switch {
	case errors.As(err, &p):
	case c.ctx.Err() != nil:
		p = refuse(http.StatusRequestTimeout, "the caller hung up")
	case absent(err) && c.r.Method == http.MethodGet:
		p = refuse(http.StatusNotFound, "not in the store")
	default:
		c.server.log.Error("a request failed", "operation", operation, "path", c.r.URL.Path, "error", err)
		p = refuse(http.StatusBadGateway, "the store's volume or bucket failed (%s); the store's log has the cause", gcerrors.Code(err))
		if errors.Is(err, syscall.ENOSPC) {
			p = refuse(http.StatusInsufficientStorage, "the store's volume is full; enlarge it or use a bucket")
		}
	}
	c.status = p.Status
	if !c.begun { // else the body falls short of its length, which the client notices
		c.w.Header().Del("Content-Length")
		c.w.Header().Set("Content-Type", "application/problem+json")
		_ = json.NewEncoder(c).Encode(p) // there is nobody left to tell
	}
}
