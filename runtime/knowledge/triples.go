package knowledge

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/document"
)

// triplesAtOnce is how many rows one goroutine reads.
const triplesAtOnce = 8192

// Triples returns the passages that are triples, by file and line. It reads no others.
func (x *Index) Triples(ctx context.Context) ([]document.Passage, error) {
	type batch struct {
		from  *segment
		rows  []uint32
		first int
	}
	var batches []batch
	total := 0
	if err := x.reading(func() error {
		for _, s := range x.shelf.segments {
			live := slices.DeleteFunc(slices.Clone(s.rowsOf(termOf(tripleTerm))), func(n uint32) bool { return s.Deleted.Has(int(n)) })
			for rows := range slices.Chunk(live, triplesAtOnce) {
				batches, total = append(batches, batch{s, rows, total}), total+len(rows)
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	triples := make([]document.Passage, total)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, b := range batches {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return x.reading(func() error { return b.from.passages(b.rows, triples[b.first:]) })
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(triples, func(a, b document.Passage) int { return cmp.Or(strings.Compare(a.Source, b.Source), a.Line-b.Line) })
	return triples, nil
}

// passages reads rising rows of an open store into out, in one walk.
func (s *segment) passages(rows []uint32, out []document.Passage) error {
	txn := s.store.NewTransactionAt(math.MaxUint64, false)
	defer txn.Discard()
	walk := txn.NewIterator(badger.IteratorOptions{})
	defer walk.Close()
	for i, n := range rows {
		wanted := key(int(n))
		if i > 0 && n == rows[i-1]+1 {
			walk.Next()
		} else {
			walk.Seek(wanted)
		}
		if !walk.ValidForPrefix(wanted) {
			return damaged(s.name(), badger.ErrKeyNotFound)
		}
		if err := walk.Item().Value(func(data []byte) error { return json.Unmarshal(data, &out[i]) }); err != nil {
			return damaged(s.name(), err)
		}
		out[i].Place = s.keysOf(int(n)).Place.unpacked()
	}
	return nil
}

// LinkTo returns the URL of a passage, or "" if its source has no template.
func (x *Index) LinkTo(p *document.Passage) string {
	return x.manifest.link(p.Source, p.Document, p.Place)
}
