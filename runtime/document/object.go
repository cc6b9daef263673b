package document

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A lone surrogate or a repeated name costs no record.
var lenientJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// object is a value of JSON as a row: its scalars, each named by its path.
type object struct {
	names, values []string
	size          int
}

func joinPath(path, name string) string {
	if path == "" {
		return name
	}
	return path + pathSeparator + name
}

// read adds the decoder's next value. A number stays as it was written.
func (o *object) read(d *jsontext.Decoder, path string) error {
	token, err := d.ReadToken()
	switch kind := token.Kind(); {
	case err != nil:
		return err
	case kind == '{' || kind == '[':
		return o.readRest(d, path, kind)
	case kind == 'n':
		return o.add(path, "")
	}
	return o.add(path, token.String())
}

// readRest adds the members of an object or array that has been opened.
func (o *object) readRest(d *jsontext.Decoder, path string, kind jsontext.Kind) error {
	if d.StackDepth() > MaxNesting {
		return errDeep
	}
	start := len(o.names)
	for d.PeekKind() != '}' && d.PeekKind() != ']' {
		inner := path
		if kind == '{' {
			name, err := d.ReadToken()
			if err != nil {
				return err
			}
			inner = joinPath(path, name.String())
		}
		if err := o.read(d, inner); err != nil {
			return err
		}
	}
	if kind == '[' && !slices.ContainsFunc(o.names[start:], func(name string) bool { return name != path }) {
		separator := ", "
		if slices.ContainsFunc(o.values[start:], endsSentence) {
			separator = "\n"
		}
		list := strings.Join(o.values[start:], separator)
		o.names, o.values = append(o.names[:start], path), append(o.values[:start], list)
	}
	_, err := d.ReadToken()
	return err
}

var errDeep = fmt.Errorf("nested deeper than the limit of %d", MaxNesting)

func (o *object) add(name, value string) error {
	if o.size += len(name) + len(value) + 2; o.size > 2*MaxRecordBytes {
		return tooLarge(MaxRecordBytes)
	}
	o.names, o.values = append(o.names, name), append(o.values, value)
	return nil
}

// field returns the last value of a name, in any case.
func (o *object) field(name string) (value string, ok bool) {
	for i, n := range slices.Backward(o.names) {
		if strings.EqualFold(n, name) {
			return o.values[i], true
		}
	}
	return "", false
}

// invalidJSON words an error of syntax, and quotes none of the input, which may
// be of a field that is left out.
func invalidJSON(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("not valid JSON: it ends too soon")
	}
	if _, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return errors.New("not valid JSON; look for a comment, NaN, a wrong quote, or a missing or extra comma")
	}
	return err
}

// objects turns the objects of one file into records.
type objects struct {
	file      *file
	mapping   Table
	mapped    bool
	fileTitle string

	names   []string // of the last object, whose columns are kept
	columns *columns
	absent  []string // the mapped fields that no object has had
	present []string // some of the outermost fields that objects have had
}

func newObjects(f *file) (*objects, error) {
	mapping, err := f.mapping()
	return &objects{file: f, mapping: mapping, mapped: len(mapping.named()) > 0, fileTitle: f.title(), absent: resolve(nil, mapping).absent}, err
}

// record reads an object. With textOnly, one that has a "text" is read as a
// passage whatever else it has.
func (s *objects) record(o *object, textOnly bool) record {
	if s.columns == nil || !slices.Equal(s.names, o.names) {
		s.names, s.columns = slices.Clone(o.names), resolve(o.names, s.mapping)
		s.absent = slices.DeleteFunc(s.absent, func(name string) bool { return !slices.Contains(s.columns.absent, name) })
		for _, name := range o.names {
			if name, _, _ = strings.Cut(name, pathSeparator); len(s.absent) > 0 && len(s.present) < 100 && !slices.Contains(s.present, name) {
				s.present = append(s.present, name)
			}
		}
	}
	text, hasText := o.field("text")
	title, _ := o.field("title")
	id, _ := o.field("id")
	otherID, _ := o.field("_id")
	for i := range o.values {
		o.values[i] = trim(o.values[i])
	}
	r := s.columns.record(o.values, s.fileTitle)
	if hasText && !s.mapped && (s.columns.prose || textOnly && !blank(text)) {
		r.id, r.title, r.text, r.passage = strings.TrimSpace(cmp.Or(id, otherID)), title, text, true
	}
	return r
}

// check fails if a mapped field is in no object.
func (s *objects) check() error {
	if s.columns != nil && len(s.absent) > 0 {
		return errAbsent("field", s.absent, s.present)
	}
	return nil
}

// maps says whether the mapping names any of some fields.
func (s *objects) maps(names ...string) bool {
	return slices.ContainsFunc(s.mapping.named(), func(name string) bool { return findColumn(names, name) != nil })
}
