package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// maxRuleBytes bounds what one rule matches and writes, so that a damaged table
// cannot make normalizing quadratic. NFKC's longest rule writes 33 bytes.
const maxRuleBytes = 64

// charsmap is SentencePiece's compiled table of replacements, mostly NFKC. On
// disk it is the trie's size in bytes, the trie, and the replacements.
type charsmap struct {
	trie         []uint32 // a Darts double array, whose values are offsets into replacements
	replacements string   // each ends with a zero byte
}

func parseCharsmap(data []byte) (*charsmap, error) {
	if len(data) == 0 {
		return &charsmap{trie: []uint32{0}}, nil
	}
	damaged := errors.New("precompiled_charsmap is damaged")
	if len(data) < 4 {
		return nil, damaged
	}
	size, data := uint64(binary.LittleEndian.Uint32(data)), data[4:]
	if size == 0 || size%4 != 0 || size > uint64(len(data)) || !utf8.Valid(data[size:]) {
		return nil, damaged
	}
	m := &charsmap{trie: make([]uint32, size/4), replacements: string(data[size:])}
	for i := range m.trie {
		m.trie[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return m, nil
}

// match finds the longest, or else the shortest, rule that text starts with.
// It returns the bytes that the rule covers, which is zero if there is none.
func (m *charsmap) match(text string, longest bool) (replacement string, size int) {
	const labelMask, hasValue, valueMask = 1<<31 | 0xFF, 1 << 8, 1<<31 - 1
	children := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }

	nodes := uint32(len(m.trie))
	node := children(m.trie[0])
	for i := 0; i < min(len(text), maxRuleBytes) && text[i] != 0; i++ {
		node ^= uint32(text[i])
		if node >= nodes || m.trie[node]&labelMask != uint32(text[i]) {
			break
		}
		unit := m.trie[node]
		node ^= children(unit)
		if unit&hasValue == 0 || node >= nodes || i+1 < len(text) && !utf8.RuneStart(text[i+1]) {
			continue
		}
		if s, ok := m.replacement(int(m.trie[node] & valueMask)); ok {
			if replacement, size = s, i+1; !longest {
				break
			}
		}
	}
	return replacement, size
}

func (m *charsmap) replacement(offset int) (string, bool) {
	if offset >= len(m.replacements) || !utf8.RuneStart(m.replacements[offset]) {
		return "", false
	}
	s, _, ok := strings.Cut(m.replacements[offset:min(len(m.replacements), offset+maxRuleBytes)], "\x00")
	return s, ok
}

// byLongestMatch normalizes as SentencePiece does.
func (m *charsmap) byLongestMatch(text string) string {
	out := make([]byte, 0, len(text))
	for text != "" {
		s, size := m.match(text, true)
		if size == 0 {
			_, size = utf8.DecodeRuneInString(text)
			s = text[:size]
		}
		out, text = append(out, s...), text[size:]
	}
	return string(out)
}

// byGrapheme normalizes as Hugging Face's tokenizers library does: a short
// grapheme is replaced whole by the first rule that it starts with, and any
// other is mapped one character at a time.
func (m *charsmap) byGrapheme(text string) string {
	const shortGrapheme = 5
	out := make([]byte, 0, len(text))
	for text != "" {
		grapheme := firstGrapheme(text)
		text = text[len(grapheme):]
		if len(grapheme) <= shortGrapheme {
			if s, size := m.match(grapheme, false); size > 0 {
				out = append(out, s...)
				continue
			}
		}
		for i, r := range grapheme {
			if s, size := m.match(grapheme[i:i+utf8.RuneLen(r)], false); size > 0 {
				out = append(out, s...)
			} else {
				out = utf8.AppendRune(out, r)
			}
		}
	}
	return string(out)
}

func firstGrapheme(text string) string {
	if len(text) > 1 && text[0] != '\r' && text[0]|text[1] < utf8.RuneSelf {
		return text[:1]
	}
	grapheme, _, _, _ := uniseg.FirstGraphemeClusterInString(text, -1)
	return grapheme
}
