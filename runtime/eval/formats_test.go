package eval

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
)

const (
	okvqaFile       = "OpenEnded_mscoco_val2014_questions.json"
	annotationsFile = "mscoco_val2014_annotations.json"
	aokvqaFile      = "aokvqa_v1p0_val.json"
	infoSeekFile    = "infoseek_val.jsonl"
)

// benchmarks has each one's files in their published layout, with rows of our own.
var benchmarks = map[string]string{
	okvqaFile: `{"license": {"url": "x"}, "data_subtype": "val2014", "task_type": "Open-Ended", "questions": [
  {"image_id": 42, "question": "What sport is this?", "question_id": 425},
  {"image_id": 7, "question": "What does it eat?", "question_id": 75}], "info": {}}`,
	annotationsFile: `{"question_types": {"one": "Vehicles"}, "annotations": [
  {"question_id": 75, "answers": [{"answer_id": 1, "raw_answer": "fishes", "answer_confidence": "yes", "answer": "fish"}]},
  {"question_id": 425, "image_id": 42, "answers": [{"answer": "race"}, {"answer": "race"}, {"answer": "ride"}]}]}`,
	aokvqaFile: `[
 {"split": "val", "image_id": 42, "question_id": "22jb", "question": "What is it?", "choices": ["a", "b"], "correct_choice_idx": 1,
  "direct_answers": ["cat", "cat", "pet"], "difficult_direct_answer": false, "rationales": ["It purrs."]},
 {"split": "val", "image_id": 42, "question_id": "23xy", "question": "Why?", "direct_answers": ["fun"], "difficult_direct_answer": true}
]`,
	infoSeekFile: `{"data_id": "v0", "image_id": "oven_04990048", "question": "Where?", "answer": ["China"], "answer_eval": ["cn", "China"], "data_split": "val_unseen_question"}
{"data_id": "v1", "image_id": "oven_05000001", "question": "How hard?", "answer": ["7.6"], "answer_eval": [{"wikidata": 7.6, "range": [6.84, 8.36]}], "data_split": "val_unseen_entity"}
{"data_id": "v2", "image_id": "oven_05000001", "question": "How long?", "answer": [100], "answer_eval": {"wikidata": 100, "range": [90, 110]}, "data_split": "val_unseen_entity"}`,

	"val2014/COCO_val2014_000000000042.jpg": "", "COCO_val2014_000000000007.jpg": "", "val2017/000000000042.jpg": "",
	"04/oven_04990048.jpg": "", "oven_05000001.JPEG": "",
}

