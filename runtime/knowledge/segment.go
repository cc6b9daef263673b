package knowledge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"
	"github.com/edsrzf/mmap-go"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// segment is an open segment: row n of its vectors is passage n of its store.
type segment struct {
	segmentEntry
	codebook *plaid.Codebook
	mapped   mmap.MMap
	vectors  *plaid.Segment
	store    *badger.DB
}

// shelf holds the open segments of a folder, and the codebooks that they share.
type shelf struct {
	dir       string
	codebooks map[file]*plaid.Codebook
	segments  []*segment
}

func newShelf(dir string) *shelf { return &shelf{dir: dir, codebooks: map[file]*plaid.Codebook{}} }

func (s *shelf) codebook(f file) (*plaid.Codebook, error) {
	if c := s.codebooks[f]; c != nil {
		return c, nil
	}
	var data bytes.Buffer
	if err := f.copyTo(&data, s.dir); err != nil {
		return nil, err
	}
	c, err := plaid.ParseCodebook(data.Bytes())
	if err != nil {
		return nil, damaged(f.Name, err)
	}
	s.codebooks[f] = c
	return c, nil
}

// open adds a segment to the shelf. Its residuals are checked now if verify is
// set, and otherwise as they are read.
func (s *shelf) open(entry segmentEntry, verify bool) (*segment, error) {
	seg := &segment{segmentEntry: entry}
	var err error
	if seg.codebook, err = s.codebook(entry.Codebook); err != nil {
		return nil, err
	}
	if err = seg.mapVectors(s.dir, verify); err == nil {
		seg.store, err = openStore(s.dir, entry)
	}
	if err != nil {
		return nil, errors.Join(err, seg.close())
	}
	s.segments = append(s.segments, seg)
	return seg, nil
}

func (s *shelf) close() error { return s.closeFrom(0) }

// closeFrom closes the segments from that place on.
func (s *shelf) closeFrom(first int) error {
	var errs []error
	for _, seg := range s.segments[first:] {
		errs = append(errs, seg.close())
	}
	s.segments = s.segments[:first]
	return errors.Join(errs...)
}

func (s *segment) mapVectors(dir string, verify bool) error {
	handle, err := s.Vectors.open(dir)
	if err != nil {
		return err
	}
	defer handle.Close()
	if s.mapped, err = mmap.Map(handle, mmap.RDONLY, 0); err != nil {
		return fmt.Errorf("mapping %s: %w", s.Vectors.Name, err)
	}
	s.vectors, err = plaid.OpenSegment(s.mapped, s.codebook)
	if err == nil && s.vectors.Checksum() != s.Vectors.CRC32C {
		err = errChecksum
	}
	if err == nil && verify {
		err = s.vectors.Verify()
	}
	if err != nil {
		return damaged(s.Vectors.Name, err)
	}
	return nil
}

func (s *segment) close() error {
	if s.store != nil {
		// Nothing was written. badger ends by syncing the folder, which fails
		// once a later generation has swept it away.
		_ = s.store.Close()
	}
	if s.mapped == nil {
		return nil
	}
	return s.mapped.Unmap()
}

// eachLive visits the rows that are not deleted, with their hashes.
func (s *segment) eachLive(visit func(r row, record, content hash)) error {
	const size = 2 * len(hash{})
	var chunk []byte
	for n := range s.vectors.Passages() {
		if n%rowsPerChunk == 0 {
			var err error
			if chunk, err = get(s.store, hashesKind, n/rowsPerChunk); err != nil {
				return damaged(s.Name, err)
			}
		}
		if len(chunk) < size {
			return damaged(s.Name, errors.New("its table of hashes is short"))
		}
		if !s.Deleted.Has(n) {
			visit(row{s, n}, hash(chunk), hash(chunk[size/2:]))
		}
		chunk = chunk[size:]
	}
	return nil
}

// row is a place in a segment. The zero row is nowhere.
type row struct {
	segment *segment
	n       int
}

func (r row) record() ([]byte, error) {
	data, err := get(r.segment.store, passageKind, r.n)
	if err != nil {
		return nil, damaged(r.segment.Name, err)
	}
	return data, nil
}

func (r row) passage() (p document.Passage, err error) {
	data, err := r.record()
	if err != nil {
		return p, err
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return p, damaged(r.segment.Name, err)
	}
	return p, nil
}

func (r row) compressed() (plaid.Compressed, error) {
	p, err := r.segment.vectors.Passage(r.n)
	if err != nil {
		return p, damaged(r.segment.Vectors.Name, err)
	}
	return p, nil
}
