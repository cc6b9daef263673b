package knowledge

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
)

// maxNamesakes is the most documents that a picture's name may fit.
const maxNamesakes = 8

// counter ends the names of further pictures of one thing: pump-2, pump (3).
var counter = regexp.MustCompile(`([ _-]\d{1,2}| ?\(\d{1,2}\))$`)

// namesFor lists what the document about a picture may be called, likeliest
// first. If a document shows the picture, only its whole name ties it to another.
func namesFor(f *listed, referred bool) []string {
	names := []string{stem(f.Name)}
	if !referred {
		names = append(names, counter.ReplaceAllString(names[0], ""), path.Base(path.Dir(f.Name)))
	}
	return slices.Compact(slices.DeleteFunc(names, func(n string) bool { return n == "." || name(n) == 0 }))
}

// findNamesakes ties pictures to the documents that are named like them. It
// looks again only where a document of one of those names has changed.
func (b *build) findNamesakes(pictures []*listed, referred map[*listed]bool) error {
	if len(pictures) == 0 {
		return nil
	}
	items := map[term][]int{} // in the spool, for each name that a picture has
	for _, f := range pictures {
		for _, n := range namesFor(f, referred[f]) {
			items[name(n)] = nil
		}
	}
	for i := range b.spool.items {
		for _, t := range b.spool.items[i].names {
			if _, wanted := items[t]; wanted && b.spool.items[i].first {
				items[t] = append(items[t], i)
			}
		}
	}
	changed := func(n string) bool {
		for s, doomed := range b.doomed {
			if len(doomed) > 0 && slices.ContainsFunc(b.shelf.segments[s].rowsOf(name(n)), func(row uint32) bool { return doomed.Has(int(row)) }) {
				return true
			}
		}
		return len(items[name(n)]) > 0
	}
	documents := map[term][]Tie{}
	for _, f := range pictures {
		names := namesFor(f, referred[f])
		if slices.Equal(names, f.Names) && !slices.ContainsFunc(names, changed) {
			continue
		}
		f.Names, f.Namesakes = names, nil
		for _, n := range names {
			ties, known := documents[name(n)]
			if !known {
				var err error
				if ties, err = b.documentsNamed(name(n), items[name(n)]); err != nil {
					return err
				}
				documents[name(n)] = ties
			}
			if f.Namesakes = nearest(ties, f.Name); len(f.Namesakes) > maxNamesakes {
				f.Names, f.Namesakes = nil, nil
				if !referred[f] {
					f.notes = []string{fmt.Sprintf("%d documents are named %q, so the picture's name does not say which it shows", len(ties), n)}
				}
			}
			if len(ties) > 0 {
				break
			}
		}
	}
	return nil
}

// nearest keeps the documents in the picture's folder, or else those in the first one above it that has any.
func nearest(ties []Tie, picture string) []Tie {
	for folder := path.Dir(picture); ; folder = path.Dir(folder) {
		if near := slices.DeleteFunc(slices.Clone(ties), func(t Tie) bool { return path.Dir(t.Source) != folder }); len(near) > 0 {
			return near
		}
		if folder == "." {
			return ties
		}
	}
}

// documentsNamed lists in order those of the next generation, given the items that have the name.
func (b *build) documentsNamed(name term, items []int) (ties []Tie, err error) {
	for _, i := range items {
		p, err := b.passageOf(&b.spool.items[i])
		if err != nil {
			return nil, err
		}
		ties = append(ties, tieTo(&p))
	}
	for s, doomed := range b.doomed {
		seg := b.shelf.segments[s]
		for _, row := range seg.rowsOf(name) {
			if n := int(row); !doomed.Has(n) && !seg.Deleted.Has(n) {
				p, err := seg.stored(n)
				if err != nil {
					return nil, err
				}
				ties = append(ties, tieTo(&p))
			}
		}
	}
	slices.SortFunc(ties, func(a, b Tie) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Document, b.Document), cmp.Compare(a.Title, b.Title))
	})
	return slices.Compact(ties), nil
}
