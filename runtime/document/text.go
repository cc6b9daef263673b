package document

import "strings"

// readText takes the first line as the title if it looks like one.
func readText(f *file, o *outline) error {
	text, err := f.wholeText(MaxTextBytes)
	if err != nil {
		return err
	}
	first, rest, _ := strings.Cut(strings.TrimLeftFunc(text, isBlank), "\n")
	second, afterSecond, _ := strings.Cut(rest, "\n")
	second = strings.TrimSpace(second)
	if second != "" && strings.Trim(second, "=-") == "" { // an underline
		second, rest = "", afterSecond
	}
	if title := strings.TrimSpace(strings.ReplaceAll(first, "_", " ")); looksLikeTitle(title, second) && !blank(rest) {
		o.title = title
	} else {
		rest = text
	}
	o.place = lineOf(text, rest)
	o.writeLines(rest)
	return nil
}

// lineOf returns the line of a text on which its last part starts.
func lineOf(text, rest string) int { return 1 + strings.Count(text[:len(text)-len(rest)], "\n") }

// looksLikeTitle wants a heading. With no blank line after it, it must also be
// much shorter than the next, or it may be the first of a list.
func looksLikeTitle(line, next string) bool {
	return looksLikeHeading(line) && (next == "" || !startsLower(next) && len(next) >= 3*len(line))
}
