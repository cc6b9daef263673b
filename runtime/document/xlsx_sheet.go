package document

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// MaxMerges bounds a sheet's merged cells.
const MaxMerges = 1 << 20

// merge is a range of cells that shows the value of its first. Columns count from 0.
type merge struct {
	top, bottom, left, right int
	value                    string
}

// sheetReader streams one worksheet.
type sheetReader struct {
	*workbook
	waiting, open []merge
	hidden        []bool // by column
	unsaved       int    // the first row with a formula that has no result
}

func (w *workbook) readSheet(part string, s *sheet) (err error) {
	r := sheetReader{workbook: w}
	if r.waiting, err = w.merges(part); err != nil {
		return err
	}
	err = w.parse(part, MaxRecordsBytes, func(x *xmlReader) error {
		number := 0
		for e := range x.elements() {
			switch e.name() {
			case "col":
				if e.is("hidden") && len(s.mapping.named()) == 0 {
					r.hide(e.number("min")-1, e.number("max"))
				}
			case "row":
				number = cmp.Or(max(0, e.number("r")), number+1)
				cells, err := r.row(x, number)
				if err != nil {
					return fmt.Errorf("row %d: %w", number, err)
				}
				if x.err == nil {
					if err := s.add(number, cells); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
	if err == nil {
		err = s.flush()
	}
	if err == nil && r.unsaved > 0 {
		err = s.file.emit(Document{}, &PartError{Sheet: s.name, Row: r.unsaved,
			Err: errors.New("formulas from here on have no saved result and read as empty; open and save the file in a spreadsheet program")})
	}
	return err
}

func (r *sheetReader) hide(from, to int) {
	if r.hidden == nil {
		r.hidden = make([]bool, MaxColumns)
	}
	for i := max(from, 0); i < min(to, MaxColumns); i++ {
		r.hidden[i] = true
		r.spent++
	}
}

// row reads a row's cells as they are shown.
func (r *sheetReader) row(x *xmlReader, number int) (cells []string, err error) {
	column := -1
	for e := range x.elements() {
		if e.name() != "c" {
			continue
		}
		if column++; e.attr("r") != "" {
			column, _ = cellPosition(e.attr("r"))
		}
		if column < 0 || column >= MaxColumns {
			return nil, fmt.Errorf("a cell is outside the limit of %d columns", MaxColumns)
		}
		value, err := r.cell(x, e, number)
		if err != nil {
			return nil, err
		}
		if cells, err = r.set(cells, column, value); err != nil {
			return nil, err
		}
	}
	if cells, err = r.fillMerges(cells, number); err != nil {
		return nil, err
	}
	for i := range min(len(cells), len(r.hidden)) {
		if r.hidden[i] {
			cells[i] = ""
		}
	}
	return cells, nil
}

// set counts what it stores, since a few bytes of XML can stand for a long text or a wide row.
func (r *sheetReader) set(cells []string, column int, value string) ([]string, error) {
	if value == "" {
		return cells, nil
	}
	added := max(0, column+1-len(cells))
	cells = append(cells, make([]string, added)...)
	cells[column] = value
	return cells, r.spend(int64(added + len(value)))
}

func (r *sheetReader) cell(x *xmlReader, c element, row int) (string, error) {
	var value string
	formula := false
	for e := range x.elements() {
		switch e.name() {
		case "v":
			value = x.text()
		case "is":
			value = richText(x)
		case "f":
			formula = true
		}
	}
	switch kind := c.attr("t"); {
	case kind == "str":
		return unescapeCell(value), nil
	case value == "" && formula:
		r.unsaved = cmp.Or(r.unsaved, row)
		return "", nil
	case value == "" || kind == "e":
		return "", nil
	case kind == "s":
		return r.sharedString(value)
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(value != "0")), nil
	case kind == "d":
		return strings.TrimSuffix(strings.TrimSuffix(value, "Z"), "T00:00:00"), nil
	case kind == "inlineStr":
		return value, nil
	}
	return r.formats.show(value, c.number("s")), nil
}

// fillMerges repeats a merged cell's value in all that it covers, unless it is
// the row's only one, as a title is.
func (r *sheetReader) fillMerges(cells []string, number int) (_ []string, err error) {
	for len(r.waiting) > 0 && r.waiting[0].top <= number {
		if m := r.waiting[0]; m.top == number {
			m.value = cellAt(cells, m.left)
			r.open = append(r.open, m)
		}
		r.waiting = r.waiting[1:]
	}
	r.open = slices.DeleteFunc(r.open, func(m merge) bool { return m.bottom < number || m.value == "" })
	own := filled(cells)
	if err := r.spend(int64(len(r.open))); err != nil || own == 0 {
		return cells, err
	}
	for _, m := range r.open {
		if own == 1 && m.top == number {
			continue
		}
		for column := m.left; column <= m.right; column++ {
			if cells, err = r.set(cells, column, m.value); err != nil {
				return nil, err
			}
		}
	}
	return cells, nil
}

// merges finds a sheet's merged cells. They are listed after its rows, so this
// is a pass of its own, which looks at tags and parses nothing else.
func (w *workbook) merges(part string) (merges []merge, err error) {
	spent := w.spent
	r, err := w.open(part, MaxRecordsBytes)
	if err != nil {
		return nil, err
	}
	w.spent = spent // the part is counted when it is parsed
	for tags := bufio.NewReaderSize(r, 64<<10); ; {
		tag, err := tags.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			slices.SortStableFunc(merges, func(a, b merge) int { return a.top - b.top })
			return merges, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, fmt.Errorf("damaged: %w", err)
		}
		name, attributes, _ := bytes.Cut(tag, []byte(" "))
		if string(name[bytes.IndexByte(name, ':')+1:]) != "mergeCell" {
			continue
		}
		_, ref, _ := strings.Cut(string(attributes), "=")
		first, last, _ := strings.Cut(strings.Trim(ref, "\"'/>< \t\r\n"), ":")
		var m merge
		m.left, m.top = cellPosition(first)
		if m.right, m.bottom = cellPosition(last); m.left >= 0 && m.right < MaxColumns {
			merges = append(merges, m)
		}
		if len(merges) > MaxMerges {
			return nil, fmt.Errorf("more merged cells than the limit of %d", MaxMerges)
		}
	}
}

// cellPosition reads a name like "B7". The column is -1 if it has none.
func cellPosition(name string) (column, row int) {
	for ; name != "" && name[0] >= 'A' && name[0] <= 'Z' && column <= MaxColumns; name = name[1:] {
		column = 26*column + int(name[0]-'A') + 1
	}
	row, _ = strconv.Atoi(name)
	return column - 1, row
}
