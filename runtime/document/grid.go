package document

import (
	"slices"
	"strings"
	"unicode"
)

// tableRow is a row of a table that stands in prose. A merged cell is repeated
// in each place that it covers, unless it is the whole row.
type tableRow struct {
	cells    []string
	header   bool // by its markup, or by its bold type
	place    int
	pictures []Picture
}

// table writes a table whose header may or may not be marked.
func (o *outline) table(rows []tableRow) {
	o.endParagraph()
	rows = slices.DeleteFunc(rows, func(r tableRow) bool { return len(r.cells) == 0 || filled(r.cells) == 0 && r.pictures == nil })
	for len(rows) > 1 && len(rows[0].cells) == 1 { // a title
		o.rows(nil, rows[:1])
		rows = rows[1:]
	}
	header, n := gridHeader(rows)
	for _, r := range rows[:n] {
		o.picture(r.pictures...)
	}
	body := slices.DeleteFunc(slices.Clone(rows[n:]), func(r tableRow) bool { // as repeated on each page
		return r.pictures == nil && slices.ContainsFunc(rows[:n], func(h tableRow) bool { return slices.Equal(h.cells, r.cells) })
	})
	if header == nil {
		body = splitGallery(body)
	}
	o.rows(header, body)
	// The name of an empty column would be lost, and the header may have been misjudged.
	used := make([]bool, len(header))
	for _, r := range body {
		for i := range min(len(r.cells), len(used)) {
			used[i] = used[i] || r.cells[i] != "" && len(r.cells) > 1
		}
	}
	for i, name := range header {
		if !used[i] && !speaksOfPictures(name) {
			o.write(name)
			o.endParagraph()
		}
	}
}

// splitGallery makes a row of each cell where every cell has its own picture.
func splitGallery(rows []tableRow) (split []tableRow) {
	for _, r := range rows {
		if len(r.pictures) < 2 || len(r.pictures) != filled(r.cells) {
			split = append(split, r)
			continue
		}
		for i, cell := range slices.DeleteFunc(r.cells, func(cell string) bool { return cell == "" }) {
			split = append(split, tableRow{cells: []string{cell}, place: r.place, pictures: r.pictures[i : i+1]})
		}
	}
	return split
}

// gridHeader returns the names of the columns, and how many rows hold them.
func gridHeader(rows []tableRow) (header []string, n int) {
	if len(rows) < 2 {
		return nil, 0
	}
	if joined := stacked(rows[0].cells, rows[1].cells); joined != nil && len(rows) > 2 {
		return joined, 2
	}
	if marked := slices.IndexFunc(rows, func(r tableRow) bool { return !r.header }); marked > 0 && marked <= 4 && !isValue(rows[0].cells[0]) {
		for ; n < marked && (n == 0 || len(rows[n].cells) > 1 && !isValue(rows[n].cells[0])); n++ {
			header = joinHeaders(header, rows[n].cells)
		}
		return header, n
	}
	first := rows[0].cells
	isText := func(cell string) bool { return endsInColon(cell) || strings.Count(cell, " ") > 7 }
	if rows[0].pictures != nil || !looksLikeHeader(first) || slices.ContainsFunc(first, isText) || len(first) == 2 && isPairs(rows) {
		return nil, 0
	}
	return first, 1
}

// isPairs tells a list of properties and their values from a table of two
// columns, whose header has the usual words or stands over figures of one kind.
func isPairs(rows []tableRow) bool {
	first := rows[0].cells
	if slices.Contains([]string{"value", "description", "meaning", "quantity", "qty"}, looseKey(first[1])) {
		return false
	}
	var unit string
	for i, r := range rows[1:] {
		value := r.cells[len(r.cells)-1]
		letters := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) {
				return r
			}
			return -1
		}, value)
		if !strings.ContainsFunc(value, unicode.IsDigit) || i > 0 && letters != unit {
			// Properties are few, and are named by words.
			return len(rows) < 40 && !slices.Contains(idHeaders, looseKey(first[0])) &&
				slices.ContainsFunc(rows[1:], func(r tableRow) bool { return !strings.ContainsFunc(r.cells[0], unicode.IsDigit) })
		}
		unit = letters
	}
	return len(rows) < 3 && !strings.ContainsFunc(rows[1].cells[0], unicode.IsDigit)
}

// rows writes each row as a paragraph that names its columns, so that it can be
// read wherever the table is cut. A row with a picture is a passage by itself,
// unless that is on the web, as badges are.
func (o *outline) rows(header []string, rows []tableRow) {
	names := make([]string, len(header))
	for i := range header {
		names[i] = label(header[i])
	}
	for _, r := range rows {
		if o.full() {
			return
		}
		text := rowText(names, r.cells)
		alone := text != "" && slices.ContainsFunc(r.pictures, func(p Picture) bool { return p.Data != nil || p.Ref != "" && !strings.Contains(p.Ref, "//") })
		if alone {
			o.endPassage()
		}
		o.place = r.place
		o.write(text)
		for _, p := range r.pictures {
			if p.Caption == "" {
				p.Caption = text
			}
			o.picture(p)
		}
		if o.endParagraph(); alone {
			o.endPassage()
		}
	}
}

func rowText(names, cells []string) string {
	if len(names) == 0 && len(cells) == 2 && cells[0] != "" && cells[1] != "" {
		return strings.TrimSuffix(cells[0], ":") + ": " + cells[1]
	}
	var fields []string
	for i, cell := range cells {
		switch {
		case cell == "":
		case i < len(names) && names[i] != "" && (len(cells) > 1 || len(names) == 1):
			fields = append(fields, names[i]+": "+cell)
		default:
			fields = append(fields, cell)
		}
	}
	return strings.Join(fields, "; ")
}

// spread appends a cell once for each column that it covers.
func (o *outline) spread(cells []string, text string, columns int) []string {
	for range min(max(columns, 1), MaxColumns-len(cells)) {
		cells = append(cells, text)
		o.size += 4 // so that spans cannot take memory without limit
	}
	return cells
}
