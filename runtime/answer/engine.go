// Package answer is the answering procedure: guess, reflect, retrieve if
// unsure, read each passage, and choose by joint probability.
package answer

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// Engine answers from one model and its indexes. It is safe for concurrent use.
type Engine struct {
	model    Model
	manifest *bundle.Manifest
	indexes  []*knowledge.Index
	titles   *titles
	gallery  *gallery
	// graph is set for a kbcen model.
	graph   *triples
	release string
}

// New joins a model and indexes that were built with its retriever. The caller
// keeps both open while the engine is in use.
func New(ctx context.Context, m Model, indexes []*knowledge.Index) (*Engine, error) {
	e := &Engine{model: m, manifest: m.Manifest(), indexes: indexes}
	parts := []any{e.manifest.Digest()}
	for _, x := range indexes {
		if err := x.CheckRetriever(e.manifest.Retriever.Digest); err != nil {
			return nil, err
		}
		parts = append(parts, x.Generation())
	}
	var err error
	if e.gallery, err = newGallery(m, indexes); err != nil {
		return nil, err
	}
	if reasoner, ok := m.(GraphModel); ok && e.manifest.KBCEN != nil && e.manifest.CanAnswer() {
		if e.graph, err = newTriples(ctx, reasoner, indexes); err != nil {
			return nil, err
		}
	}
	e.titles = newTitles(m, indexes)
	e.release = bundle.Short(bundle.DigestOf(parts...))
	return e, nil
}

// Release identifies the model and the generations that the engine answers from.
func (e *Engine) Release() string { return e.release }

// Threshold is the confidence at which Adaptive keeps a guess under those settings.
func (e *Engine) Threshold(s Settings) float64 {
	return *cmp.Or(s.Threshold, &e.manifest.Calibration.Threshold)
}

// Answer answers one question. It stops soon after ctx ends.
func (e *Engine) Answer(ctx context.Context, req Request) (*Result, error) {
	return e.Inquire(req).Answer(ctx, req.Settings)
}

// Search returns the best passages for a query.
func (e *Engine) Search(ctx context.Context, req SearchRequest) (*SearchResult, error) {
	if err := cmp.Or(CheckText("query", req.Query), req.Check()); err != nil {
		return nil, err
	}
	count := cmp.Or(req.K, DefaultSearchK)
	if count < 1 || count > MaxSearchK {
		return nil, fmt.Errorf("%w: k is %d; use 1 to %d", ErrInvalid, count, MaxSearchK)
	}
	q := &Inquiry{engine: e, req: Request{Scope: req.Scope, Exact: req.Exact}, question: req.Query}
	var err error
	if req.Image != nil {
		if q.sight, err = e.model.Look(req.Image); err != nil {
			return nil, err
		}
	}
	q.method = e.method(q.sight, q.question, "")
	s, query, err := q.prepare(ctx, newStopwatch(new(Timings)))
	if err != nil {
		return nil, err
	}
	hits, err := e.search(ctx, s.items, query, knowledge.SearchOptions{K: count, Exact: req.Exact, Filter: req.Filter})
	if err != nil {
		return nil, err
	}
	if s.certain() {
		e.favour(q.question, s, hits)
	}
	return &SearchResult{Passages: passages(best(hits, count), q.question+" "+s.shows()), Recognition: q.known.Recognition, Release: e.release}, nil
}

// method is where the architectures part. sight is nil for a search with no photo.
func (e *Engine) method(sight Sight, question, caption string) method {
	if m, ok := e.model.(UnifiedModel); ok && e.manifest.Architecture == bundle.UnifiedArchitecture {
		return &unified{m, sight, question, caption, map[string]Posed{}}
	}
	if m, ok := e.model.(GraphModel); ok && e.graph != nil {
		return &kbcen{Engine: e, reasoner: m, sight: sight, question: question, caption: caption, considered: map[string]Considered{}}
	}
	return &composed{Engine: e, sight: sight, question: question, caption: caption, queries: map[string]plaid.Matrix{}}
}

// stopwatch gives each stage the time since the one before.
type stopwatch struct {
	timings     *Timings
	start, last time.Time
}

func newStopwatch(timings *Timings) *stopwatch {
	now := time.Now()
	return &stopwatch{timings, now, now}
}

func (s *stopwatch) lap(stage *float64) {
	now := time.Now()
	milliseconds := func(since time.Time) float64 { return float64(now.Sub(since).Microseconds()) / 1000 }
	*stage, s.timings.Total, s.last = milliseconds(s.last), milliseconds(s.start), now
}
