package plaid

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// plan sizes the stages of a search by rank.
type plan struct {
	probes   int // lists walked for each query row
	walked   int // passages kept after the walk
	rescored int // the most that are rescored after centroid interaction
	// A candidate has no chance if its residuals would have to lift it by this
	// many standard deviations more than they have lifted the others.
	deviations float64
}

// planFor widens the stages with k, and slowly with the size of the index.
// Centroids that were added piecemeal rank less well than those of one training,
// so the further a codebook has been extended, the deeper it is searched.
func (c *Codebook) planFor(k, passages int) plan {
	growth := max(1, math.Pow(float64(passages)/10_000, 0.25))
	depth := max(1, min(2, float64(c.Centroids())/float64(max(1, centroidsFor(c.TrainedFor())))))
	rescored := int(float64(600+8*k) * growth * depth)
	return plan{probes: min(16+k/4, 128), walked: 3 * rescored, rescored: rescored, deviations: 3.5 * math.Sqrt(depth)}
}

// search holds the memory of one search, which the next one reuses.
type search struct {
	*Index
	set        *kernel.Set
	tables     []table
	cells      []uint32 // a passage's sum from the walk, above a byte that names the last row to add to it
	candidates []ranked
	groups     []ranked
	probes     []ranked
	levels     []byte
	dots       []kernel.Scores
	maxima     kernel.Scores
}

// narrow leaves candidates with their final scores, the K best among them.
func (s *search) narrow(ctx context.Context, opts SearchOptions) error {
	eligible := s.Passages()
	if opts.Only != nil {
		s.takeOnly(opts.Only)
		eligible = len(s.candidates)
	}
	k := min(opts.K, eligible)
	plan := s.codebook.planFor(k, eligible)
	switch {
	case opts.Exact || eligible <= plan.rescored:
		if opts.Only == nil {
			s.takeAll()
		}
		return s.rescore(ctx, s.candidates)
	case opts.Only == nil:
		s.walk(plan.probes)
		s.takeBestWalked(plan.walked)
	case eligible > 2*plan.walked:
		// The fewer pass the filter, the further from the query the best of them lie.
		s.walk(int(float64(plan.probes) * min(8, math.Sqrt(float64(s.Passages())/float64(eligible)))))
		for i, c := range s.candidates {
			s.candidates[i] = rank(int32(s.cells[c.id()]>>8), c.id())
		}
		s.candidates = best(s.candidates, plan.walked)
	}
	s.interact(plan.rescored)
	return s.rescoreLikely(ctx, k, plan.deviations)
}

func (s *search) scoreCentroids(query Matrix, scale float64) {
	s.tables = resized(s.tables, (query.Rows+kernel.Lanes-1)/kernel.Lanes)
	for i := range s.tables {
		t := &s.tables[i]
		t.reset(query.Width)
		for r := i * kernel.Lanes; r < min((i+1)*kernel.Lanes, query.Rows); r++ {
			t.addRow(query.Row(r), scale)
		}
		t.fill(s.codebook, s.set)
	}
}

// bestCentroids returns a row's n best centroids, best first.
func (s *search) bestCentroids(t *table, row, n int) []ranked {
	s.groups = resized(s.groups, len(t.groups))
	for g := range t.groups {
		s.groups[g] = rank(int32(t.groups[g][row]), g)
	}
	groups := best(s.groups, n)
	floor := int16(math.MinInt16)
	if len(groups) == n {
		floor = int16(slices.Max(groups).score())
	}
	s.probes = s.probes[:0]
	for _, g := range groups {
		scores := t.group(g.id())
		for i := range scores {
			if score := scores[i][row]; score >= floor {
				s.probes = append(s.probes, rank(int32(score), g.id()*groupSize+i))
			}
		}
	}
	top := best(s.probes, n)
	slices.Sort(top)
	return top
}

// walk goes down each row's best lists. A passage's first hit adds how far that
// centroid is ahead of the first one not walked.
func (s *search) walk(probes int) {
	s.cells = resized(s.cells, s.total())
	clear(s.cells)
	var stamp uint32
	for i := range s.tables {
		for row := range s.tables[i].rows {
			stamp = stamp%255 + 1
			top := s.bestCentroids(&s.tables[i], row, probes+1)
			floor := top[len(top)-1].score()
			for _, centroid := range top[:len(top)-1] {
				gain := uint32(centroid.score()-floor) >> 5 // MaxQueryRows of these fit 24 bits
				for p, part := range s.parts {
					if lists, c := part.Segment.lists, centroid.id(); c+1 < len(lists) { // its codebook may be an earlier one
						addOnce(s.cells[s.firsts[p]:], part.Segment.postings[lists[c]:lists[c+1]], gain<<8, stamp)
					}
				}
			}
		}
	}
}

