// Package answer is the answering procedure: guess, reflect, retrieve if
// unsure, read each passage, and choose by joint probability.
package answer

import (
	"cmp"
	"context"
	"fmt"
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
	gallery  *gallery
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
	var err error
	if e.gallery, err = newGallery(m, indexes); err != nil {
		return nil, err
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
	if err := cmp.Or(CheckText("question", req.Question), req.Check()); err != nil {
		return nil, err
	}
	question := strings.Join(strings.Fields(req.Question), " ")
	result := &Result{Passages: []Passage{}, Recognition: Recognition{Matches: []Match{}}, Release: e.release}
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

	if len(e.indexes) == 0 || settings.Mode == Never {
		return result, nil
	}
	k, err := e.know(ctx, sight, req.Scope)
	if err != nil {
		return nil, err
	}
	result.Recognition = k.Recognition
	// However sure the model is, it cannot know a thing that only the knowledge pictures.
	s, sure := k.subject(), result.Confidence >= *cmp.Or(settings.Threshold, &e.manifest.Calibration.Threshold)
	if s.title == "" && settings.Mode == Adaptive && sure {
		if k.Matched != nil {
			clock.lap(&result.Timings.Link)
		}
		return result, nil
	}
	if s.title == "" {
		if s, err = e.identify(ctx, sight, guess, req.Filter); err != nil {
			return nil, err
		}
	}
	result.Retrieved, result.Subject = true, s.title
	clock.lap(&result.Timings.Link)
	hits, err := e.retrieve(ctx, question, s, knowledge.SearchOptions{K: settings.TopK, Filter: req.Filter}, clock)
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
func (e *Engine) Search(ctx context.Context, req SearchRequest) (*SearchResult, error) {
	if err := cmp.Or(CheckText("query", req.Query), req.Check()); err != nil {
		return nil, err
	}
	count := cmp.Or(req.K, DefaultSearchK)
	if count < 1 || count > MaxSearchK {
		return nil, fmt.Errorf("%w: k is %d; use 1 to %d", ErrInvalid, count, MaxSearchK)
	}
	var sight Sight
	var err error
	if req.Image != nil {
		if sight, err = e.model.Look(req.Image); err != nil {
			return nil, err
		}
	}
	k, err := e.know(ctx, sight, req.Scope)
	s := k.subject()
	if err == nil && s.title == "" && sight != nil {
		s, err = e.identify(ctx, sight, Generation{}, req.Filter)
	}
	if err != nil {
		return nil, err
	}
	hits, err := e.retrieve(ctx, req.Query, s, knowledge.SearchOptions{K: count, Exact: req.Exact, Filter: req.Filter}, newStopwatch(new(Timings)))
	if err != nil {
		return nil, err
	}
	return &SearchResult{Passages: passages(hits), Recognition: k.Recognition, Release: e.release}, nil
}

// fill completes a prompt in one pass, so that braces in a user's text stay text.
func fill(prompt, question, shows, passage string) string {
	return strings.NewReplacer("{question}", question, "{topic}", topic(question), "{shows}", shows, "{passage}", passage).Replace(prompt)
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
