package model

import (
	"math"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// imageToken holds the place of an image vector among token ids. ONNX looks it
// up as a table's last row, which is then written over.
const imageToken int32 = -1

// fields fill a layout. Those that are unset give no tokens.
type fields struct {
	// image is [1, vectors, width].
	image                            onnx.Floats
	shows, question, passage, answer string
}

// lay gives the encoder's tokens. Each piece of the layout is tokenized by itself,
// so a field is cut without harm to the rest, and braces in it stay text.
func (u *unified) lay(layout string, f fields) ([]int32, error) {
	t, err := u.decoder.tokenizer()
	if err != nil {
		return nil, err
	}
	var ids []int32
	add := func(text string, limit int) {
		more := t.Encode(strings.TrimSpace(text))
		ids = append(ids, more[:min(len(more), limit)]...)
	}
	names := bundle.Fields.FindAllString(layout, -1)
	for i, literal := range bundle.Fields.Split(layout, -1) {
		if add(literal, math.MaxInt); i == len(names) {
			break
		}
		switch limits := u.MaxTokens; names[i] {
		case bundle.FieldImage:
			if f.image.Data != nil {
				ids = append(ids, slices.Repeat([]int32{imageToken}, int(f.image.Shape[1]))...)
			}
		case bundle.FieldShows:
			add(u.cased(f.shows), limits.Shows)
		case bundle.FieldQuestion:
			add(u.cased(f.question), limits.Question)
		case bundle.FieldPassage:
			add(u.cased(f.passage), limits.Passage)
		case bundle.FieldAnswer:
			add(u.cased(f.answer), limits.Answer)
		}
	}
	return append(ids, u.decoder.End), nil
}

func (u *unified) cased(text string) string {
	if u.Lowercase {
		return strings.ToLower(text)
	}
	return text
}
