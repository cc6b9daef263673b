package eval

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheRecommendedThresholdLiesBetweenWhatReadingHelpsAndWhatItDoesNot(t *testing.T) {
	helped, harmed, unchanged := choice{new(0.2), false, true}, choice{new(0.9), true, false}, choice{new(0.6), true, true}
	r := recommend(slices.Repeat([]choice{helped, harmed, unchanged, unchanged}, 5), 0.95, 5)
	assert.Equal(t, Recommendation{Point: Point{0.4, 0.25, 1}, TopK: 5, InUse: Point{0.95, 1, 0.75}, HeldOut: new(1.0)}, r)
	assert.Contains(t, r.String(), "Use --threshold 0.4:")
	assert.Regexp(t, "^Keep --threshold 0.3:.*only a hint", recommend([]choice{helped, harmed}, 0.3, 5))
}

func TestAGainOnOneQuestionDoesNotSurviveHoldingItOut(t *testing.T) {
	r := recommend(append(slices.Repeat([]choice{{new(0.1), true, true}}, 19), choice{new(0.8), false, true}), 0.5, 5)
	assert.Equal(t, []float64{1, 0.95}, []float64{r.ExactMatch, *r.HeldOut})
}

func TestNoThresholdIsAsGoodAndRetrievesLess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		choices := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) choice {
			return choice{rapid.Ptr(rapid.SampledFrom(thresholds()), true).Draw(t, "from"), rapid.Bool().Draw(t, "kept"), rapid.Bool().Draw(t, "read")}
		}), 1, 200).Draw(t, "choices")
		got := bestPoint(choices)
		require.Equal(t, pointAt(choices, got.Threshold), got)
		for _, threshold := range thresholds() {
			other := pointAt(choices, threshold)
			require.LessOrEqual(t, other.ExactMatch, got.ExactMatch+recommendWithin+1e-9)
			require.False(t, other.RetrievalRate < got.RetrievalRate && other.ExactMatch >= got.ExactMatch, other)
		}
	})
}
