package controllers_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
	"unirvqa.io/unirvqa/test/tinyhub"
)

// fedCats reads from a stored index what feedCats was last given.
func (w *world) fedCats(generation string) string {
	w.t.Helper()
	dir := w.t.TempDir()
	require.NoError(w.t, w.artifacts().Download(w.ctx, generation, dir))
	index, err := knowledge.Open(dir)
	require.NoError(w.t, err)
	defer index.Close()
	query, err := modeltest.Open(w.t).Retriever().EncodePassages(w.ctx, []string{"cats"})
	require.NoError(w.t, err)
	hits, err := index.Search(w.ctx, query[0], knowledge.SearchOptions{})
	require.NoError(w.t, err)
	var foods []string
	for _, hit := range hits {
		if food, ok := strings.CutPrefix(hit.Text, "Cats eat "); ok {
			foods = append(foods, strings.TrimSuffix(food, "."))
		}
	}
	return strings.Join(foods, " and ")
}

func TestSpecEditedMidJobStartsANewJob(t *testing.T) {
	w := newWorld(t)
	w.node.hold("import")
	w.node.hold("build")
	w.applyUsual(other, notes)
	w.apply(kb, "spec: {modelRef: {name: other}, sources: [{name: a, inline: [{name: cat.txt, text: Cats eat mice.}]}]}")
	old := w.node.waiting("import", "")
	w.expect(other, progressing, v1alpha1.ReasonImporting)
	w.expect(kb, progressing, v1alpha1.ReasonWaiting)

	w.patch(other, "spec: {precision: fp32, source: {huggingFace: {repo: %s}}}", tinyhub.Tiny)
	w.node.finish(w.node.waiting("import", old.UID))
	w.expect(other, healthy, v1alpha1.ReasonSucceeded)
	w.node.finish(old) // its pod outlives it

	old = w.node.waiting("build", "")
	w.expect(kb, progressing, v1alpha1.ReasonIndexing)
	w.patch(kb, "spec: {sources: [{name: a, inline: [{name: cat.txt, text: Cats eat fish.}]}]}")
	w.node.finish(w.node.waiting("build", old.UID))
	w.expect(kb, healthy, v1alpha1.ReasonSucceeded)
	w.node.finish(old)

	w.settle(other, kb)
	require.Equal(t, "fp32", w.bundle(other).Precision)
	require.Equal(t, "fish", w.fedCats(w.indexes()[0].Generation))
}

func TestSourceThatChangesFasterThanItBuildsStillPublishes(t *testing.T) {
	w := newWorld(t)
	release := w.serve()
	w.node.hold("build")
	// edit returns once the manager has read the change.
	edit := func(food string) {
		inputs := func() string { return get(w, kb.name, &v1alpha1.KnowledgeBase{}).Status.Inputs }
		old := inputs()
		w.feedCats(food)
		w.until("the edit is seen", func() bool { return inputs() != old })
	}
	publish := func(job *batchv1.Job, want string) {
		w.node.finish(job)
		w.until("it is served", func() bool { return w.endpoint().Status.Serving.ID != release.ID })
		release = w.endpoint().Status.Serving
		require.Equal(t, want, w.fedCats(release.Generations[0].Digest))
	}

	edit("fish")
	running := w.node.waiting("build", "")
	edit("birds")
	edit("moths")
	publish(running, "fish")
	w.requireCondition(v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonWaiting)
	publish(w.node.waiting("build", running.UID), "moths")
	w.expect(ep, healthy, v1alpha1.ReasonServing)

	edit("crickets")
	running = w.node.waiting("build", "")
	edit("moths")
	w.node.finish(running)
	w.node.resume("build")
	w.settle(kb, ep)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	require.Equal(t, "moths", w.fedCats(w.endpoint().Status.Serving.Generations[0].Digest))
}

func TestMissingConfigMapDeletesNoKnowledge(t *testing.T) {
	w := newWorld(t)
	w.applyUsual(tiny, kb, ep)
	require.Contains(t, w.expect(kb, progressing, v1alpha1.ReasonMissingReference), `ConfigMap "notes"`)
	release := w.serve()

	w.delete(notes)
	require.Contains(t, w.expect(ep, progressing, v1alpha1.ReasonWaiting), "KnowledgeBase")
	w.applyUsual(notes)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	require.Equal(t, release, w.endpoint().Status.Serving)
	require.Equal(t, 1, w.node.runs("build"))
}

func TestKnowledgeBaseIndexesOnDemandAndReportsSkippedFiles(t *testing.T) {
	w := newWorld(t)
	w.applyUsual(tiny, notes, kb)
	w.patch(notes, `data: {broken.jsonl: "{"}`)
	w.expect(kb, healthy, v1alpha1.ReasonUnused)
	require.Empty(t, w.jobs("build"))
	w.patch(kb, "spec: {modelRef: {name: tiny}}")
	require.Contains(t, w.expect(kb, healthy, v1alpha1.ReasonSucceeded), "2 passages, 2 encoded by the last build; 1 skipped, first notes/broken.jsonl")
}

