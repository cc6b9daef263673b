// Package tokenizer turns text into the ids that transformers gives for a
// tokenizer.json, for WordPiece (BERT) and Unigram (T5, SigLIP) vocabularies.
//
// It differs from transformers in one way, on purpose: text is only ever text,
// so a typed "[SEP]" or "</s>" never becomes a control token.
//
// A Tokenizer is immutable and safe for concurrent use. Encoding takes time
// linear in the length of the text.
package tokenizer

import (
	"fmt"
	"strings"
)

// Tokenizer maps between text and token ids.
type Tokenizer struct {
	vocabulary *vocabulary
	normalize  normalizer
	model      model
}

// model is the part of a tokenizer that its family decides.
type model interface {
	// encode takes normalized text.
	encode(text string) []int32
	join(tokens []string) string
}

// Load reads the content of a tokenizer.json. A component that it does not
// implement is refused by name. The file's padding, truncation and
// post-processor are ignored: the caller frames the ids.
func Load(tokenizerJSON []byte) (*Tokenizer, error) {
	t, err := load(tokenizerJSON)
	if err != nil {
		return nil, fmt.Errorf("reading tokenizer.json: %w", err)
	}
	return t, nil
}

func load(data []byte) (*Tokenizer, error) {
	f, err := parse(data)
	if err != nil {
		return nil, err
	}
	t := &Tokenizer{}
	if t.vocabulary, err = newVocabulary(f); err != nil {
		return nil, err
	}
	switch f.Model.Type {
	case "WordPiece":
		t.model, err = newWordPiece(f, t.vocabulary)
	case "Unigram":
		t.model, err = newUnigram(f, t.vocabulary)
	default:
		err = unsupported("model", f.Model.Type)
	}
	if err != nil {
		return nil, err
	}
	if t.normalize, err = newNormalizer(f.Normalizer); err != nil {
		return nil, err
	}
	return t, nil
}

// Encode returns the ids of text. It adds no special token, and yields none but
// the unknown token. Bytes that are not UTF-8 count as U+FFFD.
func (t *Tokenizer) Encode(text string) []int32 {
	return t.model.encode(t.normalize(strings.ToValidUTF8(text, "\uFFFD")))
}

// Decode returns the text of ids, leaving out special tokens and ids that the
// vocabulary lacks. WordPiece text has its spaces cleaned up, as by
// transformers' clean_up_tokenization_spaces: "it ' s" becomes "it's".
// Unigram text has no space at either end.
func (t *Tokenizer) Decode(ids []int32) string {
	tokens := make([]string, 0, len(ids))
	for _, id := range ids {
		if token := t.Token(id); token != "" && !t.vocabulary.special[id] {
			tokens = append(tokens, token)
		}
	}
	return t.model.join(tokens)
}

// ID returns the id of a token, special or not.
func (t *Tokenizer) ID(token string) (int32, bool) {
	id, ok := t.vocabulary.ids[token]
	return id, ok
}

// Token returns the token with an id, or "" if there is none.
func (t *Tokenizer) Token(id int32) string {
	if id < 0 || int(id) >= t.Size() {
		return ""
	}
	return t.vocabulary.tokens[id]
}

// Size returns one more than the highest id.
func (t *Tokenizer) Size() int { return len(t.vocabulary.tokens) }
