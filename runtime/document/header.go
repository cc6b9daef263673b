package document

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// row is a row of a sheet that is not empty. Its cells are trimmed.
type row struct {
	number int
	cells  []string
	width  int // with the empty cells at its end
}

// maxNotes is how many rows may stand above a header that no mapping names.
const maxNotes = 20

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

func cellAt(cells []string, i int) string {
	if i < 0 || i >= len(cells) {
		return ""
	}
	return cells[i]
}

func endsInColon(cell string) bool { return strings.HasSuffix(cell, ":") }

// isValue says whether a cell is a figure, with or without a sign or a short
// unit, or a date, or a picture: something that seldom names a column.
func isValue(cell string) bool {
	figure := strings.TrimLeft(cell, "+-−±~<>≤≥($€£¥ ")
	if first, _ := utf8.DecodeRuneInString(figure); !unicode.IsDigit(first) {
		return isPictureList(cell)
	}
	unit := strings.TrimLeftFunc(figure, func(r rune) bool { return !unicode.IsLetter(r) })
	return len(unit) <= 4 || isPictureList(cell)
}

// looksLikeHeader wants names, among which may be years, or a rising series such as sizes.
func looksLikeHeader(cells []string) bool {
	var series []float64
	for i, cell := range cells {
		if !isValue(cell) {
			continue
		}
		number, err := strconv.ParseFloat(cell, 64)
		if err != nil || i == 0 {
			return false
		}
		series = append(series, number)
	}
	years := !slices.ContainsFunc(series, func(n float64) bool { return n < 1900 || n > 2100 })
	return years || len(series) >= 3 && slices.IsSorted(series) && len(slices.Compact(series)) == len(series)
}

// guessHeader finds the header among a sheet's first rows, and returns the index
// of the first row of data. The header is nil if the sheet has none.
func guessHeader(rows []row) (header []string, data int) {
	widths := make([]int, len(rows))
	for i, r := range rows {
		widths[i] = filled(r.cells)
	}
	slices.Sort(widths)
	width := widths[max(0, len(widths)-2)] // that two rows reach
	at := 0
	for ; at+1 < len(rows); at++ {
		if joined := stacked(rows[at].cells, rows[at+1].cells); joined != nil && rows[at+1].number == rows[at].number+1 {
			return joined, at + 2
		}
		if !isNote(rows[at:], width) {
			break
		}
		if at == maxNotes {
			at = 0
			break
		}
	}
	header = rows[at].cells
	if text := strings.Join(header, ""); !looksLikeHeader(header) || filled(header) == 1 && (len(rows) == 1 || !looksLikeHeading(text)) {
		return nil, 0
	}
	return header, at + 1
}

// isNote says whether the first of some rows is a title or a note above a table
// of the given width.
func isNote(rows []row, width int) bool {
	cells, next := rows[0].cells, rows[1].cells
	n, start := filled(cells), slices.IndexFunc(cells, func(c string) bool { return c != "" })
	apart, nextIsHeader := rows[1].number > rows[0].number+1, !slices.ContainsFunc(next, isValue)
	// A header is the last row of names above rows that hold values.
	above := nextIsHeader && len(rows) > 2 && slices.ContainsFunc(rows[2].cells, isValue)
	switch {
	case n > 2 && apart && nextIsHeader && filled(slices.Compact(slices.Clone(cells))) <= n/2: // merged across the table
		return true
	case n <= 2 && endsInColon(cells[start]) && (n < width || !endsInColon(cellAt(cells, start+1))):
		return true
	case n >= width:
		return n <= 2 && apart && nextIsHeader && (above || !looksLikeHeader(cells))
	case n == width-1 && cellAt(next, start-1) != "" && !apart: // only the corner has no name
		return above
	}
	return 2*n <= width || apart || above || !looksLikeHeader(cells) || strings.HasPrefix(cells[start], "#")
}

// stacked joins a header of two rows, in which "Torque" stands over "Min" and
// "Max". It returns nil if the rows are no such thing.
func stacked(upper, lower []string) []string {
	if slices.ContainsFunc(lower, isValue) && !looksLikeHeader(lower) || slices.Equal(upper, lower) {
		return nil
	}
	wide := make([]string, max(len(upper), len(lower)))
	copy(wide, upper)
	groups, merged, singles := 0, 0, 0
	for i := 0; i < len(wide); {
		end := i + 1 // CSV keeps a merged cell's text only in its first column
		for wide[i] != "" && cellAt(lower, i) != "" && cellAt(lower, end) != "" && (wide[end] == wide[i] || wide[end] == "") {
			wide[end] = wide[i]
			end++
		}
		switch below := cellAt(lower, i); {
		case end > i+1:
			if groups++; cellAt(upper, i+1) != "" {
				merged++
			}
		case wide[i] != "" && (below == "" || below == wide[i]):
			singles++
		case wide[i] != "":
			return nil
		case below != "":
			merged++
		}
		i = end
	}
	if groups == 0 || singles == 0 && merged < 2 {
		return nil
	}
	return joinHeaders(wide, lower)
}

func joinHeaders(upper, lower []string) []string {
	joined := make([]string, max(len(upper), len(lower)))
	for i := range joined {
		group, name := cellAt(upper, i), cellAt(lower, i)
		switch key := looseKey(name); {
		case strings.HasSuffix(" "+group, " "+name):
			joined[i] = group
		case (slices.Contains(idHeaders, key) || slices.Contains(titleHeaders, key)) && !slices.Contains(joined[:i], name):
			joined[i] = name // it is known by itself
		default:
			joined[i] = trim(group + " " + name)
		}
	}
	return joined
}

// areUnits says whether a row holds nothing but units, over the figures of the next.
func areUnits(cells, next []string) bool {
	for i, cell := range cells {
		if cell != "" && (len(cell) > 8 || isValue(cell) || strings.EqualFold(cell, "n/a") || !isValue(cellAt(next, i)) || isPictureList(next[i])) {
			return false
		}
	}
	return cells[0] == "" && filled(cells) < filled(next)
}
