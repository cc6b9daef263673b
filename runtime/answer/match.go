package answer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// These were fitted to SigLIP on altered copies of photos; see docs/pictures.md.
const (
	// A picture matches if its cosine to the photo reaches minCosine, and its score,
	// less half the mean of the runners-up's, reaches minMargin.
	minCosine = 0.72
	minMargin = 0.45
	rivals    = 10
	// unrelatedScore stands for a runner-up that is lower, or missing.
	unrelatedScore = 0.2
	// centrePrior pulls the mean of a few pictures towards zero.
	centrePrior = 5

	// shortlist is how many pictures have all their views compared.
	shortlist = 128
)

// MaxMatches is the most that a reply lists.
const MaxMatches = 5

// likeness is a picture, and how like the photo it is.
type likeness struct {
	index         *knowledge.Index
	picture       *knowledge.Picture
	cosine, score float64
}

func bestFirst(all []likeness) {
	slices.SortStableFunc(all, func(a, b likeness) int { return cmp.Compare(b.score, a.score) })
}

// compare scores pictures by their best views. All vectors but the centre are of unit length.
func (g *gallery) compare(pictures []likeness, photo []float32) {
	var photoCentre, centreSquare float64
	for d, v := range g.centre {
		photoCentre, centreSquare = photoCentre+float64(v*photo[d]), centreSquare+float64(v*v)
	}
	for i := range pictures {
		c := &pictures[i]
		c.score = -1
		for view := range c.picture.Views() {
			cosine, viewCentre := float64(c.picture.Dot(view, photo)), float64(c.picture.Dot(view, g.centre))
			lengths := math.Sqrt(max(1e-6, 1-2*photoCentre+centreSquare) * max(1e-6, 1-2*viewCentre+centreSquare))
			c.cosine, c.score = max(c.cosine, cosine), max(c.score, min(1, (cosine-photoCentre-viewCentre+centreSquare)/lengths))
		}
	}
}

// rank returns the pictures that are most like the photo, best first.
func (g *gallery) rank(photo []float32, filter knowledge.Filter) (ranked []likeness, err error) {
	for _, x := range g.indexes {
		err = cmp.Or(err, x.Pictures(filter, func(pictures []knowledge.Picture) {
			all := make([]likeness, len(pictures))
			for i := range pictures {
				all[i] = likeness{index: x, picture: &pictures[i], score: float64(pictures[i].Dot(0, photo))}
			}
			bestFirst(all)
			all = all[:min(len(all), shortlist)]
			g.compare(all, photo)
			ranked = append(ranked, all...)
		}))
	}
	bestFirst(ranked)
	return ranked, err
}

// floor is the least score that is a match. Being the nearest is not enough,
// since the knowledge may lack the thing. Its own other pictures are no rivals.
func floor(ranked []likeness) float64 {
	sum, count := 0.0, 0
	for _, c := range ranked[1:] {
		if count < rivals && !slices.ContainsFunc(c.picture.Ties, ranked[0].picture.Ties[0].SamePlace) {
			sum, count = sum+max(c.score, unrelatedScore), count+1
		}
	}
	return minMargin + (sum+unrelatedScore*float64(rivals-count))/rivals/2
}

// recognise matches a photo against the pictures. It returns the items that the
// best picture shows.
func (g *gallery) recognise(ctx context.Context, sight Sight, filter knowledge.Filter) (items []item, matches []Match, err error) {
	photo, err := sight.Embed(ctx)
	if err = cmp.Or(err, g.load()); err != nil {
		return nil, nil, err
	}
	ranked, err := g.rank(photo, filter)
	if err != nil || len(ranked) == 0 {
		return nil, nil, err
	}
	least := floor(ranked)
	for i, c := range ranked {
		if c.score < least || c.cosine < minCosine {
			break
		}
		for _, tie := range c.picture.Ties[:min(len(c.picture.Ties), MaxMatches)] {
			it := g.item(c.index, tie)
			if i == 0 {
				items = append(items, it)
			}
			if matches, err = list(matches, it, c.score, c.picture); err != nil {
				return nil, nil, err
			}
		}
	}
	return items, matches, nil
}