func TestFailedImportNamesItsCauseAndRunsAgainOnRequest(t *testing.T) {
	w := newWorld(t)
	w.apply(tiny, "spec: {source: {huggingFace: {repo: test/absent}}}")
	w.applyUsual(notes, kb, ep)
	require.Contains(t, w.expect(tiny, failed, jobspec.ReasonImportFailed), "test/absent")
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonDependencyFailed), "test/absent")
	w.expectEvent(tiny, corev1.EventTypeWarning, jobspec.ReasonImportFailed)
	require.Equal(t, 1, w.node.runs("import"))

	w.reconcileNow(tiny)
	w.expect(tiny, failed, jobspec.ReasonImportFailed)
	require.Equal(t, 2, w.node.runs("import"))

	w.applyUsual(tiny)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
}

func TestReconcileNowReadsAModelAgainAndRestartsNothing(t *testing.T) {
	w := newWorld(t)
	release := w.serve()
	for _, r := range orders[0] {
		w.reconcileNow(r)
	}
	w.expect(tiny, healthy, v1alpha1.ReasonSucceeded)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	require.Equal(t, []int{2, 1}, []int{w.node.runs("import"), w.node.runs("build")})
	require.Equal(t, release, w.endpoint().Status.Serving)
}

func TestFullStoreIsReported(t *testing.T) {
	w := newWorldWith(t, store.Options{Quota: 100 << 10})
	w.applyUsual(tiny)
	require.Contains(t, w.expect(tiny, failed, jobspec.ReasonQuotaExceeded), "quota")
}

func TestResultIsBelievedOnlyAsFarAsTheStoreBearsItOut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		result          any
		verdict         verdict
		reason, message string
	}{
		"no JSON object": {"text", failed, v1alpha1.ReasonJobFailed, "cannot unmarshal"},
		"another kind's": {jobspec.Result{Format: jobspec.Format, Gate: &jobspec.GateResult{Questions: 1}}, failed, v1alpha1.ReasonJobFailed, "not that of"},
		"a bad digest":   {jobspec.Result{Format: jobspec.Format, Import: &jobspec.ImportResult{Tree: "../x", Retriever: "r"}}, failed, v1alpha1.ReasonJobFailed, "../x"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.node.hold("import")
			w.applyUsual(tiny)
			job := w.node.waiting("import", "")
			require.NoError(t, w.store.Job(w.uid, string(job.UID)).WriteRecord(w.ctx, artifact.Result, c.result))
			w.node.end(job, nil)
			require.Contains(t, w.expect(tiny, c.verdict, c.reason), c.message)
			require.Nil(t, w.bundle(tiny))
		})
	}
	t.Run("a tree that was never pushed", func(t *testing.T) {
		w := newWorld(t)
		w.node.hold("import")
		w.applyUsual(tiny)
		job := w.node.waiting("import", "")
		result := jobspec.Result{Format: jobspec.Format, Import: &jobspec.ImportResult{Tree: artifact.Digest(nil), Retriever: "r"}}
		require.NoError(t, w.store.Job(w.uid, string(job.UID)).WriteRecord(w.ctx, artifact.Result, result))
		w.node.end(job, nil)
		w.node.waiting("import", job.UID)
		require.Nil(t, w.bundle(tiny))
	})
}

func TestJobsTroubleShowsInACondition(t *testing.T) {
	w := newWorld(t)
	w.node.hold("build")
	w.applyUsual(tiny, notes, kb, ep)
	w.patch(kb, "spec: {build: {gpus: 1, nodeSelector: {pool: gpu}}}")
	var job *batchv1.Job
	w.until("the Job asks for a GPU", func() bool {
		job = w.node.waiting("build", "")
		return job.Spec.Template.Spec.NodeSelector["pool"] == "gpu"
	})
	require.Contains(t, job.Spec.Template.Spec.Containers[0].Resources.Limits, workload.GPU)

	w.node.mustAddPod(job, outOfMemory)
	w.node.end(job, errors.New("killed"))
	require.Contains(t, w.expect(kb, failed, v1alpha1.ReasonOutOfMemory), "raise resources.requests.memory")
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonDependencyFailed), "OOMKilled")

	w.patch(kb, `spec: {build: {tolerations: [{operator: Exists, value: x}]}}`)
	require.Contains(t, w.expect(kb, failed, v1alpha1.ReasonCannotStart), "tolerations")
}

func TestLostStoreIsRebuilt(t *testing.T) {
	w := newWorld(t)
	release := w.serve()
	template := w.deployment(ep.name).Spec.Template
	w.node.hold("import")
	w.store.Lose()
	w.expect(ep, progressing, v1alpha1.ReasonWaiting)
	w.requireCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)

	w.scale(0)
	w.until("an Endpoint that could not wake says so", func() bool {
		return meta.IsStatusConditionFalse(w.endpoint().Status.Conditions, v1alpha1.ConditionReady)
	})
	w.requireCondition(v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonArtifactLost)

	w.node.resume("import")
	w.expect(ep, healthy, v1alpha1.ReasonIdle)
	now := w.endpoint().Status.Serving
	require.Empty(t, w.lacks(now.Trees()...))
	require.Equal(t, release.Model, now.Model)
	require.Equal(t, "mice", w.fedCats(now.Generations[0].Digest))
	require.Equal(t, template, w.deployment(ep.name).Spec.Template)
}
