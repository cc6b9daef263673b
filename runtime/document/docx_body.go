package document

import (
	"cmp"
	"strconv"
	"strings"
)

// blocks reads the paragraphs and tables inside the current element.
func (w *wordReader) blocks(x *xmlReader) (blocks []wordBlock) {
	for e := range x.elements() {
		blocks = w.block(x, e, blocks)
	}
	return blocks
}

func (w *wordReader) block(x *xmlReader, e element, blocks []wordBlock) []wordBlock {
	switch e.name() {
	case "p":
		return append(blocks, w.paragraph(x)...)
	case "tbl":
		return append(blocks, w.table(x)...)
	case "del", "moveFrom", "Fallback", "sdtPr":
		x.skip()
	}
	return blocks
}

// keep counts text that is held, and stops the reader at the limit.
func (w *wordReader) keep(x *xmlReader, size int) {
	if w.held += size; w.held > MaxTextBytes || w.out.full() {
		x.err = tooLarge(MaxTextBytes)
	}
}

// runStyle is how a run of text is set.
type runStyle struct{ bold, hidden, superscript bool }

// paragraph returns a paragraph, and after it its text boxes and notes.
func (w *wordReader) paragraph(x *xmlReader) []wordBlock {
	var b wordBlock
	var after []wordBlock
	var style runStyle
	endsPage := false
	add := func(text string) {
		if style.superscript {
			text = raised(text)
		}
		if text = strings.Map(printable, text); !style.hidden && text != "" {
			b.runs, b.plain = append(b.runs, wordRun{text, w.pages.page}), b.plain || !style.bold && !blank(text)
			w.pages.add(text)
			w.keep(x, len(text)+4)
		}
	}
	for e := range x.elements() {
		switch e.name() {
		case "pPr":
			if b.wordStyle, endsPage = w.paragraphStyle(x); b.newPage && w.pages.size > 0 {
				w.pages.turn(false)
			}
		case "r":
			style = runStyle{}
		case "b":
			style.bold = isOn(e)
		case "vanish":
			style.hidden = isOn(e)
		case "vertAlign":
			style.superscript = e.attr("val") == "superscript"
		case "t":
			add(x.text())
		case "tab", "ptab":
			add(" ")
		case "noBreakHyphen":
			add("-")
		case "sym":
			if code, err := strconv.ParseUint(e.attr("char"), 16, 16); err == nil && e.attr("font") == "Symbol" {
				add(string(rune(code | 0xF000)))
			}
		case "br", "cr":
			if add("\n"); e.attr("type") == "page" {
				w.pages.turn(false)
			}
		case "lastRenderedPageBreak":
			w.pages.turn(true)
		case "footnoteReference", "endnoteReference":
			note := w.notes[strings.TrimSuffix(e.name(), "Reference")+e.attr("id")]
			after = append(after, wordBlock{runs: []wordRun{{note, w.pages.page}}, plain: true})
			w.keep(x, len(note)+16)
		case "drawing", "pict", "object":
			pictures, boxes := w.drawing(x)
			b.pictures, after = append(b.pictures, pictures...), append(after, boxes...)
		case "del", "moveFrom", "Fallback", "rPrChange", "sdtPr", "rt":
			x.skip()
		}
	}
	if w.pages.lines++; endsPage {
		w.pages.turn(false)
	}
	if b.pictures == nil && b.text() == "" {
		return after
	}
	w.keep(x, 16)
	return append([]wordBlock{b}, after...)
}

func (w *wordReader) paragraphStyle(x *xmlReader) (style wordStyle, endsPage bool) {
	for e := range x.elements() {
		switch e.name() {
		case "pStyle":
			style = w.style(e.attr("val"))
		case "sectPr":
			endsPage = true
		case "type":
			endsPage = endsPage && e.attr("val") != "continuous" && e.attr("val") != "nextColumn"
		case "rPr", "pPrChange":
			x.skip()
		default:
			style.set(e)
		}
	}
	return style, endsPage
}

const emusInAPoint = 12700

// drawing returns the pictures and the text boxes of a drawing.
func (w *wordReader) drawing(x *xmlReader) (pictures []Picture, boxes []wordBlock) {
	var caption string
	ornament := false
	for e := range x.elements() {
		switch e.name() {
		case "extent":
			ornament = isOrnament(float64(e.number("cx")), float64(e.number("cy")), minPicturePoints*emusInAPoint)
		case "docPr":
			caption = cmp.Or(e.attr("descr"), e.attr("title"))
		case "blip", "imagedata":
			if ornament {
				continue
			}
			if data := w.picture(cmp.Or(e.attr("embed"), e.attr("id"))); data != nil {
				pictures = append(pictures, Picture{Data: data, Caption: caption})
				w.keep(x, MaxTextBytes/(10*MaxPictures))
			}
		case "txbxContent":
			boxes = append(boxes, w.blocks(x)...)
		case "Fallback":
			x.skip()
		}
	}
	return pictures, boxes
}

// wordCell is a cell that covers some columns, and may continue the one above.
type wordCell struct {
	blocks    []wordBlock
	columns   int
	continued bool
}

// table returns a table, or the blocks of one that only lays out the page.
func (w *wordReader) table(x *xmlReader) []wordBlock {
	var rows []tableRow
	var all []wordBlock
	var above []string
	wide, layout := false, false
	for e := range x.elements() {
		if e.name() != "tr" {
			continue
		}
		cells, row := w.tableRow(x)
		bold := true
		for _, c := range cells {
			text, pictures, plain := flatten(c.blocks)
			if c.continued {
				text = cellAt(above, len(row.cells))
			}
			if len(cells) == 1 {
				c.columns = 1
			}
			row.cells, row.pictures, bold = w.out.spread(row.cells, text, c.columns), append(row.pictures, pictures...), bold && !plain
			for _, b := range c.blocks {
				layout = layout || b.rows != nil
			}
			all = append(all, c.blocks...)
		}
		w.keep(x, 16)
		row.header = row.header || bold
		rows, above, wide = append(rows, row), row.cells, wide || len(cells) > 1
	}
	if !wide || layout && len(rows) < 3 {
		return all
	}
	return []wordBlock{{rows: rows}}
}

// tableRow returns a row's cells, and the row without them.
func (w *wordReader) tableRow(x *xmlReader) (cells []wordCell, row tableRow) {
	// Each cell records a page break that runs through the row, so each counts from its start.
	start, end, lines := w.pages.page, w.pages.page, w.pages.lines
	for e := range x.elements() {
		switch e.name() {
		case "tblHeader":
			row.header = isOn(e)
		case "gridBefore":
			if n := e.number("val"); n > 0 {
				cells = append(cells, wordCell{columns: n})
			}
		case "tc":
			w.pages.page, w.pages.lines = start, min(lines, w.pages.lines)
			c := w.tableCell(x)
			if row.place == 0 && len(c.blocks) > 0 && len(c.blocks[0].runs) > 0 {
				row.place = c.blocks[0].runs[0].page
			}
			cells, end = append(cells, c), max(end, w.pages.page)
			w.keep(x, 8)
		}
	}
	w.pages.page, row.place = end, cmp.Or(row.place, end)
	return cells, row
}

func (w *wordReader) tableCell(x *xmlReader) (c wordCell) {
	for e := range x.elements() {
		switch e.name() {
		case "gridSpan":
			c.columns = e.number("val")
		case "vMerge":
			c.continued = e.attr("val") != "restart"
		case "tcPrChange":
			x.skip()
		default:
			c.blocks = w.block(x, e, c.blocks)
		}
	}
	return c
}
