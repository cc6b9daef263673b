package knowledge

import (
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

// eachWith visits the live rows that have a term and meet the conditions, until visit returns false.
func (x *Index) eachWith(t term, conditions []condition, visit func(*segment, int) bool) {
	for _, seg := range x.shelf.segments {
		for _, n := range seg.rowsOf(t) {
			fails := func(c condition) bool {
				return !slices.ContainsFunc(c, func(t term) bool { _, has := slices.BinarySearch(seg.rowsOf(t), n); return has })
			}
			if !seg.Deleted.Has(int(n)) && !slices.ContainsFunc(conditions, fails) && !visit(seg, int(n)) {
				return
			}
		}
	}
}

// passing returns the ties of whose documents some passage meets the conditions.
func (x *Index) passing(ties []Tie, conditions []condition) []Tie {
	if len(conditions) == 0 {
		return ties
	}
	return slices.DeleteFunc(slices.Clone(ties), func(tie Tie) bool {
		own, fails := tie.conditions(), true
		x.eachWith(own[len(own)-1][0], append(own, conditions...), func(*segment, int) bool {
			fails = false
			return false
		})
		return fails
	})
}

// maxNamedRows bounds the passages that Named reads.
const maxNamedRows = 2000

// Named returns the documents that pass the filter and have that id, name or
// title, or else that value in their metadata.
func (x *Index) Named(subject string, filter Filter) (ties []Tie, err error) {
	err = x.reading(func() (err error) {
		seen, left := map[Tie]bool{}, maxNamedRows
		for _, t := range []term{name(subject), termOf(valueTerm, fold(subject))} {
			x.eachWith(t, filter.conditions(), func(seg *segment, n int) bool {
				var p document.Passage
				if p, err = seg.stored(n); err == nil && !seen[tieTo(&p)] {
					ties, seen[tieTo(&p)] = append(ties, tieTo(&p)), true
				}
				left--
				return err == nil && left > 0
			})
			if len(ties) > 0 || err != nil {
				break
			}
		}
		return err
	})
	return ties, err
}
