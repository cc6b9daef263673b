// Package server is the HTTP API of an answering engine. A Server parses
// requests and writes replies. Its Backend decides who may call and what
// answers: Local on a laptop, and package pod in a cluster.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/server/observe"
	"unirvqa.io/unirvqa/runtime/server/openai"
	"unirvqa.io/unirvqa/runtime/server/playground"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// Engine answers and searches. It must be safe for concurrent use, and stop
// when the context ends.
type Engine interface {
	Answer(context.Context, answer.Request) (*answer.Result, error)
	Search(context.Context, answer.SearchRequest) (*answer.SearchResult, error)
}

// Lease is one request's right to an engine.
type Lease struct {
	Engine Engine
	// Release names the engine's model and knowledge in the reply.
	Release string
	// Settings stand where the request has none.
	Settings answer.Settings
	// Done is called once, when the work has ended and before the reply is sent.
	Done func()
}

// Backend stands between a Server and its engines. Its errors are replied as
// problems.
type Backend interface {
	// Authorize sees every request first. If it replies, that is the end.
	Authorize(w http.ResponseWriter, r *http.Request) error
	// Admit decides on a question or a search, and may replace its body.
	Admit(w http.ResponseWriter, r *http.Request) (Lease, error)
	// Ready says why no request can be answered yet, or returns nil.
	Ready() error
	// Name is that of the Endpoint that r is for, or empty if there is none.
	Name(r *http.Request) string
}

// Server is the API's http.Handler.
type Server struct {
	backend Backend
	log     *slog.Logger
	metrics *metrics
	scrape  http.Handler
	started time.Time
}

// New returns a server that adds its metrics to registry and serves them.
func New(backend Backend, registry *prometheus.Registry, log *slog.Logger) *Server {
	return &Server{
		backend: backend,
		log:     log,
		metrics: newMetrics(registry),
		scrape:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		started: time.Now(),
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route := Route(r.URL.Path)
	s.metrics.request(route, observe.Request(w, r, route, s.log, s.handle))
}

func (s *Server) handle(x *observe.Exchange, r *http.Request) error {
	ChooseErrors(x, r.URL.Path)
	if err := s.backend.Authorize(x, r); err != nil || x.Status != 0 {
		return err
	}
	if err := CheckRoute(x, r, r.URL.Path); err != nil {
		return err
	}
	switch Route(r.URL.Path) {
	case AnswerPath:
		return s.work(x, r, s.answer)
	case SearchPath:
		return s.work(x, r, search)
	case ChatPath:
		return s.work(x, r, s.chat)
	case ModelsPath, ModelPath:
		return WriteModels(x, r.URL.Path, s.model(r))
	case PlaygroundPath:
		return playground.Write(x)
	case MetricsPath:
		s.scrape.ServeHTTP(x, r)
		return nil
	case OpenAPIPath:
		return WriteOpenAPI(x)
	case ReadyPath:
		if err := s.backend.Ready(); err != nil {
			return err
		}
	}
	return WriteOK(x)
}

func (s *Server) model(r *http.Request) openai.Model {
	return openai.NewModel(s.backend.Name(r), s.started)
}

func (s *Server) work(x *observe.Exchange, r *http.Request, run func(*http.Request, Lease) (content, error)) error {
	reply, err := func() (content, error) {
		lease, err := s.backend.Admit(x, r)
		if err != nil {
			return content{}, err
		}
		defer lease.Done()
		s.metrics.running.Inc()
		defer s.metrics.running.Dec()
		x.Note("release", lease.Release)
		return run(r, lease)
	}()
	if err != nil {
		return blame(err)
	}
	reply.write(x)
	return nil
}

func (s *Server) answer(r *http.Request, lease Lease) (content, error) {
	req, err := parseAnswer(r, lease.Settings)
	if err != nil {
		return content{}, err
	}
	result, err := s.ask(r.Context(), lease, req)
	if err != nil {
		return content{}, err
	}
	return jsonContent(result)
}

func (s *Server) ask(ctx context.Context, lease Lease, req answer.Request) (*answer.Result, error) {
	result, err := lease.Engine.Answer(ctx, req)
	if err != nil {
		return nil, err
	}
	result.Release = lease.Release
	s.metrics.answer(ctx, result)
	return result, nil
}

func search(r *http.Request, lease Lease) (content, error) {
	req, err := parseSearch(r)
	if err != nil {
		return content{}, err
	}
	result, err := lease.Engine.Search(r.Context(), req)
	if err != nil {
		return content{}, err
	}
	result.Release = lease.Release
	return jsonContent(result)
}

// blame gives the caller's mistakes their status.
func blame(err error) error {
	switch {
	case errors.Is(err, photo.ErrTooLarge):
		return problem.New(http.StatusRequestEntityTooLarge, "%v", err)
	case errors.Is(err, photo.ErrFormat):
		return problem.New(http.StatusUnsupportedMediaType, "%v", err)
	case errors.Is(err, answer.ErrInvalid):
		return problem.New(http.StatusBadRequest, "%v", err)
	}
	return err
}
