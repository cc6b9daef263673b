package rollout

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/artifact"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func release(t require.TestingT, model, knowledge int, topK int32) *v1alpha1.Release {
	r, err := New(&v1alpha1.Bundle{Digest: artifact.Digest([]byte{byte(model)})},
		[]v1alpha1.Generation{{KnowledgeBase: "zoo", Digest: artifact.Digest([]byte{byte(model), byte(knowledge)})}},
		v1alpha1.Retrieval{Mode: "Adaptive", TopK: topK})
	require.NoError(t, err)
	return r
}

func TestIDFollowsContentAndNotOrder(t *testing.T) {
	bundle, retrieval := &v1alpha1.Bundle{Digest: artifact.Digest(nil)}, v1alpha1.Retrieval{Mode: "Always", TopK: 5}
	a, b := v1alpha1.Generation{KnowledgeBase: "a", Digest: artifact.Digest([]byte("a"))}, v1alpha1.Generation{KnowledgeBase: "b", Digest: artifact.Digest([]byte("b"))}
	id := func(generations ...v1alpha1.Generation) string {
		r, err := New(bundle, generations, retrieval)
		require.NoError(t, err)
		return r.ID
	}
	both := id(a, b)
	require.Equal(t, both, id(b, a))
	require.NotEqual(t, both, id(a))
	retrieval.Threshold = new(0.0)
	require.NotEqual(t, both, id(a, b))
}

// The plain model is the list of all promotions.
func TestStatusFollowsAPlainModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s v1alpha1.EndpointStatus
		var promoted []*v1alpha1.Release
		onTrial := func(act func()) func(*rapid.T) {
			return func(t *rapid.T) {
				if s.Trial == nil {
					t.Skip()
				}
				act()
			}
		}
		choose := func(t *rapid.T) {
			want := release(t, rapid.IntRange(0, 2).Draw(t, "model"), rapid.IntRange(0, 3).Draw(t, "knowledge"), rapid.Int32Range(1, 2).Draw(t, "topK"))
			old, pinned := s.Trial, rapid.Bool().Draw(t, "pinned")
			Choose(&s, want, pinned)
			switch {
			case s.Serving != nil && s.Serving.ID == want.ID:
				require.Nil(t, s.Trial)
			case s.Trial.Release.ID != want.ID:
				require.False(t, pinned, "a pin waits for nothing")
				require.Same(t, old, s.Trial)
				require.Equal(t, []any{want.Model, want.Retrieval}, []any{old.Release.Model, old.Release.Retrieval}, "only newer knowledge waits")
			case old != nil && old != s.Trial:
				require.Nil(t, s.Trial.Gate, "a score belongs to one release")
				require.Equal(t, old.Withdrawn != "" && old.Release.Model == want.Model, s.Trial.Withdrawn != "")
			}
		}
		promote := onTrial(func() {
			promoted = append(promoted, s.Trial.Release.DeepCopy())
			Promote(&s, metav1.Now())
		})
		t.Repeat(map[string]func(*rapid.T){
			"choose":   choose,
			"promote":  promote,
			"both":     func(t *rapid.T) { choose(t); promote(t) },
			"score":    onTrial(func() { s.Trial.Gate = &v1alpha1.GateResult{Score: 1} }),
			"offer":    onTrial(func() { s.Candidate, s.CanaryPercent = s.Trial.Release.DeepCopy(), 10 }),
			"withdraw": onTrial(func() { s.Trial.Withdrawn = "errors"; Hold(&s) }),
			"roll out": func(*rapid.T) { s.Previous = nil },
			"":         func(t *rapid.T) { checkStatus(t, &s, promoted) },
		})
	})
}

func checkStatus(t *rapid.T, s *v1alpha1.EndpointStatus, promoted []*v1alpha1.Release) {
	var want, got []string
	for _, r := range slices.Backward(promoted) {
		if !slices.Contains(want, r.ID) && len(want) < HistoryLength {
			want = append(want, r.ID)
			require.Subset(t, Trees(s), r.Trees(), "a listed release is kept from collection")
		}
	}
	for _, past := range s.History {
		got = append(got, past.ID)
	}
	require.Equal(t, want, got)
	if s.Candidate == nil {
		require.Zero(t, s.CanaryPercent)
	} else {
		require.Equal(t, &s.Trial.Release, s.Candidate)
	}
	if s.Trial != nil {
		require.Subset(t, Trees(s), s.Trial.Release.Trees())
	}
	if len(promoted) == 0 {
		return
	}
	require.Equal(t, promoted[len(promoted)-1], s.Serving)
	require.Equal(t, s.Serving, s.ReleasesFor(s.Serving.Model)[0])
	if s.Previous != nil {
		require.NotEqual(t, s.Serving.Model, s.Previous.Model)
	}
	if s.Candidate != nil {
		require.Contains(t, s.ReleasesFor(s.Candidate.Model), s.Candidate, "a pod has room for the candidate")
	}
}

func TestGate(t *testing.T) {
	for _, c := range []struct {
		floor, drop, score float64
		serving            *float64
		why                string
	}{
		{0, 0, 0, nil, ""},
		{0.5, 0, 0.5, nil, ""},
		{0.5, 1, 0.4, new(0.1), "exactMatch is 0.400, and minScore is 0.5"},
		{0, 0.1, 0.7, new(0.8), ""}, // 0.8 - 0.7 is a little over 0.1
		{0, 0.1, 0.6, new(0.8), "exactMatch fell from 0.800 to 0.600, and maxDrop is 0.1"},
	} {
		gate := &v1alpha1.Gate{Metric: "exactMatch", MinScore: c.floor, MaxDrop: c.drop}
		require.Equal(t, c.why, JudgeGate(gate, &v1alpha1.GateResult{Score: c.score, ServingScore: c.serving}))
	}
}

func TestCanary(t *testing.T) {
	seen := func(good, bad int, took time.Duration) (r report.Release) {
		for i := range good + bad {
			r.Count(took, i >= good)
		}
		return r
	}
	const quick, early, late = 100 * time.Millisecond, time.Second, time.Hour
	canary := &v1alpha1.Canary{Duration: metav1.Duration{Duration: time.Minute}, MinRequests: 20, MaxErrorRate: 0.1, MaxLatencyRatio: 2}
	usual := seen(100, 0, quick)
	for name, c := range map[string]struct {
		Traffic
		done bool
		why  string
	}{
		"good, but early":          {Traffic{seen(50, 0, quick), usual, early, false}, false, ""},
		"too few requests":         {Traffic{seen(19, 0, quick), usual, late, false}, false, ""},
		"errors that may even out": {Traffic{seen(0, 2, quick), usual, early, false}, false, ""},
		"errors that cannot":       {Traffic{seen(0, 3, quick), usual, early, false}, true, "3 of 3 requests failed"},
		"errors at the limit":      {Traffic{seen(90, 10, quick), usual, late, false}, true, ""},
		"slower, within the ratio": {Traffic{seen(20, 0, 17*quick/10), usual, late, false}, true, ""},
		"too slow":                 {Traffic{seen(20, 0, 3*quick), usual, late, false}, true, "latency rose"},
		"never called":             {Traffic{Elapsed: late}, true, ""},
		"gone idle":                {Traffic{seen(3, 0, quick), usual, late, true}, true, ""},
	} {
		done, why := JudgeCanary(canary, c.Traffic)
		require.Equal(t, []bool{c.done, c.why == ""}, []bool{done, why == ""}, name)
		require.Contains(t, why, c.why, name)
	}
}
