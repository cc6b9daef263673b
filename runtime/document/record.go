package document

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// record is a row of a table or an object of JSON, once its values have roles.
type record struct {
	id, title, heading, text string
	pictures                 []string // cells that list them
	metadata                 map[string]string
	// passage says that the record is given as a passage: it has no title but its
	// own, and its id is the passage's.
	passage bool
	// uncut says that it is one passage, however long.
	uncut bool
}

// record gives trimmed values their roles.
func (c *columns) record(values []string, fileTitle string) record {
	r := record{uncut: c.uncut}
	first := func(candidates []column) (column, string) {
		for _, col := range candidates {
			if value := cellAt(values, col.index); value != "" && (!c.guessed || !isPictureList(value)) {
				return col, value
			}
		}
		return column{index: -1}, ""
	}
	var id, title column
	id, r.id = first(c.id)
	title, r.title = first(c.title)

	var fields []string
	var firstValue string
	size := 0
	add := func(name, value string) {
		if firstValue = cmp.Or(firstValue, value); !c.bare[name] {
			value = name + ": " + value
		}
		fields, size = append(fields, value), size+len(value)
	}
	if r.id != "" && !c.prose {
		add(id.name, r.id)
	}
	if len(r.title) > maxLabelBytes && title.index != id.index {
		add(title.name, r.title)
	}
	for _, col := range c.text {
		value := cellAt(values, col.index)
		if value == "" || col.index == id.index || col.index == title.index {
			continue
		}
		if c.guessed && c.holdsPictures(col, value) {
			r.pictures = append(r.pictures, value)
			// Under another header, several words may as well be a remark.
			if c.photos[col.index] || strings.Count(value, " ") <= 2*strings.Count(value, ".") {
				continue
			}
		}
		add(col.name, value)
	}
	for _, col := range c.pictures {
		if value := cellAt(values, col.index); value != "" {
			r.pictures = append(r.pictures, value)
		}
	}
	for _, col := range c.metadata {
		r.metadata = withMetadata(r.metadata, col.name, cellAt(values, col.index))
	}

	if size+2*len(fields) > targetSize { // so that it is cut between fields
		r.text = strings.Join(fields, "\n\n")
	} else {
		r.text = strings.Join(fields, "; ")
	}
	switch {
	case r.title != "" || r.text == "":
	case r.pictures != nil:
		r.title = cmp.Or(r.id, firstValue)
	case c.prose:
	case strings.ContainsFunc(r.id, unicode.IsLetter):
		r.title = r.id
	default:
		r.title = fileTitle
	}
	return r
}

func (c *columns) holdsPictures(col column, value string) bool {
	return isPictureList(value) ||
		c.photos[col.index] && (strings.HasPrefix(value, "https://") || strings.HasPrefix(value, "http://"))
}

var errEmptyRecord = errors.New("it has no text")

// document cuts the record. Nothing but its Place depends on where it stands.
func (r record) document(source string) (Document, error) {
	if len(r.id) > MaxIDBytes {
		return Document{}, fmt.Errorf("its id is longer than the limit of %d bytes", MaxIDBytes)
	}
	// Records that differ only in their metadata must not pass for one.
	var distinction string
	if r.metadata != nil && !r.passage {
		distinction = fmt.Sprintf("%q", r.metadata)
	}
	name := r.id
	if name == "" {
		identity := r.title + "\n" + r.text
		if !r.passage {
			identity = oneLine(identity + "\n" + r.heading + distinction)
		}
		name = source + "#" + shortHash(identity)
	}
	if blank(r.text) && r.pictures != nil {
		r.title = cmp.Or(r.title, r.id)
	}
	if blank(r.text) {
		r.text = r.title
	}
	if blank(r.text) {
		return Document{}, errEmptyRecord
	}
	o := outline{title: r.title, metadata: r.metadata, chapters: []chapter{{heading: r.heading}}}
	o.write(newlines.Replace(r.text))
	doc := o.document(source, name)
	switch {
	case r.uncut && len(doc.Passages) > 0:
		doc.Passages = doc.Passages[:1]
		doc.Passages[0].ID, doc.Passages[0].Text = name, trim(newlines.Replace(r.text))
	case len(doc.Passages) == 1 && (r.passage || r.id == ""):
		doc.Passages[0].ID = name
	case distinction != "" && r.id != "":
		for i, p := range doc.Passages {
			doc.Passages[i].ID = name + "#" + shortHash(p.Content()+distinction)
		}
	}
	for _, cell := range r.pictures {
		pictures, err := cellPictures(cell)
		if err != nil {
			return doc, err
		}
		doc.Pictures = append(doc.Pictures, pictures...)
	}
	return doc, nil
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// emitRecord yields a record, and a PartError if some or all of it is left out.
func (f *file) emitRecord(r record, sheet string, place Place) error {
	doc, bad := r.document(f.source)
	for i := range doc.Passages {
		doc.Passages[i].Sheet, doc.Passages[i].Place = sheet, place
	}
	if len(doc.Passages) > 0 {
		if err := f.emit(doc, nil); err != nil {
			return err
		}
	}
	if bad != nil {
		return f.emit(Document{}, &PartError{Sheet: sheet, Place: place, Err: bad})
	}
	return nil
}
