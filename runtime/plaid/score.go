package plaid

import (
	"context"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

const (
	// lookAhead is how many lists or passages ahead of its work a stage prefetches.
	lookAhead = 4
	// Narrower residuals cost less to multiply than to pick among, so an estimate takes them all.
	pickFromWidth = 64
)

// entry is a candidate in the round that is being scored.
type entry struct {
	id      int
	segment *Segment
	passage int
	Compressed
	// rough is from centroids alone, and estimate adds some residuals. Both are on the final scale.
	rough, estimate int32
	maxima          []kernel.Scores // for each table
	picked          int
}

// interact makes s.round of candidates, and scores them by their centroids alone.
func (s *search) interact(candidates []ranked) {
	defer s.lap(&s.trace.Interact)
	s.round, s.maxima = resized(s.round, len(candidates)), resized(s.maxima, len(candidates)*len(s.tables))
	for i, c := range candidates {
		part, p := s.locate(c.id())
		e := &s.round[i]
		e.id, e.segment, e.passage, e.rough, e.estimate = c.id(), s.parts[part].Segment, p, 0, 0
		e.tokens, e.maxima = e.segment.tokensOf(p), s.maxima[i*len(s.tables):][:len(s.tables)]
		s.trace.Interact.Bytes += 4 * len(e.tokens)
	}
	for t := range s.tables {
		for i := range s.round {
			if t == 0 && i+lookAhead < len(s.round) {
				kernel.Prefetch(s.round[i+lookAhead].tokens)
			}
			if e := &s.round[i]; len(e.tokens) > 0 {
				s.set.MaxRows(&e.maxima[t], s.tables[t].scores, e.tokens)
				e.rough += sum(&e.maxima[t]) / 2 // residuals halve the scale
			}
		}
	}
}

// estimate adds the residuals of only those tokens whose centroid is some row's best.
// That is about a fifth of the work of rescoring, and gives nearly the same order.
func (s *search) estimate(entries []entry) (err error) {
	defer s.lap(&s.trace.Estimate)
	for i := range entries {
		if entries[i].Compressed, err = entries[i].segment.Passage(entries[i].passage); err != nil {
			return err
		}
	}
	if s.codebook.Width() < pickFromWidth {
		for i := range entries {
			if i+lookAhead/2 < len(entries) {
				kernel.Prefetch(entries[i+lookAhead/2].residuals)
			}
			entries[i].estimate = s.score(entries[i].Compressed, &s.trace.Estimate)
		}
		return nil
	}
	for t := range s.tables {
		s.picked, s.sources = s.picked[:0], s.sources[:0]
		// Picking runs a batch ahead, so the residuals arrive while the last ones are multiplied.
		const batch = 8
		scored := 0
		for first := 0; first < len(entries)+batch; first += batch {
			ready := len(s.picked)
			for i := first; i < min(first+batch, len(entries)); i++ {
				s.pick(&entries[i], t)
			}
			if first > 0 {
				s.addPicked(entries[first-batch:min(first, len(entries))], &s.tables[t], s.picked[scored:ready], s.sources[scored:ready])
			}
			scored = ready
		}
	}
	return nil
}

// pick appends the tokens that are best for some row of table t, and where their residuals lie.
func (s *search) pick(e *entry, t int) {
	if e.picked = 0; e.Rows() == 0 {
		return
	}
	s.hits = resized(s.hits, e.Rows())
	size, hits := s.codebook.residualBytes(), s.set.Reaching(s.hits, s.tables[t].scores, e.tokens, &e.maxima[t], s.tables[t].lanes)
	for _, hit := range hits {
		residual := e.residuals[int(hit.Token)*size:][:size]
		kernel.Prefetch(residual)
		s.picked, s.sources = append(s.picked, e.tokens[hit.Token]), append(s.sources, residual)
	}
	e.picked = len(hits)
}

func (s *search) addPicked(entries []entry, t *table, tokens []kernel.Token, sources [][]byte) {
	s.residuals = s.residuals[:0]
	for _, residual := range sources {
		s.residuals = append(s.residuals, residual...)
	}
	s.residuals = slices.Grow(s.residuals, kernel.Slack)
	s.unpack(Compressed{tokens, s.residuals}, &s.trace.Estimate, 1)
	s.set.Dots(s.dots, s.levels, len(tokens), &t.block)
	at := 0
	for i := range entries {
		e := &entries[i]
		e.estimate += s.maxSim(t, tokens[at:][:e.picked], s.dots[at:])
		at += e.picked
	}
}

// rescore gives each candidate its score from centroids and all residuals.
func (s *search) rescore(ctx context.Context, candidates []ranked) error {
	defer s.lap(&s.trace.Rescore)
	for i, c := range candidates {
		if i%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		part, p := s.locate(c.id())
		passage, err := s.parts[part].Segment.Passage(p)
		if err != nil {
			return err
		}
		candidates[i] = rank(s.score(passage, &s.trace.Rescore), c.id())
	}
	return nil
}

func (s *search) score(p Compressed, stage *Stage) (score int32) {
	s.unpack(p, stage, len(s.tables))
	for t := range s.tables {
		s.set.Dots(s.dots, s.levels, p.Rows(), &s.tables[t].block)
		score += s.maxSim(&s.tables[t], p.tokens, s.dots)
	}
	return score
}

// unpack fills s.levels and makes room in s.dots, for a stage to multiply by that many tables.
func (s *search) unpack(p Compressed, stage *Stage, tables int) {
	c, padded := s.codebook, kernel.Padded(p.Rows())
	stage.MultiplyAdds, stage.Bytes = stage.MultiplyAdds+p.Rows()*c.Width()*kernel.Lanes*tables, stage.Bytes+len(p.residuals)
	s.levels, s.dots = resized(s.levels, padded*c.Width()+kernel.Slack), resized(s.dots, padded)
	s.set.Unpack(s.levels, p.residuals, c.Bits(), &c.header.Levels)
}

func (s *search) maxSim(t *table, tokens []kernel.Token, dots []kernel.Scores) int32 {
	if len(tokens) == 0 {
		return 0
	}
	s.set.MaxScaled(&s.best, t.scores, tokens, dots)
	return sum(&s.best)
}

// sum adds all lanes. Those with no query row hold zero.
func sum(scores *kernel.Scores) (total int32) {
	for i := 0; i < len(scores); i += 4 {
		total += int32(scores[i]) + int32(scores[i+1]) + int32(scores[i+2]) + int32(scores[i+3])
	}
	return total
}
