package document

import (
	"fmt"
	"strings"
)

// Limits on Markdown. The parser's time grows with the square of each.
const (
	// MaxNesting counts the quote marks, bullets and indentation that open a line.
	MaxNesting = 100
	// MaxMarkup counts a paragraph's brackets and marks of emphasis.
	MaxMarkup = 20_000
	// MaxMissingCells counts the cells by which rows fall short of their table's header.
	MaxMissingCells = 1_000_000
)

// checkMarkup refuses Markdown that would take too long to parse.
func checkMarkup(markdown string) error {
	var number, marks, columns, missing int
	for line := range strings.Lines(markdown) {
		number++
		trimmed := strings.TrimSpace(line)
		bars := strings.Count(line, "|")
		switch {
		case trimmed == "":
			marks, columns = 0, 0
		case columns > 0:
			marks, missing = 0, missing+max(0, columns-bars)
		case strings.Contains(line, "-") && strings.Trim(trimmed, "|-:> \t") == "":
			columns = bars
		case strings.HasPrefix(trimmed, "- "), strings.HasPrefix(trimmed, "* "):
			marks = 0
		}
		for _, mark := range "[]<*_~`" {
			marks += strings.Count(line, string(mark))
		}
		switch {
		case nesting(line) > MaxNesting && strings.Trim(trimmed, " \t-*") != "":
			return fmt.Errorf("line %d is nested deeper than the limit of %d", number, MaxNesting)
		case marks > MaxMarkup:
			return fmt.Errorf("line %d: more than %d marks of markup in one paragraph", number, MaxMarkup)
		case missing > MaxMissingCells:
			return fmt.Errorf("line %d: table rows lack more than %d cells", number, MaxMissingCells)
		}
	}
	return nil
}

func nesting(line string) (depth int) {
	opening := line[:len(line)-len(strings.TrimLeft(line, " \t>-+*0123456789.)"))]
	for _, level := range []string{">", "- ", "+ ", "* ", ". ", ") ", "\t", "        "} {
		depth += strings.Count(opening, level)
	}
	return depth
}
