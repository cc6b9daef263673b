package controllers_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
	"unirvqa.io/unirvqa/test/filler"
)

// step waits for the Job that follows last, which must do the step.
func (w *world) step(step string, last *batchv1.Job) (*batchv1.Job, *jobspec.Build) {
	w.t.Helper()
	job := w.node.waiting("build", last.UID)
	spec, err := workload.JobSpec(job)
	require.NoError(w.t, err)
	require.Equal(w.t, step, spec.Build.Step)
	return job, spec.Build
}

func TestShardedBuildOutlastsItsJobsAndAChangeOfSource(t *testing.T) {
	w := newWorldWith(t, store.Options{Grace: 2 * time.Second})
	w.node.hold("build")
	const files = filler.Sharded + 12 // what one shard leaves is still worth sharding
	sourcetest.Write(t, w.node.onClaim("files", ""), filler.Files(files))
	w.applyUsual(tiny, notes)
	w.apply(kb, `spec: {modelRef: {name: tiny}, interval: 24h, build: {gpus: 1, shards: 2},
  sources: [{name: disk, volume: {claimName: files}}, {name: notes, configMap: {name: notes}}]}`)
	job, _ := w.step(jobspec.StepSync, &batchv1.Job{})
	w.node.finish(job)

	job, _ = w.step(jobspec.StepEncode, job)
	require.Equal(t, []any{batchv1.IndexedCompletion, int32(2)}, []any{*job.Spec.CompletionMode, *job.Spec.Completions})
	w.node.mustAddPod(job, corev1.PodStatus{Phase: corev1.PodRunning}) // a Job with none is soon reported as stuck
	for shard := range 2 {
		progress := jobspec.Progress{Stage: "encoding", Done: 10 + shard, Total: 100}
		require.NoError(t, w.store.Job(w.uid, string(job.UID)).WriteRecord(w.ctx, artifact.Progress.Of(shard), progress))
	}
	w.until("the shards' progress is summed", func() bool { b := w.knowledge().Builds[0]; return b.Done == 21 && b.Total == 200 })
	require.Contains(t, w.expect(kb, progressing, v1alpha1.ReasonIndexing), "is encoding, 21 of 200")

	// One shard is done when the Job fails, and the next Job starts from its work.
	require.NoError(t, w.node.runPod(job, 1))
	w.node.end(job, errors.New("killed"))
	w.expect(kb, failed, v1alpha1.ReasonJobFailed)
	kept := w.knowledge().Builds[0]
	w.reconcileNow(kb)
	job, work := w.step(jobspec.StepEncode, job)
	require.Equal(t, []string{"", kept.Parts[1]}, work.Parts)

	// So does one that replaces it for an edit of the spec, after a collection.
	w.patch(kb, "spec: {suspend: true}")
	w.until("it is suspended", func() bool {
		return meta.FindStatusCondition(w.knowledge().Conditions, "Ready").Reason == v1alpha1.ReasonSuspended
	})
	require.NoError(t, w.client.Delete(w.ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	unused, err := w.artifacts().PushFiles(w.ctx, map[string][]byte{"newer": {1}})
	require.NoError(t, err)
	w.collect(unused)
	w.patch(kb, "spec: {suspend: false, build: {nodeSelector: {pool: gpu}}}")
	job, work = w.step(jobspec.StepSync, job)
	require.Equal(t, []any{kept.Checkpoint, kept.Parts}, []any{work.Checkpoint, work.Parts})
	w.node.finish(job)

	job, _ = w.step(jobspec.StepEncode, job)
	w.feedCats("fish")
	w.node.finish(job)
	job, _ = w.step(jobspec.StepFinish, job)
	w.node.finish(job)

	job, _ = w.step(jobspec.StepSync, job)
	x := w.indexes()[0]
	require.Less(t, x.Encoded, x.Passages/2)
	require.Equal(t, []any{int64(files + 2), int64(files)}, []any{x.Documents, x.Sources[0].Files})
	w.node.finish(job)
	require.Contains(t, w.expect(kb, healthy, v1alpha1.ReasonSucceeded), "1 encoded by the last build")
	require.Empty(t, w.knowledge().Builds)
}

func TestBuildThatCannotFitSaysWhatItNeeds(t *testing.T) {
	w := newWorld(t)
	w.applyUsual(tiny, notes)
	w.apply(kb, "spec: {modelRef: {name: tiny}, sources: [{name: notes, configMap: {name: notes}}], build: {resources: {limits: {memory: 8Mi}}}}")
	require.Regexp(t, `needs.* [\d.]+ MiB.*raise build.resources.limits.memory`, w.expect(kb, failed, jobspec.ReasonDoesNotFit))
}
