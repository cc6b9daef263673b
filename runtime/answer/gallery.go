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
	// id and name are what the knowledge calls it.
	id, name string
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
	centre   []float32
	pictured map[documentKey]*pictured
}

// pictured is a document that has pictures.
type pictured struct {
	first *knowledge.Picture
	// whole says that one of them goes with all of it.
	whole bool
	// sections has those with a picture, and in each the passages beside one.
	sections map[knowledge.Spot]map[string]bool
}

func newGallery(m Model, indexes []*knowledge.Index) (*gallery, error) {
	g := &gallery{indexes: indexes, pictured: map[documentKey]*pictured{}}
	for _, x := range indexes {
		count, digest := x.PictureCount()
		if linker := m.Linker(); count > 0 && linker != nil && digest != linker.Digest() {
			return nil, fmt.Errorf("%w: another linker embedded the index's pictures; bring the index up to date with this model", knowledge.ErrWrongRetriever)
		}
		g.count += count
	}
	return g, nil
}

// load goes through the pictures on first use.
func (g *gallery) load() error {
	g.once.Do(func() {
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
			g.pictured[key] = &pictured{first: p, sections: map[knowledge.Spot]map[string]bool{}}
		}
		switch doc := g.pictured[key]; {
		case tie.Spot == knowledge.Spot{}:
			doc.whole = true
		case doc.sections[tie.Section()] == nil:
			doc.sections[tie.Section()] = map[string]bool{tie.Passage: true}
		default:
			doc.sections[tie.Section()][tie.Passage] = true
		}
	}
}

// of returns what is pictured of a document, which may be nothing.
func (g *gallery) of(x *knowledge.Index, source, document string) pictured {
	if doc := g.pictured[documentKey{x, source, document}]; doc != nil {
		return *doc
	}
	return pictured{}
}

// besideOneOfSeveral says that a passage is about one of the several things that its document pictures.
func (g *gallery) besideOneOfSeveral(h hit) bool {
	sections := g.of(h.index, h.Source, h.Document).sections
	for section, passages := range sections {
		if len(passages) > 1 && passages[h.ID] || len(sections) > 1 && section != (knowledge.Spot{}) && section.Covers(&h.Passage) {
			return true
		}
	}
	return false
}

// item names a tie's thing after as little of its document as tells it from the others there.
func (g *gallery) item(x *knowledge.Index, tie knowledge.Tie) item {
	it := item{Tie: tie, index: x, id: tie.Document, name: cmp.Or(tie.Title, tie.Document)}
	switch sections := g.of(x, tie.Source, tie.Document).sections; {
	case len(sections[tie.Section()]) > 1 && tie.Passage != "":
		it.id, it.name = tie.Passage, cmp.Or(tie.Caption, tie.LastHeading(), it.name)
	case len(sections) > 1 && tie.Section() != knowledge.Spot{}:
		it.id, it.name = it.id+"#"+cmp.Or(tie.Heading, fmt.Sprint("page=", tie.Page)), cmp.Or(tie.LastHeading(), tie.Caption, it.name)
	}
	return it
}

// match describes an item. The index must be open for reading if there is a picture.
func (it item) match(score float64, picture *knowledge.Picture) Match {
	m := Match{
		ID: it.id, Title: it.name, Score: score,
		Source: it.Source, Heading: it.Heading, Page: it.Page, Caption: it.Caption, Link: it.index.Link(it.Tie),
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
