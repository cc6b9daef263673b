package main

import (
	"context"
	"fmt"
	"runtime"

	"unirvqa.io/unirvqa/hack/internal/machine"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// stages reports how near each stage of our search is to the machine's limits, and what a search allocates.
func (b *bench) stages(ctx context.Context, f figures) error {
	var o ours
	if err := o.open(f.index()); err != nil {
		return err
	}
	limits := machine.Measure()
	b.Note("one core", "%.0f billion multiply-adds and %.0f GB a second", limits.MultiplyAdds/1e9, limits.Bandwidth/1e9)
	for size, held := range f.Held {
		queries, err := held.read()
		if err != nil {
			return err
		}
		var trace plaid.Trace
		var before, after runtime.MemStats
		for range 2 { // the first pass reads the files and sizes the buffers
			trace = plaid.Trace{}
			runtime.ReadMemStats(&before)
			for _, q := range queries {
				if _, err := o.index.Search(ctx, q, plaid.SearchOptions{K: k, Trace: &trace}); err != nil {
					return err
				}
			}
			runtime.ReadMemStats(&after)
		}
		allocations := (after.Mallocs - before.Mallocs) / heldQueries
		b.Check(rowsOf(size)+", allocations in a search", fmt.Sprint(allocations), "1, its results", allocations <= 1)
		names := []string{"centroids", "walk", "interaction", "estimate", "rescoring"}
		for i, s := range []plaid.Stage{trace.Centroids, trace.Walk, trace.Interact, trace.Estimate, trace.Rescore} {
			seconds := s.Time.Seconds()
			b.Note("  "+names[i], "mean %.0f µs, at %.0f%% of the multiply-adds and %.0f%% of the bandwidth",
				1e6*seconds/heldQueries, 100*float64(s.MultiplyAdds)/seconds/limits.MultiplyAdds, 100*float64(s.Bytes)/seconds/limits.Bandwidth)
		}
	}
	return nil
}
