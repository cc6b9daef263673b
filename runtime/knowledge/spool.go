package knowledge

import (
	"bufio"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/edsrzf/mmap-go"
)

// item is a passage of a file that was read.
type item struct {
	rowKeys
	names [2]term
	// file is its entry's number in the catalog, and order its own in the file.
	file, order int32
	// first says that it starts a document.
	first bool
	// held says that a passage of an unchanged file has its id.
	held bool
	// stored says that a segment has it as it is. Otherwise donor may have its vectors.
	stored bool
	donor  rowRef

	offset int64 // of its record in the spool
	length int32
}

// rowRef is a row of the shelf. Segments count from 1, so the zero rowRef is nowhere.
type rowRef struct{ Segment, Row int32 }

// spool holds a build's items and their records in two nameless files, so that
// the heap does not grow with the corpus.
type spool struct {
	// items are mapped by load, and may be changed and sorted in place.
	items []item

	mu             sync.Mutex
	table, records scratchFile
	mapped         mmap.MMap
}

type scratchFile struct {
	*os.File
	out  *bufio.Writer
	size int64
}

func (s *scratchFile) create(f *folder) (err error) {
	if s.File, err = os.Create(f.scratch()); err != nil {
		return err
	}
	s.out = bufio.NewWriterSize(s.File, 1<<18)
	return os.Remove(s.Name())
}

func (s *scratchFile) append(data []byte) error {
	s.size += int64(len(data))
	_, err := s.out.Write(data)
	return err
}

func (s *spool) create(f *folder) error { return errors.Join(s.table.create(f), s.records.create(f)) }

// add is safe for concurrent use. The item is among items after the next load.
func (s *spool) add(it item, record []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.rewrite(&it, record), s.table.append(view[byte]([]item{it})))
}

// rewrite gives an item another record, which can be read after the next load.
func (s *spool) rewrite(it *item, record []byte) error {
	it.offset, it.length = s.records.size, int32(len(record))
	return s.records.append(record)
}

func (s *spool) load() (err error) {
	err = errors.Join(s.table.out.Flush(), s.records.out.Flush(), unmap(s.mapped))
	if s.mapped, s.items = nil, nil; err != nil || s.table.size == 0 {
		return err
	}
	s.mapped, err = mmap.MapRegion(s.table.File, int(s.table.size), mmap.RDWR, 0, 0)
	s.items = view[item](s.mapped)
	return err
}

// drop removes items. None may have been added since the last load.
func (s *spool) drop(unwanted func(item) bool) error {
	s.items = slices.DeleteFunc(s.items, unwanted)
	s.table.size = int64(len(view[byte](s.items)))
	_, err := s.table.Seek(s.table.size, io.SeekStart)
	return err
}

func (s *spool) record(it *item) ([]byte, error) {
	data := make([]byte, it.length)
	_, err := s.records.ReadAt(data, it.offset)
	return data, err
}

func (s *spool) close() {
	_, _, _ = unmap(s.mapped), s.table.Close(), s.records.Close() // nothing in them is kept
}
