package document

import (
	"fmt"
	"strings"
)

// HeadingSeparator joins the headings above a passage.
const HeadingSeparator = " > "

// Passage is the unit that is encoded, retrieved and read.
type Passage struct {
	// ID is unique in an index, and stays the same while the passage does.
	ID string `json:"id"`
	// Source names the file, with forward slashes and no absolute part.
	Source string `json:"source"`
	// Document tells apart the documents of a source: a record's id, or else
	// the source itself.
	Document string `json:"document,omitempty"`
	// Title is the document's title, if it has one.
	Title string `json:"title,omitempty"`
	// Heading is the path of headings above the passage, without the title.
	Heading string `json:"heading,omitempty"`
	Text    string `json:"text"`
	// Sheet is set for a workbook.
	Sheet string `json:"sheet,omitempty"`
	Place
	// Metadata is what requests filter on. It is not encoded.
	Metadata map[string]string `json:"metadata,omitempty"`
	// Triple is set if Text is the sentence for an edge of a graph.
	Triple *Triple `json:"triple,omitempty"`
}

// Triple is an edge of a knowledge graph, in its source's own words.
type Triple struct {
	Head     string `json:"head"`
	Relation string `json:"relation"`
	Tail     string `json:"tail"`
}

// Place is where a passage starts in its file, counted from 1. At most one field
// is set. It is no part of the passage's identity, so moving text costs little.
type Place struct {
	Page int `json:"page,omitempty"`
	Line int `json:"line,omitempty"`
	Row  int `json:"row,omitempty"`
}

// Where gives the parts of a citation that follow the file's name. sheet may be empty.
func (p Place) Where(sheet string) (parts []string) {
	if sheet != "" {
		parts = append(parts, fmt.Sprintf("sheet %q", sheet))
	}
	for i, n := range []int{p.Page, p.Line, p.Row} {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", []string{"page", "line", "row"}[i], n))
		}
	}
	return parts
}

// Document is a file, or one record of it. It has at least one passage.
type Document struct {
	Passages []Passage
	Pictures []Picture
}

// Picture is a picture that a document names or holds.
type Picture struct {
	// Ref is a path or URL as the document gives it, with its markup's escapes undone.
	Ref string
	// Data is set in place of Ref for an embedded picture: a file that package photo decodes.
	Data []byte
	// Caption is the text given to the picture itself, if any.
	Caption string
	// Passage is the index of the passage that the picture stands by.
	Passage int
}

// Version rises whenever a file that is unchanged would be read differently.
const Version = 2

// Options steer Read.
type Options struct {
	// Tables map the columns of tables, and the fields of JSON records.
	Tables []Table
}

// Table maps columns, which it names by their headers. If it names any column,
// those that it leaves out are never read.
type Table struct {
	// Sheet is the one sheet of a workbook to read. Empty means all.
	Sheet    string   `json:"sheet,omitempty"`
	ID       string   `json:"id,omitempty"`
	Title    string   `json:"title,omitempty"`
	Text     []string `json:"text,omitempty"`
	Pictures []string `json:"pictures,omitempty"`
	Metadata []string `json:"metadata,omitempty"`
	// Uncut takes each record for one passage, however long, under its own id.
	Uncut bool `json:"uncut,omitempty"`
}

// Content is what is encoded and read: the title, the heading and the text.
func (p Passage) Content() string {
	var b strings.Builder
	for _, lead := range []string{p.Title, p.Heading} {
		if lead != "" {
			b.WriteString(lead)
			b.WriteString(": ")
		}
	}
	b.WriteString(p.Text)
	return b.String()
}
