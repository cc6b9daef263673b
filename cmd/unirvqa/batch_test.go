package main

import (
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

func TestABatchAnswersAsAskDoesAndThenAsksOnlyWhatWasMended(t *testing.T) {
	d := newDesk(t)
	rows := `{"id": "cat", "image": "photos/cat.png", "question": "what is it"}
{"image": "photos/dog.png", "question": "what is it"}
{"image": "photos/raccoon.jpg", "subject": "raccoon"}
`
	d.write("batch.jsonl", rows)
	batch := []string{"ask", "batch.jsonl", "--knowledge", "knowledge"}
	_, stderr, err := d.try(append(batch, "-o", "answers.jsonl")...)
	require.ErrorContains(t, err, "1 of 3 rows failed")
	assert.Contains(t, stderr, "batch.jsonl, line 2: ")
	replies := rowsIn[eval.Reply](d, "answers.jsonl")
	alone := printed[answer.Result](d, "ask", "photos/cat.png", "what is it", "--knowledge", "knowledge")
	assert.Equal(t, []any{"cat", alone.Answer, alone.Release, answer.Record}, []any{replies[0].ID, replies[0].Answer, replies[0].Release, replies[2].Form})
	assert.Contains(t, replies[1].Error, "no such file")

	d.write("batch.jsonl", "\n"+strings.Replace(rows, "dog", "coffee", 1))
	_, stderr, err = d.try(append(batch, "-o", "answers.jsonl")...)
	require.NoError(t, err)
	assert.Contains(t, stderr, "answered 3 of 3, 2 of them from the journal")
	assert.Len(t, rowsIn[eval.Reply](d, "answers.jsonl"), 3)

	_, stderr, err = d.try(append(batch, "-o", "answers.jsonl", "--min-confidence", "1")...)
	require.NoError(t, err)
	assert.Contains(t, stderr, "starting afresh")
	assert.NotEmpty(t, rowsIn[eval.Reply](d, "answers.jsonl")[0].Declined)

	stdout, _, err := d.try(batch...)
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(stdout, "\n"))
	left, err := os.ReadDir(filepath.Join(os.Getenv(cachedir.Env), "journals"))
	require.NoError(t, err)
	assert.Empty(t, left)

	_, stderr, err = d.try("ask", "batch.jsonl")
	assert.Error(t, err)
	assert.Regexp(t, "line 4: .*give a question, or --knowledge", stderr)
}

func TestTwoRunsAreComparedAndReported(t *testing.T) {
	d := newDesk(t)
	said := printed[answer.Result](d, "ask", "photos/cat.png", "what is it").Answer
	d.write("questions.jsonl", `{"image": "photos/cat.png", "question": "what is it", "answers": ["`+said+`"]}`)
	before := printed[evaluation](d, "eval", "questions.jsonl", "--save", "before.json")
	require.Equal(t, []any{1.0, 0.0}, []any{before.ExactMatch, before.Declined})
	after := printed[evaluation](d, "eval", "questions.jsonl", "--knowledge", "knowledge", "--min-confidence", "1", "--baseline", "before.json", "--save", "after.json", "--report", "report.html")
	assert.Equal(t, []any{1.0, 1}, []any{after.Declined, len(after.Baseline.Broken)})
	assert.Contains(t, after.Baseline.Conditions, eval.Change{Name: "min-confidence", After: "1"})
	page, err := os.ReadFile("report.html")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)Against the earlier run.*<polyline.*data:image/jpeg.*declined broken`, string(page))

	var out strings.Builder
	cmd := rootCommand()
	cmd.SetArgs([]string{"eval", "diff", "after.json", "before.json"})
	cmd.SetOut(&out)
	require.NoError(t, cmd.ExecuteContext(t.Context()))
	assert.Contains(t, out.String(), "1 were fixed and 0 broken")
}

func TestTIFFsAndBMPsServeAsPhotosAndAsPictures(t *testing.T) {
	d := newDesk(t)
	require.NoError(t, os.Mkdir("things", 0o755))
	for from, to := range map[string]string{"cat.png": "tom.TIF", "coffee.png": "mug.bmp"} {
		data, err := os.ReadFile("photos/" + from)
		require.NoError(t, err)
		img, err := png.Decode(strings.NewReader(string(data)))
		require.NoError(t, err)
		var file strings.Builder
		if to == "mug.bmp" {
			require.NoError(t, bmp.Encode(&file, img))
		} else {
			require.NoError(t, tiff.Encode(&file, img, nil))
		}
		d.write("things/"+to, file.String())
	}
	d.write("things/things.csv", "name,photo,text\nTom,tom.TIF,eats fish\nMug,mug.bmp,holds coffee\n")
	require.Equal(t, 2, printed[knowledge.Report](d, "index", "things", "--index", "index").Pictures)
	for file, want := range map[string]string{"photos/cat.png": "Tom", "things/tom.TIF": "Tom", "things/mug.bmp": "Mug"} {
		assert.Equal(t, want, printed[answer.Result](d, "ask", file, "--index", "index").Subject, file)
	}
}
