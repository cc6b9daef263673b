package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/answer"
)

// output prints a command's result, for a person or, with --json, a program.
type output struct{ json bool }

func (o *output) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
}

func (o *output) print(cmd *cobra.Command, result any, describe func(w io.Writer)) error {
	if o.json {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	var text strings.Builder
	describe(&text)
	_, err := io.WriteString(cmd.OutOrStdout(), plain(text.String()))
	return err
}

// plain keeps a document's control characters from steering the terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

// citation says where a passage is.
func citation(p answer.Passage) string {
	place := strings.Join(append([]string{p.Source}, p.Where(p.Sheet)...), ", ")
	for _, part := range []string{p.Title, p.Heading} {
		if part != "" {
			place += " > " + part
		}
	}
	return place
}

func describePassage(w io.Writer, rank int, p answer.Passage) {
	fmt.Fprintf(w, "%d. %s (score %.1f", rank, citation(p), p.Score)
	if p.Answer != "" {
		fmt.Fprintf(w, ", read as %q", p.Answer)
	}
	fmt.Fprintln(w, ")")
	describeText(w, p.Text, p.Link, p.Metadata)
}

func describeText(w io.Writer, text, link string, metadata map[string]string) {
	lines := strings.Split(text, "\n")
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		lines = append(lines, fmt.Sprintf("[%s=%s]", key, metadata[key]))
	}
	if link != "" {
		lines = append(lines, link)
	}
	fmt.Fprintf(w, "   %s\n", strings.Join(lines, "\n   "))
}

func describeRecognition(w io.Writer, r answer.Recognition) {
	if r.Matched != nil && !*r.Matched {
		fmt.Fprintln(w, "Nothing in the knowledge matched.")
	}
	for _, m := range r.Matches {
		fmt.Fprintf(w, "Matches %s (%s, score %.2f).\n", m.Title, m.ID, m.Score)
	}
}

// progress reports on work that takes over a few seconds, a line at a time.
func progress(stderr io.Writer, what string) func(done, total int) {
	const every = 5 * time.Second
	last := time.Now()
	return func(done, total int) {
		if time.Since(last) >= every {
			last = time.Now()
			fmt.Fprintf(stderr, "%s: %d of %d\n", what, done, total)
		}
	}
}
