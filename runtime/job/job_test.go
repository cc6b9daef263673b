package job

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/hub/hubtest"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/release"
)

// manager plays the controllers' part.
type manager struct {
	t *testing.T
	*storetest.Store
}

func newManager(t *testing.T) manager { return manager{t, storetest.Start(t)} }

// run gives the result as the manager reads it from the store.
func (m manager) run(spec jobspec.Spec) jobspec.Result {
	m.t.Helper()
	return m.runAs(rand.Text(), Pod{}, spec)
}

func (m manager) runAs(uid string, pod Pod, spec jobspec.Spec) jobspec.Result {
	m.t.Helper()
	dir := m.t.TempDir()
	err := Run(m.t.Context(), spec.Kind(), spec.Encode(), Options{Store: m.Job("ns", uid), Dir: dir, Log: m.t.Output(), Pod: pod})
	var result jobspec.Result
	require.NoError(m.t, m.Manager().In("ns").ReadRecord(m.t.Context(), uid, artifact.Result.Of(pod.Shard), &result))
	require.NoError(m.t, result.Accept(spec.Kind()))
	if err != nil || result.Failure != nil {
		require.Equal(m.t, result.Failure, err)
	}
	left, _ := os.ReadDir(dir)
	require.Empty(m.t, left)
	return result
}

func (m manager) ok(spec jobspec.Spec) jobspec.Result {
	m.t.Helper()
	result := m.run(spec)
	require.Nil(m.t, result.Failure)
	return result
}

func (m manager) fails(spec jobspec.Spec, reason string, permanent bool, cause string) {
	m.t.Helper()
	failure := m.run(spec).Failure
	require.NotNil(m.t, failure)
	require.Equal(m.t, jobspec.Failure{Reason: reason, Message: failure.Message, Permanent: permanent}, *failure)
	require.Contains(m.t, failure.Message, cause)
}

var importTiny = jobspec.Spec{Import: &jobspec.Import{Dir: modeltest.Path("testdata", "tiny")}}

func (m manager) source(name string, texts map[string]string) jobspec.Source {
	files := map[string][]byte{}
	for path, text := range texts {
		files[path] = []byte(text)
	}
	tree, err := m.Manager().In("ns").PushFiles(m.t.Context(), files)
	require.NoError(m.t, err)
	return jobspec.Source{Name: name, Tree: tree}
}

func (m manager) build(model, previous string, notes map[string]string) jobspec.Spec {
	return jobspec.Spec{Build: &jobspec.Build{Model: model, Previous: previous, Sources: []jobspec.Source{m.source("notes", notes)}}}
}

func (m manager) download(tree string) string {
	dir := m.t.TempDir()
	require.NoError(m.t, m.Pod("ns").Download(m.t.Context(), tree, dir))
	return dir
}

