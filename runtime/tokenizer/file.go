package tokenizer

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
)

// file is what is read of a tokenizer.json.
type file struct {
	AddedTokens []struct {
		ID      int32  `json:"id"`
		Content string `json:"content"`
		Special bool   `json:"special"`
	} `json:"added_tokens"`
	Normalizer   *component `json:"normalizer"`
	PreTokenizer *component `json:"pre_tokenizer"`
	Decoder      *component `json:"decoder"`
	Model        struct {
		Type  string  `json:"type"`
		Vocab entries `json:"vocab"`

		UnknownToken string `json:"unk_token"`
		Prefix       string `json:"continuing_subword_prefix"`
		MaxWordRunes int    `json:"max_input_chars_per_word"`

		UnknownID    *int32 `json:"unk_id"`
		ByteFallback bool   `json:"byte_fallback"`
	} `json:"model"`
}

// component has the fields of every supported normalizer, pre-tokenizer and decoder.
type component struct {
	Type          string       `json:"type"`
	Normalizers   []*component `json:"normalizers"`
	PreTokenizers []*component `json:"pretokenizers"`

	CleanText    bool  `json:"clean_text"`
	ChineseChars bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool  `json:"lowercase"`

	Pattern struct {
		String string `json:"String"`
		Regex  string `json:"Regex"`
	} `json:"pattern"`
	Content    string `json:"content"`
	StripLeft  bool   `json:"strip_left"`
	StripRight bool   `json:"strip_right"`
	Charsmap   []byte `json:"precompiled_charsmap"`

	Replacement    string `json:"replacement"`
	PrependScheme  string `json:"prepend_scheme"`
	AddPrefixSpace *bool  `json:"add_prefix_space"`
	Split          *bool  `json:"split"`
}

// parse uses the streaming JSON decoder, which reads a vocabulary in one pass:
// every command loads up to four of them.
func parse(data []byte) (*file, error) {
	var f file
	if err := json.Unmarshal(data, &f, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if f.Model.Type == "" { // older files leave it out
		switch {
		case f.Model.UnknownID != nil:
			f.Model.Type = "Unigram"
		case f.Model.MaxWordRunes > 0:
			f.Model.Type = "WordPiece"
		}
	}
	return &f, nil
}

// steps lists the components of c in the order that they run, without Sequences.
func (c *component) steps() []*component {
	switch {
	case c == nil:
		return nil
	case c.Type != "Sequence":
		return []*component{c}
	}
	var steps []*component
	for _, children := range [][]*component{c.Normalizers, c.PreTokenizers} {
		for _, child := range children {
			steps = append(steps, child.steps()...)
		}
	}
	return steps
}

// name returns the component's type for an error.
func (c *component) name() string {
	if c == nil {
		return "null"
	}
	return c.Type
}

func unsupported(kind, name string) error {
	return fmt.Errorf("%s %q: %w", kind, name, errors.ErrUnsupported)
}

type entry struct {
	token string
	id    int32
	score float64
}

// entries is a vocabulary as it is saved: {token: id, ...} for WordPiece, and
// [[token, score], ...] in the order of ids for Unigram.
type entries []entry

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (list *entries) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	open, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != '{' && open.Kind() != '[' {
		return errors.New("the vocabulary is neither an object nor a list")
	}
	scored := open.Kind() == '['
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		e := entry{id: int32(len(*list))}
		if scored {
			err = e.readScored(dec)
		} else {
			err = e.readNumbered(dec)
		}
		if err != nil {
			return err
		}
		*list = append(*list, e)
	}
	_, err = dec.ReadToken()
	return err
}

func (e *entry) readNumbered(dec *jsontext.Decoder) error {
	token, err := expect(dec, '"')
	if err != nil {
		return err
	}
	e.token = token.String()
	return json.UnmarshalDecode(dec, &e.id)
}

func (e *entry) readScored(dec *jsontext.Decoder) error {
	if _, err := expect(dec, '['); err != nil {
		return err
	}
	token, err := expect(dec, '"')
	if err != nil {
		return err
	}
	e.token = token.String()
	if err := json.UnmarshalDecode(dec, &e.score); err != nil {
		return err
	}
	_, err = expect(dec, ']')
	return err
}

func expect(dec *jsontext.Decoder, kind jsontext.Kind) (jsontext.Token, error) {
	token, err := dec.ReadToken()
	if err == nil && token.Kind() != kind {
		err = fmt.Errorf("the vocabulary has %v where %v belongs", token.Kind(), kind)
	}
	return token, err
}
