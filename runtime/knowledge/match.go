package knowledge

import (
	"bytes"
	"slices"
	"sort"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// doom marks the rows that will be deleted unless an item claims them: those of
// files that are gone or were read again, and all that are pending.
func (b *build) doom() {
	b.doomed = make([]plaid.Bitmap, len(b.shelf.segments))
	published := b.shelf.segments[:len(b.published.Segments)]
	kept := map[string]bool{}
	for _, f := range b.files {
		kept[f.Name] = !f.stale && f.Passages > 0
	}
	for _, e := range b.before.entries {
		if kept[e.Name] || e.Passages == 0 {
			continue
		}
		t := termOf(fileTerm, e.Name)
		for i, seg := range published {
			for _, n := range seg.rowsOf(t) {
				b.doomed[i].Add(int(n))
			}
		}
	}
	for i := len(published); i < len(b.doomed); i++ {
		for n := range b.shelf.segments[i].rows {
			b.doomed[i].Add(n)
		}
	}
}

// survivors yields the rows of files that were not read again.
func (b *build) survivors(yield func(*segment, int) bool) {
	for i, doomed := range b.doomed {
		for n := range b.shelf.segments[i].live {
			if !doomed.Has(n) && !yield(b.shelf.segments[i], n) {
				return
			}
		}
	}
}

// compareKeys puts equal texts side by side, and all in an order unrelated to
// their subject: any prefix is a fair sample to train on.
func compareKeys(a, b *rowKeys) int {
	if c := bytes.Compare(a.Content[:], b.Content[:]); c != 0 {
		return c
	}
	return bytes.Compare(a.Record[:], b.Record[:])
}

// match finds for each item a doomed row that is the same, or else one with its
// vectors. It returns the rows so claimed, and how many published ones have no
// item at all.
func (b *build) match() (claims []plaid.Bitmap, removed int) {
	items := b.spool.items
	slices.SortFunc(items, func(a, b item) int { return compareKeys(&a.rowKeys, &b.rowKeys) })
	for i := range items {
		items[i].stored, items[i].donor = false, rowRef{}
	}
	claims = make([]plaid.Bitmap, len(b.doomed))
	for s, doomed := range b.doomed {
		seg, published := b.shelf.segments[s], s < len(b.published.Segments)
		for n, k := range seg.live {
			ref := rowRef{int32(s + 1), int32(n)}
			current := b.current(ref)
			first, found := sort.Find(len(items), func(i int) int { return bytes.Compare(k.Content[:], items[i].Content[:]) })
			carries := k.Rounds < maxRounds && (!published || b.published.Bits == b.next.Bits)
			if found && !items[first].stored && (current || carries && items[first].donor == rowRef{}) {
				items[first].donor = ref
			}
			if !doomed.Has(n) {
				continue
			}
			same := first
			if found && items[first].Record != k.Record {
				same, found = sort.Find(len(items), func(i int) int { return compareKeys(k, &items[i].rowKeys) })
			}
			switch {
			case !found && published:
				removed++
			case found && current && !items[same].stored:
				items[same].stored, items[same].donor = true, ref
				claims[s].Add(n)
			}
		}
	}
	for i := 1; i < len(items); i++ {
		if it := &items[i]; !it.stored && it.Content == items[i-1].Content {
			it.donor = items[i-1].donor
		}
	}
	return claims, removed
}

func (b *build) row(ref rowRef) (*segment, int) { return b.shelf.segments[ref.Segment-1], int(ref.Row) }

// plan decides what becomes of the centroids, deletes the rows that are not
// needed, and leaves in the spool the items to be written.
func (b *build) plan() error {
	claims, removed := b.match()
	b.report.Removed = removed
	if err := b.chooseTraining(); err != nil {
		return err
	}
	if b.report.Trained = b.training != keep; b.report.Trained {
		if err := b.spoolOutdated(); err != nil {
			return err
		}
		// The centroids of an interrupted build will do if it was a build of much the same.
		if b.next.Codebook = (file{}); b.pending.Training == b.training && b.pending.TrainedBytes > b.textBytes/2 {
			b.next.Codebook = b.pending.Codebook
		}
		claims, _ = b.match()
		if b.next.Codebook != (file{}) && !slices.ContainsFunc(claims[len(b.published.Segments):], func(rows plaid.Bitmap) bool { return len(rows) > 0 }) {
			b.next.Codebook = file{}
			claims, _ = b.match()
		}
	}
	for i := range b.spool.items {
		if it := &b.spool.items[i]; it.stored {
			seg, n := b.row(it.donor)
			seg.move(n, it.Place)
		}
	}
	for s, doomed := range b.doomed {
		for n := range doomed.All() {
			if !claims[s].Has(n) {
				b.shelf.segments[s].Deleted.Add(n)
			}
		}
	}
	return b.spool.drop(func(it item) bool { return it.stored })
}

// spoolOutdated makes items of the other passages whose vectors are not current, and dooms their rows.
func (b *build) spoolOutdated() error {
	for s := range b.published.Segments {
		seg := b.shelf.segments[s]
		for n := range seg.live {
			if b.doomed[s].Has(n) || b.current(rowRef{int32(s + 1), int32(n)}) {
				continue
			}
			record, err := seg.record(n)
			if err == nil {
				err = b.spool.add(item{rowKeys: seg.keysOf(n)}, record)
			}
			if err != nil {
				return err
			}
			b.doomed[s].Add(n)
		}
	}
	return b.spool.load()
}

// move notes that a row's passage now has another place in its file.
func (s *segment) move(n int, to place) {
	if s.keysOf(n).Place == to {
		return
	}
	if s.moved == nil {
		s.moved = make([]place, len(s.rows))
	}
	s.moved[n] = to - s.rows[n].Place
}
