package answer

import (
	"math"
	"slices"
	"strings"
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

// bearing gives what to add to a passage's relevance for what it is about. The
// retriever cannot tell: "what does this animal eat?" matches what any animal eats.
func (e *Engine) bearing(question string, s subject, h hit) float64 {
	switch {
	case s.certain():
		return e.bearingOnKnown(question, s, h)
	case s.title != "" && strings.EqualFold(h.Title, s.title):
		return 0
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
