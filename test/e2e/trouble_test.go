//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// offer makes the last node claim some of a resource, until the test ends.
func offer(t *testing.T, resource string, count int) {
	nodes := get[corev1.NodeList](t, "nodes").Items
	set := func(value string) {
		kubectl(t, "patch", "node", nodes[len(nodes)-1].Name, "--subresource=status", "--type=merge",
			"-p", fmt.Sprintf(`{"status": {"capacity": {%[1]q: %[2]s}, "allocatable": {%[1]q: %[2]s}}}`, resource, value))
	}
	set(fmt.Sprintf(`"%d"`, count))
	t.Cleanup(func() { set("null") })
}

// claim binds a claim to a folder of the node, which root owns if it is new.
func (n *tenant) claim(name, folder string) {
	n.apply(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s-%[2]s}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: %[3]q, type: DirectoryOrCreate}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %[2]s}
spec: {volumeName: %[1]s-%[2]s, storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, n.namespace, name, folder)
	n.t.Cleanup(func() { kubectl(n.t, "delete", "persistentvolume", n.namespace+"-"+name, "--wait=false") })
}

// waitForOnePod returns once the Endpoint has settled, with no other pod left.
func (n *tenant) waitForOnePod() (pod corev1.Pod) {
	n.t.Helper()
	eventually(n.t, "the rollout ends", func() error {
		// A kubelet that has yet to learn of an offer fails a pod, which then lingers.
		e, running := n.endpoint(), slices.DeleteFunc(n.pods(), func(p corev1.Pod) bool { return strings.HasPrefix(p.Status.Reason, "OutOf") })
		if len(running) != 1 || e.Status.ObservedGeneration != e.Generation || len(e.Status.Conditions) != 2 { // Ready and UpToDate
			return fmt.Errorf("it has %d pods and %+v", len(running), e.Status.Conditions)
		}
		pod = running[0]
		return nil
	})
	return pod
}

// The node only claims a GPU. So the build must wait for one, be placed there,
// and then fail rather than encode on the CPU.
func TestBuildAsksForAGPUAndNeverFallsBack(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	for _, node := range get[corev1.NodeList](t, "nodes").Items {
		if gpus := node.Status.Allocatable["nvidia.com/gpu"]; !gpus.IsZero() {
			t.Skip("the cluster has GPUs of its own")
		}
	}
	n.applyModel("tiny", tinyRepo)
	n.apply(`
apiVersion: unirvqa.io/v1alpha1
kind: KnowledgeBase
metadata: {name: zoo}
spec:
  modelRef: {name: tiny}
  sources: [{name: signs, inline: [{name: gate.txt, text: The zoo opens at nine.}]}]
  build: {gpus: 1, %s}`, small)
	require.Contains(t, n.waitFor("vqakb/zoo", v1alpha1.ConditionReady, v1alpha1.ReasonUnschedulable), "nvidia.com/gpu")

	offer(t, "nvidia.com/gpu", 1)
	require.Contains(t, n.waitFor("vqakb/zoo", v1alpha1.ConditionStalled, jobspec.ReasonGPUUnavailable), "asked for a GPU")
	require.Empty(t, n.knowledgeBase().Status.Indexes)
}

// A resource that is counted like a GPU stands in for one, so that the pods run.
func TestRolloutNeedsOneSpareGPUOrSaysSo(t *testing.T) {
	t.Parallel()
	const card = "example.com/card"
	n := newTenant(t)
	offer(t, card, 1)
	n.applyTiny()
	n.patch("vqaep/zoo", "{pod: {resources: {limits: {"+card+": 1}}}}")
	n.waitFor("vqaep/zoo", v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	old := n.answer().Release

	n.patch("vqamodel/tiny", "{precision: fp32}")
	require.Regexp(t, "is blocked.*Insufficient "+card, n.waitFor("vqaep/zoo", v1alpha1.ConditionReconciling, v1alpha1.ReasonUnschedulable))
	require.Equal(t, old, n.answer().Release)

	offer(t, card, 2)
	n.waitForAnswer("the new model answers", func(r *answer.Result) bool { return r.Release != old })
	require.Equal(t, v1alpha1.TrackServing, n.waitForOnePod().Labels[v1alpha1.TrackLabel])
	require.NotEqual(t, old, n.answer().Release)
}

func TestBadPodsShowTheirCauseAndGoWhenTheSpecIsMended(t *testing.T) {
	t.Parallel()
	n := serveTiny(t)
	processes := n.processes()
	n.claim("unwritable", "/var/lib/"+n.namespace)
	for _, c := range []struct{ spec, condition, reason, cause string }{
		{"{pod: {nodeSelector: {pool: absent}}}", v1alpha1.ConditionReconciling, v1alpha1.ReasonUnschedulable, "node affinity/selector"},
		{"{pod: {nodeSelector: null}, cache: {claimName: unwritable}}", v1alpha1.ConditionStalled, v1alpha1.ReasonCrashLoop, "permission denied"},
		{"{cache: null, pod: {resources: {requests: {memory: 16Mi}, limits: {memory: 16Mi}}}}", v1alpha1.ConditionStalled, v1alpha1.ReasonOutOfMemory, "from 16Mi"},
	} {
		n.patch("vqaep/zoo", c.spec)
		require.Contains(t, n.waitFor("vqaep/zoo", c.condition, c.reason), c.cause)
		require.Equal(t, "mice", food(n.answer()))
	}
	n.patch("vqaep/zoo", "{pod: {resources: {requests: {memory: 64Mi}, limits: null}}}")
	n.waitForOnePod()
	require.Equal(t, processes, n.processes())
}
