package document

import (
	"fmt"
	"strings"
)

// Limits on Markdown. The parser's time grows with the square of both.
const (
	// MaxNesting counts the quote marks, bullets and indentation that open a line.
	MaxNesting = 100
	// MaxMarkup counts the brackets and marks of emphasis between blank lines.
	MaxMarkup = 20_000
)

// checkMarkup refuses Markdown that would take too long to parse.
func checkMarkup(markdown string) error {
	number, marks := 0, 0
	for line := range strings.Lines(markdown) {
		number++
		if strings.TrimSpace(line) == "" {
			marks = 0
			continue
		}
		opening := line[:len(line)-len(strings.TrimLeft(line, " \t>-+*0123456789.)"))]
		nesting := strings.Count(opening, ">")
		for _, bullet := range []string{"- ", "+ ", "* ", ". ", ") ", "\t", "        "} {
			nesting += strings.Count(opening, bullet)
		}
		if nesting > MaxNesting && strings.Trim(line, " \t\n-*") != "" {
			return fmt.Errorf("line %d is nested deeper than the limit of %d", number, MaxNesting)
		}
		for _, mark := range "[]<*_~`" {
			marks += strings.Count(line, string(mark))
		}
		if marks > MaxMarkup {
			return fmt.Errorf("line %d: more than %d marks of markup with no blank line among them", number, MaxMarkup)
		}
	}
	return nil
}
