package answer

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// subject is what a photo shows.
type subject struct {
	// title is the knowledge's own name for it, if it has one.
	title string
	// name is the guesser's, and words adds its guess and its other candidates.
	name  string
	words []string
	// compared says that the photo was held against the knowledge's titles.
	compared bool
}

func (s subject) shows() string {
	if s.title != "" {
		return s.title
	}
	return strings.Join(s.words, ", ")
}

// identify names the photo, and links it to a title if one fits it well, both
// outright and beside the guesser's own name for it. Being the nearest title
// is not enough: the knowledge may lack the subject.
func (e *Engine) identify(ctx context.Context, sight Sight, guess Generation) (subject, error) {
	name, err := sight.Name(ctx)
	if err != nil {
		return subject{}, err
	}
	s := subject{name: name.Text}
	for _, word := range append([]string{name.Text, guess.Text}, guess.Alternatives...) {
		if word != "" && !closed(word) && !slices.Contains(s.words, word) {
			s.words = append(s.words, word)
		}
	}
	names, vectors, err := e.titles.get(ctx)
	if err != nil || len(names) == 0 {
		return s, err
	}
	photo, err := sight.Embed(ctx)
	if err != nil {
		return s, err
	}
	s.compared = true
	best, bestOdds := 0, math.Inf(-1)
	for i, v := range vectors {
		if odds := e.manifest.Linker.LogOdds(photo, v); odds > bestOdds {
			best, bestOdds = i, odds
		}
	}
	c := e.manifest.Calibration
	if bestOdds < c.LinkFloor {
		return s, nil
	}
	rival, err := e.model.Linker().EmbedTitles(ctx, []string{name.Text})
	if err == nil && bestOdds >= e.manifest.Linker.LogOdds(photo, rival[0])-c.LinkMargin {
		s.title = names[best]
	}
	return s, err
}

// linked says that a passage is on the photo's subject.
func (s subject) linked(h hit) bool { return s.title != "" && strings.EqualFold(h.Title, s.title) }

// foreign says that a passage is on a subject of its own, which neither the
// photo nor the question points to.
func (s subject) foreign(question string, h hit) bool {
	return s.compared && h.Title != "" && !s.linked(h) &&
		!mentions(question, h.Title) && !mentions(h.Content(), s.name)
}

// mentions says whether text has the words of phrase, in singular or plural.
func mentions(text, phrase string) bool {
	stems := func(s string) string {
		words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		for i, w := range words {
			words[i] = strings.TrimSuffix(strings.TrimSuffix(w, "s"), "e")
		}
		return " " + strings.Join(words, " ") + " "
	}
	return strings.Contains(stems(text), stems(phrase))
}

// titles are those of the indexes, in the space of the engine's linker.
type titles struct {
	linker  knowledge.Linker
	mu      sync.Mutex
	names   []string
	vectors [][]float32
	// missing come from indexes that were built with another linker, or none.
	missing []string
}

func newTitles(m Model, indexes []*knowledge.Index) *titles {
	t := &titles{linker: m.Linker()}
	if t.linker == nil {
		return t
	}
	for _, x := range indexes {
		switch names, vectors, digest := x.Titles(); {
		case vectors != nil && digest == t.linker.Digest():
			t.names, t.vectors = append(t.names, names...), append(t.vectors, vectors...)
		case len(names) <= knowledge.MaxTitles:
			t.missing = append(t.missing, names...)
		}
	}
	return t
}

// get embeds the missing titles on first use.
func (t *titles) get(ctx context.Context) ([]string, [][]float32, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.missing) > 0 {
		vectors, err := t.linker.EmbedTitles(ctx, t.missing)
		if err != nil {
			return nil, nil, err
		}
		t.names, t.vectors, t.missing = append(t.names, t.missing...), append(t.vectors, vectors...), nil
	}
	return t.names, t.vectors, nil
}
