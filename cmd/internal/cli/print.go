package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

// JSONFlag adds --json to a command.
func JSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print the result as JSON")
}

// Print writes a result for a program, or what describe says of it for a person.
func Print(w io.Writer, asJSON bool, result any, describe func(w io.Writer)) error {
	if asJSON {
		return WriteJSON(w, result, "  ")
	}
	var text strings.Builder
	describe(&text)
	_, err := io.WriteString(w, Plain(text.String()))
	return err
}

// WriteJSON writes a value and a newline in one call, on one line if indent is empty.
func WriteJSON(w io.Writer, value any, indent string) error {
	var encoded, escaped strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// The encoder escapes only ASCII's controls. The others can stand only in a string.
	for _, r := range encoded.String() {
		if steers(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, escaped.String())
	return err
}

// steers reports whether a terminal may obey a character, or reorder a line for it.
func steers(r rune) bool {
	return r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Plain keeps a document's control characters from steering the terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if steers(r) {
			return ' '
		}
		return r
	}, text)
}

// Line prints one line, so that a line break in a user's text cannot pass for a line of ours.
func Line(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, strings.ReplaceAll(Plain(fmt.Sprintf(format, args...)), "\n", " "))
}
