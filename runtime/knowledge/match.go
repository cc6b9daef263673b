package knowledge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sort"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/plaid"
)

const (
	// New centroids are trained once the text that came after the old ones is both
	// this long, and more than the text that is left from before.
	minLateBytes = 32 << 10
	// maxRounds is how often vectors are carried to new centroids, with a little
	// loss each time, before their text is encoded again.
	maxRounds = 3
)

// doom marks the rows that will be deleted unless an item claims them: those of
// files that are gone or were read again, and all that are pending.
func (b *build) doom() {
	b.doomed = make([]plaid.Bitmap, len(b.shelf.segments))
	published := b.shelf.segments[:len(b.published.Segments)]
	kept := map[string]bool{}
	for _, f := range b.files {
		kept[f.Name] = !f.stale
	}
	for _, e := range b.before.entries {
		if kept[e.Name] && b.after.find(e.Name).Passages > 0 || e.Passages == 0 {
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

func inFileOrder(a, b *item) int {
	return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.order, b.order))
}

// settleIDs drops a passage that is an exact repeat. One whose id is taken by
// another passage gets a suffix, so that nothing is lost.
func (b *build) settleIDs() error {
	items := b.spool.items
	if len(items) == 0 {
		return nil
	}
	slices.SortFunc(items, func(a, b item) int {
		if c := bytes.Compare(a.ID[:], b.ID[:]); c != 0 {
			return c
		}
		return cmp.Or(bytes.Compare(a.Record[:], b.Record[:]), inFileOrder(&a, &b))
	})
	for seg, n := range b.survivors {
		if i, found := sort.Find(len(items), func(i int) int { return bytes.Compare(seg.rows[n].ID[:], items[i].ID[:]) }); found {
			items[i].held = true
		}
	}
	var last hash
	if err := b.spool.drop(func(it item) (repeat bool) {
		repeat, last = it.Record == last, it.Record
		return repeat
	}); err != nil {
		return err
	}
	for rest := b.spool.items; len(rest) > 0; {
		owner, end := 0, 1
		for ; end < len(rest) && rest[end].ID == rest[0].ID; end++ {
			if inFileOrder(&rest[end], &rest[owner]) < 0 {
				owner = end
			}
		}
		for i := range end {
			it := &rest[i]
			if i != owner || rest[0].held {
				if err := b.rename(it); err != nil {
					return err
				}
			}
			if b.files[it.file].Passages++; it.first {
				b.files[it.file].Documents++
			}
		}
		rest = rest[end:]
	}
	return b.spool.load()
}

func (b *build) passageOf(it *item) (p document.Passage, err error) {
	record, err := b.spool.record(it)
	if err == nil {
		err = json.Unmarshal(record, &p)
	}
	p.Place = it.Place.unpacked()
	return p, err
}

func (b *build) rename(it *item) error {
	p, err := b.passageOf(it)
	if err != nil {
		return err
	}
	p.ID += fmt.Sprintf("~%x", it.Record[:6])
	record, keys, err := recordOf(p)
	if err != nil {
		return err
	}
	it.rowKeys = keys
	return b.spool.rewrite(it, record)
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
		current := seg.Codebook == b.next.Codebook
		for n, k := range seg.live {
			ref := rowRef{int32(s + 1), int32(n)}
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

// drift returns the bytes of text that the next generation holds, and how many
// of them its centroids have not been trained for.
func (b *build) drift() (total, late int64) {
	add := func(k *rowKeys, isLate bool) {
		if total += int64(k.Bytes); isLate {
			late += int64(k.Bytes)
		}
	}
	for seg, n := range b.survivors {
		add(&seg.rows[n], seg.rows[n].Late)
	}
	for i := range b.spool.items {
		it, isLate := &b.spool.items[i], true
		if it.donor != (rowRef{}) {
			seg, n := b.row(it.donor)
			isLate = seg.rows[n].Late || seg.Codebook != b.next.Codebook
		}
		add(&it.rowKeys, isLate)
	}
	return total, late
}

// plan decides whether the index gets new centroids, deletes the rows that are
// not needed, and leaves in the spool the items to be written.
func (b *build) plan() error {
	claims, removed := b.match()
	total, late := b.drift()
	b.report.Removed, b.textBytes = removed, total
	if total == 0 {
		b.next.Codebook = file{}
	} else if b.report.Trained = b.next.Codebook == (file{}) || late == total || late > minLateBytes && 2*late > total; b.report.Trained {
		if err := b.spoolSurvivors(); err != nil {
			return err
		}
		// The centroids of an interrupted build will do if it was a build of much the same.
		if b.next.Codebook = (file{}); b.pending.TrainedBytes > total/2 {
			b.next.Codebook = b.pending.Codebook
		}
		claims, _ = b.match()
		if !slices.ContainsFunc(claims, func(rows plaid.Bitmap) bool { return len(rows) > 0 }) && b.next.Codebook != (file{}) {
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

// spoolSurvivors makes items of all other passages too, and dooms their rows.
func (b *build) spoolSurvivors() error {
	for s := range b.doomed {
		seg := b.shelf.segments[s]
		for n := range seg.live {
			if b.doomed[s].Has(n) {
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
