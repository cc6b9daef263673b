//go:build real

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

func TestRealBaseAnswersFromTheZooGuides(t *testing.T) {
	t.Chdir(modeltest.Path("examples", "zoo"))
	d, index := desk{t, model.Base}, t.TempDir()
	r := printed[eval.Report](d, "eval", "questions.jsonl", "--knowledge", "knowledge", "--index", index, "--rows")
	for _, row := range r.Rows {
		t.Logf("%s %q, guess %v, subject %q", row.Question, row.Result.Answer, row.Result.Guess, row.Result.Subject)
	}
	assert.GreaterOrEqual(t, r.ExactMatch, 0.8)
	assert.Less(t, r.RetrievalRate, 1.0)
	demo := r.Rows[0].Result
	assert.Equal(t, []any{"crayfish", "Raccoon", "raccoon.md", true}, []any{demo.Answer, demo.Subject, demo.Passages[0].Source, demo.Grounded})

	// The guides have four animals, and neither of these.
	var lines strings.Builder
	for i, photo := range []string{"coffee.png", "rocket.jpg"} {
		path, err := filepath.Abs(filepath.Join("photos", photo))
		require.NoError(t, err)
		q := map[string]any{"id": fmt.Sprint(i), "image": path, "question": "What does this animal eat?", "answers": []string{"nothing"}}
		require.NoError(t, json.NewEncoder(&lines).Encode(q))
	}
	absent := filepath.Join(t.TempDir(), "absent.jsonl")
	require.NoError(t, os.WriteFile(absent, []byte(lines.String()), 0o644))
	for _, row := range printed[eval.Report](d, "eval", absent, "--index", index, "--retrieval", "always", "--rows").Rows {
		assert.Empty(t, row.Result.Subject)
		assert.Equal(t, row.Result.Guess.Answer, row.Result.Answer)
	}
}
