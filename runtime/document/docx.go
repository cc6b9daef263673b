package document

import (
	"errors"
	"io"
	"slices"
	"strings"
)

// wordStyle is what a paragraph's style means for the outline.
type wordStyle struct {
	name, basedOn string
	level         int
	newPage       bool
}

// wordReader reads a DOCX file into blocks. Headers, footers, comments, hidden
// text and tracked deletions are left out.
type wordReader struct {
	*office
	out      *outline
	related  relations
	styles   map[string]wordStyle
	notes    map[string]string // by kind and id
	pictures map[string][]byte // by part; nil for one that is left out
	pages    wordPages
	held     int // about the bytes of the blocks so far
}

// wordBlock is a paragraph, or a table if it has rows.
type wordBlock struct {
	wordStyle
	runs     []wordRun
	plain    bool // some of its text is not bold
	pictures []Picture
	rows     []tableRow
}

type wordRun struct {
	text string
	page int
}

func (b wordBlock) text() string {
	var text strings.Builder
	for _, r := range b.runs {
		text.WriteString(r.text)
	}
	return trim(text.String())
}

func readDOCX(f *file, o *outline) error {
	archive, err := openOffice(f)
	if err != nil {
		return err
	}
	o.paged = true
	w := &wordReader{office: archive, out: o, styles: map[string]wordStyle{}, notes: map[string]string{}, pictures: map[string][]byte{}}
	if w.related, err = w.relations(w.main); err != nil {
		return err
	}
	var blocks []wordBlock
	hasBody := false
	for _, part := range []struct {
		name  string
		visit func(*xmlReader, element)
	}{
		{w.related.ofKind("styles"), w.readStyle},
		{w.related.ofKind("footnotes"), w.readNote},
		{w.related.ofKind("endnotes"), w.readNote},
		{w.main, func(x *xmlReader, e element) {
			if e.name() == "body" {
				w.pages = wordPages{page: 1}
				blocks, hasBody = w.blocks(x), true
			}
		}},
	} {
		if err := w.each(part.name, part.visit); err != nil {
			return err
		}
	}
	if !hasBody {
		return errors.New("not a Word document")
	}
	if err := w.spend(0); err != nil {
		return err
	}
	if w.write(blocks); !o.hasText() && o.hasPictures() {
		return ErrNoText
	}
	return nil
}

func (w *wordReader) readStyle(x *xmlReader, e element) {
	if e.name() != "style" {
		return
	}
	var s wordStyle
	for property := range x.elements() {
		switch property.name() {
		case "name":
			s.name = strings.ToLower(property.attr("val"))
		case "basedOn":
			s.basedOn = property.attr("val")
		default:
			s.set(property)
		}
	}
	// Built-in styles have English names in every language.
	if digit, ok := strings.CutPrefix(s.name, "heading "); ok && len(digit) == 1 && digit >= "1" && digit <= "9" {
		s.level = int(digit[0] - '0')
	}
	w.styles[e.attr("styleId")] = s
}

// bodyLevel is the level of a paragraph that is said to be no heading.
const bodyLevel = 10

func (s *wordStyle) set(property element) {
	switch property.name() {
	case "outlineLvl":
		s.level = min(max(property.number("val"), 0)+1, bodyLevel)
	case "pageBreakBefore":
		s.newPage = isOn(property)
	}
}

func isOn(e element) bool { return !slices.Contains([]string{"0", "false", "off"}, e.attr("val")) }

// style returns a style with the level that it inherits.
func (w *wordReader) style(id string) wordStyle {
	s := w.styles[id]
	for parent, steps := s, 0; s.level == 0 && parent.basedOn != "" && steps < 16; steps++ {
		parent = w.styles[parent.basedOn]
		s.level = parent.level
	}
	return s
}

func (w *wordReader) readNote(x *xmlReader, e element) {
	if e.name() == "footnote" || e.name() == "endnote" {
		w.notes[e.name()+e.attr("id")], _, _ = flatten(w.blocks(x))
	}
}

