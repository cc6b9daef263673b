package tokenizer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// wordStart stands in a token for the space before a word.
	wordStart = "▁"
	// unknownPenalty is how far an unknown character scores below the rarest piece.
	unknownPenalty = 10
)

// unigram is SentencePiece's model: each word is cut into its likeliest pieces.
type unigram struct {
	*vocabulary
	scores       []float64 // by id
	unknown      int32
	unknownScore float64
	bytes        *byteTokens // nil unless they spell what is unknown
}

func newUnigram(f *file, v *vocabulary) (*unigram, error) {
	if err := checkMetaspace(f.PreTokenizer); err != nil {
		return nil, err
	}
	if f.Decoder != nil && f.Decoder.Type != "Metaspace" {
		return nil, unsupported("Unigram with decoder", f.Decoder.Type)
	}
	id := f.Model.UnknownID
	if id == nil || *id < 0 || int(*id) >= len(v.tokens) {
		return nil, errors.New("unk_id is not in the vocabulary")
	}
	m := &unigram{vocabulary: v, scores: make([]float64, len(v.tokens)), unknown: *id}
	for _, e := range f.Model.Vocab {
		m.scores[e.id] = e.score
	}
	m.unknownScore = slices.Min(m.scores) - unknownPenalty
	if f.Model.ByteFallback {
		m.bytes = findByteTokens(v)
	}
	return m, nil
}

// checkMetaspace accepts the pre-tokenizers that mark the start of every word.
func checkMetaspace(c *component) error {
	steps := c.steps()
	if len(steps) > 1 && steps[0].Type == "WhitespaceSplit" {
		steps = steps[1:]
	}
	if len(steps) == 0 {
		return unsupported("Unigram with pre-tokenizer", c.name())
	}
	for _, s := range steps {
		switch {
		case s.Type != "Metaspace":
			return unsupported("Unigram with pre-tokenizer", s.Type)
		case s.Replacement != wordStart:
			return unsupported("Metaspace with replacement", s.Replacement)
		case s.PrependScheme != "" && s.PrependScheme != "always":
			return unsupported("Metaspace with prepend_scheme", s.PrependScheme)
		case s.AddPrefixSpace != nil && !*s.AddPrefixSpace:
			return unsupported("Metaspace without", "add_prefix_space")
		case s.Split != nil && !*s.Split:
			return unsupported("Metaspace without", "split")
		}
	}
	return nil
}

// encode splits at any run of white space, as SentencePiece and transformers
// do whether or not the file says so: a trailing space yields no token.
func (m *unigram) encode(text string) []int32 {
	ids := make([]int32, 0, len(text)/3+1)
	var word []byte
	var best []cut
	for field := range strings.FieldsFuncSeq(text, unicode.IsSpace) {
		for part := range strings.SplitSeq(strings.TrimPrefix(field, wordStart), wordStart) {
			word = append(append(word[:0], wordStart...), part...)
			best = m.viterbi(word, best)
			ids = m.appendPath(ids, word, best)
		}
	}
	return ids
}

// cut is the last piece of the best way to cut a word up to some byte.
type cut struct {
	score float64 // of all the pieces so far
	id    int32
	size  int32 // in bytes; zero while no way is known
}

// viterbi returns the best cut for each offset in word, in the space of best.
func (m *unigram) viterbi(word []byte, best []cut) []cut {
	best = append(best[:0], make([]cut, len(word)+1)...)
	for start := 0; start < len(word); {
		_, first := utf8.DecodeRune(word[start:])
		for end := start + first; end <= min(len(word), start+max(m.longest, first)); end++ {
			if end < len(word) && !utf8.RuneStart(word[end]) {
				continue
			}
			next := cut{best[start].score, m.unknown, int32(end - start)}
			if id, ok := m.piece(word[start:end]); ok && !m.bytes.has(id) {
				next.id, next.score = id, next.score+m.scores[id]
			} else if end == start+first {
				next.score += m.unknownScore
			} else {
				continue
			}
			if best[end].size == 0 || next.score > best[end].score {
				best[end] = next
			}
		}
		start += first
	}
	return best
}

// appendPath follows best back from the word's end. A run of unknown characters
// is spelt in bytes, or else is one token.
func (m *unigram) appendPath(ids []int32, word []byte, best []cut) []int32 {
	first := len(ids)
	for end := len(best) - 1; end > 0; end -= int(best[end].size) {
		switch id := best[end].id; {
		case id == m.unknown && m.bytes != nil:
			for _, b := range slices.Backward(word[end-int(best[end].size) : end]) {
				ids = append(ids, m.bytes.ids[b])
			}
		case id != m.unknown || len(ids) == first || ids[len(ids)-1] != m.unknown:
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[first:])
	return ids
}

func (m *unigram) join(tokens []string) string {
	var text []byte
	for _, token := range tokens {
		if id := m.ids[token]; m.bytes.has(id) {
			text = append(text, m.bytes.values[id])
		} else {
			text = append(text, strings.ReplaceAll(token, wordStart, " ")...)
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(text), "\uFFFD"))
}

// byteTokens are the tokens "<0x00>" to "<0xFF>".
type byteTokens struct {
	ids    [256]int32
	values map[int32]byte
}

// findByteTokens returns nil if the vocabulary lacks any.
func findByteTokens(v *vocabulary) *byteTokens {
	t := &byteTokens{values: map[int32]byte{}}
	for b := range t.ids {
		id, ok := v.ids[fmt.Sprintf("<0x%02X>", b)]
		if !ok {
			return nil
		}
		t.ids[b], t.values[id] = id, byte(b)
	}
	return t
}

func (t *byteTokens) has(id int32) bool {
	if t == nil {
		return false
	}
	_, ok := t.values[id]
	return ok
}
