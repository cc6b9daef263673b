//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

var idleFigures = flag.String("idle", "", "measure 500 idle Endpoints, and write the figures to this file")

// TestIdleFigures is the body of hack/bench-idle.
func TestIdleFigures(t *testing.T) {
	if *idleFigures == "" || !onNode {
		t.Skip("`make bench-idle` runs it")
	}
	const namespaces, each, watch, mostMB = 5, 100, 2 * time.Minute, 200
	for range namespaces {
		newTenant(t).applyIdle(each)
	}
	for idle := 0; idle < namespaces*each; {
		before := idle
		eventually(t, fmt.Sprintf("more than %d Endpoints are idle", before), func() error {
			time.Sleep(5 * time.Second)
			if idle = strings.Count(kubectl(t, "get", "vqaep", "-A"), v1alpha1.ReasonIdle); idle <= before {
				return fmt.Errorf("%d are", idle)
			}
			return nil
		})
	}
	eventually(t, "their pods are gone", func() error {
		if left := kubectl(t, "get", "pods", "-A", "-l", v1alpha1.EndpointLabel, "-o", "name"); left != "" {
			return fmt.Errorf("%d are left", strings.Count(left, "pod/"))
		}
		return nil
	})
	time.Sleep(15 * time.Second) // for the last statuses and events

	before := apiWrites(t)
	time.Sleep(watch)
	writes, upkeep := 0, ""
	after := apiWrites(t)
	for _, resource := range slices.Sorted(maps.Keys(after)) {
		switch n := after[resource] - before[resource]; {
		case n == 0:
		case slices.Contains([]string{"leases", "tokenreviews", "subjectaccessreviews", "nodes"}, resource):
			upkeep += fmt.Sprintf(" %s %d", resource, n)
		default:
			writes += n
			t.Logf("%d writes of %s", n, resource)
		}
	}
	grown := peakMB(t, "controllers")
	kubectl(t, "-n", system, "delete", "pod", "-l", "app.kubernetes.io/component=manager")
	waitForOperator(t)
	time.Sleep(20 * time.Second) // it reads everything at once, and collects
	restarted := peakMB(t, "controllers")

	verdict := "met"
	if writes > 0 || max(grown, restarted) >= mostMB {
		verdict = "MISSED"
		t.Fail()
	}
	require.NoError(t, os.WriteFile(*idleFigures, fmt.Appendf(nil, `API writes in %v, by the whole cluster: %d (target 0)
  not counted, since they go on with no Endpoint too:%s
manager's peak resident memory, from creating them on: %d MB (target under %d)
manager's peak resident memory, after a restart: %d MB (target under %[5]d)
gateway's peak resident memory: %[7]d MB
%d idle Endpoints: %d writes, %d MB: %s
`, watch, writes, upkeep, grown, mostMB, restarted, peakMB(t, "gateway"), namespaces*each, writes, max(grown, restarted), verdict), 0o644))
}

// applyIdle adds Endpoints that soon go to zero. Their first pod is kept
// pending, since one node cannot run them all.
func (n *tenant) applyIdle(count int) {
	n.applyTiny()
	n.kubectl("delete", "vqaep/zoo")
	n.patch("vqakb/zoo", "{interval: 30s}")
	var manifests []string
	for i := range count {
		manifests = append(manifests, fmt.Sprintf(`
apiVersion: unirvqa.io/v1alpha1
kind: Endpoint
metadata: {name: zoo-%d}
spec:
  modelRef: {name: tiny}
  knowledgeBaseRefs: [{name: zoo}]
  scaling: {idleTimeout: 1s, window: 6s}
  pod: {nodeSelector: {pool: absent}}`, i))
	}
	n.apply("%s", strings.Join(manifests, "\n---"))
}

// apiWrites counts the API server's calls that were not reads, by resource.
func apiWrites(t *testing.T) map[string]int {
	counts := map[string]int{}
	series := regexp.MustCompile(`(?m)^apiserver_request_total\{.*[,]resource="([^"]*)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE|DELETECOLLECTION)".*\} (\S+)$`)
	for _, match := range series.FindAllStringSubmatch(kubectl(t, "get", "--raw", "/metrics"), -1) {
		count, err := strconv.ParseFloat(match[2], 64)
		require.NoError(t, err)
		counts[match[1]] += int(count)
	}
	require.NotZero(t, counts["deployments"])
	return counts
}

// process gives the folder in /proc of the node's process `PROGRAM COMMAND`.
func process(t *testing.T, program, command string) string {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		if args, _ := os.ReadFile(dir + "/cmdline"); strings.HasPrefix(string(args), "/usr/local/bin/"+program+"\x00"+command) {
			return dir
		}
	}
	t.Fatalf("no process runs %s %s", program, command)
	return ""
}

// numberIn reads the number that a pattern's group matches.
func numberIn(t *testing.T, text, pattern string) int {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, match, "%s in %s", pattern, text)
	number, err := strconv.ParseFloat(match[1], 64)
	require.NoError(t, err)
	return int(number)
}

// peakMB reads the high-water mark of `manager COMMAND`.
func peakMB(t *testing.T, command string) int {
	status, err := os.ReadFile(process(t, "manager", command) + "/status")
	require.NoError(t, err)
	return numberIn(t, string(status), `VmHWM:\s*(\d+)`) * 1024 / 1e6
}
