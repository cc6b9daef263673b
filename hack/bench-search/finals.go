package main

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
)

const (
	finalRounds = 3
	// A peer's setting is timed again if it was within this factor of the fastest at a level.
	finalSlack = 2
	// A setting that takes longer than this many seconds a query has one round, which is long enough.
	slowQuery = 0.04
)

// finalist is a point of an engine's curve for one size of query.
type finalist struct {
	*figures
	*point
	size int
	// usual says that it contends at the lower level, where all cores are timed too.
	usual bool
}

func finalists(our *figures, peers []figures) (all []finalist) {
	for size := range our.curves {
		all = append(all, finalist{our, our.byDefault(size), size, true})
		usual, highest, _ := levels(peers, size)
		contends := func(p *point, level float64) bool {
			_, seconds := fastest(peers, size, level)
			return p.Recall >= level && p.Seconds <= finalSlack*seconds
		}
		for i := range peers {
			for j := range peers[i].curves[size] {
				if p := &peers[i].curves[size][j]; contends(p, usual) || contends(p, highest) {
					all = append(all, finalist{&peers[i], p, size, contends(p, usual)})
				}
			}
		}
	}
	return all
}

// finals times our default and the peers' best settings in turn, so that a machine
// whose speed drifts is the same for all. Each keeps its best round.
func finals(ctx context.Context, our *figures, peers []figures) (err error) {
	all := finalists(our, peers)
	for _, f := range all {
		f.Seconds = math.Inf(1)
	}
	rounds := func(threads int, measure func(finalist) error) {
		for _, f := range all {
			err = cmp.Or(err, f.restart(threads))
		}
		for _, f := range slices.Repeat(all, finalRounds) {
			if err == nil {
				err = measure(f)
			}
		}
	}
	rounds(1, func(f finalist) error {
		if f.Seconds > slowQuery && !math.IsInf(f.Seconds, 1) {
			return nil
		}
		p, err := f.each(ctx, f.Held[f.size], f.Setting)
		f.Seconds = min(f.Seconds, p.Seconds)
		return err
	})
	rounds(runtime.NumCPU(), func(f finalist) error {
		if !f.usual {
			return nil
		}
		answer, err := f.ask(ctx, "batch", f.Held[f.size].vectors, f.Setting)
		if err == nil {
			f.perSecond[f.size] = max(f.perSecond[f.size], heldQueries/answer.Seconds[0])
		}
		return err
	})
	for _, f := range all {
		err = cmp.Or(err, f.restart(0))
	}
	for _, f := range all {
		f.curves[f.size] = f.curves[f.size].sorted()
	}
	return err
}
