package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/dataset"
	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

const zooTriples = "cat\tHasA\twhiskers\nraccoon\teats\tcrayfish\n"

func graphDesk(t *testing.T) (d desk, ask func(question string, flags ...string) answer.Result) {
	d = newDesk(t)
	d.model = modeltest.Path("testdata", "kbcen")
	d.write("zoo.tsv", zooTriples)
	return d, func(question string, flags ...string) answer.Result {
		return printed[answer.Result](d, append([]string{"ask", "photos/cat.png", question, "--knowledge", "zoo.tsv"}, flags...)...)
	}
}

func TestANewTripleChangesAKBCENAnswerAndIsCited(t *testing.T) {
	d, ask := graphDesk(t)
	const question = "What does this animal eat?"
	assert.NotEqual(t, "Moon berries", ask(question, "--caption", "a cat").Answer)

	d.write("zoo.tsv", zooTriples+"Cats\teat\tMoon berries\n")
	r := ask(question, "--caption", "a cat")
	require.Equal(t, "Moon berries", r.Answer)
	require.Len(t, r.Graph.Top, 3)
	assert.Equal(t, answer.Choice{Answer: r.Answer, Score: r.Confidence, Head: answer.ExplicitHead}, r.Graph.Top[0])
	assert.Equal(t, []string{answer.ExplicitHead, "a cat"}, []string{r.Graph.Head, r.Graph.Caption})
	assert.Contains(t, r.Graph.Concepts, answer.Concept{Name: "cat", From: []string{"caption"}})
	assert.Equal(t, []answer.CitedTriple{{
		Triple: document.Triple{Head: "Cats", Relation: "eat", Tail: "Moon berries"}, Passage: r.Passages[0].ID, Source: "zoo.tsv", Place: document.Place{Line: 3},
	}}, r.Graph.Triples)
	require.True(t, r.Grounded && r.Retrieved)
	assert.Equal(t, "Moon berries", r.Support.Text[r.Support.Marks[0].Start:r.Support.Marks[0].End])

	assert.Equal(t, "crayfish", ask(question, "--subject", "raccoon").Answer)
	assert.Equal(t, "crayfish", ask("What does the raccoon eat?").Answer)
}

func TestACaptionNamesASubjectThatIsNewSinceTraining(t *testing.T) {
	d, ask := graphDesk(t)
	assert.NotContains(t, ask("What does this eat?").Graph.Caption, "tapir")
	// The tiny model has fewer words than a caption has room for.
	d.write("zoo.tsv", "Tapir\teats\tleaves\n")
	r := ask("What does this eat?")
	assert.Contains(t, r.Graph.Concepts, answer.Concept{Name: "Tapir", From: []string{"caption"}})
	assert.Equal(t, r.Graph, ask("What does this eat?").Graph, "the second run reads the cache")
}

func TestKBCENKeepsFeaturesOnlyWhenAsked(t *testing.T) {
	d, _ := graphDesk(t)
	t.Setenv(cachedir.Env, t.TempDir())
	d.write("q.jsonl", `{"image": "photos/cat.png", "question": "What does it have?", "answers": ["whiskers"]}`+"\n")
	run := func(flags ...string) (confidence float64, kept []string) {
		report := printed[eval.Report](d, append([]string{"eval", "q.jsonl", "--knowledge", "zoo.tsv", "--rows"}, flags...)...)
		kept, err := filepath.Glob(filepath.Join(os.Getenv(cachedir.Env), "observations", "*", "*.json"))
		require.NoError(t, err)
		return report.Rows[0].Result.Guess.Confidence, kept
	}
	plain, kept := run()
	assert.Empty(t, kept)
	first, kept := run("--keep-features")
	require.Len(t, kept, 1)
	assert.Equal(t, plain, first)

	var seen grounding.Observation
	data, err := os.ReadFile(kept[0])
	require.NoError(t, errors.Join(err, json.Unmarshal(data, &seen)))
	seen.Regions = seen.Regions[:1]
	edited, err := json.Marshal(seen)
	require.NoError(t, errors.Join(err, os.WriteFile(kept[0], edited, 0o644)))
	second, _ := run("--keep-features")
	assert.NotEqual(t, plain, second, "it takes what the cache has")

	require.NoError(t, os.WriteFile(kept[0], data[:len(data)/2], 0o644))
	mended, _ := run("--keep-features")
	assert.Equal(t, plain, mended)
}

