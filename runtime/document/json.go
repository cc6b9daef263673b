package document

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// readJSONLines reads a record from each line, so a bad line costs only itself.
func readJSONLines(f *file) error {
	records, err := newObjects(f)
	if err != nil {
		return err
	}
	lines := bufio.NewReader(f.text(MaxRecordsBytes))
	decoder := new(jsontext.Decoder)
	var line []byte
	for number, last := 1, false; !last; number++ {
		line, err = readLine(lines, line[:0])
		if last = errors.Is(err, io.EOF); err != nil && !last {
			return fmt.Errorf("reading line %d: %w", number, err)
		}
		if len(line) <= MaxRecordBytes && len(bytes.TrimFunc(line, isBlank)) == 0 {
			continue
		}
		if o, bad := parseLine(decoder, line); bad != nil {
			err = f.emit(Document{}, &PartError{Line: number, Err: bad})
		} else {
			err = f.emitRecord(records.record(o, true), "", Place{Line: number})
		}
		if err != nil {
			return err
		}
	}
	return records.check()
}

func parseLine(d *jsontext.Decoder, line []byte) (*object, error) {
	if len(line) > MaxRecordBytes {
		return nil, tooLarge(MaxRecordBytes)
	}
	if err := checkText(line); err != nil {
		return nil, err
	}
	if line = bytes.TrimFunc(line, isBlank); line[0] != '{' {
		return nil, errors.New("not a JSON object; JSON Lines has one on each line")
	}
	d.Reset(bytes.NewBuffer(line), lenientJSON...)
	var o object
	if err := o.read(d, ""); err != nil {
		return nil, invalidJSON(err)
	}
	if d.InputOffset() < int64(len(line)) {
		return nil, errors.New("not valid JSON: more follows the object")
	}
	return &o, nil
}

// lineCounter tells the line of an offset that has been read. Offsets must not fall.
type lineCounter struct {
	r      io.Reader
	passed int     // line ends before the last offset
	ends   []int64 // and those after it
	offset int64
}

func (l *lineCounter) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	for i, c := range p[:n] {
		if c == '\n' {
			l.ends = append(l.ends, l.offset+int64(i))
		}
	}
	l.offset += int64(n)
	return n, err
}

func (l *lineCounter) line(offset int64) int {
	n, _ := slices.BinarySearch(l.ends, offset)
	l.passed, l.ends = l.passed+n, l.ends[n:]
	return l.passed + 1
}

// jsonReader streams the records of a JSON file: the members of its array, or
// of the arrays of objects in a wrapper, or the object itself.
type jsonReader struct {
	*objects
	decoder *jsontext.Decoder
	lines   *lineCounter
	record  *limitedReader // counts from the start of a record
}

func readJSON(f *file) error {
	records, err := newObjects(f)
	if err != nil {
		return err
	}
	j := jsonReader{objects: records, lines: &lineCounter{r: transform.NewReader(f.text(MaxRecordsBytes), encoding.UTF8Validator)}}
	j.record = &limitedReader{r: j.lines, limit: MaxRecordBytes}
	j.decoder = jsontext.NewDecoder(j.record, lenientJSON...)
	for { // more values than one are JSON Lines under another name
		token, err := j.decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return records.check()
		case err != nil:
		case token.Kind() == '[':
			err = j.array("")
		case token.Kind() == '{':
			err = j.outermost()
		default:
			err = errors.New("not a JSON array or object")
		}
		if errors.Is(err, encoding.ErrInvalidUTF8) {
			return errNotUTF8
		}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return fmt.Errorf("line %d: %w", j.lines.line(syntax.ByteOffset), invalidJSON(err))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", j.place().Line, err)
		}
	}
}

func (j *jsonReader) place() Place { return Place{Line: j.lines.line(j.decoder.InputOffset())} }

// array emits each member of an array that has been opened.
func (j *jsonReader) array(heading string) error {
	for {
		j.record.read = 0
		token, err := j.decoder.ReadToken()
		kind, place := token.Kind(), j.place()
		var o object
		switch {
		case err != nil || kind == ']':
			return err
		case kind == 'n':
			continue
		case kind == '{' || kind == '[':
			err = o.readRest(j.decoder, "", kind)
		default:
			err = o.add("", token.String())
		}
		if err != nil {
			return err
		}
		r := j.objects.record(&o, false)
		r.heading = heading
		if err := j.file.emitRecord(r, "", place); err != nil {
			return err
		}
	}
}

// wrapper is the outermost object, less its arrays of records.
type wrapper struct {
	object
	places  map[string]Place // of its own members
	wrapped bool             // it had such arrays
}

func (j *jsonReader) outermost() error {
	j.record.read = 0
	place, w := j.place(), wrapper{places: map[string]Place{}}
	if err := j.members(&w, ""); err != nil {
		return err
	}
	keyed := len(w.places) > 1 && !slices.ContainsFunc(w.names, func(name string) bool { return !strings.Contains(name, pathSeparator) })
	if keyed && !j.maps(w.names...) {
		return j.keyed(&w)
	}
	r := j.objects.record(&w.object, false)
	if len(w.names) == 0 || w.wrapped && r.text == "" {
		return nil
	}
	return j.file.emitRecord(r, "", place)
}

// members reads an object that has been opened. Once it shows an id it is a
// record, and keeps its arrays.
func (j *jsonReader) members(w *wrapper, path string) error {
	d := j.decoder
	var identified bool
	var title string
	for d.PeekKind() != '}' {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		name, kind := joinPath(path, key), d.PeekKind()
		if path == "" {
			w.places[key] = j.place()
		}
		if kind != '{' && kind != '[' || identified || d.StackDepth() > 2 || j.maps(name) {
			if err := w.read(d, name); err != nil {
				return err
			}
			identified = identified || !j.mapped && slices.Contains(idHeaders, looseKey(key)) || findColumn([]string{key}, j.mapping.ID) != nil
			if kind == '"' && !j.mapped && slices.Contains(titleHeaders, looseKey(key)) {
				title = label(w.values[len(w.values)-1])
			}
			continue
		}
		if _, err = d.ReadToken(); err != nil {
			return err
		}
		switch {
		case kind == '{':
			err = j.members(w, name)
		case d.PeekKind() == '{' || d.PeekKind() == ']':
			w.wrapped, err = true, j.array(title)
		default:
			err = w.readRest(d, name, kind)
		}
		if err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

// keyed emits each member of an object of objects, with its name for an id.
func (j *jsonReader) keyed(w *wrapper) error {
	for i := 0; i < len(w.names); {
		key, _, _ := strings.Cut(w.names[i], pathSeparator)
		var o object
		for ; i < len(w.names) && strings.HasPrefix(w.names[i], key+pathSeparator); i++ {
			o.names, o.values = append(o.names, w.names[i][len(key)+1:]), append(o.values, w.values[i])
		}
		if _, has := o.field("id"); !has {
			o.names, o.values = append(o.names, "id"), append(o.values, key)
		}
		if err := j.file.emitRecord(j.objects.record(&o, false), "", w.places[key]); err != nil {
			return err
		}
	}
	return nil
}
