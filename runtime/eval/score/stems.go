package score

import (
	"slices"
	"strings"
)

// Stems gives a text's words without articles, spelled alike in singular and plural.
func Stems(text string) []string {
	stems := words(text)
	for i, w := range stems {
		if w = strings.TrimSuffix(w, "'s"); len(w) > 3 && !endsIn(w, "ss", "us") {
			w = strings.TrimSuffix(w, "s")
		}
		if len(w) > 3 && endsIn(w, "se", "xe", "ze", "che", "she", "oe", "ie") {
			w = w[:len(w)-1]
		} else if endsIn(w, "y") {
			w = w[:len(w)-1] + "i"
		}
		stems[i] = w
	}
	return stems
}

func endsIn(word string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}
