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
	// poll gives a ballot that holds the guess, and the most that the reading of each hit can add to it.
	poll(s subject, hits []hit, guess Guess) (*ballot, []float64)
	read(ctx context.Context, s subject, h hit) (Generation, error)
}

// rescorer is a method that needs truer scores than a compressed index gives.
type rescorer interface {
	rescore(ctx context.Context, s subject, hits []hit) error
}

// spareHits are rescored beyond those that are wanted, since they may move up.
const spareHits = 3

// Inquiry is a question that may be answered under several settings. Each answer
// is the one that Engine.Answer would give, but no guess or reading is made twice, so only the
// first has true timings. It is not safe for concurrent use.
type Inquiry struct {
	engine   *Engine
	req      Request
	question string

	sight    Sight
	method   method
	guess    *Guess
	known    *known
	subject  *subject
	query    *plaid.Matrix
	readings map[hitKey]Generation
}

// Inquire takes up a request, apart from its settings.
func (e *Engine) Inquire(req Request) *Inquiry {
	return &Inquiry{engine: e, req: req, question: strings.Join(strings.Fields(req.Question), " "), readings: map[hitKey]Generation{}}
}

// Answer guesses, reflects, and if the settings call for it retrieves, reads and chooses.
func (q *Inquiry) Answer(ctx context.Context, settings Settings) (*Result, error) {
	settings, err := settings.Resolved()
	if err != nil {
		return nil, err
	}
	e := q.engine
	result := &Result{Form: Short, Passages: []Passage{}, Recognition: Recognition{Matches: []Match{}}, Release: e.release}
	clock := newStopwatch(&result.Timings)
	if result.Guess, err = q.begin(ctx, clock); err != nil {
		return nil, err
	}
	result.Answer, result.Confidence = result.Guess.Answer, result.Guess.Confidence
	if len(e.indexes) == 0 || settings.Mode == Never {
		return result, nil
	}
	k, err := q.know(ctx)
	if err != nil {
		return nil, err
	}
	result.Recognition = k.Recognition
	// However sure the model is, it cannot know a thing that only the knowledge pictures.
	sure := result.Confidence >= e.Threshold(settings)
	if k.subject().title == "" && settings.Mode == Adaptive && sure {
		if k.Matched != nil {
			clock.lap(&result.Timings.Link)
		}
		return result, nil
	}
	hits, err := q.shortlist(ctx, settings.TopK, clock)
	if err != nil {
		return nil, err
	}
	result.Retrieved, result.Subject, result.Passages = true, q.subject.title, passages(hits)
	if err := q.choose(ctx, hits, result); err != nil {
		return nil, err
	}
	clock.lap(&result.Timings.Read)
	return result, nil
}

// Retrieve gives the passages that an answer would read from, if it retrieved that many.
func (q *Inquiry) Retrieve(ctx context.Context, count int) ([]Passage, error) {
	clock := newStopwatch(new(Timings))
	if _, err := q.begin(ctx, clock); err != nil {
		return nil, err
	}
	hits, err := q.shortlist(ctx, count, clock)
	return passages(hits), err
}

// begin checks the request, looks at the photo and guesses.
func (q *Inquiry) begin(ctx context.Context, clock *stopwatch) (Guess, error) {
	return once(&q.guess, func() (guess Guess, err error) {
		if err := cmp.Or(CheckText("question", q.req.Question), q.req.Check()); err != nil {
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
		q.method = q.engine.method(q.sight, q.question)
		return q.method.guess(ctx)
	})
}

func (q *Inquiry) know(ctx context.Context) (known, error) {
	return once(&q.known, func() (known, error) { return q.engine.know(ctx, q.sight, q.req.Scope) })
}

// shortlist gives the passages to read from.
func (q *Inquiry) shortlist(ctx context.Context, count int, clock *stopwatch) ([]hit, error) {
	r, ok := q.method.(rescorer)
	if !ok {
		return q.retrieve(ctx, count, clock)
	}
	hits, err := q.retrieve(ctx, count+spareHits, clock)
	if err != nil {
		return nil, err
	}
	searched := clock.timings.Search
	defer func() { clock.lap(&clock.timings.Search); clock.timings.Search += searched }()
	if err := r.rescore(ctx, *q.subject, hits); err != nil {
		return nil, err
	}
	return best(hits, count), nil
}

func (q *Inquiry) retrieve(ctx context.Context, count int, clock *stopwatch) ([]hit, error) {
	s, err := once(&q.subject, func() (subject, error) {
		k, err := q.know(ctx)
		if s := k.subject(); err != nil || s.title != "" || q.sight == nil {
			return s, err
		}
		return q.method.identify(ctx, q.req.Filter)
	})
	if err != nil {
		return nil, err
	}
	clock.lap(&clock.timings.Link)
	query, err := once(&q.query, func() (plaid.Matrix, error) { return q.method.query(ctx, s) })
	if err != nil {
		return nil, err
	}
	clock.lap(&clock.timings.Query)
	defer clock.lap(&clock.timings.Search)
	return q.engine.search(ctx, q.question, s, query, knowledge.SearchOptions{K: count, Exact: q.req.Exact, Filter: q.req.Filter})
}

// choose reads each passage in turn, until the rest could not change the
// outcome, and puts the winner in result.
func (q *Inquiry) choose(ctx context.Context, hits []hit, result *Result) error {
	votes, weights := q.method.poll(*q.subject, hits, result.Guess)
	unread := 0.0
	for _, w := range weights {
		unread += w
	}
	for i, h := range hits {
		if i > 0 && votes.margin() > unread {
			break
		}
		if weights[i] == 0 {
			continue
		}
		reading, ok := q.readings[h.key()]
		if !ok {
			var err error
			if reading, err = q.method.read(ctx, *q.subject, h); err != nil {
				return err
			}
			q.readings[h.key()] = reading
		}
		result.Passages[i].Answer = reading.Text
		votes.add(reading.Text, weights[i]*reading.Probability, h)
		unread -= weights[i]
	}
	winner, _ := votes.ranked()
	result.Answer, result.Confidence, result.Grounded = winner.text, winner.confidence(), winner.grounded()
	return nil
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
