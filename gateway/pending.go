package gateway

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

func unavailable(format string, args ...any) error {
	return problem.New(http.StatusServiceUnavailable, format, args...).RetryAfter(5 * time.Second)
}

// expired is the problem for a request that has been held for too long.
func (rt *route) expired() error {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return unavailable("no pod took the request within %v: %s", rt.endpoint().Spec.Traffic.HoldTimeout.Duration, clip(rt.whyPending()))
}

// whyPending gives the most telling cause. It reads the pods themselves, since
// the manager, which writes conditions, may be down or behind.
func (rt *route) whyPending() string {
	endpoint := rt.endpoint()
	serving := endpoint.Status.Serving
	switch n := rt.readyPods(); {
	case serving == nil:
		return noRelease(endpoint)
	case n > 0:
		return fmt.Sprintf("every pod is busy (%d ready)", n)
	case rt.wakeError != nil:
		return rt.wakeError.Error()
	}
	for i := range rt.pods {
		if pod := &rt.pods[i]; pod.DeletionTimestamp == nil && pod.Annotations[v1alpha1.ModelAnnotation] == serving.Model {
			if why := podTrouble(pod); why != "" {
				return fmt.Sprintf("pod %s %s", pod.Name, why)
			}
		}
	}
	for _, b := range rt.backends {
		switch {
		case b.retired() || b.model != serving.Model:
		case b.state == nil:
			return fmt.Sprintf("pod %s does not answer yet: %v", b.name, b.probeError)
		case b.state.Releases[serving.ID].Error != "":
			return fmt.Sprintf("pod %s cannot open release %s: %s", b.name, serving.ID, b.state.Releases[serving.ID].Error)
		default:
			return fmt.Sprintf("pod %s is still opening release %s", b.name, serving.ID)
		}
	}
	return "no pod has started" + readiness(endpoint)
}

func noRelease(endpoint *v1alpha1.Endpoint) string {
	return "the Endpoint has no release yet" + readiness(endpoint)
}

// readiness returns the manager's word on an Endpoint that is not ready, to
// follow a clause.
func readiness(endpoint *v1alpha1.Endpoint) string {
	ready := meta.FindStatusCondition(endpoint.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status == "True" {
		return ""
	}
	return fmt.Sprintf(" (%s: %s)", ready.Reason, ready.Message)
}

// podTrouble says why a pod's container is not running, or returns "".
func podTrouble(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return fmt.Sprintf("is %s: %s", c.Reason, c.Message)
		}
	}
	for _, c := range pod.Status.ContainerStatuses {
		waiting, died := c.State.Waiting, c.LastTerminationState.Terminated
		switch {
		case waiting != nil && died != nil:
			return fmt.Sprintf("is in %s after %s (exit code %d)", waiting.Reason, died.Reason, died.ExitCode)
		case waiting != nil:
			return strings.TrimSuffix(fmt.Sprintf("is in %s: %s", waiting.Reason, waiting.Message), ": ")
		}
	}
	return ""
}

// clip shortens text that a tenant's pod may have written.
func clip(text string) string { return fmt.Sprintf("%.500s", strings.TrimSpace(text)) }
