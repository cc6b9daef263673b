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

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// desk is a user's folder, with a copy of the zoo example and an empty cache.
type desk struct {
	*testing.T
	model string
}

func newDesk(t *testing.T) desk {
	require.NoError(t, onnx.Load(t.Context(), false, nil)) // from the real cache
	t.Setenv(cachedir.Env, t.TempDir())
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", os.DirFS(modeltest.Path("examples", "zoo"))))
	return desk{t, modeltest.Path("testdata", "tiny")}
}

func (d desk) try(args ...string) (stdout, stderr string, err error) {
	var out, progress strings.Builder
	cmd := rootCommand()
	cmd.SetArgs(append(args, "--model", d.model))
	cmd.SetOut(&out)
	cmd.SetErr(&progress)
	err = cmd.ExecuteContext(d.Context())
	return out.String(), progress.String(), err
}

func (d desk) write(name, content string) {
	require.NoError(d, os.WriteFile(name, []byte(content), 0o644))
}

// printed runs a command with --json.
func printed[T any](d desk, args ...string) (result T) {
	d.Helper()
	stdout, _, err := d.try(append(args, "--json")...)
	require.NoError(d, err)
	require.NoError(d, json.Unmarshal([]byte(stdout), &result))
	return result
}

func TestOutputsHaveTheirDocumentedFields(t *testing.T) {
	d := newDesk(t)
	d.write("questions.jsonl", `{"id": "1", "image": "photos/cat.png", "question": "what is it", "answers": ["cat"]}`)
	for _, c := range [][2]string{
		{"index knowledge --index zoo", "documents passages encoded removed skipped kernel provider"},
		{"search cat --index zoo", "passages kernel provider"},
		{"ask photos/cat.png what --index zoo", "answer confidence retrieved guess passages release timings"},
		{"eval questions.jsonl --index zoo", "questions exactMatch vqaScore tokenF1 prr retrievalRate latency"},
		{"model inspect", "path digest architecture precision retriever files"},
	} {
		result := printed[map[string]any](d, strings.Fields(c[0])...)
		for field := range strings.FieldsSeq(c[1]) {
			assert.NotNil(t, result[field], "%s of %s", field, c[0])
		}
	}
}

func TestIndexFollowsEditsAndSearchSeesThem(t *testing.T) {
	d := newDesk(t)
	counts := func() []int {
		r := printed[knowledge.Report](d, "index", "knowledge", "--index", "zoo")
		return []int{r.Documents, r.Encoded, r.Removed, len(r.Skipped)}
	}
	assert.Equal(t, []int{4, 12, 0, 0}, counts())
	assert.Equal(t, []int{4, 0, 0, 0}, counts())
	require.NoError(t, os.Remove("knowledge/cat.md"))
	d.write("knowledge/otter.txt", "The otter eats trout.")
	d.write("knowledge/map.xyz", "?")
	assert.Equal(t, []int{4, 1, 3, 1}, counts())

	// A bare retriever searches the index of the model that it is a part of.
	d.model = filepath.Join(d.model, "colbert")
	found := printed[answer.Result](d, "search", "otter", "--index", "zoo", "-k", "50").Passages
	assert.Equal(t, printed[answer.Result](d, "search", "otter", "--index", "zoo", "-k", "50", "--exact").Passages, found)
	sources := map[string]int{}
	for _, p := range found {
		sources[p.Source]++
	}
	assert.Equal(t, map[string]int{"giraffe.md": 3, "otter.txt": 1, "penguin.md": 3, "raccoon.md": 3}, sources)
}

func TestKnowledgeIsKeptInTheCacheAndStaysCurrent(t *testing.T) {
	d := newDesk(t)
	ask := func() answer.Result {
		return printed[answer.Result](d, "ask", "photos/raccoon.jpg", "what does it eat", "--knowledge", "knowledge", "--retrieval", "always")
	}
	first := ask()
	assert.Len(t, first.Passages, answer.DefaultTopK)
	kept, err := filepath.Glob(filepath.Join(os.Getenv(cachedir.Env), "indexes", "*"))
	require.NoError(t, err)
	require.Len(t, kept, 1)
	assert.Zero(t, printed[knowledge.Report](d, "index", "knowledge", "--index", kept[0]).Encoded)
	assert.Equal(t, first.Release, ask().Release)
	d.write("knowledge/otter.txt", "The otter eats trout.")
	assert.NotEqual(t, first.Release, ask().Release)
}

func TestEvalScoresTheAnswersThatAskGivesAndResumes(t *testing.T) {
	d := newDesk(t)
	said := printed[answer.Result](d, "ask", "photos/cat.png", "what is it").Answer
	row := `{"id": "%d", "image": "photos/cat.png", "question": "what is it", "answers": [%q]}` + "\n"
	d.write("questions.jsonl", fmt.Sprintf(row+row, 1, said, 2, "something else"))
	for _, reused := range []float64{0, 2} {
		r := printed[map[string]any](d, "eval", "questions.jsonl", "--journal", "journal")
		assert.Equal(t, 0.5, r["exactMatch"])
		got, _ := r["reused"].(float64)
		assert.Equal(t, reused, got)
	}
}

