package eval

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const twoRows = `{"id": "a", "image": "cat.png", "question": "Which café?", "answers": ["Le Chat"], "relevant": [7], "entity": "cat"}
{"id": 7, "image": "/dog.png", "question": "How many?", "answers": [2, " two "]}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoRows)
	require.NoError(t, err)
	dir := t.TempDir()
	want := []Question{
		{ID: "a", Image: filepath.Join(dir, "cat.png"), Question: "Which café?", Answers: []string{"Le Chat"}, Relevant: []string{"7"}},
		{ID: "7", Image: "/dog.png", Question: "How many?", Answers: []string{"2", "two"}},
	}
	for name, content := range map[string]string{
		"clean":            twoRows,
		"BOM":              "\ufeff" + twoRows,
		"CRLF":             strings.ReplaceAll(twoRows, "\n", "\r\n"),
		"blank lines":      "\n" + strings.ReplaceAll(twoRows, "\n", "\n \t\n"),
		"no final newline": strings.TrimSpace(twoRows),
		"UTF-16":           utf16,
	} {
		path := filepath.Join(dir, "questions.jsonl")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		got, err := Load(path)
		require.NoError(t, err, name)
		got[0].Place, got[1].Place = "", ""
		assert.Equal(t, want, got, name)
	}
}

func read(content string) ([]Question, error) {
	set, err := parse([]byte(content), "absent/questions.jsonl", Files{})
	if err != nil {
		return nil, err
	}
	return set.Questions, nil
}

func TestIDDefaultsToTheLine(t *testing.T) {
	got, err := read("\n" + `{"image": "a", "question": "q", "answers": ["a"]}`)
	require.NoError(t, err)
	assert.Equal(t, "2", got[0].ID)
}

func TestBadRowsAreNamedByLine(t *testing.T) {
	for row, want := range map[string]string{
		`{"image": "a", "question": "q"`: "not one JSON object",
		`[1]`:                            "not one JSON object",
		`{"image": "a"} {"image": "b"}`:  "not one JSON object",
		"{\"question\": \"caf\xe9\"}":    "UTF-8",

		`{"question": "q", "answers": ["a"]}`:                          `"image" is missing`,
		`{"image": "a", "question": " ", "answers": ["a"]}`:            "question is empty",
		`{"image": "a", "question": "q", "answers": ["", null]}`:       `"answers" is missing`,
		`{"image": "a", "question": "q", "answers": "a"}`:              `"answers" has the wrong type`,
		`{"image": "a", "question": "q", "answers": [{"answer":"a"}]}`: `"answers/0" has the wrong type`,
		`{"id": "7", "image": "a", "question": "q", "answers": ["a"]}`: "also that of line 2",

		strings.Repeat("x", 2*MaxRowBytes): "longer than",
	} {
		_, err := read(twoRows + "\n" + row + "\n")
		assert.ErrorContains(t, err, "line 4: ")
		assert.ErrorContains(t, err, want)
	}
	_, err := read("\n")
	assert.ErrorContains(t, err, "there are none")
}

func TestPublicQuestionsLoad(t *testing.T) {
	const dir = "../../../shared/data/questions"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public questions in ../shared/data are absent")
	}
	for name, count := range map[string]int{"fvqa-train": 477, "fvqa-test": 308, "okvqa-train": 1156, "okvqa-test": 317, "entities-test": 135} {
		questions, err := Load(filepath.Join(dir, name+".jsonl"))
		require.NoError(t, err)
		assert.Len(t, questions, count, name)
		assert.NoError(t, Check(t.Context(), questions))
	}
}

func FuzzRead(f *testing.F) {
	f.Add(twoRows)
	for _, content := range benchmarks {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if entries, ok := listIn([]byte(content), "questions"); ok { // read stops short of these, for want of annotations
			_ = entries(func(r row) error { require.True(t, json.Valid(r.text)); return nil })
		}
		questions, _ := read(content)
		for _, q := range questions {
			require.NotEmpty(t, q.ID)
			require.NotEmpty(t, q.Image)
			require.NoError(t, q.check())
		}
	})
}
