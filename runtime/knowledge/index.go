package knowledge

import (
	"context"
	"errors"
	"io/fs"
	"runtime/debug"
	"slices"
	"sync"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// verifyAtOpen is the size up to which Open checks every byte. A larger index
// has its residuals checked as searches first read them.
const verifyAtOpen = 128 << 20

// Index is one generation, open for search. It is safe for concurrent use.
type Index struct {
	manifest *manifest
	titles   titleTable
	pictures []Picture
	pages    pages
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

func (x *Index) load() (err error) {
	if x.titles, err = readTitles(x.shelf.reader, x.manifest.Titles); err != nil {
		return err
	}
	if x.pictures, err = openAlbum(x.shelf.reader, x.manifest.Album, &x.pages); err != nil {
		return err
	}
	if err := x.shelf.add(x.manifest.Segments...); err != nil {
		return err
	}
	var parts []plaid.Part
	verify := x.manifest.bytes() <= verifyAtOpen
	for _, s := range x.shelf.segments {
		if err := s.open(verify); err != nil {
			return err
		}
		parts = append(parts, plaid.Part{Segment: s.vectors, Deleted: s.Deleted})
	}
	if len(parts) == 0 {
		return nil
	}
	codebook, err := x.shelf.codebook(x.manifest.Codebook)
	if err == nil {
		x.vectors, err = plaid.NewIndex(codebook, parts...)
	}
	return err
}

// Close waits for searches in progress, and releases the index's files.
func (x *Index) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	return errors.Join(x.shelf.close(), x.pages.close())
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

// Width is that of the index's vectors, and of a query's.
func (x *Index) Width() int { return x.manifest.Width }

// CheckRetriever fails with ErrWrongRetriever unless that retriever built the index.
func (x *Index) CheckRetriever(digest string) error {
	if err := x.manifest.checkRetriever(digest); err != nil {
		return inIndex(x.shelf.dir, err)
	}
	return nil
}

// Titles returns the distinct titles of the documents in order, or none if there
// are more than MaxTitles. vectors is nil, or has one for each title, made by
// the linker of that digest. The caller must change neither.
func (x *Index) Titles() (titles []string, vectors [][]float32, linkerDigest string) {
	return x.titles.Titles, x.titles.vectors, x.titles.Linker
}

// PictureCount is the number of pictures, and the digest of the linker that embedded them.
func (x *Index) PictureCount() (count int, linkerDigest string) {
	return len(x.pictures), x.manifest.Album.Linker
}

// Pictures calls use with the pictures that have a tie that passes the filter,
// and with those ties. Their views and thumbnails can be read only meanwhile.
func (x *Index) Pictures(filter Filter, use func([]Picture)) error {
	return x.reading(func() error {
		pictures := x.pictures
		if allowed := x.rowsWith(filter, nil); allowed != nil {
			pictures = nil
			for _, p := range x.pictures {
				p.Ties = slices.DeleteFunc(slices.Clone(p.Ties), func(tie Tie) bool { return !x.allows(allowed, tie) })
				if len(p.Ties) > 0 {
					pictures = append(pictures, p)
				}
			}
		}
		use(pictures)
		return nil
	})
}

// Link returns the URL of a tie's place in its document, or "" if its source has no template.
func (x *Index) Link(t Tie) string {
	return x.manifest.link(t.Source, t.Document, document.Place{Page: t.Page})
}

// reading keeps the index open while do reads its mapped files.
func (x *Index) reading(do func() error) (err error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.closed {
		return inIndex(x.shelf.dir, fs.ErrClosed)
	}
	// Mapped memory faults if its file is cut short while it is open.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if _, fault := cause.(interface{ Addr() uintptr }); fault {
			err = damaged("a file", errors.New("it changed while it was open"))
		} else if cause != nil {
			panic(cause)
		}
		if errors.Is(err, plaid.ErrCorrupt) && !errors.Is(err, ErrDamaged) {
			err = damaged("a segment", err)
		}
		if errors.Is(err, ErrDamaged) {
			err = inIndex(x.shelf.dir, err)
		}
	}()
	return do()
}

// SearchOptions steer Search.
type SearchOptions struct {
	// K is the number of passages wanted. Zero means 10.
	K int
	// Exact scores every passage that passes.
	Exact  bool
	Filter Filter
	// Within, if set, keeps to the passages that the tie covers.
	Within *Tie
	// Kernel is as for package plaid.
	Kernel string
}

// Hit is a passage with its MaxSim score: the sum, over the query's rows, of
// each row's best cosine in the passage.
type Hit struct {
	document.Passage
	// Link is made from the template of the passage's source, if that has one.
	Link  string  `json:"link,omitempty"`
	Score float32 `json:"score"`
}

// Search returns the K best passages, or all if there are fewer, best first.
func (x *Index) Search(ctx context.Context, query plaid.Matrix, opts SearchOptions) ([]Hit, error) {
	hits := []Hit{}
	err := x.reading(func() error {
		if x.vectors == nil {
			return query.Check(x.manifest.Width)
		}
		results, err := x.vectors.Search(ctx, query, plaid.SearchOptions{K: opts.K, Exact: opts.Exact, Kernel: opts.Kernel, Only: x.rowsWith(opts.Filter, opts.Within)})
		for i := 0; err == nil && i < len(results); i++ {
			var p document.Passage
			p, err = x.shelf.segments[results[i].Part].passage(results[i].Passage)
			hits = append(hits, Hit{p, x.LinkTo(&p), results[i].Score})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}
