package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/photo"
)

func writePhoto(t *testing.T, path string, width int) {
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))))
	require.NoError(t, os.WriteFile(path, data.Bytes(), 0o600))
}

// someQuestions takes the photos in turn. Each question's answer is the question itself.
func someQuestions(t *testing.T, n, photos int) []Question {
	dir := t.TempDir()
	questions := make([]Question, n)
	for i := range questions {
		path, text := filepath.Join(dir, fmt.Sprint(i%photos, ".png")), fmt.Sprint("q", i)
		writePhoto(t, path, 1+i%photos)
		questions[i] = Question{ID: fmt.Sprint(i), Image: path, Question: text, Answers: []string{text}}
	}
	return questions
}

// echo answers with the question, and notes what it was asked.
type echo struct {
	asked  []string
	failOn string
}

var errBroken = errors.New("broken")

func (e *echo) ask(_ context.Context, r answer.Request) (*answer.Result, error) {
	if r.Question == e.failOn {
		return nil, errBroken
	}
	e.asked = append(e.asked, r.Question)
	return &answer.Result{Answer: r.Question}, nil
}

func TestReport(t *testing.T) {
	questions := someQuestions(t, 4, 2)
	results := map[string]*answer.Result{
		"q0": {Answer: "The Q0.", Timings: answer.Timings{Vision: 8}},
		"q1": {Answer: "q1 and more", Retrieved: true, Passages: []answer.Passage{{Text: "no"}, {Text: "It is Q1."}}},
		"q2": {Answer: "wrong", Retrieved: true, Passages: []answer.Passage{{Text: "no"}}, Timings: answer.Timings{Read: 4}},
		"q3": {Answer: "q3", Retrieved: true},
	}
	milliseconds := map[string]time.Duration{"q0": 10, "q1": 90, "q2": 20, "q3": 40}
	synctest.Test(t, func(t *testing.T) {
		report, err := Run(t.Context(), questions, func(_ context.Context, r answer.Request) (*answer.Result, error) {
			assert.Equal(t, answer.Settings{Mode: answer.Always, TopK: answer.DefaultTopK}, r.Settings)
			time.Sleep(milliseconds[r.Question] * time.Millisecond)
			return results[r.Question], nil
		}, Options{Settings: answer.Settings{Mode: answer.Always}})
		require.NoError(t, err)

		for i, correct := range []bool{true, false, false, true} {
			row := report.Rows[i]
			assert.Equal(t, []any{questions[i].ID, results[row.Question], correct}, []any{row.ID, row.Result, row.Correct})
		}
		assert.Equal(t, answer.Timings{Vision: 2, Read: 1}, report.Latency.Stages)
		data, err := json.Marshal(report)
		require.NoError(t, err)
		assert.Contains(t, string(data), `{"questions":4,"exactMatch":0.5,"vqaScore":0.16666666666666666,"vqaOfficial":0,"tokenF1":0.625,`+
			`"retrievalRate":0.75,"declined":0,"calibrationError":0.5,"calibration":[{"from":0,"to":0.1,"questions":4,"confidence":0,"exactMatch":0.5}],"prr":0.25,"latency":{"mean":40,"p50":20,"p95":90,"stages":{`)
	})
}

func TestEveryStageIsAveraged(t *testing.T) {
	assert.Len(t, stages(&answer.Timings{}), reflect.TypeFor[answer.Timings]().NumField())
}

func TestWorkersTakeWholePhotos(t *testing.T) {
	questions := someQuestions(t, 18, 6)
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		starts := map[string][]time.Time{}
		var progress []int
		begin := time.Now()
		report, err := Run(t.Context(), questions, func(_ context.Context, r answer.Request) (*answer.Result, error) {
			mu.Lock()
			starts[string(r.Image)] = append(starts[string(r.Image)], time.Now())
			mu.Unlock()
			time.Sleep(time.Second)
			return &answer.Result{Answer: r.Question}, nil
		}, Options{Workers: 3, Progress: func(done, total int) {
			assert.Equal(t, []int{len(progress), 18}, []int{done, total})
			progress = append(progress, done)
		}})
		require.NoError(t, err)
		assert.Equal(t, 1.0, report.ExactMatch)
		assert.Len(t, progress, 19)
		assert.Equal(t, 6*time.Second, time.Since(begin), "three at a time")
		assert.Len(t, starts, 6)
		for _, s := range starts {
			assert.Equal(t, []time.Time{s[0], s[0].Add(time.Second), s[0].Add(2 * time.Second)}, s)
		}
	})
}

