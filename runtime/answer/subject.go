package answer

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// subject is what a photo shows.
type subject struct {
	// title is the knowledge's own name for it, if it has one.
	title string
	// chance is that of the title being right.
	chance float64
	// name is the guesser's, and words adds its guess and its other candidates.
	name  Generation
	words []string
	// doubt grows with the number of titles: among many, some fit by chance.
	doubt float64
	known
}

func (s subject) certain() bool { return len(s.aliases) > 0 }

// seen says that there is a photo, or a name in its place.
func (s subject) seen() bool { return s.certain() || s.doubt > 0 }

func (s subject) shows() string {
	if s.title != "" {
		return s.title
	}
	return strings.Join(s.words, ", ")
}

// identify names the photo, and links it to the best title that fits it well.
// Being the nearest is not enough, since the knowledge may lack the subject.
// Less will do for a title that the guesser comes up with by itself.
func (e *Engine) identify(ctx context.Context, sight Sight, name, guess Generation, filter knowledge.Filter) (subject, error) {
	s := subject{name: name}
	for _, word := range append([]string{name.Text, guess.Text}, guess.Alternatives()...) {
		if word != "" && !closed(word) && !slices.Contains(s.words, word) {
			s.words = append(s.words, word)
		}
	}
	titles, vectors, err := e.titles.get(ctx)
	s.doubt = math.Log1p(float64(cmp.Or(len(titles), knowledge.MaxTitles))) / 2
	if err != nil || len(titles) == 0 {
		return s, err
	}
	photo, err := sight.Embed(ctx)
	if err != nil {
		return s, err
	}
	odds := make([]float64, len(vectors))
	for i, v := range vectors {
		odds[i] = e.manifest.Linker.LogOdds(photo, v)
	}
	c, said := e.manifest.Calibration, strings.Join(append([]string{name.Text}, name.Alternatives()...), ", ")
	floor, best := c.LinkFloor+runnersUp(odds)/2, math.Inf(-1)
	for i, o := range odds {
		if o <= best || o < floor && (o < c.NamedLinkFloor || mentions(said, titles[i]) == 0) {
			continue
		}
		items, err := e.gallery.named(titles[i], filter)
		if err != nil {
			return s, err
		}
		if len(items) > 0 || len(filter) == 0 {
			s.title, s.items, s.chance, best = titles[i], items[:min(len(items), maxItems)], sigmoid(max(o-floor, 0)+1), o
		}
	}
	return s, nil
}

// runnersUp is the mean log-odds of the ten titles after the best. It is high
// where there are many titles, or the photo is a little like several.
func runnersUp(odds []float64) float64 {
	const count, unrelated = 10, -10.0
	rest, sum := slices.Sorted(slices.Values(odds))[:len(odds)-1], 0.0
	rest = rest[max(0, len(rest)-count):]
	for _, o := range rest {
		sum += o
	}
	return (sum + unrelated*float64(count-len(rest))) / count
}

// bearing gives what to add to a passage's relevance for what it is about. The
// retriever cannot tell: "what does this animal eat?" matches what any animal eats.
func (e *Engine) bearing(question string, s subject, h hit) float64 {
	switch {
	case s.certain():
		return e.bearingOnKnown(question, s, h)
	case s.title != "" && strings.EqualFold(h.Title, s.title):
		return e.manifest.Calibration.WordBonus * covered(topic(question), h.Title, h.Content())
	case e.ofAnotherThing(question, h):
		return math.Inf(-1)
	}
	if h.Title == "" || !pointsAtPhoto(question) || mentions(question, h.Title) > 0 {
		return 0
	}
	// A passage on the tiger may mention a cat, but it has more of its own title.
	body := h.Heading + "\n" + h.Text
	own := mentions(body, h.Title)
	mentioned := func(text string, times int) bool {
		return slices.ContainsFunc(s.names(own == 0), func(name string) bool { return mentions(text, name) >= times })
	}
	penalty := e.manifest.Calibration.ForeignPenalty
	switch {
	case mentioned(h.Heading, 1):
		return 0
	case e.gallery.besideOneOfSeveral(h) && mentions(question, h.Heading) == 0:
		return math.Inf(-1)
	case mentioned(body, max(own, 1)):
		return -penalty / 2 * max(0, s.doubt-1) // among many titles, some mention anything in passing
	case own == 0: // the title may be a mere label, such as "Handbook"
		return -penalty * s.doubt
	}
	return math.Inf(-1)
}

// names gives what a passage might call the subject. Loosely, that includes
// single words and the guesser's second thoughts.
func (s subject) names(loosely bool) []string {
	names := append([]string{s.title, s.name.Text}, s.aliases...)
	if loosely {
		names = slices.Concat(names, strings.Fields(s.name.Text), s.name.Alternatives())
	}
	return slices.DeleteFunc(names, func(name string) bool { return vague(name) && !slices.Contains(s.aliases, name) })
}
