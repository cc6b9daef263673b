package plaid

import (
	"context"
	"math"
	"slices"
)

// roundSize candidates are scored together, while their tokens are in the cache.
const roundSize = 64

func (s *search) scoreByCentroids() {
	for round := range slices.Chunk(s.candidates, roundSize) {
		s.interact(round)
		for i, e := range s.round {
			round[i] = rank(e.rough, e.id)
		}
	}
}

// lifts gathers how much a finer score has added to a coarser one.
type lifts struct{ n, sum, squares float64 }

func (l *lifts) add(lift int32) {
	l.n, l.sum, l.squares = l.n+1, l.sum+float64(lift), l.squares+float64(lift)*float64(lift)
}

// reach is the mean lift, and that many standard deviations.
func (l *lifts) reach(deviations float64) float64 {
	mean := l.sum / l.n
	return mean + deviations*math.Sqrt(max(0, l.squares/l.n-mean*mean))
}

// sift goes down the candidates, and keeps with an estimate those whose centroids give
// them a chance at the top k. It goes half as far again as the last that came near, and
// four times as far as the last that got in. So a query with clear winners is done
// early, and a vague one gets the depth that it needs.
func (s *search) sift(ctx context.Context, k int, plan plan) error {
	var lifted lifts
	kth, chance, near := math.Inf(-1), math.Inf(-1), math.Inf(-1)
	kept, leaders := s.candidates[:0], s.leaders[:0]
	for done, end := 0, 1; done < min(end, len(s.candidates)); done += roundSize {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.interact(s.candidates[done:min(done+roundSize, len(s.candidates))])
		likely := s.round[:0]
		for i := range s.round {
			if rough := float64(s.round[i].rough); rough >= chance {
				if likely = append(likely, s.round[i]); rough >= near {
					end = max(end, (done+i)*3/2+plan.patience)
				}
			}
		}
		if err := s.estimate(likely); err != nil {
			return err
		}
		for i := range likely {
			e := &likely[i]
			lifted.add(e.estimate - e.rough)
			if kept = append(kept, rank(e.estimate, e.id)); float64(e.estimate) > kth {
				leaders, end = append(leaders, kept[len(kept)-1]), max(end, 4*(done+roundSize))
			}
		}
		if leaders = best(leaders, k); len(leaders) == k {
			kth = float64(slices.Max(leaders).score())
			chance, near = kth-lifted.reach(chanceMargin*plan.caution), kth-lifted.reach(nearMargin*plan.caution)
		}
	}
	s.candidates, s.leaders = kept, leaders
	return nil
}

// rescoreLikely rescores candidates in the order of their estimates, for as
// long as the next one has a chance at the top k.
func (s *search) rescoreLikely(ctx context.Context, k int, caution float64) error {
	const least = 16
	var lifted lifts
	for done := 0; done < len(s.candidates); {
		round := best(s.candidates[done:], max(least, done/2, k+least-done))
		s.spare = append(s.spare[:0], round...)
		if err := s.rescore(ctx, round); err != nil {
			return err
		}
		for i, c := range round {
			lifted.add(c.score() - s.spare[i].score())
		}
		if done += len(round); done < len(s.candidates) {
			next, kth := slices.Min(s.candidates[done:]), slices.Max(best(s.candidates[:done], k))
			if float64(next.score())+lifted.reach(rescoreMargin*caution) < float64(kth.score()) {
				s.candidates = s.candidates[:done]
			}
		}
	}
	return nil
}
