// Package answer is the answering procedure: guess, reflect, retrieve if
// unsure, read each passage, and choose by joint probability.
package answer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

// Engine answers from one model and its indexes. It is safe for concurrent use.
type Engine struct {
	model    Model
	manifest *bundle.Manifest
	indexes  []*knowledge.Index
	titles   *titles
	release  string
}

// New joins a model and indexes that were built with its retriever. The caller
// keeps both open while the engine is in use.
func New(_ context.Context, m Model, indexes []*knowledge.Index) (*Engine, error) {
	e := &Engine{model: m, manifest: m.Manifest(), indexes: indexes}
	parts := []any{e.manifest.Digest()}
	for _, x := range indexes {
		if err := x.CheckRetriever(e.manifest.Retriever.Digest); err != nil {
			return nil, err
		}
		parts = append(parts, x.Generation())
	}
	e.titles = newTitles(m, indexes)
	e.release = bundle.Short(bundle.DigestOf(parts...))
	return e, nil
}

// Release identifies the model and the generations that the engine answers from.
func (e *Engine) Release() string { return e.release }

// Answer answers one question. It stops soon after ctx ends.
func (e *Engine) Answer(ctx context.Context, req Request) (*Result, error) {
	settings, err := req.Settings.Resolved()
	if err != nil {
		return nil, err
	}
	if err := CheckText("question", req.Question); err != nil {
		return nil, err
	}
	question := strings.Join(strings.Fields(req.Question), " ")
	result := &Result{Passages: []Passage{}, Release: e.release}
	clock := newStopwatch(&result.Timings)

	sight, err := e.model.Look(req.Image)
	if err != nil {
		return nil, err
	}
	clock.lap(&result.Timings.Photo)
	if err := sight.Encode(ctx); err != nil {
		return nil, err
	}
	clock.lap(&result.Timings.Vision)
	guess, err := sight.Ask(ctx, question)
	if err != nil {
		return nil, err
	}
	result.Guess = Guess{guess.Text, e.reflect(question, guess)}
	result.Answer, result.Confidence = result.Guess.Answer, result.Guess.Confidence
	clock.lap(&result.Timings.Guess)

	sure := result.Confidence >= *cmp.Or(settings.Threshold, &e.manifest.Calibration.Threshold)
	if len(e.indexes) == 0 || settings.Mode == Never || settings.Mode == Adaptive && sure {
		return result, nil
	}

	s, err := e.identify(ctx, sight, guess)
	if err != nil {
		return nil, err
	}
	result.Retrieved, result.Subject = true, s.title
	clock.lap(&result.Timings.Link)
	hits, err := e.retrieve(ctx, e.query(question, s), knowledge.SearchOptions{K: settings.TopK}, clock)
	if err != nil {
		return nil, err
	}
	result.Passages = passages(hits)
	if err := e.read(ctx, question, s, hits, result); err != nil {
		return nil, err
	}
	clock.lap(&result.Timings.Read)
	return result, nil
}

// Search returns the best passages for a query.
func (e *Engine) Search(ctx context.Context, req SearchRequest) ([]Passage, error) {
	if err := CheckText("query", req.Query); err != nil {
		return nil, err
	}
	k := cmp.Or(req.K, DefaultSearchK)
	if k < 1 || k > MaxSearchK {
		return nil, fmt.Errorf("%w: k is %d; use 1 to %d", ErrInvalid, k, MaxSearchK)
	}
	query := req.Query
	if req.Image != nil {
		sight, err := e.model.Look(req.Image)
		if err != nil {
			return nil, err
		}
		s, err := e.identify(ctx, sight, Generation{})
		if err != nil {
			return nil, err
		}
		query = e.query(query, s)
	}
	hits, err := e.retrieve(ctx, query, knowledge.SearchOptions{K: k, Exact: req.Exact}, newStopwatch(new(Timings)))
	return passages(hits), err
}

func (e *Engine) query(question string, s subject) string {
	return fill(e.manifest.Prompts.Query, question, s.shows(), "")
}

// fill completes a prompt in one pass, so that braces in a user's text stay text.
func fill(prompt, question, shows, passage string) string {
	return strings.NewReplacer("{question}", question, "{topic}", topic(question), "{shows}", shows, "{passage}", passage).Replace(prompt)
}

// hit is a retrieved passage with its MaxSim for each query row.
type hit struct {
	knowledge.Hit
	relevance float64
}

// retrieve searches all indexes as one: they share a retriever, so their scores compare.
func (e *Engine) retrieve(ctx context.Context, text string, opts knowledge.SearchOptions, clock *stopwatch) ([]hit, error) {
	query, err := e.model.EncodeQuery(ctx, text)
	if err != nil {
		return nil, err
	}
	clock.lap(&clock.timings.Query)
	var hits []hit
	for _, x := range e.indexes {
		found, err := x.Search(ctx, query, opts)
		if err != nil {
			return nil, err
		}
		for _, h := range found {
			hits = append(hits, hit{h, float64(h.Score) / float64(query.Rows)})
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.Score, a.Score) })
	clock.lap(&clock.timings.Search)
	return hits[:min(len(hits), opts.K)], nil
}

func passages(hits []hit) []Passage {
	out := make([]Passage, len(hits))
	for i, h := range hits {
		out[i] = Passage{ID: h.ID, Source: h.Source, Title: h.Title, Heading: h.Heading, Text: h.Text, Score: float64(h.Score)}
	}
	return out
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
