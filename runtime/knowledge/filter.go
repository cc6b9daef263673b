package knowledge

import (
	"iter"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// Filter keeps the passages that have, for each of its keys, one of the values.
// Keys and values are those of metadata, in any letter case. The key "source"
// also takes a file or folder, and "document" a document's id, name or title.
type Filter map[string][]string

// condition holds for a passage that has any of the terms.
type condition []term

func (f Filter) conditions() (all []condition) {
	for key, values := range f {
		var c condition
		for _, value := range values {
			switch c = append(c, field(key, value)); fold(key) {
			case "source":
				c = append(c, termOf(fileTerm, value), termOf(folderTerm, strings.TrimSuffix(value, "/")))
			case "document":
				c = append(c, termOf(fileTerm, value), name(value))
			}
		}
		all = append(all, c)
	}
	return all
}

// Passes returns the filter as a test of passages that are already read. It is nil for an empty filter.
func (f Filter) Passes() func(*document.Passage) bool {
	conditions := f.conditions()
	if len(conditions) == 0 {
		return nil
	}
	return func(p *document.Passage) bool {
		terms := termsOf(p)
		for _, c := range conditions {
			if !slices.ContainsFunc(c, func(t term) bool { return slices.Contains(terms, t) }) {
				return false
			}
		}
		return true
	}
}

func (t Tie) conditions() []condition {
	all := []condition{{termOf(fileTerm, t.Source)}}
	if t.Document != t.Source {
		all = append(all, condition{termOf(documentTerm, t.Document)})
	}
	return all
}

// rowsWith returns for each segment the rows, deleted or not, that pass the
// filter and that the tie covers. It is nil if there is neither.
func (x *Index) rowsWith(filter Filter, within *Tie) []plaid.Bitmap {
	conditions := filter.conditions()
	var covered func(rowKeys) bool
	if within != nil {
		id := idOf(within.Passage)
		covered = func(k rowKeys) bool {
			return within.coversPage(k.Place.unpacked().Page) && (within.Passage == "" || k.ID == id)
		}
		if conditions = append(conditions, within.conditions()...); within.Heading != "" {
			conditions = append(conditions, condition{termOf(headingTerm, within.Heading)})
		}
	}
	if len(conditions) == 0 {
		return nil
	}
	rows := make([]plaid.Bitmap, len(x.shelf.segments))
	for s, seg := range x.shelf.segments {
		for i, c := range conditions {
			var meet plaid.Bitmap
			for _, t := range c {
				for _, n := range seg.rowsOf(t) {
					if i > 0 || within == nil || covered(seg.keysOf(int(n))) {
						meet.Add(int(n))
					}
				}
			}
			if i == 0 {
				rows[s] = meet
			}
			rows[s].Keep(meet)
		}
	}
	return rows
}

// rowsOf yields the live rows that have a term, and are among those that rowsWith allowed.
func (x *Index) rowsOf(t term, allowed []plaid.Bitmap) iter.Seq2[*segment, int] {
	return func(yield func(*segment, int) bool) {
		for s, seg := range x.shelf.segments {
			for _, row := range seg.rowsOf(t) {
				if n := int(row); !seg.Deleted.Has(n) && (allowed == nil || allowed[s].Has(n)) && !yield(seg, n) {
					return
				}
			}
		}
	}
}

// allows says whether any row of a tie's document is allowed.
func (x *Index) allows(allowed []plaid.Bitmap, tie Tie) bool {
	file, own := termOf(fileTerm, tie.Source), tie.conditions()
	for seg, n := range x.rowsOf(own[len(own)-1][0], allowed) {
		if _, inFile := slices.BinarySearch(seg.rowsOf(file), uint32(n)); inFile {
			return true
		}
	}
	return false
}

// maxNamedRows bounds the passages that Named reads.
const maxNamedRows = 2000

// Named returns the documents that pass the filter and have that id, name or
// title, or else that value in their metadata.
func (x *Index) Named(subject string, filter Filter) (ties []Tie, err error) {
	err = x.reading(func() error {
		seen, allowed, read := map[Tie]bool{}, x.rowsWith(filter, nil), 0
		for _, t := range []term{name(subject), termOf(valueTerm, fold(subject))} {
			for seg, n := range x.rowsOf(t, allowed) {
				p, err := seg.stored(n)
				if read++; err != nil || read > maxNamedRows {
					return err
				}
				if tie := tieTo(&p); !seen[tie] {
					ties, seen[tie] = append(ties, tie), true
				}
			}
			if len(ties) > 0 {
				break
			}
		}
		return nil
	})
	return ties, err
}
