//go:build e2e

package e2e

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/cluster"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/answer"
)

// TestTraffic goes through two gateways that have TLS from a Secret.
func TestTraffic(t *testing.T) {
	if !onNode {
		t.Skip("it reaches Services and pods, and kills a container")
	}
	install(t)
	const name = "unirvqa-gateway." + system + ".svc"
	chain, key, err := cert.GenerateSelfSignedCertKey(name, nil, nil)
	require.NoError(t, err)
	roots, err := cert.NewPoolFromBytes(chain)
	require.NoError(t, err)
	_, err = tryKubectl(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, stringData: {tls.crt: %q, tls.key: %q}}`, chain, key),
		"-n", system, "apply", "-f", "-")
	require.NoError(t, err)
	reinstall(t, "gateway: {replicas: 2, tlsSecret: tls}")
	zoo := serveTraffic(t, &tls.Config{RootCAs: roots, ServerName: name})
	require.Equal(t, "https://"+name+"/"+zoo.namespace+"/zoo", zoo.status().URL)

	t.Run("Beside", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, served){"Waking": trafficWaking, "Credentials": trafficCredentials, "HPA": trafficHPA} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, zoo)
			})
		}
	})
	t.Run("Draining", func(t *testing.T) { trafficDraining(t, zoo) })
	requests, failures := trafficThroughChanges(zoo, 1000)
	// The node's network, not a gateway, loses a connection that it sends to a dead
	// address. One is let pass here; the benchmark counts it.
	if i := slices.IndexFunc(failures, func(err error) bool { return errors.Is(err, syscall.EHOSTUNREACH) }); i >= 0 {
		t.Log(failures[i])
		failures = slices.Delete(failures, i, i+1)
	}
	require.Empty(t, failures[:min(len(failures), 10)], "%d of %d requests failed", len(failures), requests)

	kubectl(t, "-n", system, "scale", "deployment/unirvqa-manager", "--replicas=0")
	kubectl(t, "-n", system, "delete", "pods", "-l", managerPods)
	require.NoError(t, zoo.caller().try(), "waking needs no manager")
}

// wakeRepeatedly sends one request from zero, again and again, and returns the failures.
func wakeRepeatedly(s served, times int) (failures []error) {
	before := s.metric("cold_start_seconds_count")
	for range times {
		s.sleep()
		if err := s.caller().try(); err != nil {
			failures = append(failures, err)
		}
	}
	require.EqualValues(s.t, times-len(failures), s.metric("cold_start_seconds_count")-before, "a cold start gives one sample")
	return failures
}

func trafficWaking(t *testing.T, zoo served) {
	s := zoo.sibling(t, "waking", "scaling: {maxReplicas: 2}")
	require.Empty(t, wakeRepeatedly(s, 3))
	s.sleep()
	require.NoError(t, s.caller().burst(200)())
}

func trafficCredentials(t *testing.T, zoo served) {
	const oldKey, newKey = "old-0123456789abcdef", "new-0123456789abcdef"
	zoo.in(t).kubectl("create", "secret", "generic", "keys", "--from-literal=app="+oldKey)
	s := zoo.sibling(t, "keyed", "auth: {apiKeySecretRef: {name: keys}}")
	with := func(token string) caller {
		c := s.caller()
		c.token = token
		return c
	}
	s.sleep()
	for token, status := range map[string]string{"": "status 401", newKey: "status 401", s.kubectl("create", "token", "default"): "status 403"} {
		absent := with(token)
		absent.url += "-absent"
		require.ErrorContains(t, absent.try(), status)
		require.Equal(t, absent.try(), with(token).try())
	}
	require.Zero(t, *s.deployment().Spec.Replicas)

	require.NoError(t, with(s.kubectl("create", "token", "caller", "--audience", "unirvqa")).try())
	require.NoError(t, with(oldKey).try())
	s.kubectl("patch", "secret/keys", "-p", "stringData: {app: "+newKey+"}")
	eventually(t, "the new key works", with(newKey).try)
	eventually(t, "the old key does not", func() error {
		if err := with(oldKey).try(); err == nil || !strings.Contains(err.Error(), "status 401") {
			return fmt.Errorf("it gives %w", err)
		}
		return nil
	})

	for _, token := range []string{"", newKey, s.token} {
		around := with(token)
		around.url = report.URL(&s.pods()[0], "http", v1alpha1.PodPort)
		around.header = http.Header{"Unirvqa-Release": {s.status().Serving.ID}}
		require.ErrorContains(t, around.try(), "a pod answers only the gateway")
	}
}

// The cluster has no metrics, but an HPA enforces its minimum without any.
func trafficHPA(t *testing.T, zoo served) {
	s := zoo.sibling(t, "external", "scaling: {autoscaler: External, maxReplicas: 1}")
	s.sleep()
	require.NoError(t, s.caller().try(), "waking stays with the gateway")
	s.kubectl("autoscale", "deployment/"+s.name, "--min=2", "--max=3")
	s.waitForPods(2)
	require.NoError(t, s.caller().try())
}

// Requests are held by a pod that cannot be placed, until every gateway that
// holds them has closed its port.
func trafficDraining(t *testing.T, zoo served) {
	s := zoo.sibling(t, "draining", "traffic: {holdTimeout: 1s}")
	s.sleep()
	s.change("{pod: {nodeSelector: {nowhere: 'true'}}}")
	s.kubectl("wait", "deployment/"+s.name, "--timeout="+patience.String(), "--for=jsonpath={.spec.template.spec.nodeSelector.nowhere}=true")
	eventually(t, "an expired request is told why", func() error {
		if err := s.caller().try(); !regexp.MustCompile(`status 503, Retry-After "5".*is Unschedulable`).MatchString(fmt.Sprint(err)) {
			return fmt.Errorf("it gives %w", err)
		}
		return nil
	})

	s.change("{traffic: {holdTimeout: 2m}}")
	s.waitFor("vqaep/"+s.name, v1alpha1.ConditionReady, v1alpha1.ReasonUnschedulable)
	const held = 20
	wait := s.caller().burst(held)
	eventually(t, "all are held", func() error {
		if got := s.metric("held_requests"); got != held {
			return fmt.Errorf("%v are", got)
		}
		return nil
	})
	old := pods(t, system, gatewayPods)
	kubectl(t, "-n", system, "delete", "pods", "-l", gatewayPods, "--wait=false")
	for _, gateway := range old {
		eventually(t, "a gateway has closed its port", func() error {
			conn, err := net.DialTimeout("tcp", strings.TrimPrefix(report.URL(&gateway, "http", 0), "http://"), patience/60)
			if err != nil {
				return nil
			}
			return errors.Join(errors.New("it is open"), conn.Close())
		})
	}
	s.change("{pod: {nodeSelector: null}}")
	require.NoError(t, wait())
	waitForOperator(t)
}

// trafficThroughChanges keeps up a load while everything changes, and for at
// least so many requests.
func trafficThroughChanges(s served, atLeast int64) (requests int64, failures []error) {
	t := s.t
	s.applyModel("other", otherRepo)
	s.change("{canary: {percent: 20, duration: 2s, maxLatencyRatio: 1000}}")
	s.change("{scaling: {minReplicas: 0, maxReplicas: 2, target: 1, window: 6s, idleTimeout: 1s}}")
	s.waitForPods(0)
	l := s.startLoad(4)
	first := l.waitFor(t, "it wakes", func(*answer.Result) bool { return true })
	s.waitForPods(2)

	s.setNotes("fish")
	reindexed := l.waitFor(t, "the new index answers", func(r *answer.Result) bool { return food(r) == "fish" })
	require.Equal(t, first.Guess, reindexed.Guess)

	rolledOut := func(what string, wanted func(*answer.Result) bool) *answer.Result {
		return l.waitFor(t, what, func(r *answer.Result) bool {
			return wanted(r) && r.Release == s.status().Serving.ID
		})
	}
	s.change("{modelRef: {name: other}}")
	changed := rolledOut("the new model is promoted from its canary", func(r *answer.Result) bool { return r.Release != reindexed.Release })
	require.NotEqual(t, first.Guess, changed.Guess)
	require.Equal(t, "fish", food(changed))
	s.waitForPods(2)

	s.change("{release: " + first.Release + "}")
	rolledOut("the first release is back", func(r *answer.Result) bool { return r.Release == first.Release })
	s.waitForPods(2)

	victim := s.pods()[0]
	_, err := command("", "ctr", "task", "kill", "--signal=SIGKILL", strings.TrimPrefix(victim.Status.ContainerStatuses[0].ContainerID, "containerd://"))
	require.NoError(t, err)
	s.kubectl("delete", "pod", victim.Name)
	s.waitForPods(2)

	generation := s.deployment().Generation
	leader := kubectl(t, "-n", system, "get", "lease", cluster.LeaseName, "-o", "jsonpath={.spec.holderIdentity}")
	kubectl(t, "-n", system, "delete", "pods", "-l", managerPods, "--force", "--grace-period=0")
	kubectl(t, "-n", system, "delete", "pod", leader)
	waitForOperator(t)
	l.waitFor(t, "enough requests are made", func(*answer.Result) bool { return l.requests.Load() >= atLeast })
	require.Equal(t, generation, s.deployment().Generation, "the restarts took no pod away")

	l.callers.Store(1)
	s.waitForPods(1)
	l.stop()
	s.waitForPods(0)
	require.Len(t, l.first, 3)
	t.Logf("%d requests", l.requests.Load())
	return l.requests.Load(), l.failures
}
