package document

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// The header is looked for in this many rows, or fewer if they are very long.
const sampleRows = 100

// sheet turns the rows of a table into records, once it has found their header.
type sheet struct {
	file          *file
	name, heading string
	mapping       Table
	// delimited says that a stray separator may have shifted a row's cells.
	delimited bool

	sample     []row
	sampleSize int
	header     []string
	width      int      // of the header, with its unnamed columns
	units      []string // from a row under the header
	columns    *columns
	fileTitle  string
}

// absentError says that mapped columns are missing.
type absentError struct {
	error
	all bool
}

// add takes a row, and keeps its cells.
func (s *sheet) add(number int, cells []string) error {
	for i := range cells {
		cells[i] = trim(cells[i])
	}
	width := len(cells)
	for width > 0 && cells[width-1] == "" {
		width--
	}
	if width == 0 {
		return nil
	}
	r := row{number, cells[:width], len(cells)}
	if s.columns != nil {
		return s.emit(r)
	}
	s.sample = append(s.sample, r)
	for _, cell := range cells {
		s.sampleSize += len(cell)
	}
	if len(s.sample) < sampleRows && s.sampleSize < MaxRecordBytes {
		return nil
	}
	return s.flush()
}

// flush settles the header, and emits the rows that waited for it.
func (s *sheet) flush() (err error) {
	rows := s.sample
	if s.sample = nil; len(rows) == 0 {
		return nil
	}
	var data int
	if len(s.mapping.named()) == 0 {
		s.header, data = guessHeader(rows)
	} else if s.header, data, err = mappedHeader(rows, s.mapping); err != nil {
		return err
	}
	if data > 0 {
		s.width = rows[data-1].width
	}
	s.columns, s.fileTitle = resolve(s.header, s.mapping), s.file.title()
	if rows = rows[data:]; s.header != nil && len(rows) > 1 && areUnits(rows[0].cells, rows[1].cells) {
		s.units, rows = rows[0].cells, rows[1:]
	}
	for _, r := range rows {
		if err := s.emit(r); err != nil {
			return err
		}
	}
	return nil
}

// mappedHeader finds the first row that has all of a mapping's names.
func mappedHeader(rows []row, mapping Table) (header []string, data int, err error) {
	absent := resolve(nil, mapping).absent
	wanted := len(absent)
	for i, r := range rows {
		candidates := [][]string{r.cells}
		if i+1 < len(rows) {
			candidates = append(candidates, stacked(r.cells, rows[i+1].cells))
		}
		for extra, cells := range slices.Backward(candidates) {
			missing := resolve(cells, mapping).absent
			if len(missing) == 0 {
				return cells, i + 1 + extra, nil
			}
			if len(missing) < len(absent) {
				header, absent = cells, missing
			}
		}
	}
	// The error must not quote a row of data, which holds what the mapping keeps out.
	if guess, _ := guessHeader(rows); wanted-len(absent) < 2 {
		header = guess
	}
	if slices.ContainsFunc(header, func(name string) bool { return strings.Contains(name, "@") }) {
		header = nil
	}
	header = slices.DeleteFunc(slices.Clone(header), func(name string) bool { return !strings.ContainsFunc(name, unicode.IsLetter) })
	return nil, 0, &absentError{errAbsent("column", absent, header), len(absent) == wanted}
}

// isRule knows the rules and fences that a pasted table brings.
func isRule(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "`-=") != "" })
}

func (s *sheet) emit(r row) error {
	if slices.Equal(r.cells, s.header) || isRule(r.cells) { // joined exports repeat their header
		return nil
	}
	for i, unit := range s.units {
		if unit = strings.Trim(unit, "[]()-"); unit != "" && isValue(cellAt(r.cells, i)) {
			r.cells[i] += " " + unit
		}
	}
	place := Place{Row: r.number}
	switch c := s.columns; {
	case len(r.cells) <= len(s.header):
	case c.guessed:
		for i := len(c.text); i < len(r.cells); i++ {
			c.text = append(c.text, column{index: i})
		}
	case s.delimited && r.width > s.width: // a column that is left out may have moved under one that is read
		return s.file.emit(Document{}, &PartError{Place: place, Err: errors.New("it has more cells than the header; put quotes around a value that holds the separator")})
	}
	record := s.columns.record(r.cells, s.fileTitle)
	if record.heading = s.heading; record.id+record.title+record.text == "" && record.pictures == nil {
		return nil
	}
	return s.file.emitRecord(record, s.name, place)
}
