package knowledge

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4/pb"

	"unirvqa.io/unirvqa/runtime/plaid"
)

const vectorsName = "vectors"

// segmentWriter writes passages to new segments of about limit vectors each.
type segmentWriter struct {
	build    *build
	limit    int
	finished func() error // if set, is called after each segment

	dir     string
	file    *os.File
	vectors *plaid.SegmentWriter
	items   []*item
}

func (w *segmentWriter) add(it *item, p plaid.Compressed) error {
	if w.file == nil {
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
	}
	if err := w.vectors.Add(p); err != nil {
		return err
	}
	if w.items = append(w.items, it); w.vectors.Vectors() >= w.limit {
		return w.finish()
	}
	return nil
}

// abandon leaves the segment in hand to the sweep.
func (w *segmentWriter) abandon() {
	if w.file != nil {
		w.file.Close()
	}
	w.file, w.items = nil, nil
}

// finish ends the segment in hand, if there is one, and moves its items to it.
func (w *segmentWriter) finish() error {
	if w.file == nil {
		return nil
	}
	defer w.abandon()
	checksum, err := w.vectors.Finish()
	info, statErr := w.file.Stat()
	if err = errors.Join(err, statErr, w.file.Sync()); err != nil {
		return err
	}
	var hashes []byte
	for _, it := range w.items {
		hashes = append(append(hashes, it.record[:]...), it.content[:]...)
	}
	entry := segmentEntry{Codebook: w.build.next.Codebook}
	entry.Name = contentName("segment", fmt.Appendf(slices.Clip(hashes), "%s %d", entry.Codebook.Name, checksum))
	entry.Vectors = file{path.Join(entry.Name, vectorsName), info.Size(), checksum}

	// Sources that change back can give a segment that is already there.
	shelf := w.build.shelf
	var seg *segment
	if i := slices.IndexFunc(shelf.segments, func(s *segment) bool { return s.Name == entry.Name }); i >= 0 {
		seg = shelf.segments[i]
	} else if seg, err = w.store(entry, hashes); err != nil {
		return err
	}
	for n, it := range w.items {
		it.at = row{seg, n}
	}
	if w.finished != nil {
		return w.finished()
	}
	return nil
}

// store writes the segment's passages, gives it its name and opens it.
func (w *segmentWriter) store(entry segmentEntry, hashes []byte) (*segment, error) {
	const perPassage = 128 // its hashes and badger's own bytes
	need := int64(storeOverhead)
	for _, it := range w.items {
		need += int64(it.recordBytes)*9/8 + perPassage
	}
	if err := w.build.folder.needSpace(need); err != nil {
		return nil, err
	}
	files, err := writeStore(w.dir, func(yield func(*pb.KV, error) bool) {
		for n, it := range w.items {
			record, err := w.build.record(it)
			if !yield(&pb.KV{Key: key(passageKind, n), Value: record}, err) {
				return
			}
		}
		for n, chunk := range slices.Collect(slices.Chunk(hashes, rowsPerChunk*2*len(hash{}))) {
			if !yield(&pb.KV{Key: key(hashesKind, n), Value: chunk}, nil) {
				return
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("storing passages: %w", err)
	}
	for _, f := range files {
		f.Name = path.Join(entry.Name, f.Name)
		entry.Passages = append(entry.Passages, f)
	}
	if err := syncFolder(w.dir); err != nil {
		return nil, err
	}
	if err := w.build.folder.place(w.dir, entry.Name); err != nil {
		return nil, err
	}
	return w.build.shelf.open(entry, false)
}
