package knowledge

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/document"
)

func TestReadingAheadKeepsTheOrderAndHoldsLittle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length, wanted := rapid.IntRange(0, 1000).Draw(t, "length"), rapid.IntRange(1, 1000).Draw(t, "wanted")
		text := strings.Repeat("a", rapid.SampledFrom([]int{1, 5000, aheadBytes}).Draw(t, "size"))
		faults := []error{nil, nil, io.ErrUnexpectedEOF}
		made, got, ended := 0, 0, false
		for doc, err := range readAhead(func(yield func(document.Document, error) bool) {
			for made < length && yield(document.Document{Passages: []document.Passage{{Text: text, Line: made}}}, faults[made%3]) {
				made++
			}
			ended = true
		}) {
			require.Equal(t, got, doc.Passages[0].Line)
			require.Equal(t, faults[got%3], err)
			if got++; got == wanted {
				break
			}
		}
		require.True(t, ended)
		require.Equal(t, min(length, wanted), got)
		require.LessOrEqual(t, (made-got)*len(text), 5*aheadBytes)
	})
}
