package tokenizer

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// wordPiece is BERT's model: each word is cut greedily, longest piece first.
type wordPiece struct {
	*vocabulary
	unknown  int32
	prefix   string // marks a piece that continues a word
	maxRunes int    // a longer word is unknown
}

func newWordPiece(f *file, v *vocabulary) (*wordPiece, error) {
	if name := f.PreTokenizer.name(); name != "BertPreTokenizer" {
		return nil, unsupported("WordPiece with pre-tokenizer", name)
	}
	if f.Decoder != nil && f.Decoder.Type != "WordPiece" {
		return nil, unsupported("WordPiece with decoder", f.Decoder.Type)
	}
	unknown, ok := v.ids[f.Model.UnknownToken]
	if !ok {
		return nil, fmt.Errorf("the unknown token %q is not in the vocabulary", f.Model.UnknownToken)
	}
	if f.Model.MaxWordRunes < 1 {
		return nil, fmt.Errorf("max_input_chars_per_word is %d", f.Model.MaxWordRunes)
	}
	return &wordPiece{v, unknown, f.Model.Prefix, f.Model.MaxWordRunes}, nil
}

// encode splits at white space, and makes a word of each punctuation mark.
func (m *wordPiece) encode(text string) []int32 {
	ids := make([]int32, 0, len(text)/4+1)
	start := 0
	for i, r := range text {
		space := unicode.IsSpace(r)
		if !space && !isPunctuation(r) {
			continue
		}
		ids = m.appendWord(ids, text[start:i])
		start = i + utf8.RuneLen(r)
		if !space {
			ids = m.appendWord(ids, text[i:start])
		}
	}
	return m.appendWord(ids, text[start:])
}

func (m *wordPiece) appendWord(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > m.maxRunes {
		return append(ids, m.unknown)
	}
	var buffer [128]byte
	first := len(ids)
	for prefix := ""; word != ""; prefix = m.prefix {
		n := min(len(word), m.longest)
		candidate := append(append(buffer[:0], prefix...), word[:n]...)
		for ; n > 0; n-- {
			if id, ok := m.piece(candidate[:len(prefix)+n]); ok {
				ids = append(ids, id)
				break
			}
		}
		if n == 0 {
			return append(ids[:first], m.unknown)
		}
		word = word[n:]
	}
	return ids
}

// spaceCleanups are applied in order, each to the result of the last.
var spaceCleanups = [][2]string{
	{" .", "."}, {" ?", "?"}, {" !", "!"}, {" ,", ","}, {" ' ", "'"},
	{" n't", "n't"}, {" 'm", "'m"}, {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"},
}

func (m *wordPiece) join(tokens []string) string {
	var b strings.Builder
	for i, token := range tokens {
		if i > 0 {
			var continues bool
			if token, continues = strings.CutPrefix(token, m.prefix); !continues {
				b.WriteByte(' ')
			}
		}
		b.WriteString(token)
	}
	text := b.String()
	for _, c := range spaceCleanups {
		text = strings.ReplaceAll(text, c[0], c[1])
	}
	return text
}

func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return isASCIIPunctuation(r)
	}
	return inCategory(r, unicode.P)
}

// isASCIIPunctuation also holds for ASCII's symbols, such as $ and +.
func isASCIIPunctuation(r rune) bool {
	return '!' <= r && r <= '/' || ':' <= r && r <= '@' || '[' <= r && r <= '`' || '{' <= r && r <= '~'
}