func TestKBCENKeepsToItsSettings(t *testing.T) {
	d, ask := graphDesk(t)
	const question = "What does the raccoon eat?"
	for _, flags := range [][]string{{"--retrieval", "never"}, {"--threshold", "0"}} {
		r := ask(question, flags...)
		assert.Equal(t, []any{r.Guess.Answer, answer.ImplicitHead, false, false}, []any{r.Answer, r.Graph.Head, r.Retrieved, r.Grounded}, flags)
		assert.NotEmpty(t, r.Graph.Caption)
	}
	d.write("other.tsv", "owl\teats\tmice\n")
	hidden := ask(question, "--knowledge", "other.tsv", "--filter", "source=other.tsv", "--grounded-only", "--caption", "a raccoon")
	assert.NotEmpty(t, hidden.Declined)
	assert.Empty(t, hidden.Passages)
	assert.Empty(t, hidden.Graph.Concepts)

	record := printed[answer.Result](d, "ask", "photos/cat.png", "--knowledge", "zoo.tsv", "--subject", "Raccoons")
	assert.Equal(t, []any{answer.Record, "raccoon", record.Passages[0].Text}, []any{record.Form, record.Subject, record.Answer})
	assert.Contains(t, record.Answer, "crayfish")

	prose := printed[answer.Result](d, "ask", "photos/cat.png", question, "--knowledge", "knowledge")
	assert.Contains(t, prose.Reflection.Reason, "no triples")
	assert.Equal(t, prose.Guess.Answer, prose.Answer)
}

func TestKBCENSearchesTriplesAndDocuments(t *testing.T) {
	d, _ := graphDesk(t)
	printed[any](d, "index", "knowledge", "zoo.tsv", "--index", "index")
	best := func(args ...string) answer.Passage {
		return printed[answer.SearchResult](d, append([]string{"search", "--index", "index"}, args...)...).Passages[0]
	}
	assert.Equal(t, "knowledge/penguin.md", best("penguin").Source)
	assert.Equal(t, "zoo.tsv", best("whiskers", "--image", "photos/cat.png", "--filter", "source=zoo.tsv").Source)
}

func TestAGraphDatasetHasTheCutsThatServingMakes(t *testing.T) {
	d, ask := graphDesk(t)
	d.write("q.jsonl", `{"image": "photos/cat.png", "question": "What does it  have?", "answers": ["Whisker", "fur"]}`+"\n")
	d.write("captions.jsonl", `{"image": "photos/cat.png", "caption": "a cat"}`+"\n\n"+`{"image": "gone.png", "caption": "a dog"}`)
	command := []string{"dataset", "q.jsonl", "--graph", "--knowledge", "zoo.tsv", "--captions", "captions.jsonl", "--words-from", d.model + "/words.jsonl", "-o", "data"}
	printed[any](d, command...)
	q := rowsIn[dataset.GraphQuestion](d, "data/questions.jsonl")[0]
	assert.Equal(t, []any{[]string{"cat", "whiskers"}, []string{"HasA"}, []int{1}}, []any{q.Views["given"].Nodes, q.Views["given"].Relations, q.Views["given"].Right})
	assert.Equal(t, ask(q.Question).Graph.Caption, q.Views["generated"].Caption)
	assert.Empty(t, q.Views["none"].Nodes)

	first, err := os.ReadFile("data/photos.jsonl")
	require.NoError(t, err)
	printed[any](d, command...)
	second, err := os.ReadFile("data/photos.jsonl")
	require.NoError(t, err)
	assert.Equal(t, string(first), string(second), "the second run reads the cache")

	d.write("captions.jsonl", "\n{\"image\": \"photos/cat.png\"}\n")
	_, _, err = d.try(command...)
	assert.ErrorContains(t, err, "captions.jsonl, line 2")
	_, _, err = d.try("dataset", "q.jsonl", "--graph", "--knowledge", "knowledge", "-o", "data")
	assert.ErrorContains(t, err, "no triples")
	d.model = modeltest.Path("testdata", "tiny")
	_, _, err = d.try("dataset", "q.jsonl", "--graph", "--knowledge", "zoo.tsv", "-o", "data")
	assert.ErrorContains(t, err, "kbcen-parts")
}
