package document

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLabelBytes keeps a title or heading from crowding out a passage's text.
const maxLabelBytes = 160

// label puts a title or heading on one short line.
func label(s string) string {
	if len(s) > 8*maxLabelBytes {
		s = strings.ToValidUTF8(s[:8*maxLabelBytes], "")
	}
	s = oneLine(s)
	if len(s) > maxLabelBytes {
		s = strings.ToValidUTF8(s[:maxLabelBytes-len("…")], "") + "…"
	}
	return s
}

func oneLine(s string) string { return strings.Join(strings.FieldsFunc(s, isBlank), " ") }

func trim(s string) string { return strings.TrimFunc(s, isBlank) }

func blank(s string) bool { return strings.TrimLeftFunc(s, isBlank) == "" }

func startsLower(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return unicode.IsLower(first)
}

// looksLikeHeading wants a short line that is no sentence, nor a part of one.
func looksLikeHeading(line string) bool {
	if len(line) > 100 || !strings.ContainsFunc(line, unicode.IsLetter) {
		return false
	}
	words := strings.Fields(line)
	last := words[len(words)-1]
	return len(words) <= 12 && !endsSentence(last) && !strings.HasSuffix(last, ",")
}

var superscripts = strings.NewReplacer(
	"0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹", "+", "⁺", "-", "⁻", "−", "⁻")

// raised writes a raised number so that 10³ does not read as 103.
func raised(text string) string {
	if strings.Trim(text, "0123456789+-− ") != "" {
		return text
	}
	return superscripts.Replace(text)
}

// symbols are the signs of the Symbol font, which documents store in a private
// range of Unicode.
var symbols = map[rune]rune{
	0xF02B: '+', 0xF02D: '−', 0xF044: 'Δ', 0xF057: 'Ω', 0xF06D: 'µ', 0xF0A3: '≤', 0xF0A7: '•', 0xF0B0: '°',
	0xF0B1: '±', 0xF0B3: '≥', 0xF0B4: '×', 0xF0B7: '•', 0xF0BB: '≈', 0xF0C6: '∅',
}

// printable is a mapping for strings.Map that drops what shows as no text.
func printable(r rune) rune {
	switch {
	case r < 0xAD:
		return r
	case symbols[r] != 0:
		return symbols[r]
	case r == '\u00AD', r == '\u200B', r == utf8.RuneError, unicode.Is(unicode.Co, r):
		return -1
	}
	return r
}

// Limits on a document's metadata. What is past them is not kept.
const (
	MaxMetadataKeys  = 64
	MaxMetadataBytes = 1024 // of a key or a value
)

func withMetadata(metadata map[string]string, key, value string) map[string]string {
	if key == "" || value == "" || max(len(key), len(value)) > MaxMetadataBytes || len(metadata) == MaxMetadataKeys {
		return metadata
	}
	if metadata == nil {
		metadata = map[string]string{}
	}
	metadata[key] = value
	return metadata
}
