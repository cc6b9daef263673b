package answer

import (
	"cmp"
	"context"
	"strings"

	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// method is the part of the procedure that a model's architecture decides. One
// serves one question.
type method interface {
	// guess answers from the photo alone, and reflects on that answer.
	guess(ctx context.Context) (Guess, error)
	// identify says what the photo shows, where nothing is certain.
	identify(ctx context.Context, filter knowledge.Filter) (subject, error)
	query(ctx context.Context, s subject) (plaid.Matrix, error)
}

// reader is a method that answers from passages: any but kbcen.
type reader interface {
	// poll gives a ballot that holds the guess, and the most that the reading of each hit can add to it.
	poll(s subject, hits []hit, guess Guess) (*ballot, []float64)
	read(ctx context.Context, s subject, h hit, groundedOnly bool) (Generation, error)
}

// rescorer is a method that needs truer scores than a compressed index gives.
type rescorer interface {
	rescore(ctx context.Context, s subject, hits []hit) error
}

// Beyond the hits that are wanted, some are ranked and fewer rescored, since they may move up.
const (
	spareCandidates = 15
	spareHits       = 3
)

// Inquiry is a question that may be answered under several settings. Each answer
// is the one that Engine.Answer would give, but no guess or reading is made twice, so only the
// first has true timings. It is not safe for concurrent use.
type Inquiry struct {
	engine   *Engine
	req      Request
	question string
	// form is that of the answer which the question wants.
	form Form

	sight    Sight
	method   method
	guess    *Guess
	known    *known
	subject  *subject
	query    *plaid.Matrix
	readings map[readingKey]Generation
}

type readingKey struct {
	hitKey
	content      string
	groundedOnly bool
}

// Inquire takes up a request, apart from its settings.
func (e *Engine) Inquire(req Request) *Inquiry {
	q := &Inquiry{engine: e, req: req, question: strings.Join(strings.Fields(req.Question), " "), form: Short, readings: map[readingKey]Generation{}}
	if q.question == "" {
		q.question, q.form = cmp.Or(e.manifest.Prompts.Subject, "what is this?"), Record
	} else if open(q.question) {
		q.form = WholePassage
	}
	return q
}

// Answer guesses, reflects, and if the settings call for it retrieves, reads and chooses.
func (q *Inquiry) Answer(ctx context.Context, settings Settings) (*Result, error) {
	settings, err := settings.Resolved()
	if err != nil {
		return nil, err
	}
	result := &Result{Form: Short, Passages: []Passage{}, Recognition: Recognition{Matches: []Match{}}, Release: q.engine.release}
	clock := newStopwatch(&result.Timings)
	if result.Guess, err = q.begin(ctx, clock); err != nil {
		return nil, err
	}
	result.Answer, result.Confidence = result.Guess.Answer, result.Guess.Confidence
	if result.Retrieved, err = q.reflect(ctx, settings, result); err != nil {
		return nil, err
	}
	switch k, overGraph := q.method.(*kbcen); {
	case overGraph:
		err = k.answer(ctx, q, settings, clock, result)
	case result.Retrieved && q.form == Record:
		err = q.giveRecord(ctx, settings.TopK, clock, result)
	case result.Retrieved:
		err = q.consult(ctx, settings, clock, result)
	case result.Matched != nil || q.subject != nil:
		clock.lap(&result.Timings.Link)
	}
	if err != nil {
		return nil, err
	}
	settings.decline(result)
	return result, nil
}

// consult retrieves, and puts the answer that the passages lead to in result.
func (q *Inquiry) consult(ctx context.Context, settings Settings, clock *stopwatch, result *Result) error {
	hits, err := q.shortlist(ctx, settings.TopK, clock)
	if err != nil {
		return err
	}
	defer clock.lap(&result.Timings.Read)
	result.Subject, result.Passages = q.subject.title, passages(hits, q.question+" "+q.subject.shows())
	return q.choose(ctx, hits, settings.GroundedOnly, result)
}

// Retrieve gives the passages that an answer would read from, if it retrieved that many.
func (q *Inquiry) Retrieve(ctx context.Context, count int) ([]Passage, error) {
	clock := newStopwatch(new(Timings))
	if _, err := q.begin(ctx, clock); err != nil {
		return nil, err
	}
	hits, err := q.shortlist(ctx, count, clock)
	return passages(hits, ""), err
}

// begin checks the request, looks at the photo and guesses.
func (q *Inquiry) begin(ctx context.Context, clock *stopwatch) (Guess, error) {
	return once(&q.guess, func() (guess Guess, err error) {
		if err := q.req.CheckWords(); err != nil {
			return guess, err
		}
		if q.sight, err = q.engine.model.Look(q.req.Image); err != nil {
			return guess, err
		}
		clock.lap(&clock.timings.Photo)
		if err := q.sight.Encode(ctx); err != nil {
			return guess, err
		}
		clock.lap(&clock.timings.Vision)
		defer clock.lap(&clock.timings.Guess)
		q.method = q.engine.method(q.sight, q.question, strings.Join(strings.Fields(q.req.Caption), " "))
		return q.method.guess(ctx)
	})
}

func (q *Inquiry) know(ctx context.Context) (known, error) {
	return once(&q.known, func() (known, error) { return q.engine.know(ctx, q.sight, q.req.Scope) })
}

// identify says what the photo shows.
func (q *Inquiry) identify(ctx context.Context) (subject, error) {
	return once(&q.subject, func() (subject, error) {
		k, err := q.know(ctx)
		if s := k.subject(); err != nil || s.title != "" || q.sight == nil {
			return s, err
		}
		return q.method.identify(ctx, q.req.Filter)
	})
}

// prepare gives what a search needs.
func (q *Inquiry) prepare(ctx context.Context, clock *stopwatch) (subject, plaid.Matrix, error) {
	s, err := q.identify(ctx)
	if err != nil {
		return s, plaid.Matrix{}, err
	}
	clock.lap(&clock.timings.Link)
	defer clock.lap(&clock.timings.Query)
	query, err := once(&q.query, func() (plaid.Matrix, error) { return q.method.query(ctx, s) })
	return s, query, err
}

// shortlist gives the passages to read from.
func (q *Inquiry) shortlist(ctx context.Context, count int, clock *stopwatch) ([]hit, error) {
	s, query, err := q.prepare(ctx, clock)
	if err != nil {
		return nil, err
	}
	defer clock.lap(&clock.timings.Search)
	hits, err := q.engine.candidates(ctx, q.question, s, query, knowledge.SearchOptions{K: count + spareCandidates, Exact: q.req.Exact, Filter: q.req.Filter})
	if r, ok := q.method.(rescorer); ok && err == nil {
		hits = best(hits, count+spareHits)
		err = r.rescore(ctx, s, hits)
	}
	return best(hits, count), err
}

// once keeps in slot the first value that is computed without error.
func once[T any](slot **T, compute func() (T, error)) (T, error) {
	if *slot == nil {
		value, err := compute()
		if err != nil {
			return value, err
		}
		*slot = &value
	}
	return **slot, nil
}
