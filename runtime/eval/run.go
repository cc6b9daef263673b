package eval

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/photo"
)

// run asks questions, or takes their results from a journal.
type run struct {
	questions []Question
	ask       asker
	opts      Options
	// deliver is told of each question once, one call at a time: its row, or why it has none. An error ends the run.
	deliver func(i int, row Row, failure error) error

	journal *journal // or nil

	mu           sync.Mutex
	done, reused int
}

func (r *run) all(ctx context.Context) (err error) {
	opts := &r.opts
	if opts.Exact && opts.Key != "" {
		opts.Key += " exact"
	}
	if opts.Settings, err = opts.Settings.Resolved(); err != nil {
		return err
	}
	if opts.Journal != "" {
		if r.journal, err = openJournal(opts.Journal, opts.Key, opts.Settings); err != nil {
			return fmt.Errorf("opening the journal %s: %w", opts.Journal, err)
		}
		defer func() { err = errors.Join(err, r.journal.close()) }()
		r.journal.tell(opts.Log)
	}
	r.progress()
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(max(opts.Workers, 1))
	for _, group := range groupByPhoto(r.questions) {
		workers.Go(func() error { return r.askAbout(ctx, group) })
	}
	return workers.Wait()
}

// groupByPhoto gives the places of the questions about each photo.
func groupByPhoto(questions []Question) (groups [][]int) {
	groupOf := map[string]int{}
	for i, q := range questions {
		if _, seen := groupOf[q.Image]; !seen {
			groupOf[q.Image], groups = len(groups), append(groups, nil)
		}
		groups[groupOf[q.Image]] = append(groups[groupOf[q.Image]], i)
	}
	return groups
}

// heldFollowUps bounds the follow-ups that wait, and so their memory and what a crash loses.
const heldFollowUps = 16

// askAbout runs follow-ups after the photo's answers, whose times they would
// otherwise shorten by what they work out about the photo.
func (r *run) askAbout(ctx context.Context, group []int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var s photoFile
	s.image, s.err = photo.Load(r.questions[group[0]].Image)
	s.digest = sha256.Sum256(s.image)
	var waiting []func() error
	for n, i := range group {
		if err := ctx.Err(); err != nil {
			return err
		}
		finish, slow := r.begin(ctx, i, s)
		if waiting = append(waiting, finish); slow && len(waiting) < heldFollowUps && n < len(group)-1 {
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

// photoFile is a photo's file, or why it cannot be asked about.
type photoFile struct {
	image  []byte
	digest [sha256.Size]byte
	err    error
}

// begin answers a question, and leaves the rest to finish, which is slow if it has a follow-up.
func (r *run) begin(ctx context.Context, i int, s photoFile) (finish func() error, slow bool) {
	q := r.questions[i]
	fail := func(err error) error {
		if ctx.Err() != nil { // no fault of the question's
			return ctx.Err()
		}
		return r.settle(i, Row{}, err, false)
	}
	if s.err != nil {
		return func() error { return fail(s.err) }, false
	}
	if e, ok := r.journal.find(q, s.digest); ok {
		row := newRow(q, e.Result, e.Milliseconds)
		row.Findings = e.Findings
		return func() error { return r.settle(i, row, nil, true) }, false
	}
	req, start := q.request(), time.Now()
	req.Image, req.Settings, req.Exact = s.image, r.opts.Settings, r.opts.Exact
	result, more, err := r.ask(ctx, req)
	if err != nil {
		return func() error { return fail(fmt.Errorf("%s: %w", q.Image, err)) }, false
	}
	row := newRow(q, result, time.Since(start).Seconds()*1000)
	return func() (err error) {
		if more != nil {
			if row.Findings, err = more(); err != nil {
				return fail(err)
			}
		}
		if err := r.journal.add(q, s.digest, row); err != nil {
			return fmt.Errorf("writing to the journal: %w", err)
		}
		return r.settle(i, row, nil, false)
	}, more != nil
}

func (r *run) settle(i int, row Row, failure error, reused bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.deliver(i, row, failure); err != nil {
		return err
	}
	if r.done++; reused {
		r.reused++
	}
	r.progress()
	return nil
}

func (r *run) progress() {
	if r.opts.Progress != nil {
		r.opts.Progress(r.done, len(r.questions))
	}
}
