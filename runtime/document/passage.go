package document

import "strings"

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