func TestBadInputIsFoundBeforeAnyQuestion(t *testing.T) {
	questions, e := someQuestions(t, 3, 3), &echo{}
	_, err := Run(t.Context(), questions, e.ask, Options{Settings: answer.Settings{TopK: -1}})
	assert.ErrorIs(t, err, answer.ErrInvalid)

	require.NoError(t, os.WriteFile(questions[2].Image, []byte("text"), 0o600))
	_, err = Run(t.Context(), questions, e.ask, Options{})
	assert.ErrorIs(t, err, photo.ErrFormat)

	require.NoError(t, os.Remove(questions[2].Image))
	_, err = Run(t.Context(), questions, e.ask, Options{})
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, "question 2: ")
	assert.Empty(t, e.asked)
}

func TestCancelledRunGivesNoReport(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	e := &echo{}
	_, err := Run(ctx, someQuestions(t, 3, 3), e.ask, Options{Progress: func(done, _ int) {
		if done == 1 {
			cancel()
		}
	}})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Len(t, e.asked, 1)
}

// rerun runs with a journal, and returns the questions that it had to ask.
func rerun(t *testing.T, questions []Question, opts Options) (*Report, []string) {
	e := &echo{}
	report, err := Run(t.Context(), questions, e.ask, opts)
	require.NoError(t, err)
	require.Equal(t, len(questions)-len(e.asked), report.Reused)
	return report, e.asked
}

func journaled(t *testing.T) Options {
	return Options{Journal: filepath.Join(t.TempDir(), "runs", "journal.jsonl"), Key: "model"}
}

func TestJournalResumesAFailedRun(t *testing.T) {
	questions, opts := someQuestions(t, 4, 1), journaled(t)
	_, err := Run(t.Context(), questions, (&echo{failOn: "q2"}).ask, opts)
	require.ErrorIs(t, err, errBroken)
	assert.ErrorContains(t, err, "question 2")

	first, asked := rerun(t, questions, opts)
	assert.Equal(t, []string{"q2", "q3"}, asked)
	second, asked := rerun(t, questions, opts)
	assert.Empty(t, asked)
	assert.Equal(t, first.Rows, second.Rows)
}

func TestJournalIsReusedOnlyForTheSameInputs(t *testing.T) {
	questions, opts := someQuestions(t, 3, 3), journaled(t)
	rerun(t, questions, opts)
	threshold := 0.5
	for _, other := range []Options{
		{Key: "another"},
		{Key: opts.Key, Settings: answer.Settings{Mode: answer.Never}},
		{Key: opts.Key, Settings: answer.Settings{TopK: 2}},
		{Key: opts.Key, Settings: answer.Settings{MinConfidence: 0.5}},
		{Key: opts.Key, Settings: answer.Settings{GroundedOnly: true}},
		{Key: opts.Key, Settings: answer.Settings{Threshold: &threshold}},
	} {
		other.Journal = opts.Journal
		_, asked := rerun(t, questions, other)
		assert.Len(t, asked, 3, "%+v", other)
	}

	questions[0].Question, questions[0].Answers = "reworded", []string{"reworded"}
	writePhoto(t, questions[1].Image, 99)
	questions[2].Answers = []string{"corrected"}
	report, asked := rerun(t, questions, opts)
	assert.Equal(t, []string{"reworded", "q1"}, asked)
	assert.False(t, report.Rows[2].Correct, "a reused result is scored afresh")

	questions[0].Caption, questions[2].Subject = "a cat", "Tom"
	_, asked = rerun(t, questions, opts)
	assert.Equal(t, []string{"reworded", "q2"}, asked)
}

func TestJournalTornAnywhereLosesOneRow(t *testing.T) {
	questions, opts := someQuestions(t, 2, 1), journaled(t)
	rerun(t, questions, opts)
	whole, err := os.ReadFile(opts.Journal)
	require.NoError(t, err)
	for n := 0; n < len(whole)-1; n += 3 {
		require.NoError(t, os.WriteFile(opts.Journal, whole[:n], 0o600))
		kept := max(bytes.Count(whole[:n+1], []byte("\n"))-1, 0)
		report, asked := rerun(t, questions, opts)
		require.Len(t, asked, 2-kept, "cut at %d", n)
		require.Equal(t, 1.0, report.ExactMatch)
		_, asked = rerun(t, questions, opts)
		require.Empty(t, asked, "cut at %d", n)
	}
}

func TestJournalLeavesOtherFilesAlone(t *testing.T) {
	opts := Options{Journal: filepath.Join(t.TempDir(), "questions.jsonl"), Key: "model"}
	require.NoError(t, os.WriteFile(opts.Journal, []byte(twoRows), 0o600))
	_, err := Run(t.Context(), someQuestions(t, 1, 1), (&echo{}).ask, opts)
	assert.ErrorContains(t, err, "not a journal")
	after, err := os.ReadFile(opts.Journal)
	require.NoError(t, err)
	assert.Equal(t, twoRows, string(after))
}
