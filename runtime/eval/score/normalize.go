// Package score compares answers by the rules of the VQA benchmarks.
package score

import (
	"strings"
	"unicode"
)

var digits = map[string]string{
	"zero": "0", "one": "1", "two": "2", "three": "3", "four": "4", "five": "5",
	"six": "6", "seven": "7", "eight": "8", "nine": "9", "ten": "10",
}

// Normalize returns the form in which answers are compared: lower case, without
// articles, with digits for the number words up to ten, and with no punctuation
// but apostrophes, colons and decimal points. A plural is not its singular.
//
// As in VQA's own script, a mark that is dropped still parts words ("t-shirt" is
// "t shirt"), unless it is a full stop ("u.s.") or a comma in a number ("1,000").
func Normalize(answer string) string {
	return strings.Join(words(answer), " ")
}

func words(answer string) []string {
	var kept []string
	for word := range strings.FieldsSeq(dropPunctuation(strings.ToLower(answer))) {
		if digit, ok := digits[word]; ok {
			word = digit
		}
		if word != "a" && word != "an" && word != "the" {
			kept = append(kept, word)
		}
	}
	return kept
}

func dropPunctuation(text string) string {
	digitAt := func(i int) bool { return 0 <= i && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	var b strings.Builder
	for i, r := range text {
		switch {
		case r == '\'', r == '’':
			b.WriteByte('\'')
		case r == ':', r == '.' && digitAt(i+1):
			b.WriteRune(r)
		case r == '.', r == ',' && digitAt(i-1) && digitAt(i+1):
		case unicode.IsPunct(r), r <= unicode.MaxASCII && unicode.IsSymbol(r):
			b.WriteByte(' ')
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
