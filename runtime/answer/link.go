package answer

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// identify names the photo, and links it to the best title that fits it well.
// Being the nearest is not enough, since the knowledge may lack the subject.
// Less will do for a title that the guesser comes up with by itself, or that the question points to.
func (c *composed) identify(ctx context.Context, filter knowledge.Filter) (s subject, err error) {
	if s.name.Text = c.caption; c.caption == "" {
		if s.name, err = c.sight.Name(ctx); err != nil {
			return s, err
		}
	}
	for _, word := range append([]string{s.name.Text, c.guessed.Text}, c.guessed.Alternatives()...) {
		if word != "" && !closed(word) && !slices.Contains(s.words, word) {
			s.words = append(s.words, word)
		}
	}
	titles, vectors, err := c.titles.get(ctx)
	s.doubt = math.Log1p(float64(cmp.Or(len(titles), knowledge.MaxTitles))) / 2
	if err != nil || len(titles) == 0 {
		return s, err
	}
	photo, err := c.sight.Embed(ctx)
	if err != nil {
		return s, err
	}
	odds := make([]float64, len(vectors))
	for i, v := range vectors {
		odds[i] = c.manifest.Linker.LogOdds(photo, v)
	}
	constants, said := c.manifest.Calibration, strings.Join(append([]string{s.name.Text}, s.name.Alternatives()...), ", ")
	floor, best := constants.LinkFloor+runnersUp(odds)/2, math.Inf(-1)
	if closeCall(odds, floor, constants.QuestionBonus) {
		pointed, err := c.pointedTo(ctx, filter)
		if err != nil {
			return s, err
		}
		if i := slices.IndexFunc(titles, func(title string) bool { return strings.EqualFold(title, pointed) }); i >= 0 {
			odds[i] += constants.QuestionBonus
		}
	}
	for i, o := range odds {
		if o <= best || o < floor && (o < constants.NamedLinkFloor || mentions(said, titles[i]) == 0) {
			continue
		}
		items, err := c.gallery.named(titles[i], filter)
		if err != nil {
			return s, err
		}
		if len(items) > 0 || len(filter) == 0 {
			s.title, s.items, s.chance, best = titles[i], items[:min(len(items), maxItems)], sigmoid(max(o-floor, 0)+1), o
		}
	}
	return s, nil
}

// closeCall says that a bonus for one of the titles could change which is linked.
func closeCall(odds []float64, floor, bonus float64) bool {
	bar := max(floor, slices.Max(odds))
	return slices.ContainsFunc(odds, func(o float64) bool { return o < bar && o+bonus >= bar })
}

// A question points to a title whose best passage leads those of all others by
// this much relevance, and has this many of its telling words.
const (
	leastLead   = 0.02
	leastShared = 2
)

// pointedTo gives the title that the question alone leads to, if any. "What does
// this eat?" leads to none, and "in what clef is this written?" tells a cello from a violin.
func (c *composed) pointedTo(ctx context.Context, filter knowledge.Filter) (string, error) {
	asked := topic(c.question)
	if !pointsAtPhoto(asked) || len(telling(asked, "")) < leastShared {
		return "", nil
	}
	query, err := c.encode(ctx, asked)
	if err != nil {
		return "", err
	}
	hits, err := c.search(ctx, nil, query, knowledge.SearchOptions{K: DefaultSearchK, Filter: filter})
	if hits = best(hits, DefaultSearchK); err != nil || len(hits) == 0 {
		return "", err
	}
	first, wanted := hits[0], float64(len(telling(asked, hits[0].Title)))
	rivalled := slices.ContainsFunc(hits, func(h hit) bool {
		return !strings.EqualFold(h.Title, first.Title) && h.relevance > first.relevance-leastLead
	})
	if rivalled || mentions(asked, first.Title) > 0 || math.Round(wanted*covered(asked, first.Title, first.Content())) < leastShared {
		return "", nil
	}
	return first.Title, nil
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
