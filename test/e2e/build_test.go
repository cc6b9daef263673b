//go:build e2e

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
	"unirvqa.io/unirvqa/test/filler"
)

// claimFiles binds a claim to a new folder of the node, which it returns.
func (n *tenant) claimFiles(name string, files map[string]string) string {
	if !onNode {
		n.t.Skip("the node cannot see this machine's files")
	}
	dir := filepath.Join(n.t.TempDir(), name)
	sourcetest.Write(n.t, dir, files)
	n.claim(name, dir)
	return dir
}

// applyKnowledge applies a KnowledgeBase that indexes for model tiny, with more of its spec in YAML.
func (n *tenant) applyKnowledge(name, spec string) {
	n.t.Helper()
	n.apply("{apiVersion: unirvqa.io/v1alpha1, kind: KnowledgeBase, metadata: {name: %s}, spec: {modelRef: {name: tiny}, %s}}", name, spec)
}

func (n *tenant) statusOf(name string) v1alpha1.KnowledgeBaseStatus {
	n.t.Helper()
	return get[v1alpha1.KnowledgeBase](n.t, "-n", n.namespace, "vqakb/"+name).Status
}

// indexOf waits until a KnowledgeBase is up to date.
func (n *tenant) indexOf(name string) v1alpha1.Index {
	n.t.Helper()
	n.waitFor("vqakb/"+name, v1alpha1.ConditionReady, v1alpha1.ReasonSucceeded)
	return n.statusOf(name).Indexes[0]
}

// jobsOf selects the Jobs of one kind that work for an object, and their pods.
func jobsOf(kind, owner string) string {
	return v1alpha1.JobLabel + "=" + kind + "," + v1alpha1.OwnerLabel + "=" + owner
}

func (n *tenant) buildJob(owner string) batchv1.Job {
	n.t.Helper()
	jobs := get[batchv1.JobList](n.t, "-n", n.namespace, "jobs", "-l", jobsOf("build", owner)).Items
	require.Len(n.t, jobs, 1)
	return jobs[0]
}

const fillerSource = "sources: [{name: disk, volume: {claimName: filler}}]"

// A resource that is counted like a GPU stands in for one, so that the pods run.
func TestTwoShardsOnOneGPUEqualOneBuilder(t *testing.T) {
	t.Parallel()
	const card = "example.com/encoder"
	n := newTenant(t)
	n.claimFiles("filler", filler.Files(filler.Sharded))
	offer(t, card, 1)
	n.applyModel("tiny", tinyRepo)
	n.applyKnowledge("one", fillerSource+", build: {"+small+"}")
	one := n.indexOf("one")

	n.applyKnowledge("two", fillerSource+", build: {shards: 2, resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {"+card+": 1}}}")
	two := n.indexOf("two")
	require.NotEmpty(t, one.ID)
	require.Equal(t, one.Passages, one.Encoded)
	require.Equal(t, []any{one.ID, one.Encoded, one.Sources}, []any{two.ID, two.Encoded, two.Sources})
	last := n.buildJob("two")
	work, err := workload.JobSpec(&last)
	require.NoError(t, err)
	require.Equal(t, []any{jobspec.StepFinish, 2}, []any{work.Build.Step, len(work.Build.Parts)})
	require.Empty(t, last.Spec.Template.Spec.Containers[0].Resources.Limits)
}

func TestKilledBuildResumesAndOneThatCannotFitSaysSo(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	n.claimFiles("filler", filler.Files(filler.Sharded/2))
	n.applyModel("tiny", tinyRepo)
	// The limit on the CPU leaves time to kill the pod.
	n.applyKnowledge("zoo", fillerSource+", build: {resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 100m, memory: 192Mi}}}")
	require.Regexp(t, `needs.* [\d.]+ MiB`, n.waitFor("vqakb/zoo", v1alpha1.ConditionStalled, jobspec.ReasonDoesNotFit))

	n.patch("vqakb/zoo", "{build: {resources: {limits: {memory: 1Gi}}}}")
	eventually(t, "the build has a checkpoint", func() error {
		if builds := n.statusOf("zoo").Builds; len(builds) == 0 || builds[0].Checkpoint == "" {
			return errors.New("it has none")
		}
		return nil
	})
	n.kubectl("delete", "pod", "-l", jobsOf("build", "zoo"), "--force")
	job := n.buildJob("zoo")

	x := n.indexOf("zoo")
	require.Equal(t, job.UID, n.buildJob("zoo").UID)
	require.EqualValues(t, filler.Sharded/2, x.Documents)
	require.Positive(t, x.Encoded)
	require.Less(t, x.Encoded, x.Passages)
}

func TestVolumeKeepsASourceInside(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	dir := n.claimFiles("files", map[string]string{"guides/cat.txt": "Cats eat mice.", "private/pay.txt": "Keepers earn little."})
	require.NoError(t, errors.Join(
		os.Symlink("../private/pay.txt", filepath.Join(dir, "guides", "pay.txt")),
		os.Symlink(artifact.DefaultTokenFile, filepath.Join(dir, "guides", "token.txt")),
		os.Symlink(filepath.Dir(artifact.DefaultTokenFile), filepath.Join(dir, "tokens")),
	))
	n.applyModel("tiny", tinyRepo)
	n.applyKnowledge("zoo", "sources: [{name: disk, volume: {claimName: files, path: guides}}], build: {"+small+"}")
	x := n.indexOf("zoo")
	require.Equal(t, []int64{1, 2}, []int64{x.Passages, x.SkippedCount})

	n.patch("vqakb/zoo", "{sources: [{name: disk, volume: {claimName: files, path: tokens}}]}")
	require.Contains(t, n.waitFor("vqakb/zoo", v1alpha1.ConditionStalled, v1alpha1.ReasonCannotStart), "subPath")
	require.Equal(t, x, n.statusOf("zoo").Indexes[0])
}
