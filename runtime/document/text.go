package document

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// parseText takes the first line as the title if it looks like one.
func parseText(text string) (outline, error) {
	first, rest, _ := strings.Cut(strings.TrimLeftFunc(text, isBlank), "\n")
	second, afterSecond, _ := strings.Cut(rest, "\n")
	second = strings.TrimSpace(second)
	if second != "" && strings.Trim(second, "=-") == "" { // an underline
		second, rest = "", afterSecond
	}
	title := strings.TrimSpace(strings.ReplaceAll(first, "_", " "))
	if !looksLikeTitle(title, second) || strings.TrimLeftFunc(rest, isBlank) == "" {
		return outline{sections: []section{{text: text}}}, nil
	}
	return outline{title: title, sections: []section{{text: rest}}}, nil
}

// looksLikeTitle wants a short line that is no sentence. With no blank line
// after it, it must also be much shorter than the next, or it may be the first
// of a list.
func looksLikeTitle(line, next string) bool {
	if len(line) > 100 || !strings.ContainsFunc(line, unicode.IsLetter) {
		return false
	}
	words := strings.Fields(line)
	if last := words[len(words)-1]; len(words) > 12 || endsSentence(last) || strings.HasSuffix(last, ",") {
		return false
	}
	start, _ := utf8.DecodeRuneInString(next)
	return next == "" || !unicode.IsLower(start) && len(next) >= 3*len(line)
}