func layOut(t *testing.T, edit ...string) string {
	dir, files := t.TempDir(), maps.Clone(benchmarks)
	if edit != nil {
		require.Contains(t, files[edit[0]], edit[1])
		files[edit[0]] = strings.Replace(files[edit[0]], edit[1], edit[2], 1)
	}
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func readSet(t *testing.T, dir, name string) *Set {
	set, err := Read(filepath.Join(dir, name), Files{})
	require.NoError(t, err)
	return set
}

func TestEachBenchmarksOwnFilesAreRead(t *testing.T) {
	dir := layOut(t)
	for name, want := range map[string]Set{
		okvqaFile: {Format: OKVQA, Questions: []Question{
			{ID: "425", Image: "val2014/COCO_val2014_000000000042.jpg", Question: "What sport is this?", Answers: []string{"race", "race", "ride"}, Place: "line 2, entry 1"},
			{ID: "75", Image: "COCO_val2014_000000000007.jpg", Question: "What does it eat?", Answers: []string{"fish"}, Place: "line 3, entry 2"},
		}},
		aokvqaFile: {Format: AOKVQA, Questions: []Question{
			{ID: "22jb", Image: "val2017/000000000042.jpg", Question: "What is it?", Answers: []string{"cat", "cat", "pet"}, Place: "line 2, entry 1"},
			{ID: "23xy", Image: "val2017/000000000042.jpg", Question: "Why?", Answers: []string{"fun"}, Unscored: true, Place: "line 4, entry 2"},
		}},
		infoSeekFile: {Format: InfoSeek, Questions: []Question{
			{ID: "v0", Image: "04/oven_04990048.jpg", Question: "Where?", Answers: []string{"China", "cn"}, Targets: []string{"China"}, Split: "val_unseen_question", Place: "line 1"},
			{ID: "v1", Image: "oven_05000001.JPEG", Question: "How hard?", Answers: []string{"7.6"}, Targets: []string{"7.6"}, Range: []float64{6.84, 8.36}, Split: "val_unseen_entity", Place: "line 2"},
			{ID: "v2", Image: "oven_05000001.JPEG", Question: "How long?", Answers: []string{"100"}, Targets: []string{"100"}, Range: []float64{90, 110}, Split: "val_unseen_entity", Place: "line 3"},
		}},
	} {
		for i, q := range want.Questions {
			want.Questions[i].Image = filepath.Join(dir, q.Image)
		}
		want.Digest = readSet(t, layOut(t), name).Digest // the same wherever the files are
		assert.Equal(t, &want, readSet(t, dir, name))
	}
	assert.Len(t, readSet(t, dir, aokvqaFile).Scored(), 1)
	assert.NotEqual(t, readSet(t, dir, okvqaFile).Digest, readSet(t, layOut(t, annotationsFile, "ride", "rally"), okvqaFile).Digest)
}

func TestPhotosAndAnnotationsMayBeElsewhere(t *testing.T) {
	dir, path := layOut(t), filepath.Join(t.TempDir(), "test.json")
	require.NoError(t, os.WriteFile(path, []byte(benchmarks[okvqaFile]), 0o600))
	_, err := Read(path, Files{})
	assert.ErrorContains(t, err, "name the file of OK-VQA's answers")
	set, err := Read(path, Files{Images: dir, Annotations: filepath.Join(dir, annotationsFile)})
	require.NoError(t, err)
	assert.Equal(t, readSet(t, dir, okvqaFile), set)
	_, err = Read(filepath.Join(dir, annotationsFile), Files{})
	assert.ErrorContains(t, err, "these are OK-VQA's annotations")
}

func TestABenchmarksBadRowsAreNamedByLine(t *testing.T) {
	for want, edit := range map[string][]string{
		`line 3, entry 2: "image_id" has the wrong type`:                   {okvqaFile, `"image_id": 7`, `"image_id": "seven"`},
		`line 3, entry 2: its photo COCO_val2014_000000000008.jpg is neit`: {okvqaFile, `"image_id": 7`, `"image_id": 8`},
		`line 3, entry 2: the id "425" is also that of line 2, entry 1`:    {okvqaFile, `75`, `425`},
		`has no answers to question 76`:                                    {okvqaFile, `75`, `76`},
		`annotations.json: line 3, entry 2: "answers/0" has the wrong`:     {annotationsFile, `{"answer": "race"}`, `"race"`},
		`line 3, entry 1: jsontext: invalid character`:                     {aokvqaFile, `"pet"]`, `"pet"}`},
		`line 4, entry 3: `:                            {aokvqaFile, "true}\n]", "true}"},
		`line 4, entry 2: "direct_answers" is missing`: {aokvqaFile, `"direct_answers": ["fun"], `, ``},
		`line 2: "answer_eval" is neither`:             {infoSeekFile, `6.84, `, ``},
		`line 3: "data_id", "image_id", "answer" or`:   {infoSeekFile, `"answer": [100], `, ``},
	} {
		_, err := Read(filepath.Join(layOut(t, edit...), strings.Replace(edit[0], annotationsFile, okvqaFile, 1)), Files{})
		assert.ErrorContains(t, err, want)
	}
}

func TestResultsAreInEachBenchmarksOwnForm(t *testing.T) {
	rows := []Row{{ID: "425", Result: &answer.Result{Answer: "race"}}, {ID: "007", Result: &answer.Result{Answer: `"x"`}}}
	for format, want := range map[Format]string{
		OKVQA:    `[{"answer":"race","question_id":425},{"answer":"\"x\"","question_id":"007"}]`,
		AOKVQA:   `{"007":{"direct_answer":"\"x\""},"425":{"direct_answer":"race"}}`,
		InfoSeek: `{"data_id":"425","prediction":"race"}` + "\n" + `{"data_id":"007","prediction":"\"x\""}`,
	} {
		got, err := Results(format, rows)
		require.NoError(t, err)
		assert.Equal(t, want+"\n", string(got))
	}
}

func TestAnswersMadeElsewhereAreScored(t *testing.T) {
	dir := layOut(t)
	score := func(lines ...string) (*Report, error) {
		path := filepath.Join(dir, "predictions.jsonl")
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
		return readSet(t, dir, infoSeekFile).Score(path)
	}
	sixth := fmt.Sprintf(`{"id": "v0", "answer": "CN", "passages": [%s"in China"]}`, strings.Repeat(`"no", `, 5))
	r, err := score(sixth, `{"id": "v1", "answer": "about 8", "passages": ["it is 7.6"]}`, `{"id": "v2", "answer": 120}`)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{2. / 3, 2. / 3, 1. / 3, 2. / 3}, []float64{r.ExactMatch, r.RetrievalRate, *r.PRRAt5, *r.PRRAt10}, 1e-9)
	assert.Equal(t, []float64{1, 0.5}, []float64{r.Splits["val_unseen_question"].ExactMatch, r.Splits["val_unseen_entity"].ExactMatch})

	for line, want := range map[string]string{
		``:                            "line 2, question v1: ",
		sixth:                         "line 2: question v0 was answered before",
		`{"id": "v9", "answer": "x"}`: `line 2: no question has the id "v9"`,
		`{"id": "v1"}`:                `line 2: "answer" is missing`,
	} {
		_, err := score(sixth, line)
		assert.ErrorContains(t, err, want)
	}
}
