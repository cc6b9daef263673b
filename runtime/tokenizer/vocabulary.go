package tokenizer

import (
	"errors"
	"fmt"
)

// maxTokenBytes bounds the work done at each position of a text. The longest
// tokens of real vocabularies have some tens of bytes.
const maxTokenBytes = 512

type vocabulary struct {
	ids     map[string]int32
	tokens  []string // by id
	special []bool   // by id
	longest int      // the bytes of the longest token
}

func newVocabulary(f *file) (*vocabulary, error) {
	if len(f.Model.Vocab) == 0 {
		return nil, errors.New("it has no vocabulary")
	}
	// Ids may have gaps, but not so wide that the tables outgrow the file.
	room := 2 * (len(f.Model.Vocab) + len(f.AddedTokens))
	v := &vocabulary{
		ids:     make(map[string]int32, room/2),
		tokens:  make([]string, room),
		special: make([]bool, room),
	}
	size := 0
	add := func(token string, id int32) error {
		if id < 0 || int(id) >= room {
			return fmt.Errorf("the token %q has id %d, far outside the vocabulary", token, id)
		}
		if len(token) > maxTokenBytes {
			return fmt.Errorf("token %d has %d bytes; the limit is %d", id, len(token), maxTokenBytes)
		}
		v.ids[token], v.tokens[id] = id, token
		v.longest, size = max(v.longest, len(token)), max(size, int(id)+1)
		return nil
	}
	for _, e := range f.Model.Vocab {
		if err := add(e.token, e.id); err != nil {
			return nil, err
		}
	}
	for _, added := range f.AddedTokens {
		// Python would pick such a token out of running text, and Encode never does.
		if !added.Special {
			return nil, unsupported("ordinary added token", added.Content)
		}
		if err := add(added.Content, added.ID); err != nil {
			return nil, err
		}
		v.special[added.ID] = true
	}
	v.tokens, v.special = v.tokens[:size], v.special[:size]
	return v, nil
}

// piece looks up a token that text may yield, which leaves out the special ones.
func (v *vocabulary) piece(token []byte) (int32, bool) {
	id, ok := v.ids[string(token)]
	return id, ok && !v.special[id]
}
