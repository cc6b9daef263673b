package score

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNormalize(t *testing.T) {
	for answer, want := range map[string]string{
		"  The Red\tPanda. ": "red panda",
		"an apple, a pear!":  "apple pear",
		"Two":                "2",
		"ten or eleven":      "10 or eleven",
		"someone":            "someone",
		"theatre":            "theatre",
		"dogs":               "dogs",
		"McDonald’s":         "mcdonald's",
		"10:30":              "10:30",
		"3.5 kg.":            "3.5 kg",
		"U.S.A.":             "usa",
		"1,000":              "1000",
		"red,white":          "red white",
		"T-shirt":            "t shirt",
		"t - shirt":          "t shirt",
		"“$5” (50%)":         "5 50",
		"Café":               "café",
		"":                   "",
	} {
		assert.Equal(t, want, Normalize(answer), answer)
	}
}

func TestMetrics(t *testing.T) {
	for _, c := range []struct {
		answer   string
		accepted []string
		exact    bool
		vqa, f1  float64
	}{
		{"The dog", []string{"cat", "dog"}, true, 1. / 3, 1},
		{"two", []string{"2", "Two", "3"}, true, 2. / 3, 1},
		{"2", []string{"2", "2", "2", "2"}, true, 1, 1},
		{"dogs", []string{"dog"}, false, 0, 0},
		{"hot dog stand", []string{"dog", "hot dog"}, false, 0, 0.8},
		{"dog dog", []string{"dog"}, false, 0, 2. / 3},
		{"-0.01 mm", []string{"+0.01 mm", "0.01 mm"}, false, 0, 0.5},
		{"-40", []string{"−40", "–40"}, true, 2. / 3, 1},
		{"+5", []string{"5"}, true, 1. / 3, 1},
		{"M-8, 3-4", []string{"m 8 3 4"}, true, 1. / 3, 1},
		{"A", []string{"a"}, true, 1. / 3, 1},
		{"the", []string{"a"}, false, 0, 0},
		{"", []string{"a", ""}, false, 0, 0},
	} {
		assert.Equal(t, c.exact, ExactMatch(c.answer, c.accepted), c.answer)
		assert.InDelta(t, c.vqa, VQA(c.answer, c.accepted), 1e-12, c.answer)
		assert.InDelta(t, c.f1, TokenF1(c.answer, c.accepted), 1e-12, c.answer)
	}
}

func TestPseudoRelevant(t *testing.T) {
	const passage = "Kites have two Tails."
	assert.True(t, PseudoRelevant(passage, []string{"wing", "TAIL"}))
	assert.False(t, PseudoRelevant(passage, []string{"2", "a kite", ""}))
}

func TestScoresAgree(t *testing.T) {
	piece := rapid.SampledFrom([]string{"The", "a", "one", "1", "dog", "É", " ", " ", ".", ",", "-", "'", ":"})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		require.Equal(t, Normalize(a), Normalize(Normalize(a)))
		f1 := TokenF1(a, []string{b})
		require.Equal(t, f1, TokenF1(b, []string{a}))
		require.True(t, 0 <= f1 && f1 <= 1)
		require.Equal(t, ExactMatch(a, []string{b}), VQA(a, []string{b}) > 0)
		if ExactMatch(a, []string{b}) {
			require.Equal(t, 1.0, f1)
		}
	})
}

func TestOfficialVQAAveragesOverEachNineOfTenAnnotators(t *testing.T) {
	for agreeing, want := range []float64{0, 0.3, 0.6, 0.9, 1, 1} {
		accepted := strings.Fields(strings.Repeat("cat ", agreeing) + strings.Repeat("dog ", 10-agreeing))
		assert.InDelta(t, want, OfficialVQA("Cat", accepted), 1e-9)
	}
}

func TestInRange(t *testing.T) {
	for answer, want := range map[string]bool{
		"900": true, "about 1,100.0 m": true, "1e3": true, "1101": false, "-1000": false, "many": false, "1e999": false,
		"950-1000": true, "900 to 1300": true, "900-1301": false, "0 to 5000": false, "1000 m (3 km)": true,
	} {
		assert.Equal(t, want, InRange(answer, 900, 1100), answer)
	}
}