func addOnce(cells, postings []uint32, gain, stamp uint32) {
	for _, p := range postings {
		cell := cells[p]
		cells[p] = cell&^255 + gain&-uint32(oneIf(cell&255 != stamp)) + stamp
	}
}

// takeBestWalked makes candidates of the n best passages that are not deleted.
// A histogram finds the cut, so only those near or above it are ranked.
func (s *search) takeBestWalked(n int) {
	const buckets = 1024
	var all uint32
	for i := range s.cells {
		s.cells[i] = s.cells[i]>>8 + 1
		all |= s.cells[i]
	}
	for _, id := range s.deleted {
		s.cells[id] = 0
	}
	shift := max(0, bits.Len32(all)-bits.Len32(buckets-1))
	var counts [buckets]int32
	for _, cell := range s.cells {
		counts[cell>>shift%buckets]++
	}
	bucket := buckets
	for taken := 0; bucket > 0 && taken < n; taken += int(counts[bucket]) {
		bucket--
	}
	floor := max(1, uint32(bucket)<<shift)
	s.candidates = s.candidates[:0]
	for id, cell := range s.cells {
		if cell >= floor {
			s.candidates = append(s.candidates, rank(int32(cell), id))
		}
	}
	s.candidates = best(s.candidates, n)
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

// interact keeps the n candidates that score best by their centroids alone.
func (s *search) interact(n int) {
	for i, c := range s.candidates {
		part, p := s.locate(c.id())
		var score int32
		if tokens := s.parts[part].Segment.tokensOf(p); len(tokens) > 0 {
			for t := range s.tables {
				s.set.MaxRows(&s.maxima, s.tables[t].scores, tokens)
				score += sum(&s.maxima)
			}
		}
		s.candidates[i] = rank(score, c.id())
	}
	s.candidates = best(s.candidates, n)
}

const rescoreRound = 64

// rescoreLikely rescores candidates in the order of their centroid scores, for as
// long as the next one has a chance at the top k. A query with clear winners is
// so done early, and a vague one gets the depth that it needs.
func (s *search) rescoreLikely(ctx context.Context, k int, deviations float64) error {
	slices.Sort(s.candidates)
	var sum, squares float64
	for done := 0; done < len(s.candidates); {
		round := s.candidates[done:min(done+rescoreRound, len(s.candidates))]
		var rough [rescoreRound]ranked
		copy(rough[:], round)
		if err := s.rescore(ctx, round); err != nil {
			return err
		}
		for i, c := range round {
			lift := float64(c.score()) - float64(rough[i].score())/2 // rescoring halves the scale
			sum, squares = sum+lift, squares+lift*lift
		}
		if done += len(round); done < max(k, 2*rescoreRound) || done == len(s.candidates) {
			continue
		}
		mean := sum / float64(done)
		reach := mean + deviations*math.Sqrt(max(0, squares/float64(done)-mean*mean))
		if kth := slices.Max(best(s.candidates[:done], k)); float64(s.candidates[done].score())/2+reach < float64(kth.score()) {
			s.candidates = s.candidates[:done]
		}
	}
	return nil
}

// rescore gives each candidate its score from centroids and residuals.
func (s *search) rescore(ctx context.Context, candidates []ranked) error {
	for i, c := range candidates {
		if i%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		part, p := s.locate(c.id())
		passage, err := s.parts[part].Segment.Passage(p)
		if err != nil {
			return err
		}
		candidates[i] = rank(s.maxSim(passage), c.id())
	}
	return nil
}

func (s *search) maxSim(p Compressed) (score int32) {
	if p.Rows() == 0 {
		return 0
	}
	c, padded := s.codebook, kernel.Padded(p.Rows())
	s.levels = resized(s.levels, padded*c.Width()+kernel.Slack)
	s.dots = resized(s.dots, padded)
	s.set.Unpack(s.levels, p.residuals, c.Bits(), &c.header.Levels)
	for i := range s.tables {
		t := &s.tables[i]
		s.set.Dots(s.dots, s.levels, p.Rows(), &t.block)
		s.set.MaxScaled(&s.maxima, t.scores, p.tokens, s.dots)
		score += sum(&s.maxima)
	}
	return score
}

// sum adds all lanes. Those with no query row hold zero.
func sum(scores *kernel.Scores) (total int32) {
	for i := 0; i < len(scores); i += 4 {
		total += int32(scores[i]) + int32(scores[i+1]) + int32(scores[i+2]) + int32(scores[i+3])
	}
	return total
}
