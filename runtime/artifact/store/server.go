// Package store is the server that keeps models and indexes, on a volume or in
// a bucket. Package artifact is its client.
//
// Each namespace has keys of its own, under its UID, and shares no object with
// another. A pod reads its own namespace. A Job also pushes trees to it, and
// keeps records under its own UID. The manager may do anything anywhere.
//
// One Server must be the only writer of its Storage: quotas and the exclusion
// of pushes from collection are kept in memory.
package store

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"unirvqa.io/unirvqa/runtime/artifact"
)

// Defaults of Options.
const (
	DefaultQuota = 50 << 30
	DefaultGrace = time.Hour
)

// Caller is whom a token stands for.
type Caller struct {
	Manager bool
	// Namespace is the UID of a pod's namespace.
	Namespace string
	// Job is the UID of the Job that owns the pod, if one does.
	Job string
}

// Errors that Options.Authenticate wraps. Any other means that it could not
// tell, and the client tries again.
var (
	ErrUnauthenticated = errors.New("the token is not valid for the store")
	ErrForbidden       = errors.New("the token gives no right to the store")
)

// Options configure a Server. Storage and Authenticate are required.
type Options struct {
	Storage      *Storage
	Authenticate func(ctx context.Context, token string) (Caller, error)
	// Quota is the bytes that each namespace may keep.
	Quota int64
	// Grace is how long collection spares what was pushed or read.
	Grace time.Duration
	// Stall is how long a transfer may move no bytes. The default is 60 s.
	Stall   time.Duration
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Server is the store's HTTP API.
type Server struct {
	storage      *Storage
	authenticate func(context.Context, string) (Caller, error)
	quota        int64
	grace, stall time.Duration
	log          *slog.Logger
	metrics      *metrics
	mux          *http.ServeMux

	spacesMu sync.Mutex
	spaces   map[string]*space
}

// right says who may make a call, beside the manager.
type right int

const (
	managerOnly right = iota
	anyJob
	anyPod
)

const maxTokenBytes = 16 << 10

var uidPattern = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z-]{0,63}$`)

// New makes a server.
func New(opts Options) *Server {
	s := &Server{
		storage: opts.Storage, authenticate: opts.Authenticate,
		quota: cmp.Or(opts.Quota, DefaultQuota), grace: cmp.Or(opts.Grace, DefaultGrace), stall: cmp.Or(opts.Stall, time.Minute),
		log: cmp.Or(opts.Log, slog.Default()), mux: http.NewServeMux(), spaces: map[string]*space{},
	}
	s.metrics = newMetrics(opts.Metrics, s.quota)
	const in = " /v1/namespaces/{namespace}"
	s.route("GET"+in+"/blobs/{digest}", "get_blob", anyPod, (*call).getBlob)
	s.route("POST"+in+"/blobs/{digest}/verify", "verify_blob", anyPod, (*call).verifyBlob)
	s.route("GET"+in+"/trees/{digest}", "get_tree", anyPod, (*call).getTree)
	s.route("PUT"+in+"/blobs/{digest}", "put_blob", anyJob, (*call).putBlob)
	s.route("PUT"+in+"/trees/{digest}", "put_tree", anyJob, (*call).putTree)
	s.route("PUT"+in+"/jobs/{job}/{record}", "put_record", anyJob, (*call).putRecord)
	s.route("GET"+in+"/jobs/{job}/{record}", "get_record", anyJob, (*call).getRecord)
	s.route("DELETE"+in+"/jobs/{job}/trees/{digest}", "abandon_tree", anyJob, (*call).abandonTree)
	s.route("POST"+in+"/missing", "missing", managerOnly, (*call).missing)
	s.route("POST"+in+"/collect", "collect", managerOnly, (*call).collect)
	s.route("DELETE"+in, "remove_all", managerOnly, (*call).removeAll)
	s.route("GET /v1/namespaces", "namespaces", managerOnly, (*call).namespaces)
	// Storage that fails later shows in the callers' errors, which say more
	// than a Service with no ready pod would.
	for _, probe := range []string{"GET /healthz", "GET /readyz"} {
		s.mux.HandleFunc(probe, func(http.ResponseWriter, *http.Request) {})
	}
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func (s *Server) route(pattern, operation string, needs right, handle func(*call) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := newCall(s, w, r)
		err := c.admit(needs)
		if err == nil {
			err = handle(c)
		}
		if err != nil {
			c.fail(operation, err)
		}
		s.metrics.requests.WithLabelValues(operation, strconv.Itoa(c.status)).Inc()
	})
}

// admit finds the caller and the namespace, and checks the path's values.
func (c *call) admit(needs right) error {
	token, ok := strings.CutPrefix(c.r.Header.Get("Authorization"), "Bearer ")
	if !ok || token == "" || len(token) > maxTokenBytes {
		return refuse(http.StatusUnauthorized, "send a ServiceAccount token for the audience %s", artifact.Audience)
	}
	var err error
	switch c.caller, err = c.server.authenticate(c.ctx, token); {
	case errors.Is(err, ErrUnauthenticated):
		return refuse(http.StatusUnauthorized, "%v", err)
	case errors.Is(err, ErrForbidden):
		return refuse(http.StatusForbidden, "%v", err)
	case err != nil:
		c.server.log.Error("checking a token", "error", err)
		return refuse(http.StatusServiceUnavailable, "the store could not check the token with the API server")
	}
	uid := c.r.PathValue("namespace")
	if uid == artifact.Self {
		uid = c.caller.Namespace
	}
	switch {
	case c.caller.Manager:
	case needs == managerOnly:
		return refuse(http.StatusForbidden, "only the manager may do this")
	case uid != c.caller.Namespace:
		return refuse(http.StatusForbidden, "a pod may use only its own namespace")
	case needs == anyJob && c.caller.Job == "":
		return refuse(http.StatusForbidden, "only a Job may do this")
	}
	if c.r.PathValue("namespace") == "" {
		return nil
	}
	if !uidPattern.MatchString(uid) {
		return refuse(http.StatusBadRequest, "%.80q is not a namespace's UID", uid)
	}
	if c.digest = c.r.PathValue("digest"); c.digest != "" {
		if err := checkDigests(c.digest); err != nil {
			return err
		}
	}
	c.space = c.server.space(uid)
	return nil
}

func checkDigests(digests ...string) error {
	for _, digest := range digests {
		if err := artifact.CheckDigest(digest); err != nil {
			return refuse(http.StatusBadRequest, "%v", err)
		}
	}
	return nil
}