// flatten returns the text of blocks on one line, as for a cell.
func flatten(blocks []wordBlock) (text string, pictures []Picture, plain bool) {
	var parts []string
	for _, b := range blocks {
		parts, pictures, plain = append(parts, b.text()), append(pictures, b.pictures...), plain || b.plain
		for _, r := range b.rows {
			parts, pictures = append(parts, rowText(nil, r.cells)), append(pictures, r.pictures...)
		}
	}
	return oneLine(strings.Join(parts, " ")), pictures, plain
}

// picture returns the data of a related part, or nil if it is no photo.
func (w *wordReader) picture(id string) []byte {
	part := w.related.parts[id]
	data, known := w.pictures[part]
	if known || part == "" || w.out.album.closed {
		return data
	}
	w.pictures[part] = nil
	if slices.ContainsFunc([]string{".emf", ".wmf", ".svg", ".emz", ".wmz"}, func(drawing string) bool { return strings.HasSuffix(part, drawing) }) {
		return nil
	}
	r, err := w.open(part, MaxPictureBytes)
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		w.out.leaveOut(errors.New("a picture is left out: " + err.Error()))
	} else if w.out.admit(data) {
		w.pictures[part] = data
	}
	return w.pictures[part]
}

func (w *wordReader) write(blocks []wordBlock) {
	o := w.out
	styled := slices.ContainsFunc(blocks, func(b wordBlock) bool { return b.level > 0 && b.level < bodyLevel })
	var waiting []Picture // for their caption
	for i, b := range blocks {
		text := b.text()
		if len(b.runs) > 0 {
			o.place = w.pages.known(b.runs[0].page)
		}
		switch {
		case b.rows != nil:
			for j := range b.rows {
				b.rows[j].place = w.pages.known(b.rows[j].place)
			}
			o.table(b.rows)
		case text == "", strings.HasPrefix(b.name, "toc "), b.name == "toc heading":
		case b.name == "title" && o.title == "" && len(text) <= maxLabelBytes:
			o.title = text
		case b.level > 0 && b.level < bodyLevel && len(text) <= maxLabelBytes:
			o.heading(b.level, text)
		case !styled && !b.plain && b.name != "caption" && looksLikeHeading(text):
			o.heading(minorLevel, text)
		default:
			for _, r := range b.runs {
				o.place = w.pages.known(r.page)
				o.write(r.text)
			}
		}
		for _, p := range waiting {
			p.Caption = text
			o.picture(p)
		}
		if waiting = nil; i+1 < len(blocks) && blocks[i+1].name == "caption" {
			waiting = b.pictures
		} else {
			o.picture(b.pictures...)
		}
		o.endParagraph()
	}
	if !o.hasText() {
		o.write(o.title)
	}
}

// wordPages follows the page breaks that a file records.
type wordPages struct {
	page     int
	size     int  // of the text since the last break
	lines    int  // at least, since then
	forced   bool // the last break was one that the author made
	rendered bool // the file has the breaks of its last layout
	overflow int  // the first page with more text than fits, if any
}

// About the most that a page holds.
const (
	pageBytes = 4000
	pageLines = 56
)

func (p *wordPages) turn(rendered bool) {
	// A layout marks again the page that a forced break began.
	if !rendered || !p.forced || p.size > 0 {
		p.page++
	}
	p.size, p.lines, p.forced, p.rendered = 0, 0, !rendered, p.rendered || rendered
}

func (p *wordPages) add(text string) {
	if p.size += len(trim(text)); (p.size > pageBytes || p.lines > pageLines) && p.overflow == 0 {
		p.overflow = p.page
	}
}

// known returns a page's number, or 0 if breaks before it went unrecorded.
func (p *wordPages) known(page int) int {
	if p.rendered || p.page > 1 && (p.overflow == 0 || page < p.overflow) {
		return page
	}
	return 0
}
