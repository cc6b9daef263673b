package answer

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"sync"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// item is something that the knowledge has a document or a section on.
type item struct {
	knowledge.Tie
	index *knowledge.Index
	// name is what the knowledge calls it.
	name string
	// section says that its document also pictures other things.
	section bool
}

// documentKey names a document of one of the indexes.
type documentKey struct {
	index            *knowledge.Index
	source, document string
}

// gallery holds what is known of the pictures of an engine's indexes.
type gallery struct {
	indexes []*knowledge.Index
	count   int

	once sync.Once
	err  error
	// centre is what the pictures have in common. Scores are cosines about it, so
	// that in a catalogue of bolts, being a bolt counts for nothing.
	centre []float32
	// pictured has for each document the sections that have a picture.
	pictured map[documentKey]map[knowledge.Tie]bool
	first    map[documentKey]*knowledge.Picture
}

func newGallery(m Model, indexes []*knowledge.Index) (*gallery, error) {
	g := &gallery{indexes: indexes}
	for _, x := range indexes {
		count, digest := x.PictureCount()
		if linker := m.Linker(); count > 0 && linker != nil && digest != linker.Digest() {
			return nil, fmt.Errorf("%w: another linker embedded the index's pictures; bring the index up to date with this model", knowledge.ErrWrongRetriever)
		}
		g.count += count
	}
	return g, nil
}

func sectionOf(t knowledge.Tie) knowledge.Tie { return knowledge.Tie{Heading: t.Heading, Page: t.Page} }

// load goes through the pictures on first use.
func (g *gallery) load() error {
	g.once.Do(func() {
		g.pictured, g.first = map[documentKey]map[knowledge.Tie]bool{}, map[documentKey]*knowledge.Picture{}
		for _, x := range g.indexes {
			g.err = cmp.Or(g.err, x.Pictures(nil, func(pictures []knowledge.Picture) {
				for i := range pictures {
					g.add(x, &pictures[i])
				}
			}))
		}
		for d := range g.centre {
			g.centre[d] /= float32(g.count + centrePrior)
		}
	})
	return g.err
}

func (g *gallery) add(x *knowledge.Index, p *knowledge.Picture) {
	if g.centre == nil {
		g.centre = make([]float32, p.Width())
	}
	p.AddTo(g.centre, 0)
	for _, tie := range p.Ties {
		key := documentKey{x, tie.Source, tie.Document}
		if g.pictured[key] == nil {
			g.pictured[key], g.first[key] = map[knowledge.Tie]bool{}, p
		}
		g.pictured[key][sectionOf(tie)] = true
	}
}

// depicted says that a passage's whole document is about a thing of which there is a picture.
func (g *gallery) depicted(h hit) bool {
	return g.pictured[documentKey{h.index, h.Source, h.Document}][knowledge.Tie{}]
}

// inPicturedSection says that a passage stands by one of the several things that its document pictures.
func (g *gallery) inPicturedSection(h hit) bool {
	sections := g.pictured[documentKey{h.index, h.Source, h.Document}]
	for section := range sections {
		if len(sections) > 1 && section != (knowledge.Tie{}) && section.Covers(&h.Passage) {
			return true
		}
	}
	return false
}

func (g *gallery) item(x *knowledge.Index, tie knowledge.Tie) item {
	it := item{Tie: tie, index: x, name: cmp.Or(tie.Title, tie.Document)}
	sections := g.pictured[documentKey{x, tie.Source, tie.Document}]
	if it.section = len(sections) > 1 && sectionOf(tie) != (knowledge.Tie{}); it.section {
		it.name = cmp.Or(tie.LastHeading(), tie.Caption, it.name)
	}
	return it
}

// pictureOf returns a picture of an item's document, or nil.
func (g *gallery) pictureOf(it item) *knowledge.Picture {
	return g.first[documentKey{it.index, it.Source, it.Document}]
}

// match describes an item. The index must be open for reading if there is a picture.
func (it item) match(score float64, picture *knowledge.Picture) Match {
	m := Match{
		ID: it.Document, Title: it.name, Score: score,
		Source: it.Source, Heading: it.Heading, Page: it.Page, Caption: it.Caption, Link: it.index.Link(it.Tie),
	}
	if it.section {
		m.ID += "#" + cmp.Or(it.Heading, fmt.Sprint("page=", it.Page))
	}
	if picture != nil {
		m.Thumbnail = "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(picture.Thumbnail)
	}
	return m
}

// list adds an item to the matches, unless they have it or are full.
func list(matches []Match, it item, score float64, picture *knowledge.Picture) ([]Match, error) {
	if len(matches) == MaxMatches {
		return matches, nil
	}
	err := it.index.Pictures(nil, func([]knowledge.Picture) {
		m := it.match(score, picture)
		if !slices.ContainsFunc(matches, func(other Match) bool { return other.ID == m.ID && other.Source == m.Source }) {
			matches = append(matches, m)
		}
	})
	return matches, err
}

// named finds the items that have a name, as an id, a title or a value of their metadata.
func (g *gallery) named(name string, filter knowledge.Filter) (items []item, err error) {
	for _, x := range g.indexes {
		ties, err := x.Named(name, filter)
		if err = cmp.Or(err, g.load()); err != nil {
			return nil, err
		}
		for _, tie := range ties {
			items = append(items, g.item(x, tie))
		}
	}
	return items, nil
}
