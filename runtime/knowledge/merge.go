package knowledge

import (
	"cmp"
	"context"
	"slices"
)

// mergeRatio is how many times larger than all smaller segments together a
// segment must be to stay as it is. Sizes then grow fourfold, so an index has
// at most a dozen segments besides its full ones.
const mergeRatio = 3

// use is the part of a segment that the next generation needs.
type use struct {
	*segment
	passages, vectors, weight int
}

// usage lists the segments that hold a passage, oldest first.
func (s *shelf) usage() (uses []use) {
	for _, seg := range s.segments {
		u := use{segment: seg}
		for _, k := range seg.live {
			u.passages, u.vectors, u.weight = u.passages+1, u.vectors+int(k.Vectors), u.weight+int(k.Weight)
		}
		if u.passages > 0 {
			uses = append(uses, u)
		}
	}
	return uses
}

// toMerge picks the small segments that are too near each other in size, those
// of format 1, and those that are a third deleted, or with purge at all.
func toMerge(uses []use, full int, purge bool) (picked []use) {
	slices.SortStableFunc(uses, func(a, b use) int { return cmp.Compare(a.weight, b.weight) })
	last, smaller := -1, 0
	for i, u := range uses {
		if i > 0 && u.weight < full && u.weight <= mergeRatio*smaller {
			last = i
		}
		smaller += u.weight
	}
	for i, u := range uses {
		if i <= last || u.Keys == (file{}) || 3*u.passages <= 2*len(u.rows) || purge && u.passages < len(u.rows) {
			picked = append(picked, u)
		}
	}
	return picked
}

// merge copies passages to new segments until none is picked. It encodes nothing.
func (b *build) merge(ctx context.Context) error {
	w := &segmentWriter{build: b}
	defer w.abandon()
	for {
		picked := toMerge(b.shelf.usage(), b.sizes.merged/2, b.purge)
		if len(picked) == 0 {
			return nil
		}
		total := b.report.Merged
		for _, u := range picked {
			total += u.passages
		}
		for _, u := range picked {
			if err := b.drain(ctx, u.segment, w); err != nil {
				return err
			}
			b.report.Merged += u.passages
			b.progress(StageMerging, b.report.Merged, total)
		}
		if _, err := w.finish(); err != nil {
			return err
		}
	}
}

// drain moves a segment's passages to w.
func (b *build) drain(ctx context.Context, seg *segment, w *segmentWriter) error {
	for n := range seg.live {
		if w.weight >= b.sizes.merged {
			if _, err := w.finish(); err != nil {
				return err
			}
		}
		record, err := seg.record(n)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		vectors, err := seg.compressed(n)
		original, originalErr := seg.original(n)
		if err = cmp.Or(err, originalErr); err != nil {
			return err
		}
		if err := w.add(seg.keysOf(n), record, vectors, original); err != nil {
			return err
		}
		seg.Deleted.Add(n)
	}
	return seg.release()
}
