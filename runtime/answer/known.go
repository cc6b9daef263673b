package answer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

const (
	// maxItems bounds the documents that are searched one by one.
	maxItems = 6
	// nearBonus is added to the relevance of a passage that stands by the matched picture.
	nearBonus = 0.08
)

// known is a subject that is certain: the request named it, or the photo matched a picture.
type known struct {
	// aliases are what a passage might call it, its proper name first.
	aliases []string
	items   []item
	Recognition
}

// know looks for the subject that a request names, or else for the photo among
// the pictures. sight may be nil.
func (e *Engine) know(ctx context.Context, sight Sight, scope Scope) (k known, err error) {
	k.Matches = []Match{}
	switch {
	case scope.Subject != "":
		if k.items, err = e.gallery.named(scope.Subject, scope.Filter); err != nil {
			return k, err
		}
		for _, it := range k.items {
			if k.Matches, err = list(k.Matches, it, 1, e.gallery.of(it.index, it.Source, it.Document).first); err != nil {
				return k, err
			}
		}
	case sight != nil && e.gallery.count > 0 && e.model.Linker() != nil:
		items, matches, err := e.gallery.recognise(ctx, sight, scope.Filter)
		if err != nil {
			return k, err
		}
		k.items, k.Matches = items, append(k.Matches, matches...)
	default:
		return k, nil
	}
	k.Matched = new(len(k.Matches) > 0)
	if len(k.items) > 0 {
		first := k.items[0]
		if k.aliases = []string{first.name}; first.Document != first.Source && distinctive(first.Document) {
			k.aliases = append(k.aliases, first.Document)
		}
	}
	// A table may give a picture only a name, under which other documents have the facts.
	for _, alias := range k.aliases {
		more, err := e.gallery.named(alias, scope.Filter)
		if err != nil {
			return k, err
		}
		// Another row of the same table is another thing of the same name.
		k.items = append(k.items, slices.DeleteFunc(more, func(it item) bool {
			return slices.ContainsFunc(k.items, func(have item) bool { return have.index == it.index && have.Source == it.Source })
		})...)
	}
	k.items = k.items[:min(len(k.items), maxItems)]
	if scope.Subject != "" {
		k.aliases = append(k.aliases, scope.Subject)
	}
	return k, nil
}

// distinctive tells a part number from a row's, which any text may have by chance.
func distinctive(id string) bool { return len(id) >= 4 }

func (k known) subject() subject {
	s := subject{known: k}
	if len(k.aliases) > 0 {
		s.title, s.chance = k.aliases[0], 1
	}
	if len(k.Matches) > 0 {
		s.chance = k.Matches[0].Score
	}
	return s
}

// within lists the searches of each item's document, section and passage.
func within(items []item, opts knowledge.SearchOptions) (all []search) {
	for _, it := range items {
		for _, spot := range slices.Compact([]knowledge.Spot{{}, it.Section(), it.Spot}) {
			opts.Within = &knowledge.Tie{Source: it.Source, Document: it.Document, Spot: spot}
			all = append(all, search{it.index, opts})
		}
	}
	return all
}

// nearness counts one for a passage in the picture's section, and one for a
// passage that is all that tells the item from its neighbours.
func (it item) nearness(h hit) (n int) {
	if it.Section() != (knowledge.Spot{}) && it.Section().Covers(&h.Passage) {
		n++
	}
	if it.id == h.ID && it.Passage == h.ID {
		n++
	}
	return n
}

// bearingOnKnown is bearing for a subject that is certain.
func (e *Engine) bearingOnKnown(question string, s subject, h hit) float64 {
	c := e.manifest.Calibration
	own := c.WordBonus * covered(topic(question), s.title, h.Content())
	nearness := -1
	for _, it := range s.items {
		if it.index == h.index && it.Source == h.Source && it.Document == h.Document {
			nearness = max(nearness, it.nearness(h))
		}
	}
	switch {
	case nearness >= 0:
		return own + nearBonus*float64(nearness)
	case e.ofAnotherThing(question, h):
		return math.Inf(-1)
	case slices.ContainsFunc(s.aliases, func(alias string) bool { return mentions(h.Content(), alias) > 0 }):
		return own - nearBonus*float64(min(len(s.items), 1)) // "AX-100" is also in "AX-100 Pro"
	case pointsAtPhoto(question):
		return -c.ForeignPenalty
	}
	return 0
}

// ofAnotherThing says that a passage which is not the subject's cannot answer:
// the question is about the photo, and the passage's own picture did not match.
func (e *Engine) ofAnotherThing(question string, h hit) bool {
	return e.gallery.of(h.index, h.Source, h.Document).whole && pointsAtPhoto(question) && mentions(question, cmp.Or(h.Title, h.Document)) == 0
}
