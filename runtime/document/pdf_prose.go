package document

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// pdfWriter writes pages as one flow of text, so that where a page happens to
// end does not decide where a passage does.
type pdfWriter struct {
	*outline
	body      float64
	bookmarks map[string]int
	words     func() map[string]bool

	open   *fragment // the last line of prose, which is not yet written
	before float64   // the width of the line before it in its paragraph

	header  *tableRow // of the last table, until a heading
	columns band
}

func writePDF(o *outline, pages []pdfPage, bookmarks map[string]int) {
	w := pdfWriter{outline: o, body: bodySize(pages), bookmarks: bookmarks, words: sync.OnceValue(func() map[string]bool { return wholeWords(pages) })}
	pitch := linePitch(pages)
	var all []band
	var loose []Picture
	for i := range pages {
		p := &pages[i]
		if loose = append(loose, tiePictures(p, w.body)...); len(all) > 0 && len(loose) > 0 {
			b := all[len(all)-1]
			line := &b[len(b)-1].lines[0]
			line.pictures, loose = append(line.pictures, loose...), nil
		}
		for j := range p.fragments {
			p.fragments[j].page = i + 1
		}
		all = append(all, bands(p.fragments, pitch)...)
	}
	o.picture(loose...)
	for len(all) > 0 && !o.full() {
		n := tableLength(all)
		if n > 1 || n == 1 && (w.header != nil && len(all[0]) == len(w.columns) || all[0].isGallery()) {
			w.tableBands(all[:n])
		} else {
			w.prose(all[0])
		}
		all = all[max(n, 1):]
	}
	w.endLine(nil, false)
}

func (w *pdfWriter) tableBands(bands []band) {
	w.endLine(nil, false)
	rows, columns := w.tableRows(bands)
	// A table goes on after a line that spans it.
	if w.header != nil && len(columns) == len(w.columns) && !rows[0].header && !looksLikeHeader(rows[0].cells) {
		rows = slices.Insert(rows, 0, *w.header)
	}
	if header, _ := gridHeader(rows); header != nil {
		w.header, w.columns = &tableRow{cells: header, header: true}, columns
	} else {
		w.header = nil
	}
	w.table(rows)
}

// prose writes a band that is no row of a table.
func (w *pdfWriter) prose(b band) {
	if len(b) > 1 && !slices.ContainsFunc(b, func(s stack) bool { return len(s.lines) > 1 }) { // one line with wide gaps
		line := b[0].lines[0]
		texts := []string{line.text}
		for _, s := range b[1:] {
			texts, line.pictures, line.right = append(texts, s.lines[0].text), append(line.pictures, s.lines[0].pictures...), s.right
		}
		line.text, line.bold = strings.Join(texts, " "), b.bold()
		b = band{{line.box, []fragment{line}}}
	}
	for _, s := range b {
		if text, level := w.headingOf(s); level > 0 {
			w.headingLines(s.lines, text, level)
			continue
		}
		if len(s.lines) > 1 || endsSentence(s.last().text) {
			w.header = nil
		}
		for i, line := range s.lines {
			if depth := w.bookmarks[headerKey(line.text)]; i == 0 && depth > 0 && !w.continues(&line, true) {
				w.headingLines(s.lines[:1], line.text, minorLevel+depth)
				continue
			}
			w.endLine(&line, i == 0)
		}
	}
}

// headingOf returns a level above zero if a stack's type sets it off as a heading.
func (w *pdfWriter) headingOf(s stack) (text string, level int) {
	first := s.lines[0]
	if len(s.lines) > 3 || first.size < w.body || first.size < headingScale*w.body && !first.bold {
		return "", 0
	}
	for _, line := range s.lines {
		text = w.joinLines(text, line.text)
	}
	depth := w.bookmarks[headerKey(text)]
	switch large := first.size >= headingScale*w.body; {
	case len(text) > maxLabelBytes || strings.Contains(text, leader) || !strings.ContainsFunc(text, unicode.IsLetter):
	case large && (depth > 0 || !strings.HasSuffix(text, ".") || looksLikeHeading(text)):
		return text, minorLevel - int(2*first.size)
	case depth > 0:
		return text, minorLevel + depth
	case !large && looksLikeHeading(text) && !startsLower(text) && !w.continues(&first, true):
		return text, 2*minorLevel - int(2*first.size)
	}
	return "", 0
}

func (w *pdfWriter) headingLines(lines []fragment, text string, level int) {
	w.endLine(nil, false)
	w.place = lines[0].page
	if w.heading(level, text); level < 2*minorLevel-int(2*w.body) {
		w.header = nil
	}
	for _, line := range lines {
		w.picture(line.pictures...)
	}
}

// continues says whether a line goes on with the open paragraph. A line that is
// apart starts a stack: it follows a gap, or a column's or page's end.
func (w *pdfWriter) continues(next *fragment, apart bool) bool {
	line := w.open
	if line == nil || next == nil || !line.sizeLike(*next) || strings.Contains(line.text, leader) {
		return false
	}
	word, _, _ := strings.Cut(next.text, " ")
	// A line that ends with its sentence always counts as its paragraph's last. At
	// a page's end no gap would tell, and the cuts would move with the page breaks.
	if endsSentence(line.text[strings.LastIndexByte(line.text, ' ')+1:]) || isMarker(word) && (endsInColon(line.text) || utf8.RuneCountInString(word) == 1) {
		return false
	}
	if startsLower(next.text) && (max(line.width(), w.before) > 8*line.size || strings.HasSuffix(line.text, "-")) {
		return true
	}
	if apart && (line.bold != next.bold || next.page == line.page && next.top < line.top) {
		return false
	}
	// A line was wrapped if the next word would not have fitted on it.
	needed := next.width()*float64(len(word)+1)/float64(len(next.text)) + 2*line.size
	return line.width() > 12*line.size && line.width()+needed > max(w.before, next.width())
}

// endLine writes the open line, now that the next is known, and opens that.
func (w *pdfWriter) endLine(next *fragment, apart bool) {
	if line := w.open; line != nil {
		text, glue := line.text, "\n\n"
		if w.continues(next, apart) {
			text, glue = w.mend(line.text, next.text)
			w.before = line.width()
		} else {
			w.before = 0
		}
		w.place = line.page
		w.write(text)
		w.picture(line.pictures...)
		w.write(glue)
	}
	w.open = next
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}

// isIdeographic says whether a character is of a script that wraps with no space.
func isIdeographic(r rune) bool { return r >= firstIdeograph && !unicode.Is(unicode.Hangul, r) }

func wordKey(word string) string {
	return strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

// wholeWords returns the words of a document that no line's end has broken.
func wholeWords(pages []pdfPage) map[string]bool {
	words := map[string]bool{}
	broken := false
	for _, p := range pages {
		for _, f := range p.fragments {
			for word := range strings.FieldsSeq(f.text) {
				if !broken && !strings.HasSuffix(word, "-") {
					words[wordKey(word)] = true
				}
				broken = strings.HasSuffix(word, "-")
			}
		}
	}
	return words
}
