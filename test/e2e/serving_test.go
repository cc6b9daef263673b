//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/runtime/answer"
)

func TestOperatorMeetsRestrictedPodSecurity(t *testing.T) {
	t.Parallel()
	install(t)
	waitForOperator(t)
	// The API server warns of each running pod that the level would refuse.
	kubectl(t, "label", "namespace", system, "pod-security.kubernetes.io/enforce=restricted", "--overwrite", "--dry-run=server", "--warnings-as-errors")
	running := pods(t, system, "")
	require.GreaterOrEqual(t, len(running), 3)
	for _, pod := range running {
		require.Equal(t, corev1.PodRunning, pod.Status.Phase, pod.Name)
		require.True(t, *pod.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem, pod.Name)
	}
}

func TestEditsReachRunningPods(t *testing.T) {
	t.Parallel()
	n := serveTiny(t)
	first, processes := n.answer(), n.processes()
	require.True(t, first.Retrieved)
	require.Len(t, first.Passages, 4)
	require.Equal(t, n.endpoint().Status.Serving.ID, first.Release)
	require.EqualValues(t, 4, n.knowledgeBase().Status.Indexes[0].Encoded)

	table := n.kubectl("get", "vqa")
	require.Regexp(t, `unirvqamodel\S*/tiny +True`, table)
	require.Regexp(t, `knowledgebase\S*/zoo +True +\w+ +4 +4`, table)
	require.Regexp(t, `endpoint\S*/zoo +True +Serving +1 +`+first.Release, table)

	status, _, err := send(http.MethodPost, n.url()+"/v1/answer", "", nil)
	require.NoError(t, err)
	require.Equal(t, http.StatusUnauthorized, status)

	n.setNotes("fish")
	require.NotEqual(t, first.Release, n.waitForFood("fish").Release)
	index := n.knowledgeBase().Status.Indexes[0]
	require.Equal(t, []int64{4, 1, 1}, []int64{index.Passages, index.Encoded, index.Removed})

	n.patch("vqaep/zoo", "{retrieval: {topK: 2}}")
	n.waitForAnswer("two passages are retrieved", func(r *answer.Result) bool { return len(r.Passages) == 2 })
	n.patch("vqaep/zoo", "{retrieval: {mode: Never}}")
	n.waitForAnswer("nothing is retrieved", func(r *answer.Result) bool { return !r.Retrieved })

	require.Equal(t, processes, n.processes())
}
