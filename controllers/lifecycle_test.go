package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

var orders = [][]ref{{tiny, kb, ep}, {tiny, ep, kb}, {kb, tiny, ep}, {kb, ep, tiny}, {ep, tiny, kb}, {ep, kb, tiny}}

func (w *world) expectNothingLeft() {
	w.t.Helper()
	w.eventually(func() error {
		stored, err := w.store.Manager().Namespaces(w.ctx)
		if left := len(w.jobs("")) + len(w.deployments()) + len(stored); left > 0 {
			return fmt.Errorf("%d Jobs, Deployments and stored namespaces are left", left)
		}
		return err
	})
}

func TestKindsApplyAndDeleteInAnyOrder(t *testing.T) {
	t.Parallel()
	for _, order := range orders {
		t.Run(order[0].kind+"-"+order[1].kind, func(t *testing.T) {
			w := newWorld(t)
			w.applyUsual(notes)
			for i, r := range order[:2] {
				w.applyUsual(r)
				if slices.Contains(order[:i+1], ep) {
					lacking := kb
					if !slices.Contains(order[:i+1], tiny) {
						lacking = tiny
					}
					w.until("the Endpoint names the missing "+lacking.kind, func() bool {
						return strings.HasPrefix(w.expect(ep, progressing, v1alpha1.ReasonMissingReference), fmt.Sprintf("%s %q does not exist", lacking.kind, lacking.name))
					})
				}
			}
			w.applyUsual(order[2])
			w.expect(ep, healthy, v1alpha1.ReasonServing)
			w.expect(kb, healthy, v1alpha1.ReasonSucceeded)
			w.expect(tiny, healthy, v1alpha1.ReasonSucceeded)
			require.Equal(t, []int{1, 1}, []int{w.node.runs("import"), w.node.runs("build")})

			for i, r := range order {
				w.delete(r)
				if slices.Contains(order[i+1:], ep) {
					w.expect(ep, progressing, v1alpha1.ReasonMissingReference)
					w.requireCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)
					require.Empty(t, w.lacks(w.endpoint().Status.Serving.Trees()...))
				}
			}
			w.expectNothingLeft()
		})
	}
}

func TestBrokenStoreStopsNeitherServingNorDeletion(t *testing.T) {
	w := newWorld(t)
	w.serve()
	w.storeBroken.Store(true)
	w.expect(tiny, progressing, v1alpha1.ReasonStoreUnavailable)
	w.feedCats("fish")
	w.expect(kb, progressing, v1alpha1.ReasonStoreUnavailable)
	w.requireCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)

	for _, r := range orders[0] {
		w.delete(r)
	}
	w.until("the workloads are gone", func() bool { return len(w.jobs(""))+len(w.deployments()) == 0 })
	w.storeBroken.Store(false)
	w.expectNothingLeft()
}

func TestDeletionIsCollectedByTheNextManager(t *testing.T) {
	w := newWorld(t)
	w.serve()
	w.stopManager()
	for _, r := range orders[0] {
		w.delete(r)
	}
	w.startManager()
	w.expectNothingLeft()
}

func TestReapplyingWhileScalingChangesNoGeneration(t *testing.T) {
	w := newWorld(t)
	release := w.serve()
	template := w.deployment(ep.name).Spec.Template
	for _, replicas := range []int{0, 1, 5, 1, 0, 3} {
		w.scale(replicas)
		w.applyUsual(tiny, notes, kb, ep)
		w.until("the status counts the pods", func() bool { return int(*w.endpoint().Status.ReadyReplicas) == replicas })
		if replicas == 0 {
			w.expect(ep, healthy, v1alpha1.ReasonIdle)
		}
	}
	w.settle(tiny, kb, ep)
	for _, r := range orders[0] {
		u := get(w, r.name, w.object(r, ""))
		require.EqualValues(t, 1, u.GetGeneration(), r)
		for _, owner := range u.GetManagedFields() {
			require.True(t, owner.Subresource == "status" || !strings.Contains(owner.FieldsV1.GetRawString(), "f:spec") || owner.Manager == "test", "%+v", owner)
		}
	}
	d := w.deployment(ep.name)
	require.EqualValues(t, 3, *d.Spec.Replicas)
	require.Equal(t, template, d.Spec.Template)
	require.Equal(t, release, w.endpoint().Status.Serving)
}

func TestSettledObjectsCauseNoWritesEvenAfterARestart(t *testing.T) {
	w := newWorld(t)
	w.apply(ref{"Secret", "keys"}, "stringData: {app: 0123456789abcdef0123456789abcdef}")
	w.serve()
	// Each of these is stored in another form than it is sent in, or is polled.
	w.patch(ep, `spec: {auth: {apiKeySecretRef: {name: keys}}, cache: {claimName: cache},
  pod: {tolerations: [{key: spot, operator: Exists}], resources: {requests: {cpu: "0.0005"}, limits: {memory: "1.5Gi"}}}}`)
	w.scale(0)
	w.expect(ep, healthy, v1alpha1.ReasonIdle)
	w.settle(tiny, kb, ep)

	w.stopManager()
	writes := w.writes.Load()
	w.startManager()
	w.settle(tiny, kb, ep)
	require.Equal(t, writes, w.writes.Load())
}

