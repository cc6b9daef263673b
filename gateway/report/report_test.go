package report

import (
	"flag"
	"math"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"unirvqa.io/unirvqa/gateway/signing"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestMergedQuantilesAreWithinFivePercent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.Int64Range(int64(time.Millisecond), int64(5*time.Minute)), 1, 200).Draw(t, "times")
		var halves [2]Release
		for i, took := range times {
			halves[i%2].Count(time.Duration(took), false)
		}
		halves[0].merge(halves[1])
		slices.Sort(times)
		require.InEpsilon(t, times[int(math.Ceil(0.95*float64(len(times))))-1], int64(halves[0].Quantile(0.95)), 0.05)
	})
}

type fixedSource struct {
	load    Load
	release Release
}

func (s fixedSource) Loads() Loads                   { return Loads{"zoo": s.load} }
func (s fixedSource) Release(string, string) Release { return s.release }

func TestReportsAreSummedAndASilentGatewayIsAnErrorWhileReady(t *testing.T) {
	key, pods := signing.Generate(), fake.NewFakeClient()
	start := func(name string, source Source) (*httptest.Server, *corev1.Pod) {
		handler, err := Handler(source, key)
		require.NoError(t, err)
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		address := netip.MustParseAddrPort(server.Listener.Addr().String())
		pod := &corev1.Pod{
			Namespace: "system", Name: name, Labels: GatewayLabels,
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "metrics", ContainerPort: int32(address.Port())}}}}},
			Status: corev1.PodStatus{
				Phase: corev1.PodRunning, PodIP: address.Addr().String(),
				Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			},
		}
		require.NoError(t, pods.Create(t.Context(), pod))
		return server, pod
	}
	c := NewClient(pods, "system", key)
	_, err := c.Release(t.Context(), "zoo", "r")
	require.ErrorContains(t, err, "no gateway is ready")

	start("a", fixedSource{Load{1.5, time.Second}, Release{Open: 2, Requests: 10}})
	server, pod := start("b", fixedSource{Load{2, 3 * time.Second}, Release{Open: 1, Opening: 1, Requests: 5, Errors: 1}})
	loads, err := c.Loads(t.Context())
	require.NoError(t, err)
	require.Equal(t, Loads{"zoo": {3.5, time.Second}}, loads)
	release, err := c.Release(t.Context(), "zoo", "r")
	require.NoError(t, err)
	require.Equal(t, Release{Open: 1, Opening: 1, Requests: 15, Errors: 1}, release)
	_, err = NewClient(pods, "system", signing.Generate()).Loads(t.Context())
	require.ErrorContains(t, err, http.StatusText(http.StatusUnauthorized))

	server.Close()
	loads, err = c.Loads(t.Context())
	require.ErrorContains(t, err, "asking gateway b")
	require.Equal(t, 1.5, loads["zoo"].Concurrency)
	pod.Status.Conditions = nil
	require.NoError(t, pods.Status().Update(t.Context(), pod))
	_, err = c.Loads(t.Context())
	require.NoError(t, err)
}
