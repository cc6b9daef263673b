package server

import (
	"bytes"
	"encoding/json"
	"fmt"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

// maxFilterBytes bounds a filter before it is decoded, which takes many times its size.
const maxFilterBytes = 4 * answer.MaxFilterValues * answer.MaxQuestionBytes

// filter is an object in JSON, and a field that may be repeated in a form.
type filter knowledge.Filter

// UnmarshalJSON takes a value or a list for each key. A number stands for its text.
func (f *filter) UnmarshalJSON(data []byte) error {
	if len(data) > maxFilterBytes {
		return invalid("the filter has %d bytes, which is far too long", len(data))
	}
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil {
		return invalid(`the filter must be an object, such as {"site": "north", "year": [2025, 2026]}`)
	}
	for key, given := range object {
		values, isList := given.([]any)
		if !isList {
			values = []any{given}
		}
		f.add(key)
		for _, value := range values {
			switch value.(type) {
			case string, json.Number, bool:
				f.add(key, fmt.Sprint(value))
			default:
				return invalid("the filter's key %.60q takes a value or a list of values; there are no operators", key)
			}
		}
	}
	return nil
}

func (f *filter) add(key string, values ...string) {
	if *f == nil {
		*f = filter{}
	}
	(*f)[key] = append((*f)[key], values...)
}

// addField takes KEY=VALUE, or an object as in JSON.
func (f *filter) addField(field []byte) error {
	if bytes.HasPrefix(bytes.TrimSpace(field), []byte("{")) {
		return f.UnmarshalJSON(field)
	}
	term, err := answer.ParseFilter(string(field))
	for key, values := range term {
		f.add(key, values...)
	}
	return err
}
