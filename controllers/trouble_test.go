package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
)

func ended(last corev1.ContainerStateTerminated) corev1.PodStatus {
	return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
		Name: "unirvqa", RestartCount: 3,
		State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: corev1.ContainerState{Terminated: &last},
	}}}
}

var (
	crashing      = ended(corev1.ContainerStateTerminated{ExitCode: 2, Message: "illegal instruction"})
	outOfMemory   = ended(corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"})
	unschedulable = corev1.PodStatus{Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "1 Insufficient nvidia.com/gpu"},
	}}
)

// sicken imports a model, and gives its pods the status from then on.
func (w *world) sicken(model ref, status corev1.PodStatus) {
	w.applyUsual(model)
	w.expect(model, healthy, v1alpha1.ReasonSucceeded)
	digest := w.bundle(model).Digest
	w.node.set(func() { w.node.sick[digest] = status })
}

func TestPodsTroubleShowsInACondition(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status        corev1.PodStatus
		verdict       verdict
		reason, cause string
	}{
		{crashing, failed, v1alpha1.ReasonCrashLoop, "exited with code 2: illegal instruction"},
		{outOfMemory, failed, v1alpha1.ReasonOutOfMemory, "raise resources.limits.memory from 3"},
		{unschedulable, progressing, v1alpha1.ReasonUnschedulable, "Insufficient nvidia.com/gpu"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			w := newWorld(t)
			w.sicken(tiny, c.status)
			w.applyUsual(notes, kb, ep)
			require.Contains(t, w.expect(ep, c.verdict, c.reason), c.cause)
			w.requireCondition(v1alpha1.ConditionReady, metav1.ConditionFalse, c.reason)

			w.scale(0)
			if c.verdict == failed {
				w.settle(ep)
				require.Contains(t, w.expect(ep, failed, c.reason), c.cause, "scaling to zero hides no failure")
				w.reconcileNow(ep)
			}
			w.expect(ep, healthy, v1alpha1.ReasonIdle)
		})
	}
}

func TestWakingIsHealthy(t *testing.T) {
	w := newWorld(t)
	w.serve()
	w.scale(0)
	w.expect(ep, healthy, v1alpha1.ReasonIdle)
	w.sicken(tiny, corev1.PodStatus{Phase: corev1.PodPending})
	w.scale(1)
	w.expect(ep, healthy, v1alpha1.ReasonStarting)
}

func TestBadModelNeverServesAndGoesWhenAGoodOneComes(t *testing.T) {
	w := newWorld(t)
	first := w.serve()
	w.sicken(other, crashing)
	w.patch(ep, "spec: {modelRef: {name: other}}")
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonCrashLoop), "is blocked")
	w.requireCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)
	require.Equal(t, first.Model, workload.Model(w.deployment(ep.name)))

	w.node.hold("import")
	w.patch(other, "spec: {precision: fp32}")
	w.node.finish(w.node.waiting("import", ""))
	good := w.next(first)
	require.Equal(t, w.bundle(other).Digest, good.Model)
	w.until("only the good model's Deployment is left", func() bool {
		left := w.deployments()
		return len(left) == 1 && workload.Model(&left[0]) == good.Model
	})
	require.Len(t, w.endpoint().Status.History, 2)
}

func TestBrokenPodsAreReplacedWithoutATrial(t *testing.T) {
	w := newWorld(t)
	w.sicken(tiny, crashing)
	w.applyUsual(other, notes, kb, ep)
	w.expect(ep, failed, v1alpha1.ReasonCrashLoop)
	bad := w.endpoint().Status.Serving
	w.patch(ep, "spec: {modelRef: {name: other}, canary: {duration: 1h}}")
	require.Equal(t, w.next(bad).Model, w.bundle(other).Digest)
}
