//go:build real

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	_ "image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/knowledge"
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

// cropped writes the middle of one of the zoo's photos, upside down.
func cropped(t *testing.T, name string) string {
	file, err := os.Open(filepath.Join("photos", name))
	require.NoError(t, err)
	defer file.Close()
	img, _, err := image.Decode(file)
	require.NoError(t, err)
	size := img.Bounds().Size()
	out := image.NewRGBA(image.Rect(0, 0, size.X*8/10, size.Y*8/10))
	for y := range out.Rect.Dy() {
		for x := range out.Rect.Dx() {
			out.Set(x, y, img.At(size.X*9/10-x, size.Y*9/10-y))
		}
	}
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, out))
	path := filepath.Join(t.TempDir(), "asked.png")
	require.NoError(t, os.WriteFile(path, data.Bytes(), 0o644))
	return path
}

func TestRealBaseFindsTheTorqueOfAPicturedPart(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS("photos", os.DirFS(modeltest.Path("examples", "zoo", "photos"))))
	d := desk{t, model.Base}
	d.write("parts.csv", "Part no.,Name,Torque,Photo\nAX-100,Zorvex,48 Nm,photos/cat.png\nAX-200,Quillon,17 Nm,\n")
	d.write("manual.md", "# Fasteners\n\n## Brindle\n\n![](photos/rocket.jpg)\n\nTighten it to a torque of 95 Nm.\n\n"+
		"## Mordant\n\n![](photos/raccoon.jpg)\n\nTighten it to a torque of 31 Nm.\n")
	printed[knowledge.Report](d, "index", "parts.csv", "manual.md", "--index", "i")
	ask := func(photo string, args ...string) answer.Result {
		r := printed[answer.Result](d, append([]string{"ask", cropped(t, photo), "What torque does this take?", "--index", "i"}, args...)...)
		t.Logf("%s: %q, subject %q, passages %+v", photo, r.Answer, r.Subject, r.Passages)
		return r
	}
	assert.Equal(t, "48 Nm", ask("cat.png").Answer)
	assert.Equal(t, "31 Nm", ask("raccoon.jpg").Answer)
	assert.Equal(t, "17 Nm", ask("coffee.png", "--subject", "ax-200").Answer)
	unknown := ask("coffee.png")
	assert.Equal(t, []bool{false, false}, []bool{*unknown.Matched, unknown.Grounded})
}
