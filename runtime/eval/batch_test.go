package eval

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

// album is a folder with the photos 0.png to 2.png, and text.png, which is none.
func album(t *testing.T) string {
	dir := filepath.Dir(someQuestions(t, 3, 3)[0].Image)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "text.png"), []byte("text"), 0o600))
	return dir
}

func runBatch(ctx context.Context, b *Batch, ask Ask, opts Options) (replies []Reply, tally Tally, err error) {
	tally, err = b.Run(ctx, ask, opts, func(r Reply) error { replies = append(replies, r); return nil })
	return replies, tally, err
}

func TestABadRowCostsOnlyItself(t *testing.T) {
	dir := album(t)
	for row, want := range map[string]string{
		`{"image": "0.png", "question": "q"`:          "not one JSON object",
		"{\"question\": \"caf\xe9\"}":                 "UTF-8",
		`{"question": "q"}`:                           `"image" is missing`,
		`{"image": "0.png", "question": 7}`:           `"question" has the wrong type`,
		`{"image": "0.png", "questoin": "q"}`:         `it has "questoin" but no "question"`,
		`{"image": "0.png", "filter": {"site": []}}`:  "needs a name and a value",
		`{"image": "absent.png", "question": "q"}`:    "no such file",
		`{"image": "text.png", "question": "q"}`:      "text.png: unreadable photo",
		`{"image": "0.png", "question": "poisonous"}`: "broken",

		`{"image": "0.png", "question": "` + strings.Repeat("q", 2000) + `"}`: "the limit is 1024",
		strings.Repeat("x", 2*MaxRowBytes):                                    "longer than",
	} {
		b, err := parseBatch([]byte(`{"image": "0.png", "question": "first"}`+"\n\n"+row+"\n"+`{"ID": "z", "Image": "0.png", "Question": "last"}`), dir, Question{})
		require.NoError(t, err)
		replies, tally, err := runBatch(t.Context(), b, (&echo{failOn: "poisonous"}).ask, Options{})
		require.NoError(t, err)
		require.Equal(t, Tally{Rows: 3, Failed: 1}, tally, want)
		assert.Contains(t, replies[1].Error, want)
		assert.Equal(t, []any{"first", 3, "z", "last"}, []any{replies[0].Answer, replies[1].Line, replies[2].ID, replies[2].Answer})
	}
}

func TestARowsOwnWordsComeFirstButNotItsFilter(t *testing.T) {
	rows := `[{"image": "0.png"},
		{"image": "0.png", "question": "q", "caption": "own", "subject": 7, "filter": {"site": "south", "year": [2025, 2026]}}]`
	b, err := parseBatch([]byte(rows), album(t), Question{Caption: "given", Subject: "Tom", Filter: knowledge.Filter{"site": {"north"}}})
	require.NoError(t, err)
	var asked []string
	_, _, err = runBatch(t.Context(), b, func(_ context.Context, r answer.Request) (*answer.Result, error) {
		asked = append(asked, fmt.Sprint([]any{r.Question, r.Caption, r.Subject, r.Filter}))
		return new(answer.Result), nil
	}, Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"[ given Tom map[site:[north]]]", "[q own 7 map[site:[north] year:[2025 2026]]]"}, asked)
}

func TestABatchStoppedAnywhereResumesToTheSameReplies(t *testing.T) {
	dir := album(t)
	rapid.Check(t, func(rt *rapid.T) {
		var file strings.Builder
		sound := 0
		for i, name := range append(rapid.SliceOfN(rapid.SampledFrom([]string{"0", "1", "2", "text"}), 0, 12).Draw(rt, "photos"), "0") {
			if fmt.Fprintf(&file, `{"image": "%s.png", "question": "q%d"}`+"\n", name, i); name != "text" {
				sound++
			}
		}
		b, err := parseBatch([]byte(file.String()), dir, Question{})
		require.NoError(rt, err)
		want, _, err := runBatch(t.Context(), b, (&echo{}).ask, Options{})
		require.NoError(rt, err)
		for i, reply := range want {
			require.Equal(rt, i+1, reply.Line)
		}

		opts, first, second := journaled(t), new(echo), new(echo)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		stopAt := rapid.IntRange(0, sound-1).Draw(rt, "answers before the stop")
		early, _, err := runBatch(ctx, b, func(ctx context.Context, r answer.Request) (*answer.Result, error) {
			if len(first.asked) == stopAt {
				stop()
				return nil, ctx.Err()
			}
			return first.ask(ctx, r)
		}, opts)
		require.ErrorIs(rt, err, context.Canceled)
		require.Equal(rt, want[:len(early)], append([]Reply{}, early...))

		got, tally, err := runBatch(t.Context(), b, second.ask, opts)
		require.NoError(rt, err)
		require.Equal(rt, want, got)
		require.Equal(rt, []int{stopAt, sound - stopAt}, []int{tally.Reused, len(second.asked)})
	})
}

func TestAJournalOfAnotherRunIsSaidToBe(t *testing.T) {
	var log strings.Builder
	questions, opts := someQuestions(t, 2, 1), journaled(t)
	opts.Log = &log
	rerun(t, questions, opts)
	rerun(t, questions, opts)
	opts.Key = "another program"
	rerun(t, questions, opts)
	assert.Regexp(t, `^resuming: the journal has 2 answers\nstarting afresh: the journal's 2 answers are of another`, log.String())
}

func FuzzBatch(f *testing.F) {
	f.Add(twoRows)
	f.Add(`[{"image": "a", "filter": {"k": [1, "b"]}}, 7]`)
	f.Fuzz(func(t *testing.T, content string) {
		b, err := parseBatch([]byte(content), "absent", Question{})
		if err != nil {
			return
		}
		for i, q := range b.questions {
			require.Empty(t, b.replies[b.places[i]].Error)
			require.NoError(t, q.request().CheckWords())
		}
	})
}
