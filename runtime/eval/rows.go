package eval

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRowBytes is the longest line of a JSON Lines file.
const MaxRowBytes = 1 << 20

// row is a line of JSON Lines, or an entry of a JSON list.
type row struct {
	text []byte
	// entry is 0 for a line. A list is often saved on one line, so its entries are counted.
	line, entry int
}

// rows calls visit with each row of a file, and names the row in its error.
type rows func(visit func(row) error) error

func (r row) place() string {
	if r.entry == 0 {
		return fmt.Sprint("line ", r.line)
	}
	return fmt.Sprintf("line %d, entry %d", r.line, r.entry)
}

// decode fills a struct. shape tells the user what its fields should be.
func (r row) decode(into any, shape string) error {
	if r.entry == 0 && len(r.text) > MaxRowBytes {
		return fmt.Errorf("it is longer than %d bytes; put one question on each line", MaxRowBytes)
	}
	err := json.Unmarshal(r.text, into, json.MatchCaseInsensitiveNames(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" {
		return fmt.Errorf("%q has the wrong type: %s", wrong.JSONPointer[1:], shape)
	}
	if err != nil {
		return fmt.Errorf("it is not one JSON object, in UTF-8, on a line of its own: %w", err)
	}
	return nil
}

func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}

// linesOf skips blank lines.
func linesOf(data []byte) rows {
	return func(visit func(row) error) error {
		var r row
		for line := range bytes.Lines(data) {
			if r.line, r.text = r.line+1, bytes.TrimSpace(line); len(r.text) == 0 {
				continue
			}
			if err := visit(r); err != nil {
				return fmt.Errorf("%s: %w", r.place(), err)
			}
		}
		return nil
	}
}

func isList(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) }

// entriesOf reads the list that opens at an offset of data.
func entriesOf(data []byte, offset int) rows {
	return func(visit func(row) error) error {
		d, r, counted := jsontext.NewDecoder(bytes.NewBuffer(data[offset:])), row{line: 1}, 0
		moveTo := func(at int) {
			at = min(max(offset+at, counted), len(data))
			r.line, counted = r.line+bytes.Count(data[counted:at], []byte("\n")), at
		}
		_, err := d.ReadToken()
		for err == nil && d.PeekKind() != ']' {
			r.entry++
			if r.text, err = d.ReadValue(); err == nil {
				moveTo(int(d.InputOffset()) - len(r.text))
				err = visit(r)
			} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				moveTo(int(syntax.ByteOffset))
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.place(), err)
		}
		return nil
	}
}

// member gives the offset of the value of a name in the object that data starts with.
func member(data []byte, name string) (offset int, found bool) {
	d := jsontext.NewDecoder(bytes.NewBuffer(data))
	if token, err := d.ReadToken(); err != nil || token.Kind() != '{' {
		return 0, false
	}
	for {
		key, err := d.ReadToken()
		if err != nil || key.Kind() != '"' {
			return 0, false
		}
		if key.String() == name {
			return len(data) - len(bytes.TrimLeft(data[d.InputOffset():], ": \t\r\n")), true
		}
		if d.SkipValue() != nil {
			return 0, false
		}
	}
}

// listIn reads a list that is a member of the object that data starts with.
func listIn(data []byte, name string) (_ rows, found bool) {
	offset, found := member(data, name)
	return entriesOf(data, offset), found && bytes.HasPrefix(data[offset:], []byte("["))
}

// scalar is a string that may be saved as a number, as ids and counts often are.
type scalar string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *scalar) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '0' {
		return json.UnmarshalDecode(dec, (*string)(s))
	}
	number, err := dec.ReadValue()
	*s = scalar(number)
	return err
}

// scalars is a list that may be saved as its one value.
type scalars []scalar

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *scalars) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '[' {
		return json.UnmarshalDecode(dec, (*[]scalar)(s))
	}
	*s = make(scalars, 1)
	return json.UnmarshalDecode(dec, &(*s)[0])
}

// texts trims values, and drops those that are blank.
func texts(values []scalar) (kept []string) {
	for _, value := range values {
		if trimmed := strings.TrimSpace(string(value)); trimmed != "" {
			kept = append(kept, trimmed)
		}
	}
	return kept
}
