//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// scrape reads the metrics of pods, from the port that a PodMonitor names.
func scrape(t *testing.T, pods []corev1.Pod, portName string) (text string) {
	t.Helper()
	for _, pod := range pods {
		for _, port := range pod.Spec.Containers[0].Ports {
			if port.Name == portName {
				text += "\n" + kubectl(t, "get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:%d/proxy/metrics", pod.Namespace, pod.Name, port.ContainerPort))
			}
		}
	}
	return text
}

func TestMonitoringNamesRealMetricsAndLogsHoldNoQuestion(t *testing.T) {
	t.Parallel()
	n := serveTiny(t)
	status, _, err := send(http.MethodPost, n.url()+"/v1/answer", "", nil)
	require.NoError(t, err)
	require.Equal(t, http.StatusUnauthorized, status)

	waitForOperator(t)
	operator := pods(t, system, "app.kubernetes.io/name=unirvqa")
	series := scrape(t, operator, "metrics") + scrape(t, pods(t, n.namespace, v1alpha1.EndpointLabel), "http")
	require.Contains(t, kubectl(t, "kustomize", repository("config/monitoring")), "grafana_dashboard")
	for _, file := range []string{"config/monitoring/alerts.yaml", "config/monitoring/dashboard.json", "docs/operations.md", "docs/store.md"} {
		names := regexp.MustCompile(`\b(unirvqa|leader_election)_[a-z_]+`).FindAllString(string(readFile(t, file)), -1)
		require.NotEmpty(t, names, file)
		for _, name := range names {
			assert.True(t, regexp.MustCompile(`\n(# TYPE )?`+name+`[{ ]`).MatchString(series), "%s names %s, which no pod exports", file, name)
		}
	}

	for _, pod := range append(operator, pods(t, n.namespace, "")...) {
		log := kubectl(t, "-n", pod.Namespace, "logs", pod.Name)
		require.NotContains(t, log, question, pod.Name)
		require.NotContains(t, log, n.token, pod.Name)
		for line := range strings.Lines(log) {
			require.True(t, json.Valid([]byte(line)), "%s logged %s", pod.Name, line)
		}
	}
}
