package document

import (
	"math"
	"slices"
	"strings"
)

// stack is fragments that stand close under one another: a paragraph, or a cell.
type stack struct {
	box
	lines []fragment
}

func (s stack) last() fragment { return s.lines[len(s.lines)-1] }

// band is stacks that stand side by side. With more than one it may be a table's row.
type band []stack

// maxBand bounds a band's stacks and a stack's lines, whose work grows with their square.
const maxBand = 256

func (b band) page() int { return b[0].lines[0].page }

func (b band) bounds() box {
	all := b[0].box
	for _, s := range b {
		all = all.union(s.box)
	}
	return all
}

func (b band) bold() bool {
	return !slices.ContainsFunc(b, func(s stack) bool { return !s.lines[0].bold })
}

func (b band) isGallery() bool {
	return !slices.ContainsFunc(b, func(s stack) bool { return s.lines[0].pictures == nil })
}

// linePitch is the usual distance between the lines of a paragraph, in ems.
func linePitch(pages []pdfPage) float64 {
	weights := map[float64]int{}
	for _, p := range pages {
		for i := 1; i < len(p.fragments); i++ {
			a, b := p.fragments[i-1], p.fragments[i]
			if pitch := (a.bottom - b.bottom) / b.size; startsLower(b.text) && a.width() > 12*a.size && a.across(b.box) > 0 && pitch > 0.8 && pitch < 2.6 {
				weights[math.Round(20*pitch)/20]++
			}
		}
	}
	return commonest(weights, 1.25)
}

// bands groups a page's fragments. It follows the order of drawing, which in
// nearly all files is that of reading: column by column, and cell by cell.
func bands(fragments []fragment, pitch float64) (all []band) {
	for i, f := range fragments {
		if len(all) > 0 {
			b := &all[len(all)-1]
			s := &(*b)[len(*b)-1]
			above := s.last()
			drop := (above.bottom - f.bottom) / f.size
			// The first cell of a table is no part of the wide line above it.
			startsRow := i+1 < len(fragments) && fragments[i+1].levelWith(f.box) && fragments[i+1].left > f.right &&
				(s.right > fragments[i+1].left || endsInColon(above.text) || endsSentence(above.text))
			underOwn := len(*b) == 1 || f.left > (*b)[len(*b)-2].right
			switch {
			case drop > 0.5 && drop < 1.15*pitch && above.across(f.box) > 0 && above.sizeLike(f) && above.bold == f.bold && underOwn && !startsRow && len(s.lines) < maxBand:
				s.box, s.lines = s.union(f.box), append(s.lines, f)
				continue
			case f.left >= s.right && s.union((*b)[0].box).along(f.box) > -f.size/2 && f.turns == above.turns && len(*b) < maxBand,
				f.left >= s.right && f.bottom >= s.top && f.bottom-s.top < 4*f.size && s.width() < 12*f.size && len(*b) < maxBand: // a tall cell beside one set at its foot
				*b = append(*b, stack{f.box, []fragment{f}})
				continue
			}
		}
		all = append(all, band{{f.box, []fragment{f}}})
	}
	return all
}

// tableLength returns how many of the first bands are the rows of one table.
func tableLength(bands []band) int {
	n, gap := 0, math.Inf(1)
	for ; n < len(bands) && len(bands[n]) > 1 && !isProse(bands[n]); n++ {
		if n == 0 {
			continue
		}
		above, row := bands[n-1], bands[n]
		if above.page() != row.page() {
			if !aligned(above, row) && !aligned(bands[0], row) || row.bold() && !above.bold() && row[0].lines[0].text != bands[0][0].lines[0].text {
				break
			}
			continue
		}
		next, size := -above.bounds().along(row.bounds()), row[0].lines[0].size
		if next > 2*max(gap, 0)+1.5*size && !slices.ContainsFunc(row, func(s stack) bool { return s.last().pictures != nil }) ||
			row.bounds().bottom > above.bounds().top {
			break
		}
		gap = next
	}
	return n
}

// isProse knows a page's columns, and a line of a table of contents.
func isProse(b band) bool {
	return slices.ContainsFunc(b, func(s stack) bool { return strings.Contains(s.last().text, leader) }) ||
		!slices.ContainsFunc(b, func(s stack) bool { return len(s.lines) < 4 || s.width() < 12*s.lines[0].size })
}

// aligned says whether two rows have their cells in the same columns, whatever the page's margin.
func aligned(a, b band) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	last := -1
	for _, s := range b {
		column := nearest(a, s.box)
		if column <= last {
			return len(a) == len(b)
		}
		last = column
	}
	return true
}

// nearest returns the column that a cell overlaps most, or lies closest to.
func nearest(columns band, cell box) (best int) {
	for i, c := range columns {
		if c.across(cell) > columns[best].across(cell) {
			best = i
		}
	}
	return best
}

// tableRows sets cells into the columns that the fullest rows have.
func (w *pdfWriter) tableRows(bands []band) (rows []tableRow, columns band) {
	for _, b := range bands {
		if len(b) > len(columns) {
			columns = slices.Clone(b)
		} else if len(b) == len(columns) && b.page() == columns.page() {
			for i := range b {
				columns[i].box = columns[i].union(b[i].box)
			}
		}
	}
	continued := 0
	for _, b := range bands {
		row := tableRow{cells: w.spread(nil, "", len(columns)), header: b.bold(), place: b.page()}
		for i, s := range b {
			if len(b) < len(columns) {
				i = nearest(columns, s.box)
			}
			for _, line := range s.lines {
				row.cells[i], row.pictures = w.joinLines(row.cells[i], line.text), append(row.pictures, line.pictures...)
			}
		}
		// Some programs draw a row line by line, so that its cells go on in the next band.
		if n := len(rows); n > 0 && row.cells[0] == "" && continued < maxBand && !slices.ContainsFunc(row.cells, func(c string) bool { return c != "" && !startsLower(c) }) {
			for i, cell := range row.cells {
				rows[n-1].cells[i] = w.joinLines(rows[n-1].cells[i], cell)
			}
			rows[n-1].pictures = append(rows[n-1].pictures, row.pictures...)
			continued++
			continue
		}
		if rows, continued = append(rows, row), 0; w.full() {
			break
		}
	}
	return rows, columns
}

func (w *pdfWriter) joinLines(text, next string) string {
	if text == "" || next == "" {
		return text + next
	}
	text, glue := w.mend(text, next)
	return text + glue + next
}

// mend returns a line without a hyphen that only broke a word, and what goes
// between it and the next.
func (w *pdfWriter) mend(line, next string) (mended, glue string) {
	stem, hyphen := strings.CutSuffix(line, "-")
	if !hyphen || stem == "" || strings.HasSuffix(stem, " ") {
		if isIdeographic(lastRune(line)) && isIdeographic([]rune(next[:min(len(next), 4)])[0]) {
			return line, ""
		}
		return line, " "
	}
	after, _, _ := strings.Cut(next, " ")
	before, after := wordKey(stem[strings.LastIndexByte(stem, ' ')+1:]), wordKey(after)
	words := w.words()
	compound := words[before+"-"+after] || words[before] && words[after] || strings.ContainsAny(before, "-0123456789")
	if !startsLower(next) || compound && !words[before+after] {
		return line, ""
	}
	return stem, ""
}
