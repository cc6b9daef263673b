package document

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// workbook is an open XLSX file.
type workbook struct {
	*office
	sheets  []worksheet
	strings []byte   // those that cells share, end to end
	ends    []uint32 // of each
	formats numberFormats
}

type worksheet struct {
	name, part string
	hidden     bool
}

func readXLSX(f *file) error {
	w, err := openWorkbook(f)
	if err != nil {
		return err
	}
	var names []string
	for _, s := range w.sheets {
		names = append(names, s.name)
	}
	for _, t := range f.tables {
		if err := t.check(); err != nil {
			return err
		}
		if t.Sheet != "" && findColumn(names, t.Sheet) == nil {
			return errAbsent("sheet", []string{t.Sheet}, names)
		}
	}
	var unmatched []*PartError
	matched := false
	for i, ws := range w.sheets {
		mapping, read := sheetMapping(f.tables, names, i)
		if !read || ws.hidden && mapping.Sheet == "" {
			continue
		}
		s := sheet{file: f, name: ws.name, mapping: mapping}
		if !defaultSheetName().MatchString(ws.name) {
			s.heading = ws.name
		}
		err := w.readSheet(ws.part, &s)
		// A sheet with none of the columns is about something else.
		if absent, ok := errors.AsType[*absentError](err); ok && absent.all && mapping.Sheet == "" {
			unmatched = append(unmatched, &PartError{Sheet: ws.name, Err: err})
			continue
		}
		if err != nil {
			return fmt.Errorf("sheet %q: %w", ws.name, err)
		}
		matched = matched || s.columns != nil
	}
	for _, part := range unmatched {
		if !matched {
			return errors.New(part.Error()) // of the whole file, so no PartError
		}
		if err := f.emit(Document{}, part); err != nil {
			return err
		}
	}
	return nil
}

var defaultSheetName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(sheet|table|tabelle|feuille|feuil|hoja|foglio|blad|planilha|arkusz|лист|工作表|シート)? ?\d*$`)
})

// sheetMapping returns the mapping that names a sheet, or else one that names none.
func sheetMapping(tables []Table, names []string, sheet int) (t Table, read bool) {
	for _, t := range tables {
		if slices.ContainsFunc(findColumn(names, t.Sheet), func(c column) bool { return c.index == sheet }) {
			return t, true
		}
	}
	if i := slices.IndexFunc(tables, func(t Table) bool { return t.Sheet == "" }); i >= 0 {
		return tables[i], true
	}
	return Table{}, len(tables) == 0
}

// MaxSheets bounds a workbook's sheets.
const MaxSheets = 4096

func openWorkbook(f *file) (*workbook, error) {
	archive, err := openOffice(f)
	if err != nil {
		return nil, err
	}
	w := &workbook{office: archive}
	related, err := w.relations(w.main)
	if err != nil {
		return nil, err
	}
	err = w.each(w.main, func(_ *xmlReader, e element) {
		switch id := e.attr("id"); {
		case e.name() == "workbookPr":
			w.formats.from1904 = w.formats.from1904 || e.is("date1904")
		case e.name() == "sheet" && related.kinds[id] == "worksheet" && len(w.sheets) <= MaxSheets:
			w.sheets = append(w.sheets, worksheet{e.attr("name"), related.parts[id], strings.HasSuffix(e.attr("state"), "idden")})
		}
	})
	switch {
	case err != nil:
		return nil, err
	case len(w.sheets) == 0:
		return nil, errors.New("not a workbook: it has no sheet")
	case len(w.sheets) > MaxSheets:
		return nil, fmt.Errorf("more sheets than the limit of %d", MaxSheets)
	}
	if err := w.each(related.ofKind("styles"), w.formats.read); err != nil {
		return nil, err
	}
	return w, w.each(related.ofKind("sharedStrings"), func(x *xmlReader, e element) {
		if e.name() == "si" {
			w.strings = append(w.strings, richText(x)...)
			w.ends = append(w.ends, uint32(len(w.strings)))
		}
	})
}

func (w *workbook) sharedString(index string) (string, error) {
	i, err := strconv.Atoi(strings.TrimSpace(index))
	if err != nil || i < 0 || i >= len(w.ends) {
		return "", errors.New("damaged: a cell's text is missing")
	}
	start := uint32(0)
	if i > 0 {
		start = w.ends[i-1]
	}
	return string(w.strings[start:w.ends[i]]), nil
}

// richText reads a string and its runs, without their phonetic guides.
func richText(x *xmlReader) string {
	var b strings.Builder
	superscript := false
	for e := range x.elements() {
		switch e.name() {
		case "rPh":
			x.skip()
		case "r", "vertAlign":
			superscript = e.attr("val") == "superscript"
		case "t":
			if text := x.text(); superscript {
				b.WriteString(raised(text))
			} else {
				b.WriteString(text)
			}
		}
	}
	return unescapeCell(b.String())
}

var cellEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

// unescapeCell undoes the escapes of what XML cannot hold, such as _x000D_.
func unescapeCell(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return cellEscape().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}
