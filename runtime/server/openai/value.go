package openai

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"slices"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

// maxSmallBytes bounds each value that is decoded, but for the photo.
const maxSmallBytes = 64 << 10

// value is a part of a request's body, with the name by which an error calls
// it. It copies nothing, so a request takes little more memory than its size.
// One that is absent or null has no raw.
type value struct {
	path string
	raw  jsontext.Value
}

func (v value) given() bool { return v.raw != nil }

func (v value) refuse(code, format string, args ...any) error {
	return problem.New(http.StatusBadRequest, "%s: %s", v.path, fmt.Sprintf(format, args...)).About(v.path, code)
}

func (v value) invalid(format string, args ...any) error {
	return v.refuse("invalid_value", format, args...)
}

func (v value) unsupported(format string, args ...any) error {
	return v.refuse("unsupported_value", format, args...)
}

// decode stores a small value, if it is given. The error says that it must be what.
func (v value) decode(dst any, what string) error {
	if len(v.raw) > maxSmallBytes {
		return v.invalid("%d bytes are far too many", len(v.raw))
	}
	if v.given() && json.Unmarshal(v.raw, dst) != nil {
		return v.refuse("invalid_type", "it must be %s", what)
	}
	return nil
}

func (v value) text() (s string, err error) {
	err = v.decode(&s, "a string")
	return s, err
}

// each visits the members of an object, or with no name the items of a list.
func (v value) each(visit func(name string, raw jsontext.Value) error) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(v.raw)) // which it reads in place
	open, err := decoder.ReadToken()
	for isObject := open.Kind() == '{'; err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; {
		var name string
		if isObject {
			token, err := decoder.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		var raw jsontext.Value
		if raw, err = decoder.ReadValue(); err == nil {
			end := int(decoder.InputOffset())
			if raw = v.raw[end-len(raw) : end]; raw.Kind() == 'n' {
				raw = nil
			}
			err = visit(name, raw)
		}
	}
	return err
}

func (v value) member(name string, raw jsontext.Value) value {
	if v.path == "" {
		return value{name, raw}
	}
	return value{v.path + "." + name, raw}
}

// object returns a value for each of names, and refuses any other member that is not null.
func (v value) object(names ...string) (map[string]value, error) {
	members := map[string]value{}
	for _, name := range names {
		members[name] = v.member(name, nil)
	}
	if !v.given() {
		return members, nil
	}
	if v.raw.Kind() != '{' {
		return nil, v.refuse("invalid_type", "it must be an object")
	}
	return members, v.each(func(name string, raw jsontext.Value) error {
		if slices.Contains(names, name) {
			members[name] = v.member(name, raw)
		} else if raw != nil {
			return v.member(fmt.Sprintf("%.60s", name), nil).refuse("unsupported_parameter", "this server does not support it; leave it out")
		}
		return nil
	})
}

// peek returns one member of an object, whatever the others are.
func (v value) peek(name string) (found value, err error) {
	if v.raw.Kind() != '{' {
		return found, v.refuse("invalid_type", "it must be an object")
	}
	found = v.member(name, nil)
	err = v.each(func(key string, raw jsontext.Value) error {
		if key == name {
			found.raw = raw
		}
		return nil
	})
	return found, err
}

func (v value) list(most int) (items []value, err error) {
	if v.raw.Kind() != '[' {
		return nil, v.refuse("invalid_type", "it must be a list")
	}
	err = v.each(func(_ string, raw jsontext.Value) error {
		if len(items) == most {
			return v.invalid("the limit is %d items", most)
		}
		items = append(items, value{fmt.Sprintf("%s[%d]", v.path, len(items)), raw})
		return nil
	})
	return items, err
}
