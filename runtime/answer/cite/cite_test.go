package cite

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/answer"
)

func TestPiecesKeepTheTextAndMarkJustTheSpans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, place := rapid.String().Draw(t, "text"), rapid.IntRange(-2, 20)
		marks := rapid.SliceOf(rapid.Custom(func(t *rapid.T) answer.Span {
			start := place.Draw(t, "start")
			return answer.Span{Start: start, End: start + rapid.IntRange(0, 8).Draw(t, "length")}
		})).Draw(t, "marks")
		var joined []rune
		for _, piece := range Pieces(text, marks) {
			for _, r := range piece.Text {
				at := len(joined)
				require.Equal(t, slices.ContainsFunc(marks, func(m answer.Span) bool { return m.Start <= at && at < m.End }), piece.Marked)
				joined = append(joined, r)
			}
		}
		require.Equal(t, text, string(joined))
	})
}
