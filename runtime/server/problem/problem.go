// Package problem writes HTTP errors as RFC 9457 problem details.
package problem

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

// ContentType is the media type of a problem.
const ContentType = "application/problem+json"

// StatusHungUp is what logs and metrics record for a caller who left before
// the reply.
const StatusHungUp = 499

// Problem is an error that knows its HTTP reply.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`

	retryAfter  time.Duration
	param, code string
}

// maxDetail bounds the characters of a detail, which may quote a request.
const maxDetail = 1000

// New returns a problem whose detail is the formatted text.
func New(status int, format string, args ...any) *Problem {
	return &Problem{
		Type:   "about:blank",
		Title:  http.StatusText(status),
		Status: status,
		Detail: fmt.Sprintf("%.*s", maxDetail, fmt.Sprintf(format, args...)),
	}
}

// RetryAfter tells the caller to wait for d, rounded up to whole seconds.
func (p *Problem) RetryAfter(d time.Duration) *Problem {
	p.retryAfter = d
	return p
}

// About names the parameter at fault and the kind of fault, for the shapes of
// error that have a place for them.
func (p *Problem) About(param, code string) *Problem {
	p.param, p.code = param, code
	return p
}

// Cause returns what About was given.
func (p *Problem) Cause() (param, code string) { return p.param, p.code }

func (p *Problem) Error() string { return p.Detail }

// From returns the problem in err's chain. Any other error is the server's
// fault, unless it is a cancellation.
func From(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if errors.Is(err, context.Canceled) {
		return New(StatusHungUp, "the request was cancelled")
	}
	return New(http.StatusInternalServerError, "%v", err)
}

// Write replies with err as a problem.
func Write(w http.ResponseWriter, err error) {
	p := From(err)
	p.WriteAs(w, ContentType, p)
}

// WriteAs replies with p's status and headers, and with shape as the JSON body.
func (p *Problem) WriteAs(w http.ResponseWriter, contentType string, shape any) {
	if p.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(p.retryAfter.Seconds()))))
	}
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="unirvqa"`)
	}
	w.Header().Set("Content-Type", contentType)
	body, _ := json.Marshal(shape) // text and numbers always encode
	body = append(body, '\n')
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(p.Status)
	_, _ = w.Write(body) // fails only if the caller has gone
}

// CheckMethod returns a 405 problem unless r uses method. HEAD counts as GET.
func CheckMethod(w http.ResponseWriter, r *http.Request, method string) error {
	if r.Method == method || r.Method == http.MethodHead && method == http.MethodGet {
		return nil
	}
	w.Header().Set("Allow", method)
	return New(http.StatusMethodNotAllowed, "this path takes %s", method)
}
