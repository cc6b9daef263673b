package main

import (
	"bufio"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/dataset"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/lexicon"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

var trainedModel = modeltest.Path("testdata", "unified", "siglip-t5")

func rowsIn[T any](d desk, path string) (rows []T) {
	f, err := os.Open(path)
	require.NoError(d, err)
	defer f.Close()
	for decoder := json.NewDecoder(bufio.NewReader(f)); decoder.More(); {
		var row T
		require.NoError(d, decoder.Decode(&row))
		rows = append(rows, row)
	}
	return rows
}

func TestATrainedModelIsImportedAndAnswersFromItsOwnIndex(t *testing.T) {
	d := newDesk(t)
	printed[any](d, "index", "knowledge", "--index", "composed")
	d.model = trainedModel
	assert.Equal(t, "unified", printed[map[string]any](d, "model", "import", "-o", "bundle")["architecture"])
	d.model = "bundle"
	ask := func(flags ...string) answer.Result {
		return printed[answer.Result](d, append([]string{"ask", "photos/cat.png", "What does it eat?", "--knowledge", "knowledge"}, flags...)...)
	}
	confidence := ask().Guess.Confidence
	assert.False(t, ask("--threshold", fmt.Sprint(confidence)).Retrieved)
	unsure := ask("--threshold", fmt.Sprint(confidence+0.001))
	require.Len(t, unsure.Passages, 5)
	assert.Equal(t, unsure.Passages[0].Answer, unsure.Answer)
	assert.NotEmpty(t, unsure.Answer)

	_, _, err := d.try("search", "cat", "--index", "composed")
	assert.ErrorContains(t, err, "retriever")
}

func TestATrainedModelMatchesPicturesIfItIsGivenALinker(t *testing.T) {
	d := newDesk(t)
	d.write("things.csv", "name,photo,text\nTom,photos/cat.png,eats fish\nMug,photos/coffee.png,holds coffee\n")
	ask := func() answer.Result {
		return printed[answer.Result](d, "ask", "photos/cat.png", "Who is it?", "--knowledge", "things.csv", "--knowledge", "photos", "--index", "index")
	}
	require.NoError(t, os.CopyFS("model", os.DirFS(trainedModel)))
	require.NoError(t, os.CopyFS("model/linker", os.DirFS(modeltest.Path("testdata", "tiny", "siglip"))))
	recipe, err := os.ReadFile("model/unirvqa.json")
	require.NoError(t, err)
	d.write("model/unirvqa.json", strings.Replace(string(recipe), "{", `{"linker": {"path": "linker"},`, 1))
	d.model = "model"
	assert.Equal(t, "Tom", ask().Subject)

	d.model = trainedModel // the same retriever, so the same index
	assert.Nil(t, printed[answer.Result](d, "ask", "photos/cat.png", "Who is it?", "--index", "index").Matched)
}

func TestOneComparisonGivesWhatSeparateRunsDo(t *testing.T) {
	d := newDesk(t)
	printed[any](d, "index", "knowledge", "--index", "index")
	run := func(flags ...string) evaluation {
		return printed[evaluation](d, append([]string{"eval", "questions.jsonl", "--index", "index", "--rows"}, flags...)...)
	}
	whole, err := os.ReadFile("questions.jsonl")
	require.NoError(t, err)
	d.write("questions.jsonl", strings.Join(strings.Split(string(whole), "\n")[:8], "\n"))
	// Random weights answer nothing, so accept in turn what guessing and reading give.
	guessed, read := run("--retrieval", "never"), run("--retrieval", "always", "--top-k", "3")
	questions, err := eval.Load("questions.jsonl")
	require.NoError(t, err)
	var file strings.Builder
	var confidences []float64
	for i, q := range questions {
		result := []evaluation{guessed, read, read}[i%3].Rows[i].Result
		require.NoError(t, json.NewEncoder(&file).Encode(map[string]any{"image": q.Image, "question": q.Question, "answers": []string{result.Answer}}))
		confidences = append(confidences, result.Guess.Confidence)
	}
	d.write("questions.jsonl", file.String())
	slices.Sort(confidences)
	threshold := fmt.Sprint(confidences[len(confidences)/2])

	all := run("--threshold", threshold, "--plot", "plot.svg", "--journal", "journal")
	c, distinct := all.Comparison, map[eval.Scores]bool{}
	require.Len(t, c.Settings, 7)
	for _, s := range c.Settings {
		alone := run("--threshold", threshold, "--retrieval", string(s.Mode), "--top-k", fmt.Sprint(max(s.TopK, 1)))
		assert.Equal(t, alone.Scores, s.Scores, "%s, K = %d", s.Mode, s.TopK)
		assert.Equal(t, all.PRRAt10, alone.PRRAt10)
		distinct[s.Scores] = true
	}
	assert.GreaterOrEqual(t, len(distinct), 3)
	point := c.Curves[1].Points[slices.IndexFunc(c.Curves[1].Points, func(p eval.Point) bool { return p.RetrievalRate > 0 })]
	alone := run("--threshold", fmt.Sprint(point.Threshold), "--top-k", "3")
	assert.Equal(t, eval.Point{Threshold: point.Threshold, RetrievalRate: alone.RetrievalRate, ExactMatch: alone.ExactMatch}, point)

	advised := run("--threshold", fmt.Sprint(c.Recommended.Threshold))
	assert.Equal(t, []float64{advised.RetrievalRate, advised.ExactMatch}, []float64{c.Recommended.RetrievalRate, c.Recommended.ExactMatch})

	resumed := run("--threshold", threshold, "--compare", "--journal", "journal")
	assert.Equal(t, []any{len(questions), c}, []any{resumed.Reused, resumed.Comparison})
	assert.Zero(t, run("--threshold", threshold, "--compare", "--journal", "journal", "--exact").Reused)

	drawn, err := os.ReadFile("plot.svg")
	require.NoError(t, err)
	var plot struct {
		Curves []struct{} `xml:"polyline"`
		Marks  []struct{} `xml:"circle"`
	}
	require.NoError(t, xml.Unmarshal(drawn, &plot))
	assert.Equal(t, []int{3, 3}, []int{len(plot.Curves), len(plot.Marks)})
}

func TestEvalOnOKVQAsFilesGivesRecallForAllAndWhatRepeatsTheRun(t *testing.T) {
	d := newDesk(t)
	d.model = trainedModel
	require.NoError(t, os.Rename("photos/raccoon.jpg", "photos/COCO_val2014_000000000009.jpg"))
	d.write("OpenEnded_mscoco_val2014_questions.json", `{"questions": [{"image_id": 9, "question": "What?", "question_id": 95}, {"image_id": 9, "question": "Who?", "question_id": 96}]}`)
	d.write("mscoco_val2014_annotations.json", `{"annotations": [{"question_id": 95, "answers": [{"answer": "grubs"}]}, {"question_id": 96, "answers": [{"answer": "nobody"}]}]}`)
	d.write("facts.jsonl", `{"id": "1", "text": "It eats grubs."}`)
	e := printed[evaluation](d, "eval", "OpenEnded_mscoco_val2014_questions.json", "--images", "photos", "--knowledge", "facts.jsonl", "--threshold", "0", "--results", "results.json", "--rows")
	assert.Equal(t, []float64{0, 0, 0.5, 0.5}, []float64{e.RetrievalRate, e.PRR, *e.PRRAt5, *e.PRRAt10})
	assert.Equal(t, []any{eval.OKVQA, "int8", int64(7)}, []any{e.Format, e.Precision, *e.Seed})
	assert.Equal(t, printed[map[string]any](d, "model", "inspect")["digest"], e.Digests.Model)
	assert.NotContains(t, []string{e.Digests.Questions, e.Digests.Retriever, e.Digests.Index}, "")
	assert.Equal(t, map[string]any{"question_id": 95.0, "answer": e.Rows[0].Result.Answer}, rowsIn[[]map[string]any](d, "results.json")[0][0])
}

func TestRecordsAreIndexedUncutUnderTheirOwnIDs(t *testing.T) {
	d := newDesk(t)
	long := strings.TrimSpace(strings.Repeat("The raccoon eats grubs. It opens latches. ", 60))
	d.write("corpus.csv", "kid,text\n17,"+long+"\n18,Cats purr.\n")
	d.write("more.jsonl", fmt.Sprintf(`{"id": "x", "text": %q}`, long+" Often."))
	texts := func(flags ...string) map[string]string {
		printed[any](d, append([]string{"index", "--index", "index"}, flags...)...)
		found := map[string]string{}
		for _, p := range printed[answer.Result](d, "search", "grubs", "--index", "index", "-k", "50").Passages {
			found[p.ID] = p.Title + p.Text
		}
		return found
	}
	assert.NotContains(t, texts("more.jsonl"), "x")
	assert.Equal(t, map[string]string{"x": long + " Often."}, texts("more.jsonl", "--uncut"))
	assert.Equal(t, map[string]string{"17": long, "18": "Cats purr."}, texts("corpus.csv", "--id-column", "kid", "--text-column", "text"), "the index remembers --uncut")
}

func TestADatasetHasWhatAnIndexAndAnAnswerHave(t *testing.T) {
	d := newDesk(t)
	write := func(dir string, flags ...string) []dataset.Question {
		printed[any](d, append([]string{"dataset", "questions.jsonl", "--knowledge", "knowledge", "-o", dir}, flags...)...)
		return rowsIn[dataset.Question](d, filepath.Join(dir, dataset.QuestionsFile))
	}
	questions := write("train", "--words")
	assert.Equal(t, questions, write("test", "--words-from", "train/"+lexicon.File))
	assert.Len(t, questions[0].Shows, dataset.WordsShown)
	assert.NotEqual(t, questions[0].Shows, questions[len(questions)-1].Shows)

	printed[any](d, "index", "knowledge", "--index", "index")
	indexed, listed := map[string]string{}, map[string]string{}
	for _, p := range printed[answer.Result](d, "search", "cat", "--index", "index", "-k", "50").Passages {
		indexed[p.ID] = strings.ReplaceAll(p.Title+": "+p.Heading+": "+p.Text, ": : ", ": ")
	}
	for _, p := range rowsIn[dataset.Passage](d, "train/"+dataset.PassagesFile) {
		listed[p.ID] = p.Text
	}
	assert.Equal(t, indexed, listed)
	assert.Contains(t, listed[questions[0].Positives[0]], questions[0].Answers[0])
	assert.Equal(t, len(questions), printed[evaluation](d, "eval", "train/"+dataset.QuestionsFile).Questions)

	d.model = "absent" // with no words, no model is needed
	assert.Empty(t, write("train")[0].Shows)
	assert.NoFileExists(t, "train/"+lexicon.File)

	_, _, err := d.try("dataset", "questions.jsonl", "--knowledge", "knowledge", "-o", ".")
	assert.ErrorContains(t, err, "holds no dataset")
	for row, want := range map[string]string{
		`{"image": "photos/cat.png", "question": "q", "answers": ["a"], "relevant": ["dog.md"]}`: `line 2, question 2: the knowledge has no passage, record or file "dog.md"`,
		`{"image": "photos/dog.png", "question": "q", "answers": ["a"]}`:                         `line 2, question 2: `,
	} {
		d.write("questions.jsonl", `{"image": "photos/cat.png", "question": "q", "answers": ["a"], "relevant": ["cat.md"]}`+"\n"+row)
		_, _, err := d.try("dataset", "questions.jsonl", "--knowledge", "knowledge", "-o", "train")
		assert.ErrorContains(t, err, want)
	}
}
