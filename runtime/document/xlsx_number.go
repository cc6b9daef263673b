package document

import (
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// numberFormats shows numbers and dates as a workbook's styles say.
//
// Excelize does the formatting, in the cells of a scratch workbook. It does not
// read the file itself, because it takes damaged XML for the end of a sheet and
// loads a whole sheet to find its merged cells.
type numberFormats struct {
	from1904 bool
	codes    map[int]string // of the workbook's own formats, by id
	styles   []int          // each style's format

	scratch *excelize.File
	cells   map[int]string // the scratch cell that has a format
	shown   map[shownNumber]string
}

type shownNumber struct {
	value  string
	format int
}

const (
	maxFormats     = 1024
	maxFormatBytes = 512
	maxShown       = 1 << 16
	scratchSheet   = "Sheet1"
)

// read takes an element of the workbook's styles.
func (n *numberFormats) read(x *xmlReader, list element) {
	if list.name() != "numFmts" && list.name() != "cellXfs" {
		return
	}
	if n.codes == nil {
		n.codes = map[int]string{}
	}
	for e := range x.elements() {
		switch e.name() {
		case "numFmt":
			n.codes[e.number("numFmtId")] = e.attr("formatCode")
		case "xf":
			n.styles = append(n.styles, e.number("numFmtId"))
		}
	}
}

// code returns a format's code, or nothing for one that is built in. Dates that
// follow the reader's locale are written year first, which is never ambiguous.
func (n *numberFormats) code(format int) string {
	switch code, own := n.codes[format]; {
	case own:
		return code
	case format == 22:
		return "yyyy-mm-dd hh:mm"
	case format == 14, format >= 27 && format <= 31, format == 36, format >= 50 && format <= 58:
		return "yyyy-mm-dd"
	}
	return ""
}

func (n *numberFormats) show(value string, style int) string {
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		return value
	}
	if len(value) > 15 || strings.ContainsAny(value, "eE.") { // a spreadsheet shows 15 digits
		number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
		if value = strconv.FormatFloat(number, 'f', -1, 64); len(value) > 24 {
			return strconv.FormatFloat(number, 'G', -1, 64)
		}
	}
	if style < 0 || style >= len(n.styles) {
		return value
	}
	key := shownNumber{value, n.styles[style]}
	if code := n.code(key.format); key.format == 0 && code == "" || strings.EqualFold(code, "general") || len(code) > maxFormatBytes {
		return value
	}
	text, known := n.shown[key]
	if !known {
		text = oneLine(n.format(key))
		if number < 0 && strings.ContainsAny(text, "123456789") && !strings.ContainsAny(text, "-−(") { // shown only by its colour
			text = "-" + text
		}
		if len(n.shown) == maxShown {
			clear(n.shown)
		}
		n.shown[key] = text
	}
	return text
}

// format returns the plain number if its format is not understood.
func (n *numberFormats) format(key shownNumber) (text string) {
	defer func() {
		if recover() != nil { // the code comes from the file, and must not end the process
			text = key.value
		}
	}()
	if n.scratch == nil {
		n.scratch, n.cells, n.shown = excelize.NewFile(), map[int]string{}, map[shownNumber]string{}
		_ = n.scratch.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &n.from1904}) // cannot fail on a new file
	}
	cell, made := n.cells[key.format]
	if !made {
		if len(n.cells) == maxFormats {
			return key.value
		}
		style := excelize.Style{NumFmt: key.format}
		if code := n.code(key.format); code != "" {
			style = excelize.Style{CustomNumFmt: &code}
		}
		cell = "A" + strconv.Itoa(len(n.cells)+1)
		n.cells[key.format] = cell
		if id, err := n.scratch.NewStyle(&style); err != nil || n.scratch.SetCellStyle(scratchSheet, cell, cell, id) != nil {
			return key.value
		}
	}
	if n.scratch.SetCellDefault(scratchSheet, cell, key.value) != nil {
		return key.value
	}
	text, err := n.scratch.GetCellValue(scratchSheet, cell)
	if err != nil {
		return key.value
	}
	return text
}
