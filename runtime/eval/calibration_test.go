package eval

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"unirvqa.io/unirvqa/runtime/answer"
)

// scored takes "yes" for the right answer.
func scored(results ...answer.Result) *Report {
	var rows []Row
	for _, result := range results {
		rows = append(rows, newRow(Question{Answers: []string{"yes"}}, &result, 0))
	}
	return Summarize(rows)
}

func TestCalibrationErrorWeighsEachBinsGapAndLeavesOutWhatWasDeclined(t *testing.T) {
	declined := answer.Result{Confidence: 0.2, Declined: "Too unsure."}
	r := scored(
		answer.Result{Answer: "yes", Confidence: 1}, answer.Result{Answer: "no", Confidence: 0.9}, answer.Result{Answer: "yes", Confidence: 0.95},
		answer.Result{Answer: "yes", Confidence: 0.3}, declined)
	assert.InDelta(t, (3*(0.95-2.0/3)+0.7)/4, *r.CalibrationError, 1e-12)
	assert.Equal(t, Bin{0.3, 0.4, 1, 0.3, 1}, r.Calibration[0])
	assert.Equal(t, []float64{0.6, 0.2}, []float64{r.ExactMatch, r.Declined})
	assert.Equal(t, []Cut{{0.3, 0.8, 0.75}, {0.9, 0.6, 2.0 / 3}}, r.Cuts())
	assert.Nil(t, r.Top3)
	assert.Nil(t, scored(declined).CalibrationError)
}

func TestTop3IsThatOfTheGraphsChoices(t *testing.T) {
	choosing := func(a, b, c string) answer.Result {
		return answer.Result{Answer: a, Graph: &answer.GraphTrace{Top: []answer.Choice{{Answer: a}, {Answer: b}, {Answer: c}}}}
	}
	r := scored(choosing("yes", "b", "c"), choosing("a", "b", "Yes."), choosing("a", "yes", "c"), choosing("a", "b", "c"))
	assert.Equal(t, []float64{0.25, 0.75}, []float64{r.ExactMatch, *r.Top3})
}
