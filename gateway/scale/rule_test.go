package scale

import (
	"flag"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// simulation runs the rule once a second, on pods that are ready at once.
type simulation struct {
	history
	spec v1alpha1.Scaling
	last observation
}

func newSimulation(replicas int32) *simulation {
	return &simulation{
		spec: v1alpha1.Scaling{MaxReplicas: 10, Target: 2, Window: metav1.Duration{Duration: time.Minute}, IdleTimeout: metav1.Duration{Duration: 5 * time.Minute}},
		last: observation{now: time.Unix(1e9, 0), replicas: replicas},
	}
}

// run keeps up a load for some seconds, and returns the replicas at the end.
func (s *simulation) run(seconds int, concurrency float64) int32 {
	for o := &s.last; seconds > 0; seconds-- {
		o.now, o.watched, o.ready, o.load = o.now.Add(round), o.watched+round, o.replicas, nil
		if concurrency > 0 {
			o.load = &report.Load{Concurrency: concurrency}
		}
		o.replicas = s.decide(&s.spec, *o)
	}
	return s.last.replicas
}

func TestPodsFollowTheLoadAndGoWhenIdle(t *testing.T) {
	s := newSimulation(1)
	require.EqualValues(t, 1, s.run(120, 2), "the target is one pod's load")
	require.EqualValues(t, 2, s.run(120, 2.5))
	require.EqualValues(t, 8, s.run(6, 16), "a burst is met within the panic window")
	require.EqualValues(t, 8, s.run(54, 0), "nothing is taken away within a window of it")
	require.EqualValues(t, 1, s.run(245, 0), "the last pod stays for the idle time")
	require.EqualValues(t, 0, s.run(1, 0))
	require.EqualValues(t, 0, s.run(600, 0))
}

func TestABurstFromZeroIsNotDilutedByIdleness(t *testing.T) {
	s := newSimulation(0)
	s.run(600, 0)
	s.last.replicas = 1 // a gateway wakes it
	require.EqualValues(t, 6, s.run(1, 12))
	require.EqualValues(t, 10, s.run(6, 200), "up to the maximum")
}

func TestNoPodGoesUntilAllGatewaysAreHeardForAWindow(t *testing.T) {
	s := newSimulation(5) // as a new leader finds it
	s.spec.IdleTimeout.Duration = time.Second
	for range 10 {
		require.EqualValues(t, 5, s.run(59, 0))
		s.last.watched = 0
	}
	require.EqualValues(t, 7, s.run(1, 14), "pods are still added")
	require.EqualValues(t, 0, s.run(59, 0))
}

func TestAnyLoadKeepsToTheBoundsAndASteadyOneSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSimulation(rapid.Int32Range(1, 20).Draw(t, "replicas"))
		s.spec.MinReplicas, s.spec.Target = rapid.Int32Range(0, 10).Draw(t, "min"), rapid.Int32Range(1, 8).Draw(t, "target")
		s.spec.Window.Duration = time.Duration(rapid.IntRange(6, 30).Draw(t, "window")) * time.Second
		var load int
		for _, load = range rapid.SliceOfN(rapid.IntRange(1, 100), 1, 20).Draw(t, "loads") {
			got := s.run(rapid.IntRange(1, 10).Draw(t, "seconds"), float64(load))
			require.True(t, got >= max(1, s.spec.MinReplicas) && got <= s.spec.MaxReplicas, "%d replicas", got)
		}
		need := int32(math.Ceil(float64(load) / float64(s.spec.Target)))
		require.Equal(t, min(max(need, s.spec.MinReplicas), s.spec.MaxReplicas), s.run(100, float64(load)))
		require.Equal(t, s.spec.MinReplicas, s.run(300, 0))
	})
}
