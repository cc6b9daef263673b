package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// Trouble is why a pod does not run, in the terms of a condition.
type Trouble struct {
	Reason, Message string
	// Lasting is false for what often clears by itself, such as a lack of nodes.
	Lasting bool
}

// DiagnosePods returns the worst trouble among pods, or nil. Of equals, it
// takes the newest pod's.
func DiagnosePods(pods []corev1.Pod) *Trouble {
	pods = slices.Clone(pods)
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	var worst *Trouble
	for i := range pods {
		if t := diagnose(&pods[i]); t != nil && (worst == nil || t.Lasting && !worst.Lasting) {
			t.Message = "pod " + pods[i].Name + " " + t.Message
			worst = t
		}
	}
	return worst
}

// DiagnoseDeployment adds what only the Deployment knows: that its pods were
// refused, or that its rollout has run out of time.
func DiagnoseDeployment(d *appsv1.Deployment, pods []corev1.Pod) *Trouble {
	// An evicted pod lingers after it has been replaced.
	t := DiagnosePods(slices.DeleteFunc(slices.Clone(pods), func(p corev1.Pod) bool { return p.Status.Phase == corev1.PodFailed }))
	if d.Status.ObservedGeneration < d.Generation {
		return t
	}
	for _, c := range d.Status.Conditions {
		switch {
		case c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue:
			return &Trouble{v1alpha1.ReasonCannotStart, "Deployment " + d.Name + " cannot create a pod: " + c.Message, true}
		case c.Type == appsv1.DeploymentProgressing && c.Reason == "ProgressDeadlineExceeded" && t != nil:
			t.Lasting = true
		}
	}
	return t
}

func diagnose(p *corev1.Pod) *Trouble {
	if p.DeletionTimestamp != nil {
		return nil
	}
	if p.Status.Reason == "Evicted" {
		return &Trouble{v1alpha1.ReasonCannotStart, "was evicted: " + p.Status.Message, false}
	}
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return &Trouble{v1alpha1.ReasonUnschedulable, "cannot be scheduled: " + c.Message, false}
		}
	}
	for _, c := range p.Status.ContainerStatuses {
		if c.Ready {
			continue
		}
		if w := c.State.Waiting; w != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"}, w.Reason) {
			return &Trouble{v1alpha1.ReasonCannotStart, "cannot start: " + w.Reason + ": " + w.Message, w.Reason != "ErrImagePull"}
		}
		end := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		switch {
		case end == nil:
		case end.Reason == "OOMKilled":
			return &Trouble{v1alpha1.ReasonOutOfMemory, "was killed for lack of memory (OOMKilled)" + memoryAdvice(p), true}
		case end.ExitCode != 0:
			looping := c.RestartCount > 1 || c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff"
			return &Trouble{v1alpha1.ReasonCrashLoop, fmt.Sprintf("exited with code %d: %s", end.ExitCode, strings.TrimSpace(end.Message)), looping}
		}
	}
	return nil
}

func memoryAdvice(p *corev1.Pod) string {
	for _, c := range p.Spec.Containers {
		if limit, ok := c.Resources.Limits[corev1.ResourceMemory]; ok {
			return "; raise resources.limits.memory from " + limit.String()
		}
	}
	return "; raise resources.requests.memory"
}