func TestImportGivesTheSameTreeEachTime(t *testing.T) {
	hub := httptest.NewServer(hubtest.Folders(map[string]string{"acme/tiny": importTiny.Import.Dir}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	m, spec := newManager(t), jobspec.Spec{Import: &jobspec.Import{Repo: "acme/tiny"}}

	got := m.ok(spec).Import
	dir := m.download(got.Tree)
	manifest, err := bundle.Read(dir)
	require.NoError(t, err)
	require.Equal(t, manifest.Retriever.Digest, got.Retriever)
	require.Equal(t, bundle.Int8, got.Precision)

	m.Lose() // pods keep their model only if its digest comes back
	require.Equal(t, got, m.ok(spec).Import)

	m.fails(jobspec.Spec{Import: &jobspec.Import{Repo: "acme/absent"}}, jobspec.ReasonImportFailed, true, "acme/absent")
}

func TestImportReplacesAPartOfItsOwnFamilyOnly(t *testing.T) {
	hub := httptest.NewServer(hubtest.Folders(map[string]string{"acme/t5": importTiny.Import.Dir + "/t5"}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	m := newManager(t)
	replacing := func(role string) jobspec.Spec {
		return jobspec.Spec{Import: &jobspec.Import{Dir: importTiny.Import.Dir, Parts: map[string]jobspec.Part{role: {Repo: "acme/t5"}}}}
	}
	manifest, err := bundle.Read(m.download(m.ok(replacing("reader")).Import.Tree))
	require.NoError(t, err)
	require.Contains(t, manifest.Reader.Checkpoint, "acme/t5@")
	m.fails(replacing("guesser"), jobspec.ReasonImportFailed, true, "BLIP")
}

func TestBuildEncodesOnlyWhatChanged(t *testing.T) {
	m := newManager(t)
	model := m.ok(importTiny).Import.Tree
	notes := map[string]string{"cat.md": "# Cat\n\nCats eat mice.", "owl.txt": "Owls hunt at night.", "fox.txt": "Foxes dig dens."}
	first := m.ok(m.build(model, "", notes)).Build
	require.Equal(t, []int{3, 3, 0}, []int{first.Passages, first.Encoded, first.Removed})
	require.Equal(t, "CPUExecutionProvider", first.Provider)

	same := m.ok(m.build(model, first.Tree, notes)).Build
	require.Equal(t, first.Tree, same.Tree)
	require.Zero(t, same.Encoded)

	notes["cat.md"] = "# Cat\n\nCats eat fish."
	notes["broken.jsonl"] = "{"
	delete(notes, "fox.txt")
	second := m.ok(m.build(model, first.Tree, notes)).Build
	require.Equal(t, []int{2, 1, 2, 1}, []int{second.Passages, second.Encoded, second.Removed, second.SkippedCount})
	require.Regexp(t, `^notes/broken\.jsonl`, second.Skipped[0].Source)

	index, err := knowledge.Open(m.download(second.Tree))
	require.NoError(t, err)
	defer index.Close()
	query, err := modeltest.Open(t).Retriever().EncodePassages(t.Context(), []string{"cats"})
	require.NoError(t, err)
	hits, err := index.Search(t.Context(), query[0], knowledge.SearchOptions{})
	require.NoError(t, err)
	found := map[string]string{}
	for _, hit := range hits {
		found[hit.Source] = hit.Text
	}
	require.Equal(t, map[string]string{"notes/cat.md": "Cats eat fish.", "notes/owl.txt": "Owls hunt at night."}, found)

	t.Run("with no usable previous generation", func(t *testing.T) {
		for _, previous := range []string{artifact.Digest([]byte("lost")), model} {
			require.Equal(t, 2, m.ok(m.build(model, previous, notes)).Build.Encoded)
		}
	})
	t.Run("from a source that was emptied", func(t *testing.T) {
		emptied := m.build(model, second.Tree, nil)
		m.fails(emptied, jobspec.ReasonEmptySource, true, "source notes")
		emptied.Build.Sources[0].Reading.AllowEmpty = true
		require.Zero(t, m.ok(emptied).Build.Passages)
	})
}

func TestFailuresNameTheirCause(t *testing.T) {
	m := newManager(t)
	notes := map[string]string{"a.txt": "text"}
	m.fails(jobspec.Spec{Build: &jobspec.Build{}}, jobspec.ReasonInvalidSpec, true, "names no model")
	m.fails(m.build(artifact.Digest(nil), "", notes), jobspec.ReasonArtifactMissing, false, "the model: ")

	require.NoError(t, onnx.Load(t.Context(), false, nil)) // the CPU build, as in the CPU image
	onGPU := m.build(m.ok(importTiny).Import.Tree, "", notes)
	onGPU.Device = "cuda"
	m.fails(onGPU, jobspec.ReasonGPUUnavailable, true, "asked for a GPU")

	full := manager{t, storetest.StartWith(t, store.Options{Quota: 1}, nil)}
	full.fails(importTiny, jobspec.ReasonQuotaExceeded, false, "quota")
}

func TestGateScoresBothReleases(t *testing.T) {
	m := newManager(t)
	model := m.ok(importTiny).Import.Tree
	index := m.ok(m.build(model, "", map[string]string{"cat.txt": "Cats eat mice."})).Build.Tree
	candidate, err := release.New(model, []release.Index{{Name: "zoo", Tree: index}}, answer.Settings{Mode: answer.Always})
	require.NoError(t, err)
	var photo bytes.Buffer
	require.NoError(t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 32, 32))))
	gate := func(baseline *release.Release, image string, answers ...string) jobspec.Spec {
		var rows string
		for i, a := range answers {
			quoted, _ := json.Marshal(a)
			rows += fmt.Sprintf(`{"id": "q%d", "image": %q, "question": "What is it?", "answers": [%s]}`+"\n", i, image, quoted)
		}
		questions := m.source("gate", map[string]string{"golden.jsonl": rows, "photo.png": photo.String()})
		return jobspec.Spec{Gate: &jobspec.Gate{Candidate: candidate, Baseline: baseline, Questions: questions, File: "golden.jsonl"}}
	}

	alone := m.ok(gate(nil, "photo.png", "no model says this")).Gate
	require.Nil(t, alone.Baseline)
	require.Zero(t, alone.Candidate.ExactMatch)
	require.Len(t, alone.Worse, 1)

	both := m.ok(gate(&candidate, "photo.png", alone.Worse[0].Now, "no model says this")).Gate
	require.Equal(t, 0.5, both.Candidate.ExactMatch)
	require.Equal(t, &both.Candidate, both.Baseline)
	require.Empty(t, both.Worse)

	m.fails(gate(nil, "absent.png", "x"), jobspec.ReasonGateError, true, " absent.png")
	m.fails(gate(nil, "photo.png"), jobspec.ReasonGateError, true, "in golden.jsonl: there are none")
}

func TestCompareListsTheLargestLossFirst(t *testing.T) {
	report := func(answers ...string) *eval.Report {
		var rows []eval.Row
		for i, a := range answers {
			rows = append(rows, eval.Row{ID: fmt.Sprint(i), Answers: []string{"red fox"}, Result: &answer.Result{Answer: a}, Correct: a == "red fox"})
		}
		return eval.Summarize(rows)
	}
	got := compare(report("owl", "owl", "red fox", "owl"), report("fox", "red fox", "owl", "cat"))
	require.Equal(t, []jobspec.Regression{{ID: "1", Was: "red fox", Now: "owl"}, {ID: "0", Was: "fox", Now: "owl"}}, got.Worse)
	require.Equal(t, 2, got.WorseCount)
}
