package document

import "iter"

// Sentences yields where each sentence or line of a passage's text starts and ends, in bytes.
func Sentences(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start, end, previous := 0, 0, ""
		for word, breaks, rest := nextWord(text); word != ""; word, breaks, rest = nextWord(rest) {
			if breaks > 0 || gapBetween(previous, word, breaks) < wordGap {
				if previous != "" && !yield(start, end) {
					return
				}
				start = len(text) - len(rest) - len(word)
			}
			end, previous = len(text)-len(rest), word
		}
		if previous != "" {
			yield(start, end)
		}
	}
}
