package document

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// maxNameBytes bounds a triple's parts. A longer tail is prose, and is cut as such.
const maxNameBytes = 512

// eachLine gives parse each line that is not blank, with its line feed. An error
// of parse costs only that line.
func (f *file) eachLine(r *bufio.Reader, parse func(line []byte, number int) error) error {
	var line []byte
	for number := 1; ; number++ {
		var end error
		if line, end = readLine(r, line[:0]); end != nil && !errors.Is(end, io.EOF) {
			return end
		} else if end != nil {
			line = append(line, '\n')
		}
		var fault error
		if len(line) > MaxRecordBytes {
			fault = tooLarge(MaxRecordBytes)
		} else if fault = checkText(line); fault == nil && len(line) > 1 {
			fault = parse(line, number)
		}
		if errors.Is(fault, errStopped) || fault != nil && f.ctx.Err() != nil {
			return fault
		} else if fault != nil {
			if err := f.emitFault(number, fault); err != nil {
				return err
			}
		}
		if end != nil {
			return nil
		}
	}
}

// lineSplitter parts one line into cells. Unlike a table's row, a triple is one
// line, so that a stray quote costs no other.
type lineSplitter struct{ cells csvReader }

func newLineSplitter(separator byte) *lineSplitter {
	return &lineSplitter{csvReader{r: bufio.NewReader(strings.NewReader("")), separator: separator}}
}

// split gives the trimmed cells of a line, without the empty ones at its end.
func (s *lineSplitter) split(line []byte) ([]string, error) {
	s.cells.line = line
	cells, err := s.cells.split()
	if errors.Is(err, errOpenQuote) {
		return nil, errors.New("a quote is opened and not closed; a triple is one line, and a quote inside a value is written twice")
	}
	for i := range cells {
		cells[i] = trim(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, err
}

func (f *file) emitFault(line int, fault error) error {
	return f.emit(Document{}, &PartError{Line: line, Err: fault})
}

// emitTriple yields a triple as a document of one passage, or else its fault. The
// sentence may be empty. Nothing but the passage's Place depends on the line.
func (f *file) emitTriple(t Triple, sentence string, metadata map[string]string, line int) error {
	t = Triple{oneLine(t.Head), oneLine(t.Relation), oneLine(t.Tail)}
	for i, part := range []string{t.Head, t.Relation, t.Tail} {
		switch name := []string{"head", "relation", "tail"}[i]; {
		case part == "":
			return f.emitFault(line, fmt.Errorf("its %s is empty", name))
		case len(part) > maxNameBytes && name != "tail":
			return f.emitFault(line, fmt.Errorf("its %s is longer than the limit of %d bytes", name, maxNameBytes))
		}
	}
	if sentence == "" {
		sentence = t.Sentence()
	}
	if len(t.Tail) > maxNameBytes {
		return f.emitRecord(record{text: sentence, heading: t.Head, metadata: metadata}, "", Place{Line: line})
	}
	identity := strings.Join([]string{t.Head, t.Relation, t.Tail, sentence}, "\n")
	if metadata != nil {
		identity += fmt.Sprintf("%q", metadata)
	}
	id := f.source + "#" + shortHash(identity)
	p := Passage{ID: id, Source: f.source, Document: id, Text: sentence, Line: line, Metadata: metadata, Triple: &t}
	return f.emit(Document{Passages: []Passage{p}}, nil)
}

// spaced turns "eiffel_tower" into words, and leaves a code such as "AX_100" alone.
func spaced(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune(" /@", r) }) {
		return name
	}
	return strings.ReplaceAll(name, "_", " ")
}
