package grounding

import (
	"regexp"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/eval/score"
)

var (
	verbEnding = regexp.MustCompile(`^(.*[aeiouy].*)(?:ing|ed)$`)
	// lostItsE matches one short syllable, as "riding" leaves of "ride".
	lostItsE    = regexp.MustCompile(`^[^aeiou]*[aeiou]([^aeiouwxy]|th)$`)
	keptDoubled = "lsfz"
)

// termOf is the same for the forms of a word, and empty for a stop word.
func termOf(word string) string {
	term := concept.Key(word)
	if m := verbEnding.FindStringSubmatch(term); m != nil && len(m[1]) > 1 && !strings.HasSuffix(m[1], "e") {
		term = m[1]
		switch last := len(term) - 1; {
		case term[last] == term[last-1] && !strings.Contains(keptDoubled, term[last:]):
			term = term[:last]
		case term[last] == 'y':
			term = term[:last] + "i"
		case lostItsE.MatchString(term):
			term += "e"
		}
	}
	if bare := strings.TrimSuffix(term, "e"); len(bare) > 2 && !lostItsE.MatchString(bare) { // a plane is no plan
		return bare
	}
	return term
}

// termsOf gives the distinct terms of some words.
func termsOf(words string, term func(string) string) (terms []string) {
	for word := range strings.FieldsSeq(words) {
		if t := term(word); t != "" && !slices.Contains(terms, t) {
			terms = append(terms, t)
		}
	}
	return terms
}

func textTerms(text string) []string { return termsOf(score.Normalize(text), termOf) }

// Telling gives a text's words in lower case, without the stop words.
func Telling(text string) []string {
	return slices.DeleteFunc(strings.Fields(score.Normalize(text)), func(word string) bool { return concept.Key(word) == "" })
}