func TestLongestNamesWork(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("a", 46) + "." + strings.Repeat("b", 16)
	model, base, endpoint := ref{tiny.kind, long}, ref{kb.kind, long}, ref{ep.kind, long}
	w.applyUsual(notes, other)
	w.apply(model, usual[tiny])
	w.apply(base, usual[kb])
	w.apply(endpoint, fmt.Sprintf("spec: {modelRef: {name: %s}, knowledgeBaseRefs: [{name: %[1]s}], gate: {configMap: {name: golden}, maxDrop: 1}}", long))
	w.setGolden("anything")
	w.expect(endpoint, healthy, v1alpha1.ReasonServing)
	w.patch(endpoint, "spec: {modelRef: {name: other}}")
	w.expect(endpoint, healthy, v1alpha1.ReasonServing)
	require.Len(t, get(w, long, &v1alpha1.Endpoint{}).Status.History, 2)
}

func TestDeploymentIsRepairedButNeverTakenOver(t *testing.T) {
	w := newWorld(t)
	theirs := ref{"Deployment", ep.name}
	w.apply(theirs, "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: web, image: web}]}}}")
	w.applyUsual(tiny, notes, kb, ep)
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonNameTaken), `Deployment "zoo"`)
	require.EqualValues(t, 1, w.deployment(ep.name).Generation)

	w.delete(theirs)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	template := w.deployment(ep.name).Spec.Template
	w.patch(theirs, "spec: {template: {spec: {containers: [{name: unirvqa, image: edited}]}}}")
	w.until("the edit is undone", func() bool { return w.deployment(ep.name).Spec.Template.Spec.Containers[0].Image != "edited" })
	require.Equal(t, template, w.deployment(ep.name).Spec.Template)

	w.delete(theirs)
	w.until("it is made again", func() bool { return len(w.deployments()) == 1 })
}

func TestEndpointMadeAgainWaitsForItsOldDeployment(t *testing.T) {
	w := newWorld(t)
	w.serve()
	old := ref{"Deployment", ep.name}
	w.patch(old, "metadata: {finalizers: [example.org/slow]}")
	w.delete(ep)
	w.until("it is being collected", func() bool { return w.deployment(ep.name).DeletionTimestamp != nil })
	w.applyUsual(ep)
	w.until("the new Endpoint waits", func() bool {
		return strings.Contains(w.expect(ep, progressing, v1alpha1.ReasonStarting), "a deleted Endpoint")
	})
	w.patch(old, "metadata: {finalizers: null}")
	w.expect(ep, healthy, v1alpha1.ReasonServing)
}

func TestSuspendHoldsEachKind(t *testing.T) {
	w := newWorld(t)
	first := w.serve()
	suspend := func(r ref, on bool) { w.patch(r, "spec: {suspend: %v}", on) }

	suspend(kb, true)
	w.expect(kb, suspended, v1alpha1.ReasonSucceeded)
	w.feedCats("fish")
	w.patch(tiny, "spec: {suspend: true, precision: fp32}")
	w.expect(tiny, suspended, v1alpha1.ReasonSucceeded)
	w.patch(ep, "spec: {suspend: true, retrieval: {topK: 2}}")
	w.expect(ep, suspended, v1alpha1.ReasonServing)
	w.requireCondition(v1alpha1.ConditionUpToDate, metav1.ConditionUnknown, v1alpha1.ReasonSuspended)

	suspend(kb, false)
	w.expect(kb, healthy, v1alpha1.ReasonSucceeded)
	w.settle(tiny, kb, ep)
	require.Equal(t, []int{1, 2}, []int{w.node.runs("import"), w.node.runs("build")})
	require.Equal(t, first, w.endpoint().Status.Serving)

	suspend(kb, true)
	w.expect(kb, suspended, v1alpha1.ReasonSucceeded)
	w.feedCats("birds")
	suspend(ep, false)
	second := w.next(first)
	require.Equal(t, []any{first.Model, int32(2), 2}, []any{second.Model, second.Retrieval.TopK, w.node.runs("build")})

	suspend(tiny, false)
	require.NotEqual(t, first.Model, w.next(second).Model)
}

func TestAPIKeysFollowTheirSecretEvenWhileSuspended(t *testing.T) {
	w := newWorld(t)
	w.serve()
	const key = "0123456789abcdef0123456789abcdef"
	secret := ref{"Secret", "keys"}
	w.patch(ep, "spec: {auth: {apiKeySecretRef: {name: keys}}}")
	require.Contains(t, w.expect(ep, progressing, v1alpha1.ReasonMissingReference), `Secret "keys"`)

	w.apply(secret, "stringData: {app: "+key+", weak: abc}")
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonInvalidReference), `"weak"`)
	e := w.endpoint()
	require.Equal(t, []v1alpha1.APIKey{{Name: "app", Digest: w.key.Digest(string(e.UID), key)}}, e.Status.APIKeys)

	w.patch(ep, "spec: {suspend: true}")
	w.delete(secret)
	w.until("the key is revoked", func() bool { return w.endpoint().Status.APIKeys == nil })
}

func TestMetricsAndEventsFollowTheObjects(t *testing.T) {
	w := newWorld(t)
	w.serve()
	w.expectEvent(tiny, corev1.EventTypeNormal, v1alpha1.ReasonImporting)
	w.expectEvent(kb, corev1.EventTypeNormal, v1alpha1.ReasonSucceeded)
	w.expectEvent(ep, corev1.EventTypeNormal, v1alpha1.ReasonPromoted)
	require.NoError(t, testutil.GatherAndCompare(w.metrics, strings.NewReader(`
# HELP unirvqa_index_passages Passages in a knowledge base's index.
# TYPE unirvqa_index_passages gauge
unirvqa_index_passages{name="zoo",namespace="`+w.namespace+`"} 2
`), "unirvqa_index_passages"))

	for _, r := range orders[0] {
		w.delete(r)
	}
	w.until("no series is left", func() bool {
		count, err := testutil.GatherAndCount(w.metrics)
		return err == nil && count == 0
	})
}
