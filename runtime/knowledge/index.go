package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"sync"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// verifyAtOpen is the size up to which Open checks every byte. A larger index
// has its residuals checked as searches first read them.
const verifyAtOpen = 128 << 20

// Index is one generation, open for search. It is safe for concurrent use.
type Index struct {
	manifest *manifest
	titles   titleTable
	vectors  *plaid.Index // nil if there are no passages

	mu     sync.RWMutex // keeps Close from unmapping under a search
	shelf  *shelf
	closed bool
}

// Open opens the current generation in dir, and writes nothing there.
func Open(dir string) (*Index, error) {
	if _, err := plaid.Kernel(); err != nil {
		return nil, err
	}
	var failed string
	var failure error
	for {
		m, err := readPublished(dir)
		if err != nil {
			return nil, inIndex(dir, err)
		}
		// A Sync may have swept files away since the manifest was read. They are
		// damaged only if the manifest still names them.
		if m.generation == failed {
			return nil, inIndex(dir, failure)
		}
		x := &Index{manifest: m, shelf: newShelf(dir)}
		if failure = x.load(); failure == nil {
			return x, nil
		}
		failed, failure = m.generation, errors.Join(failure, x.Close())
	}
}

func (m *manifest) bytes() (total int64) {
	for _, f := range m.files() {
		total += f.Size
	}
	return total
}

func (x *Index) load() (err error) {
	if x.titles, err = readTitles(x.shelf.dir, x.manifest.Titles); err != nil {
		return err
	}
	var parts []plaid.Part
	verify := x.manifest.bytes() <= verifyAtOpen
	for _, entry := range x.manifest.Segments {
		s, err := x.shelf.open(entry, verify)
		if err != nil {
			return err
		}
		parts = append(parts, plaid.Part{Segment: s.vectors, Deleted: s.Deleted})
	}
	if len(parts) > 0 {
		x.vectors, err = plaid.NewIndex(x.shelf.segments[0].codebook, parts...)
	}
	return err
}

// Close waits for searches in progress, and releases the index's files.
func (x *Index) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	return x.shelf.close()
}

// Generation is a digest of all that the open generation holds.
func (x *Index) Generation() string { return x.manifest.generation }

// Passages is the number of passages.
func (x *Index) Passages() int {
	if x.vectors == nil {
		return 0
	}
	return x.vectors.Passages()
}

// CheckRetriever fails with ErrWrongRetriever unless that retriever built the index.
func (x *Index) CheckRetriever(digest string) error {
	if err := x.manifest.checkRetriever(digest); err != nil {
		return inIndex(x.shelf.dir, err)
	}
	return nil
}

func (m *manifest) checkRetriever(digest string) error {
	if digest != m.Retriever {
		return fmt.Errorf("%w: it was built with %.19s, and the model has %.19s; use the model that built it, or index into a new folder",
			ErrWrongRetriever, m.Retriever, digest)
	}
	return nil
}

// Titles returns the distinct titles of the documents in order, or none if there
// are more than MaxTitles. vectors is nil, or has one for each title, made by
// the linker of that digest. The caller must change neither.
func (x *Index) Titles() (titles []string, vectors [][]float32, linkerDigest string) {
	return x.titles.Titles, x.titles.vectors, x.titles.Linker
}

// Search returns the K best passages, or all if there are fewer, best first.
func (x *Index) Search(ctx context.Context, query plaid.Matrix, opts SearchOptions) (hits []Hit, err error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.closed {
		return nil, inIndex(x.shelf.dir, fs.ErrClosed)
	}
	if x.vectors == nil {
		return []Hit{}, query.Check(x.manifest.Width)
	}
	// Mapped memory faults if its file is cut short while it is open.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if _, fault := cause.(interface{ Addr() uintptr }); fault {
			hits, err = nil, inIndex(x.shelf.dir, damaged("a segment", errors.New("it changed while it was open")))
		} else if cause != nil {
			panic(cause)
		}
	}()

	results, err := x.vectors.Search(ctx, query, opts)
	if errors.Is(err, plaid.ErrCorrupt) {
		err = inIndex(x.shelf.dir, damaged("a segment", err))
	}
	if err != nil {
		return nil, err
	}
	hits = make([]Hit, len(results))
	for i, r := range results {
		hits[i].Score = r.Score
		if hits[i].Passage, err = (row{x.shelf.segments[r.Part], r.Passage}).passage(); err != nil {
			return nil, inIndex(x.shelf.dir, err)
		}
	}
	return hits, nil
}
