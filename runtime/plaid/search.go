package plaid

import (
	"context"
	"math"
	"time"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// plan sizes the stages of a search by rank.
type plan struct {
	whole    int // up to this many passages are all rescored
	probes   int // lists walked for each query row
	walked   int // the most passages that are kept after the walk
	rescored int // and the most after the estimate
	// patience is how many candidates are tried after the last that came near the results.
	patience int
	// caution multiplies the margins by which a candidate is given up.
	caution float64
}

// The margins, in standard deviations of what a finer score has added to a coarser one.
// They were fitted on training questions. The last is wide, since what an estimate
// misses is mostly nothing, and now and then a whole word.
const (
	nearMargin    = 1.6
	chanceMargin  = 3.0
	rescoreMargin = 7.5
)

// planFor widens the stages with k, and slowly with the size of the index.
// Centroids that were added piecemeal rank less well than those of one training,
// so the further a codebook has been extended, the deeper it is searched.
func (c *Codebook) planFor(k, passages, tables int) plan {
	growth := max(1, float64(passages)/10_000)
	depth := max(1, min(2, float64(c.Centroids())/float64(max(1, centroidsFor(c.TrainedFor())))))
	p := plan{
		whole: 600 + 8*k,
		// The narrower the vectors, the more centroids score well by chance.
		probes:   min(1024/min(128, c.Width())+k/4, 128),
		walked:   int(float64(2000+24*k) * math.Pow(growth, 0.75) * depth),
		patience: int(float64(192+2*k) * math.Pow(growth, 0.25) * depth),
		caution:  math.Pow(min(growth, 20), 0.1) * math.Sqrt(depth),
	}
	p.rescored = p.walked / 12
	// In a short query one row can decide, and each candidate costs half as much.
	if tables == 1 {
		p.caution *= 1.4
	}
	return p
}

// search holds the memory of one search, which the next one reuses.
type search struct {
	*Index
	set                        *kernel.Set
	tables                     []table
	candidates, spare, leaders []ranked

	trace  *Trace
	unread Trace // stands in when the caller gives none
	lapped time.Time

	hits  []kernel.Hit
	steps []step
	cells []uint32 // a passage's sum from the walk, above a byte that names the last row to add to it

	round             []entry
	maxima, dots      []kernel.Scores
	picked            []kernel.Token
	sources           [][]byte
	residuals, levels []byte
	best              kernel.Scores
}

func (s *search) scoreCentroids(query Matrix, scale float64) {
	s.tables = resized(s.tables, (query.Rows+kernel.Lanes-1)/kernel.Lanes)
	for i := range s.tables {
		t := &s.tables[i]
		t.reset(query.Width)
		t.addRows(func(to []int8, r int) { roundRow(to, query.Row(r), scale) }, i*kernel.Lanes, min((i+1)*kernel.Lanes, query.Rows))
		t.fill(s.codebook, s.set)
		s.trace.Centroids.MultiplyAdds += len(s.codebook.centroids) * kernel.Lanes
		s.trace.Centroids.Bytes += len(s.codebook.centroids)
	}
	s.lap(&s.trace.Centroids)
}

// narrow leaves candidates with their final scores, the K best among them.
func (s *search) narrow(ctx context.Context, opts SearchOptions) error {
	eligible := s.Passages()
	if opts.Only != nil {
		s.takeOnly(opts.Only)
		eligible = len(s.candidates)
	}
	k := min(opts.K, eligible)
	plan := s.codebook.planFor(k, eligible, len(s.tables))
	whole, walks := opts.Exact || eligible <= plan.whole, eligible > plan.walked
	if opts.Only == nil && (whole || !walks) {
		s.takeAll()
	}
	switch {
	case whole:
		return s.rescore(ctx, s.candidates)
	case !walks:
		s.scoreByCentroids()
	case opts.Only == nil:
		s.walk(plan.probes)
		s.takeBestWalked(plan.walked)
	default:
		// The fewer pass the filter, the further from the query the best of them lie.
		s.walk(int(float64(plan.probes) * min(8, math.Sqrt(float64(s.Passages())/float64(eligible)))))
		s.scoreByWalk()
	}
	s.order(plan.walked)
	s.lap(&s.trace.Walk)
	if err := s.sift(ctx, k, plan); err != nil {
		return err
	}
	s.candidates = best(s.candidates, plan.rescored)
	return s.rescoreLikely(ctx, k, plan.caution)
}

func (s *search) takeAll() {
	s.candidates = s.candidates[:0]
	for i, part := range s.parts {
		for p := range part.Segment.Passages() {
			if !part.Deleted.Has(p) {
				s.candidates = append(s.candidates, rank(0, s.firsts[i]+p))
			}
		}
	}
}

func (s *search) takeOnly(only []Bitmap) {
	s.candidates = s.candidates[:0]
	for i, part := range s.parts {
		for p := range only[i].All() {
			if p < part.Segment.Passages() && !part.Deleted.Has(p) {
				s.candidates = append(s.candidates, rank(0, s.firsts[i]+p))
			}
		}
	}
}