func TestAnImportedBundleIsAModel(t *testing.T) {
	d := newDesk(t)
	want := printed[answer.Result](d, "ask", "photos/cat.png", "what is it")
	printed[any](d, "model", "import", "-o", "bundle")
	d.model = "bundle"
	got := printed[answer.Result](d, "ask", "photos/cat.png", "what is it")
	assert.Equal(t, []any{want.Guess, want.Release}, []any{got.Guess, got.Release})
}

func TestBadInputNamesItsCauseAndHarmsNothing(t *testing.T) {
	d := newDesk(t)
	built := printed[knowledge.Report](d, "index", "knowledge", "--index", "zoo")
	require.NoError(t, os.CopyFS("broken", os.DirFS("zoo")))
	codebooks, err := filepath.Glob("broken/codebook-*")
	require.NoError(t, err)
	d.write(codebooks[0], "oops")
	d.write("huge.jpg", "")
	require.NoError(t, os.Truncate("huge.jpg", 65<<20))
	d.write("wide.gif", "GIF89a\xff\xff\xff\xff\x00\x00\x00")
	require.NoError(t, os.Mkdir("empty", 0o755))
	for command, cause := range map[string]string{
		"ask|README.md|what":                                        "README.md: unreadable photo",
		"ask|huge.jpg|what":                                         "the limit is 64 MiB",
		"ask|wide.gif|what":                                         "photo too large",
		"ask|missing.jpg|what":                                      "no such file",
		"ask|photos/cat.png| ":                                      "the question is empty",
		"ask|photos/cat.png|what|is it":                             "usage: unirvqa ask (PHOTO [QUESTION]",
		"ask|photos/cat.png":                                        "give a question, or --knowledge",
		"ask|photos/cat.png|what|-o|answers":                        "--output is for a batch",
		"ask|questions.jsonl|-o|./questions.jsonl":                  "would replace questions.jsonl",
		"ask|--batch|README.md":                                     "no row is like",
		"eval|questions.jsonl|--save|run|--report|run":              "would replace run",
		"eval|questions.jsonl|--baseline|questions.jsonl":           "not a run that `eval --save` wrote",
		"ask|photos/cat.png|what|--grounded-only":                   "needs --knowledge or --index",
		"ask|photos/cat.png|what|--min-confidence|80":               "use 0 to 1",
		"ask|photos/cat.png|what|--retrieval|always":                "needs --knowledge or --index",
		"ask|photos/cat.png|what|--retrieval|maybe":                 "not adaptive, always or never",
		"ask|photos/cat.png|what|--knowledge|empty":                 "no text to answer from",
		"ask|photos/cat.png|what|--index|broken":                    "damaged index",
		"ask|photos/cat.png|what|--device|tpu":                      `the device "tpu"`,
		"ask|photos/cat.png|what|--index|zoo|--knowledge|README.md": "holds other knowledge",
		"search|cat|--index|photos":                                 "not an index",
		"index|knowledge|--index|photos":                            "the folder holds other files",
		"index|missing|--index|zoo":                                 "no such file",
		"index|knowledge|--index|zoo|--bits|3":                      "2 or 4 bits",
		"eval|knowledge/cat.md":                                     "line 1",
		"model|import|-o|knowledge":                                 "not empty",
		"ask|photos/cat.png|what|--knowledge|missing":               "no such file",
	} {
		stdout, _, err := d.try(strings.Split(command, "|")...)
		assert.ErrorContains(t, err, cause, command)
		assert.Empty(t, stdout, command)
	}

	other := desk{t, "other"}
	require.NoError(t, os.CopyFS("other", os.DirFS(filepath.Join(d.model, "colbert"))))
	weights, err := os.ReadFile("other/model.safetensors")
	require.NoError(t, err)
	weights[len(weights)-4]++
	d.write("other/model.safetensors", string(weights))
	for _, command := range []string{"search cat --index zoo", "index knowledge --index zoo"} {
		_, _, err = other.try(strings.Fields(command)...)
		assert.ErrorIs(t, err, knowledge.ErrWrongRetriever)
	}

	after := printed[knowledge.Report](d, "index", "knowledge", "--index", "zoo")
	assert.Equal(t, []any{built.Generation, 0}, []any{after.Generation, after.Encoded})
}

func TestADocumentCannotSteerTheTerminal(t *testing.T) {
	d := newDesk(t)
	d.write("notes.jsonl", `{"title": "a\u001b[2Jb", "text": "c\u001b]0;d\u0007"}`)
	printed[any](d, "index", "notes.jsonl", "--index", "notes")
	stdout, _, err := d.try("search", "cat", "--index", "notes")
	require.NoError(t, err)
	assert.Contains(t, stdout, "[2Jb")
	assert.NotContains(t, stdout, "\x1b")
}
