package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/auth"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/server"
)

func newNamespace() string { return "ns-" + strings.ToLower(rand.Text()[:8]) }

func TestKubernetesTokensNeedTheRightToCallThatEndpoint(t *testing.T) {
	ns, other := newNamespace(), newNamespace()
	zoo, farm := addEndpoint(t, ns, "zoo", ""), addEndpoint(t, ns, "farm", "")
	unwatched := addEndpoint(t, other, "zoo", "auth: {anonymous: true}")
	require.NoError(t, run("-n", ns, "apply", "-f", "../../config/samples/caller.yaml"))
	require.NoError(t, run("-n", ns, "create", "rolebinding", "viewer", "--clusterrole=unirvqa-viewer", "--serviceaccount="+ns+":viewer"))
	g := startGateway(t, "a", ns)
	search := func(endpoint, token string) string { return g.search(t.Context(), endpoint, token) }

	for _, c := range []struct{ status, token string }{
		{"401", ""},
		{"401", "made-up"},
		{"401", tokenOf(t, ns, "zoo-caller", "another-service")},
		{"403", tokenOf(t, ns, "viewer")},
		{"403", tokenOf(t, other, "zoo-caller")},
	} {
		refusal := search(ns+"/zoo", c.token)
		require.Equal(t, c.status, refusal[:3], refusal)
		for _, endpoint := range []string{ns + "/absent", "absent/zoo", other + "/zoo"} {
			require.Equal(t, refusal, search(endpoint, c.token))
		}
	}
	require.Contains(t, search(ns+"/farm", tokenOf(t, ns, "zoo-caller")), "403 ")
	require.Zero(t, replicas(t, zoo)+replicas(t, farm)+replicas(t, unwatched))

	startPod(t, zoo)
	for _, token := range []string{tokenOf(t, ns, "zoo-caller"), tokenOf(t, ns, "zoo-caller", auth.Audience)} {
		require.Contains(t, search(ns+"/zoo", token), `200 {"passages":[],"matches":[],"release":"r-1"}`)
		require.Contains(t, call(t.Context(), http.MethodGet, g.internal+report.Prefix+"loads", token), "401 ")
	}
}

// hold sends searches that wait for a pod, and returns once the gateway holds them.
func (g *replicaUnderTest) hold(ctx context.Context, t *testing.T, e *v1alpha1.Endpoint, count int) <-chan string {
	replies := make(chan string, count)
	for range count {
		go func() { replies <- g.search(ctx, e.Namespace+"/"+e.Name, "") }()
	}
	eventually(t, "they are held", func() bool {
		return g.hasMetric(fmt.Sprintf("held_requests{name=%q,namespace=%q} %d", e.Name, e.Namespace, count))
	})
	return replies
}

func TestTheLeaderScalesOnAllGatewaysLoadAndHandsOver(t *testing.T) {
	ns := newNamespace()
	const scaling = "auth: {anonymous: true}, scaling: {window: 6s, idleTimeout: 1s, "
	zoo := addEndpoint(t, ns, "zoo", scaling+"target: 2}")
	external := addEndpoint(t, ns, "external", scaling+"maxReplicas: 2, autoscaler: External}")
	foreign := addEndpoint(t, ns, "foreign", scaling+"minReplicas: 1}")
	disowned := deploymentOf(t, foreign)
	disowned.OwnerReferences = nil
	require.NoError(t, admin.Update(t.Context(), disowned))
	leader := startGateway(t, "a", ns)
	eventually(t, "the first gateway leads", func() bool { return leader.hasMetric("leader 1") })
	follower := startGateway(t, "b", ns)

	briefly, hangUp := context.WithCancel(t.Context())
	follower.hold(briefly, t, foreign, 1)
	follower.hold(briefly, t, external, 1)
	eventually(t, "a gateway that does not lead wakes it", func() bool { return replicas(t, external) == 1 })
	hangUp()
	require.NoError(t, admin.Patch(t.Context(), deploymentOf(t, external), client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"replicas": 5}}`))))

	first, second := leader.hold(t.Context(), t, zoo, 3), follower.hold(t.Context(), t, zoo, 3)
	eventually(t, "six requests get three pods", func() bool { return replicas(t, zoo) == 3 })
	require.True(t, follower.hasMetric("leader 0"))

	leader.signal()
	eventually(t, "the lease is handed over", func() bool { return follower.hasMetric("leader 1") })
	require.Contains(t, call(t.Context(), http.MethodGet, leader.internal+server.ReadyPath, ""), "draining")
	startPod(t, zoo)
	for range 3 {
		require.Contains(t, <-first, "200 ", "a draining gateway finishes what it holds")
		require.Contains(t, <-second, "200 ")
	}
	leader.stop()

	eventually(t, "the new leader scales to zero", func() bool { return replicas(t, zoo) == 0 })
	require.Equal(t, 5, replicas(t, external))
	require.Equal(t, 0, replicas(t, foreign))
}
