package document

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// readRecords reads JSON Lines: each line is a document.
func readRecords(source string, r io.Reader, yield func([]Passage, error) bool) {
	limited := &io.LimitedReader{R: r, N: MaxRecordsBytes + 1}
	lines := bufio.NewReader(limited)
	var line []byte
	for number := 1; ; number++ {
		var err error
		line, err = readLine(lines, line[:0])
		if limited.N == 0 {
			err = tooLarge(MaxRecordsBytes)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			yield(nil, fmt.Errorf("reading line %d: %w", number, err))
			return
		}
		if len(line) > MaxRecordBytes || len(bytes.TrimFunc(line, isBlank)) > 0 {
			passages, bad := parseRecord(source, line)
			if bad != nil {
				bad = &PartError{Place: Place{Line: number}, Err: bad}
			}
			if !yield(passages, bad) {
				return
			}
		}
		if errors.Is(err, io.EOF) {
			return
		}
	}
}

// readLine consumes a line, and keeps no more than shows it to be too long.
func readLine(r *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := r.ReadSlice('\n')
		if len(line) <= MaxRecordBytes {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// scalar is a JSON string, or a number as it was written.
type scalar struct {
	value string
	wrong bool
}

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, &s.value)
	case '{', '[', 't', 'f':
		s.wrong = true
	default:
		s.value = string(data)
	}
	return nil
}

func parseRecord(source string, line []byte) ([]Passage, error) {
	if len(line) > MaxRecordBytes {
		return nil, tooLarge(MaxRecordBytes)
	}
	if err := checkText(line); err != nil {
		return nil, err
	}
	if line = bytes.TrimFunc(line, isBlank); line[0] != '{' {
		return nil, errors.New("not a JSON object; JSON Lines has one on each line")
	}
	var record struct {
		ID     scalar `json:"id"`
		BEIRID scalar `json:"_id"`
		Title  scalar `json:"title"`
		Text   scalar `json:"text"`
	}
	if err := json.Unmarshal(line, &record); err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	if record.ID == (scalar{}) {
		record.ID = record.BEIRID
	}
	for i, field := range []scalar{record.ID, record.Title, record.Text} {
		if field.wrong {
			return nil, fmt.Errorf("%q is not a string or a number", []string{"id", "title", "text"}[i])
		}
	}
	id := strings.TrimSpace(record.ID.value)
	if len(id) > MaxIDBytes {
		return nil, fmt.Errorf(`"id" is longer than the limit of %d bytes`, MaxIDBytes)
	}
	doc := outline{title: record.Title.value, sections: []section{{text: newlines.Replace(record.Text.value)}}}
	name := cmp.Or(id, source+"#"+shortHash(doc.title+"\n"+record.Text.value))
	passages := doc.passages(source, name)
	switch len(passages) {
	case 0:
		return nil, errors.New(`"text" is missing or empty`)
	case 1:
		passages[0].ID = name
	}
	return passages, nil
}
