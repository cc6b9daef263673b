package knowledge

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/plaid"
)

const (
	vectorsName = "vectors"
	keysName    = "keys"
)

// segmentWriter writes passages to a new segment. It can be used again once it is finished.
type segmentWriter struct {
	build *build

	dir       string
	file      *os.File
	vectors   *plaid.SegmentWriter
	keys      keysWriter
	records   [][]byte
	originals []int8
	weight    int
}

func (w *segmentWriter) start() error {
	codebook, err := w.build.shelf.codebook(w.build.next.Codebook)
	if err != nil {
		return err
	}
	w.dir = w.build.folder.scratch()
	if err := os.Mkdir(w.dir, 0o777); err != nil {
		return err
	}
	if w.file, err = os.Create(filepath.Join(w.dir, vectorsName)); err != nil {
		return err
	}
	w.vectors = plaid.NewSegmentWriter(w.file, codebook)
	return nil
}

func (w *segmentWriter) add(k rowKeys, record []byte, vectors plaid.Compressed, original []int8) error {
	if w.file == nil {
		if err := w.start(); err != nil {
			return err
		}
	}
	var p document.Passage
	if err := errors.Join(json.Unmarshal(record, &p), w.vectors.Add(vectors)); err != nil {
		return err
	}
	k.weigh(vectors.Rows(), len(record)+len(original))
	w.keys.add(k, &p)
	w.originals = append(w.originals, original...)
	w.records, w.weight = append(w.records, record), w.weight+int(k.Weight)
	return nil
}

// abandon leaves the segment in hand to the sweep.
func (w *segmentWriter) abandon() {
	if w.file != nil {
		w.file.Close()
	}
	*w = segmentWriter{build: w.build}
}

// finish puts the segment in hand on the shelf, and returns it. With none, it returns nil.
func (w *segmentWriter) finish() (*segment, error) {
	if w.file == nil {
		return nil, nil
	}
	defer w.abandon()
	checksum, err := w.vectors.Finish()
	info, statErr := w.file.Stat()
	if err = errors.Join(err, statErr, w.file.Sync()); err != nil {
		return nil, err
	}
	shelf, keys := w.build.shelf, w.keys.bytes()
	entry := segmentEntry{Codebook: w.build.next.Codebook}
	name := contentName("segment", fmt.Appendf(nil, "%x %s %d", hashOf(keys), entry.Codebook.Name, checksum))
	entry.Vectors = file{path.Join(name, vectorsName), info.Size(), checksum}

	if seg := shelf.revive(name); seg != nil {
		return seg, nil
	}
	if err := w.store(&entry, keys); err != nil {
		return nil, fmt.Errorf("storing passages: %w", err)
	}
	if err := shelf.add(entry); err != nil {
		return nil, err
	}
	return shelf.segments[len(shelf.segments)-1], nil
}

// revive returns the segment of that name as it was written, if the shelf has
// it. Sources that change back can give one that is already there.
func (s *shelf) revive(name string) *segment {
	i := slices.IndexFunc(s.segments, func(s *segment) bool { return s.name() == name })
	if i < 0 {
		return nil
	}
	seg := s.segments[i]
	seg.Deleted, seg.Moved, seg.moved = nil, file{}, nil
	return seg
}

// store writes the segment's passages and keys, and gives its folder its name.
func (w *segmentWriter) store(entry *segmentEntry, keys []byte) error {
	need := int64(storeOverhead + len(keys))
	for _, record := range w.records {
		need += storedBytes(int64(len(record)), 1)
	}
	if err := w.build.folder.needSpace(need, 0); err != nil {
		return err
	}
	files, err := writeStore(w.dir, w.records)
	if err != nil {
		return err
	}
	for _, f := range files {
		f.Name = path.Join(entry.name(), f.Name)
		entry.Passages = append(entry.Passages, f)
	}
	write := func(name string, data []byte) (f file, err error) {
		if len(data) > 0 {
			f, err = (&folder{dir: w.dir}).write(name, data)
			f.Name = path.Join(entry.name(), name)
		}
		return f, err
	}
	if entry.Keys, err = write(keysName, keys); err != nil {
		return err
	}
	if entry.Originals, err = write(originalsName, view[byte](w.originals)); err != nil {
		return err
	}
	return w.build.folder.place(w.dir, entry.name())
}

// storedBytes bounds what records take in badger.
func storedBytes(recordBytes int64, records int) int64 { return recordBytes*9/8 + 64*int64(records) }
