package eval

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
)

// recordOf takes an id, a question and the answer given for each row. The right answer is "yes".
func recordOf(rows ...[3]string) *Record {
	var all []Row
	for _, r := range rows {
		all = append(all, newRow(Question{ID: r[0], Question: r[1], Answers: []string{"yes"}}, &answer.Result{Answer: r[2]}, 0))
	}
	return &Record{Report: Summarize(all)}
}

func TestADiffScoresOnlyWhatBothRunsAsked(t *testing.T) {
	before := recordOf([3]string{"1", "a", "no"}, [3]string{"2", "b", "yes"}, [3]string{"3", "c", "no"}, [3]string{"4", "d", "yes"}, [3]string{"5", "e", "yes"})
	after := recordOf([3]string{"3", "c", "yes"}, [3]string{"2", "b", "maybe"}, [3]string{"1", "a", "yes"}, [3]string{"4", "reworded", "no"})
	after.Settings.TopK = 3
	d, err := NewDiff(before, after)
	require.NoError(t, err)
	assert.Equal(t, []Flip{{"3", "c", "no", "yes"}, {"1", "a", "no", "yes"}}, d.Fixed)
	assert.Equal(t, []Flip{{"2", "b", "yes", "maybe"}}, d.Broken)
	assert.Equal(t, []Change{{"top-k", "", "3"}}, d.Conditions)
	assert.Equal(t, []any{2, 1, 1.0 / 3, 2.0 / 3}, []any{d.OnlyBefore, d.OnlyAfter, d.Before.ExactMatch, d.After.ExactMatch})

	_, err = NewDiff(before, recordOf([3]string{"9", "a", "yes"}))
	assert.ErrorContains(t, err, "share no question")
}

func TestSignTest(t *testing.T) {
	assert.Equal(t, 1.0, signTest(0, 0))
	assert.Equal(t, 1.0, signTest(4, 4))
	assert.InDelta(t, 2.0/64, signTest(6, 0), 1e-12)
	assert.InDelta(t, 2*(1+10+45)/1024.0, signTest(2, 8), 1e-12)
	assert.InDelta(t, 0.0466, signTest(5100, 4900), 1e-4, "two standard deviations, where 2^-n underflows")
}
