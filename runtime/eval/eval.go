// Package eval asks a file of questions, and scores the answers or passes them on.
package eval

import (
	"context"
	"errors"
	"io"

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
	// Log, if set, is told what the journal holds.
	Log io.Writer
}

// Run asks every question and scores the answers. It checks all questions and
// photos before it asks any, and stops at the first error of ask.
func Run(ctx context.Context, questions []Question, ask Ask, opts Options) (*Report, error) {
	return askAll(ctx, questions, opts, ask.alone)
}

// Ask answers a question, as an engine does.
type Ask func(context.Context, answer.Request) (*answer.Result, error)

func (ask Ask) alone(ctx context.Context, req answer.Request) (*answer.Result, followUp, error) {
	result, err := ask(ctx, req)
	return result, nil, err
}

// asker answers a question, and may leave more work on it for later.
type asker func(context.Context, answer.Request) (*answer.Result, followUp, error)

type followUp func() (*Findings, error)

func askAll(ctx context.Context, questions []Question, opts Options, ask asker) (*Report, error) {
	if err := Check(ctx, questions); err != nil {
		return nil, err
	}
	rows := make([]Row, len(questions))
	r := &run{questions: questions, ask: ask, opts: opts, deliver: func(i int, row Row, failure error) error {
		if rows[i] = row; failure != nil {
			return questions[i].Blame(failure)
		}
		return nil
	}}
	if err := r.all(ctx); err != nil {
		return nil, err
	}
	report := Summarize(rows)
	report.Reused = r.reused
	return report, nil
}

// Check finds what is wrong with the questions, or with the header of a photo.
func Check(ctx context.Context, questions []Question) error {
	if len(questions) == 0 {
		return errors.New("there are no questions")
	}
	checked := map[string]bool{}
	for _, q := range questions {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := q.check()
		if err == nil && !checked[q.Image] {
			_, err = photo.Load(q.Image)
		}
		if checked[q.Image] = true; err != nil {
			return q.Blame(err)
		}
	}
	return nil
}
