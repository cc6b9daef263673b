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
	segment *segment
	items   []*item
	vectors int
}

// usage lists the segments that hold an item, oldest first.
func (b *build) usage() []*use {
	uses := make([]*use, len(b.shelf.segments))
	bySegment := map[*segment]*use{}
	for i, s := range b.shelf.segments {
		uses[i] = &use{segment: s}
		bySegment[s] = uses[i]
	}
	for i := range b.items {
		it := &b.items[i]
		u := bySegment[it.at.segment]
		u.items = append(u.items, it)
		u.vectors += it.at.segment.vectors.Rows(it.at.n)
	}
	return slices.DeleteFunc(uses, func(u *use) bool { return len(u.items) == 0 })
}

// toMerge picks the segments that are a third deleted, and the small ones that
// are too near each other in size.
func toMerge(uses []*use, full int) (items []*item) {
	slices.SortStableFunc(uses, func(a, b *use) int { return cmp.Compare(a.vectors, b.vectors) })
	last, smaller := -1, 0
	for i, u := range uses {
		if i > 0 && u.vectors < full && u.vectors <= mergeRatio*smaller {
			last = i
		}
		smaller += u.vectors
	}
	for i, u := range uses {
		if i <= last || 3*len(u.items) <= 2*u.segment.vectors.Passages() {
			items = append(items, u.items...)
		}
	}
	return items
}

// merge copies passages to new segments until none is picked. It encodes nothing.
func (b *build) merge(ctx context.Context) error {
	w := &segmentWriter{build: b, limit: b.sizes.merged}
	defer w.abandon()
	for {
		items := toMerge(b.usage(), b.sizes.merged/2)
		if len(items) == 0 {
			return nil
		}
		sortByContent(items)
		for _, it := range items {
			p, err := it.at.compressed()
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if err := w.add(it, p); err != nil {
				return err
			}
		}
		if err := w.finish(); err != nil {
			return err
		}
	}
}
