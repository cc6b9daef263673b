package knowledge

import (
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/edsrzf/mmap-go"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// shelf holds the segments of a folder, and the codebooks that they share.
type shelf struct {
	*reader
	codebooks map[file]*plaid.Codebook
	segments  []*segment
}

func newShelf(dir string) *shelf {
	return &shelf{reader: &reader{dir: dir}, codebooks: map[file]*plaid.Codebook{}}
}

func (s *shelf) codebook(f file) (*plaid.Codebook, error) {
	if c := s.codebooks[f]; c != nil {
		return c, nil
	}
	data, err := s.read(f)
	if err != nil {
		return nil, err
	}
	c, err := plaid.ParseCodebook(data)
	if err != nil {
		return nil, damaged(f.Name, err)
	}
	s.codebooks[f] = c
	return c, nil
}

// add opens the keys of all the segments or of none.
func (s *shelf) add(entries ...segmentEntry) error {
	before := len(s.segments)
	for _, entry := range entries {
		seg := &segment{segmentEntry: entry, shelf: s}
		seg.Deleted = slices.Clone(entry.Deleted)
		s.segments = append(s.segments, seg)
		if err := seg.openKeys(); err != nil {
			return errors.Join(err, s.closeFrom(before))
		}
	}
	return nil
}

func (s *shelf) close() error { return s.closeFrom(0) }

// closeFrom closes the segments from that place on.
func (s *shelf) closeFrom(first int) (err error) {
	for _, seg := range s.segments[first:] {
		err = errors.Join(err, seg.release(), unmap(seg.mappedKeys))
	}
	s.segments = s.segments[:first]
	return err
}

// segment is an open segment: row n of its keys and vectors is passage n of its
// store. Vectors and store open on first use, so that a build fetches neither
// without need. Once both are open, it is safe for concurrent reading.
type segment struct {
	segmentEntry
	*keys
	shelf *shelf
	moved []place // nil if no passage has moved

	mappedKeys, mappedVectors, mappedOriginals mmap.MMap
	originals                                  [][]int8
	vectors                                    *plaid.Segment
	store                                      *badger.DB
}

func (s *segment) openKeys() (err error) {
	var data []byte
	if s.Keys == (file{}) {
		data, err = s.deriveKeys()
	} else {
		s.mappedKeys, err = s.shelf.mapFile(s.Keys)
		data = s.mappedKeys
	}
	if err != nil {
		return err
	}
	if s.keys, err = parseKeys(data); err != nil {
		return damaged(s.Keys.Name, err)
	}
	if s.Moved == (file{}) {
		return nil
	}
	if data, err = s.shelf.readPacked(s.Moved); err != nil {
		return err
	}
	if s.moved = view[place](data); len(s.moved) != len(s.rows) {
		return damaged(s.Moved.Name, errors.New("it does not match its segment"))
	}
	return nil
}

// deriveKeys reads them off the passages of a segment of format 1.
func (s *segment) deriveKeys() ([]byte, error) {
	if err := s.openVectors(); err != nil {
		return nil, err
	}
	var w keysWriter
	for n := range s.vectors.Passages() {
		p, err := s.stored(n)
		if err != nil {
			return nil, err
		}
		record, k, err := recordOf(p)
		if err != nil {
			return nil, err
		}
		k.weigh(s.vectors.Rows(n), len(record))
		w.add(k, &p)
	}
	return w.bytes(), nil
}

// openVectors leaves the residuals to be checked as they are read.
func (s *segment) openVectors() error {
	if s.vectors != nil {
		return nil
	}
	codebook, err := s.shelf.codebook(s.Codebook)
	if err != nil {
		return err
	}
	mapped, err := s.shelf.mapUnchecked(s.Vectors)
	if err != nil {
		return err
	}
	vectors, err := plaid.OpenSegment(mapped, codebook)
	if err == nil && (vectors.Checksum() != s.Vectors.CRC32C || s.keys != nil && vectors.Passages() != len(s.rows)) {
		err = errChecksum
	}
	if err != nil {
		return errors.Join(damaged(s.Vectors.Name, err), mapped.Unmap())
	}
	s.mappedVectors, s.vectors = mapped, vectors
	return nil
}

func (s *segment) openStore() (err error) {
	if s.store == nil {
		s.store, err = openStore(s.shelf.reader, s.segmentEntry)
	}
	return err
}

// open opens the vectors and the store, and checks the residuals and originals if verify is set.
func (s *segment) open(verify bool) error {
	if err := s.openVectors(); err != nil {
		return err
	}
	if verify {
		if err := s.vectors.Verify(); err != nil {
			return damaged(s.Vectors.Name, err)
		}
		if s.Originals != (file{}) {
			if err := s.shelf.copyTo(io.Discard, s.Originals); err != nil {
				return err
			}
		}
	}
	return s.openStore()
}

// release closes the vectors and the store, until they are next used.
func (s *segment) release() error {
	if s.store != nil {
		// Nothing was written. badger ends by syncing the folder, which fails
		// once a later generation has swept it away.
		_ = s.store.Close()
	}
	err := unmap(s.mappedVectors, s.mappedOriginals)
	s.store, s.vectors, s.originals, s.mappedVectors, s.mappedOriginals = nil, nil, nil, nil, nil
	return err
}

// live yields the rows that are not deleted.
func (s *segment) live(yield func(int, *rowKeys) bool) {
	for n := range s.rows {
		if !s.Deleted.Has(n) && !yield(n, &s.rows[n]) {
			return
		}
	}
}

// keysOf returns a row's keys, with the place that it has now.
func (s *segment) keysOf(n int) rowKeys {
	k := s.rows[n]
	if s.moved != nil {
		k.Place += s.moved[n]
	}
	return k
}

func (s *segment) record(n int) ([]byte, error) {
	if err := s.openStore(); err != nil {
		return nil, err
	}
	data, err := get(s.store, n)
	if err != nil {
		return nil, damaged(s.name(), err)
	}
	return data, nil
}

// stored returns a passage without its place.
func (s *segment) stored(n int) (p document.Passage, err error) {
	data, err := s.record(n)
	if err != nil {
		return p, err
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return p, damaged(s.name(), err)
	}
	return p, nil
}

func (s *segment) passage(n int) (document.Passage, error) {
	p, err := s.stored(n)
	p.Place = s.keysOf(n).Place.unpacked()
	return p, err
}

func (s *segment) compressed(n int) (plaid.Compressed, error) {
	if err := s.openVectors(); err != nil {
		return plaid.Compressed{}, err
	}
	p, err := s.vectors.Passage(n)
	if err != nil {
		return p, damaged(s.Vectors.Name, err)
	}
	return p, nil
}
