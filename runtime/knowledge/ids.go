package knowledge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sort"

	"unirvqa.io/unirvqa/runtime/document"
)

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
