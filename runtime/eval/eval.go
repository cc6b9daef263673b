// Package eval asks a file of questions and scores the answers.
package eval

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/photo"
)

// Options steer a run. The zero value asks one question at a time, with the default settings.
type Options struct {
	Settings answer.Settings
	// Exact scores every passage in each search.
	Exact bool
	// Compare has Study score every way to retrieve.
	Compare bool
	// Workers is how many questions are asked at once. Those on one photo go
	// one after another to one worker, so that the photo is encoded once.
	Workers int
	// Progress is called at the start and after each answer, one call at a time.
	Progress func(done, total int)
	// Journal names a file that each result is added to as it arrives. A later
	// run reuses a result if Key, the settings, the question and the photo's bytes
	// are the same, and scores it afresh.
	Journal string
	// Key must change with all else that can change an answer: the program, the
	// model, its precision and the knowledge. A Journal needs one.
	Key string
}

// Run asks every question and scores the answers. It checks all questions and
// photos before it asks any, and stops at the first error of ask.
func Run(ctx context.Context, questions []Question, ask func(context.Context, answer.Request) (*answer.Result, error), opts Options) (*Report, error) {
	return askAll(ctx, questions, opts, func(ctx context.Context, req answer.Request) (*answer.Result, followUp, error) {
		result, err := ask(ctx, req)
		return result, nil, err
	})
}

// asker answers a question, and may leave more work on it for later.
type asker func(context.Context, answer.Request) (*answer.Result, followUp, error)

type followUp func() (*Findings, error)

func askAll(ctx context.Context, questions []Question, opts Options, ask asker) (_ *Report, err error) {
	if opts.Exact && opts.Key != "" {
		opts.Key += " exact"
	}
	if opts.Settings, err = opts.Settings.Resolved(); err != nil {
		return nil, err
	}
	groups, err := groupByPhoto(ctx, questions)
	if err != nil {
		return nil, err
	}
	r := &run{questions: questions, ask: ask, opts: opts, rows: make([]Row, len(questions))}
	if opts.Journal != "" {
		if r.journal, err = openJournal(opts.Journal, opts.Key, opts.Settings); err != nil {
			return nil, fmt.Errorf("opening the journal %s: %w", opts.Journal, err)
		}
		defer func() { err = errors.Join(err, r.journal.close()) }()
		r.reuse(groups)
	}
	reused := r.done
	r.advance(0)

	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(max(opts.Workers, 1))
	for _, g := range groups {
		workers.Go(func() error { return r.askAbout(ctx, g) })
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	report := Summarize(r.rows)
	report.Reused = reused
	return report, nil
}

// Check finds what is wrong with the questions, or with the header of a photo.
func Check(ctx context.Context, questions []Question) error {
	_, err := groupByPhoto(ctx, questions)
	return err
}

// group is a photo and the places of the questions about it.
type group struct {
	path      string
	digest    [sha256.Size]byte
	questions []int
}

// groupByPhoto also checks the questions, and the header of each photo.
func groupByPhoto(ctx context.Context, questions []Question) ([]*group, error) {
	if len(questions) == 0 {
		return nil, errors.New("there are no questions")
	}
	var groups []*group
	byPath := map[string]*group{}
	for i, q := range questions {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := q.check(); err != nil {
			return nil, q.Blame(err)
		}
		g := byPath[q.Image]
		if g == nil {
			data, err := photo.ReadFile(q.Image)
			if err != nil {
				return nil, q.Blame(err)
			}
			if err := photo.Check(data); err != nil {
				return nil, q.Blame(fmt.Errorf("%s: %w", q.Image, err))
			}
			g = &group{path: q.Image, digest: sha256.Sum256(data)}
			groups, byPath[q.Image] = append(groups, g), g
		}
		g.questions = append(g.questions, i)
	}
	return groups, nil
}

type run struct {
	questions []Question
	ask       asker
	opts      Options
	journal   *journal // or nil
	rows      []Row    // each is written by one worker

	mu   sync.Mutex
	done int
}

// reuse fills the rows that the journal has, and takes their questions out of groups.
func (r *run) reuse(groups []*group) {
	for _, g := range groups {
		var pending []int
		for _, i := range g.questions {
			if e, ok := r.journal.find(r.questions[i], g.digest); ok {
				r.rows[i] = newRow(r.questions[i], e.Result, e.Milliseconds)
				r.rows[i].Findings = e.Findings
				r.done++
			} else {
				pending = append(pending, i)
			}
		}
		g.questions = pending
	}
}

// heldFollowUps bounds the follow-ups that wait, and so their memory and what a crash loses.
const heldFollowUps = 16

// askAbout runs follow-ups after the photo's answers, whose times they would
// otherwise shorten by what they work out about the photo.
func (r *run) askAbout(ctx context.Context, g *group) (err error) {
	var image []byte
	var waiting []func() error
	for n, i := range g.questions {
		if err := ctx.Err(); err != nil {
			return err
		}
		if image == nil {
			if image, err = photo.ReadFile(g.path); err != nil {
				return err
			}
			g.digest = sha256.Sum256(image) // the file may have changed since it was checked
		}
		q, start := r.questions[i], time.Now()
		result, more, err := r.ask(ctx, answer.Request{
			Image: image, Question: q.Question, Caption: q.Caption, Scope: answer.Scope{Subject: q.Subject}, Settings: r.opts.Settings, Exact: r.opts.Exact,
		})
		if err != nil {
			return q.Blame(fmt.Errorf("%s: %w", q.Image, err))
		}
		r.rows[i] = newRow(q, result, time.Since(start).Seconds()*1000)
		waiting = append(waiting, func() error { return r.finish(g, i, more) })
		if more != nil && len(waiting) < heldFollowUps && n < len(g.questions)-1 {
			continue
		}
		for _, finish := range waiting {
			if err := finish(); err != nil {
				return err
			}
		}
		waiting = nil
	}
	return nil
}

func (r *run) finish(g *group, i int, more followUp) (err error) {
	if more != nil {
		if r.rows[i].Findings, err = more(); err != nil {
			return r.questions[i].Blame(err)
		}
	}
	if r.journal != nil {
		if err := r.journal.add(r.questions[i], g.digest, r.rows[i]); err != nil {
			return fmt.Errorf("writing to the journal: %w", err)
		}
	}
	r.advance(1)
	return nil
}

func (r *run) advance(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done += n
	if r.opts.Progress != nil {
		r.opts.Progress(r.done, len(r.questions))
	}
}
