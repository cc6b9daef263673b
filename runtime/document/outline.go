package document

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sort"
	"strings"
)

// outline is a document before it is cut. Parsers write to it in reading order.
type outline struct {
	title     string
	weakTitle string // yields to a first heading that has no peer
	metadata  map[string]string
	paged     bool // whether places are pages, or else lines
	chapters  []chapter
	leftOut   []*PartError

	place int // of what is written next; 0 if unknown
	size  int
	album album
}

// chapter is a heading, if its level is above zero, and the text up to the next.
type chapter struct {
	level, place int
	heading      string
	text         []byte // blank lines part its paragraphs
	marks        []mark
	breaks       []int // offsets that no passage crosses
	pictures     []placedPicture
}

// mark gives the place of the text from an offset on.
type mark struct{ offset, place int32 }

type placedPicture struct {
	Picture
	offset int
}

// minorLevel and all higher levels are of headings that are never a title.
const minorLevel = 10_000

func (o *outline) current() *chapter {
	if o.chapters == nil {
		o.chapters = []chapter{{}}
	}
	return &o.chapters[len(o.chapters)-1]
}

// full says that the limit is passed, and that text is no longer kept.
func (o *outline) full() bool { return o.size > MaxTextBytes }

func (o *outline) heading(level int, text string) {
	o.current()
	o.chapters = append(o.chapters, chapter{level: level, place: o.place, heading: label(text)})
}

func (o *outline) write(text string) {
	if o.size += len(text); o.full() {
		return
	}
	c := o.current()
	if n := len(c.marks); (n == 0 || int(c.marks[n-1].place) != o.place) && !blank(text) {
		c.marks = append(c.marks, mark{int32(len(c.text)), int32(o.place)})
	}
	c.text = append(c.text, text...)
}

// writeLines writes text whose line ends are those of the file.
func (o *outline) writeLines(text string) {
	for line := range strings.Lines(text) {
		if o.write(line); strings.HasSuffix(line, "\n") {
			o.place++
		}
	}
}

func (o *outline) endParagraph() {
	if text := o.current().text; len(text) > 0 && !bytes.HasSuffix(text, []byte("\n\n")) {
		o.write("\n\n")
	}
}

func (o *outline) endPassage() {
	c := o.current()
	c.breaks = append(c.breaks, len(c.text))
}

// picture ties pictures to the text that follows on the same line, or else to
// the text before.
func (o *outline) picture(pictures ...Picture) {
	c := o.current()
	for _, p := range pictures {
		if p.Caption = label(p.Caption); p.Ref != "" || p.Data != nil {
			c.pictures = append(c.pictures, placedPicture{p, len(c.text)})
		}
	}
}

func (o *outline) leaveOut(err error) {
	o.leftOut = append(o.leftOut, &PartError{Place: o.placeOf(o.place), Err: err})
}

func (o *outline) placeOf(n int) Place {
	if o.paged {
		return Place{Page: n}
	}
	return Place{Line: n}
}

// capture returns what fill writes, such as a cell's content, and keeps none of it.
func (o *outline) capture(fill func()) (text string, pictures []Picture) {
	kept := o.chapters
	o.chapters = nil
	fill()
	var b strings.Builder
	for _, c := range o.chapters {
		b.WriteString(c.heading + " ")
		b.Write(c.text)
		for _, p := range c.pictures {
			pictures = append(pictures, p.Picture)
		}
	}
	o.chapters, o.size = kept, o.size-b.Len()/2 // it counts in full when it is written again
	return strings.TrimSpace(b.String()), pictures
}

func (o *outline) hasText() bool {
	return slices.ContainsFunc(o.chapters, func(c chapter) bool { return c.heading != "" || len(c.marks) > 0 })
}

func (o *outline) hasPictures() bool {
	return slices.ContainsFunc(o.chapters, func(c chapter) bool { return len(c.pictures) > 0 })
}

func (o *outline) chooseTitle(fileName string) {
	// The first heading is no title if it has peers: "Lion" must not lead the tiger's text.
	if cs := o.chapters; o.title == "" && len(cs) > 1 && cs[1].level < minorLevel &&
		!slices.ContainsFunc(cs[2:], func(c chapter) bool { return c.level <= cs[1].level }) {
		o.title = cs[1].heading
	}
	o.weakTitle = cmp.Or(label(o.weakTitle), fileName)
}

// document cuts the outline. A passage's id is the document's name and a hash
// of its content, so that it does not depend on its place.
func (o *outline) document(source, name string) (doc Document) {
	title := label(cmp.Or(o.title, o.weakTitle))
	if !o.hasText() && o.hasPictures() {
		o.write(title)
	}
	var above []chapter
	for i, c := range o.chapters {
		above = append(slices.DeleteFunc(above, func(a chapter) bool { return a.level >= c.level }), c)
		path := above
		if leaf := i+1 == len(o.chapters) || o.chapters[i+1].level <= c.level; leaf && len(c.marks) == 0 {
			// The heading would be lost.
			c.text, c.marks, c.breaks, path = []byte(c.heading), []mark{{0, int32(c.place)}}, nil, above[:len(above)-1]
		}
		first, heading := len(doc.Passages), label(headingPath(path, o.title))
		texts, starts := c.cut()
		for j, text := range texts {
			p := Passage{Source: source, Document: name, Title: title, Heading: heading, Text: text, Metadata: o.metadata}
			p.ID, p.Place = name+"#"+shortHash(p.Content()), o.placeOf(c.placeAt(starts[j]))
			doc.Passages = append(doc.Passages, p)
		}
		for _, p := range c.pictures {
			p.Passage = first + max(0, sort.SearchInts(starts, c.anchor(p.offset))-1)
			doc.Pictures = append(doc.Pictures, p.Picture)
		}
	}
	for i := range doc.Pictures {
		doc.Pictures[i].Passage = min(doc.Pictures[i].Passage, len(doc.Passages)-1)
	}
	return doc
}

// cut returns the chapter's passages, and the offset at which each starts.
func (c *chapter) cut() (texts []string, starts []int) {
	text, from := string(c.text), 0
	for _, to := range append(c.breaks, len(text)) {
		texts, from = append(texts, cut(text[from:to])...), to
	}
	// Passages differ from the text in spacing alone, so their words are met in order.
	rest := text
	for i, passage := range texts {
		rest = strings.TrimLeftFunc(rest, isBlank)
		if starts = append(starts, len(text)-len(rest)); i == len(texts)-1 {
			break
		}
		for word := range strings.FieldsFuncSeq(passage, isBlank) {
			rest = strings.TrimLeftFunc(rest, isBlank)[len(word):]
		}
	}
	return texts, starts
}

func (c *chapter) placeAt(offset int) int {
	after := sort.Search(len(c.marks), func(i int) bool { return int(c.marks[i].offset) > offset })
	return int(c.marks[max(0, after-1)].place)
}

// anchor returns the offset just past the character that a picture stands by.
func (c *chapter) anchor(offset int) int {
	for i := offset; i < min(len(c.text), offset+8) && c.text[i] != '\n'; i++ {
		if c.text[i] != ' ' {
			return i + 1
		}
	}
	return offset
}

// headingPath joins the nearest headings that fit a label.
func headingPath(path []chapter, title string) string {
	var headings []string
	for _, c := range path {
		if c.heading != "" && !strings.EqualFold(c.heading, title) {
			headings = append(headings, c.heading)
		}
	}
	for len(headings) > 1 && len(strings.Join(headings, HeadingSeparator)) > maxLabelBytes {
		headings = headings[1:]
	}
	return strings.Join(headings, HeadingSeparator)
}

func shortHash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:6])
}
