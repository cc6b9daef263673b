package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"

	"github.com/edsrzf/mmap-go"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// Sync makes the index in dir hold the documents of the sources, and no others.
// It creates the index if dir is missing or empty, and waits for any other Sync
// there to end. It opens only the files that have changed.
//
// Whatever stops it, the last generation stays whole, and the next Sync takes
// up the work that this one finished.
func Sync(ctx context.Context, dir string, sources []Source, opts SyncOptions) (*Report, error) {
	return inFolder(ctx, dir, opts, func(b *build) (err error) {
		if err := b.load(); err != nil {
			return err
		}
		if err := b.tidy(); err != nil {
			return err
		}
		if err := b.survey(ctx, sources); err != nil {
			return err
		}
		if b.report.Linking, err = b.linkTitles(ctx); err != nil {
			return err
		}
		if b.next.Album, err = b.album.write(b.ties); err != nil {
			return err
		}
		if err := b.after.writePages(b.folder, b.before.Pages); err != nil {
			return err
		}
		switch left, err := b.encode(ctx); {
		case err != nil:
			return err
		case len(left) > 0:
			return b.leave(left)
		}
		return b.publish(ctx)
	})
}

// SyncPaths is Sync of local files and folders, read in the default way.
func SyncPaths(ctx context.Context, dir string, paths []string, opts SyncOptions) (*Report, error) {
	sources, err := Paths(paths, dir, false)
	if err != nil {
		return nil, err
	}
	return Sync(ctx, dir, sources, opts)
}

const defaultBits = 4

type sizes struct {
	unit   int // bytes of text in a unit, at least
	merged int // the weight at which a merge finishes a segment
	sample int // if set, the vectors to train on
}

var defaultSizes = sizes{unit: 512 << 10, merged: 1 << 22}

// build is the state of one call that writes to a folder.
type build struct {
	opts   SyncOptions
	sizes  sizes
	folder *folder
	report Report

	published *manifest // empty before the first generation
	next      manifest
	pending   pending
	// shelf holds the published segments, then the pending ones, then the new ones.
	shelf *shelf

	before *catalog
	after  catalog
	files  []*listed // in step with after's entries
	spool  spool
	// doomed has a set of rows for each published and pending segment.
	doomed []plaid.Bitmap
	// purge says that deleted rows must not stay on disk.
	purge bool

	album albumWriter
	ties  []Tie

	work         work
	training     training
	textBytes    int64 // of the whole next generation
	sample       map[hash]plaid.Matrix
	mappedSample []mmap.MMap

	reporting sync.Mutex
}

// inFolder runs do with dir locked.
func inFolder(ctx context.Context, dir string, opts SyncOptions, do func(*build) error) (*Report, error) {
	folder, err := claim(ctx, dir, opts.Waiting)
	if err != nil {
		return nil, inIndex(dir, err)
	}
	defer folder.lock.Close()
	defer folder.sweep()
	return withBuild(ctx, dir, folder, opts, do)
}

// withBuild runs do on the generation in dir. All that it writes goes to folder.
func withBuild(ctx context.Context, dir string, folder *folder, opts SyncOptions, do func(*build) error) (_ *Report, err error) {
	b := &build{opts: opts, sizes: cmp.Or(opts.sizes, defaultSizes), folder: folder, shelf: newShelf(dir), sample: map[hash]plaid.Matrix{}}
	b.album.build = b
	if opts.Fetch != nil {
		b.shelf.fetch = func(name string) error { return opts.Fetch(ctx, name) }
	}
	if opts.Memory > 0 {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(b.heap()))
	}
	defer func() {
		b.spool.close()
		b.dropSample()
		_ = errors.Join(b.shelf.close(), b.album.close()) // nothing was written through them
	}()
	if b.report.Kernel, err = plaid.Kernel(); err != nil {
		return nil, err
	}
	if b.published, err = readManifest(dir); errors.Is(err, fs.ErrNotExist) {
		b.published, err = &manifest{}, nil
	}
	if err == nil {
		err = do(b)
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = fmt.Errorf("%w: %w", ErrNoSpace, err)
	}
	if err != nil {
		return nil, inIndex(dir, err)
	}
	return &b.report, nil
}

func (b *build) progress(stage string, done, total int) {
	if b.opts.Progress != nil && total > 0 {
		b.reporting.Lock()
		defer b.reporting.Unlock()
		b.opts.Progress(stage, done, total)
	}
}

// linker is the linker's digest, or "" if there is none.
func (b *build) linker() string {
	if b.opts.Linker == nil {
		return ""
	}
	return b.opts.Linker.Digest()
}

// load opens and checks the published generation, and takes up what is pending.
func (b *build) load() (err error) {
	retriever := b.opts.Retriever
	if retriever == nil {
		return errors.New("indexing needs a retriever")
	}
	b.next = manifest{
		Retriever: retriever.Digest(), Width: retriever.Width(), Bits: cmp.Or(b.opts.Bits, b.published.Bits, defaultBits), Settings: b.opts.Settings,
	}
	if err := plaid.CheckBits(b.next.Bits); err != nil {
		return err
	}
	if b.published.generation != "" {
		if err := b.published.checkRetriever(b.next.Retriever); err != nil {
			return err
		}
	}
	if b.published.Bits == b.next.Bits {
		b.next.Codebook = b.published.Codebook
	}
	if err := b.shelf.add(b.published.Segments...); err != nil {
		return err
	}
	if err := errors.Join(b.verify(), b.album.load()); err != nil {
		return err
	}
	if b.before = readCatalogRoot(b.shelf.dir, b.published); b.before != nil {
		err = b.before.readPages(b.shelf.reader)
	}
	if b.before == nil || errors.Is(err, ErrDamaged) {
		b.before, err = deriveCatalog(b.published, b.shelf.segments, b.album.ties)
	}
	if err != nil {
		return err
	}
	return b.resume()
}

// verify checks a small generation whole, and the sizes of a large one's files.
func (b *build) verify() error {
	if b.opts.Fetch != nil {
		return nil // what is fetched is checked on its way
	}
	if b.published.bytes() > verifyAtOpen {
		for _, f := range b.published.files() {
			handle, err := b.shelf.open(f)
			if err != nil {
				return err
			}
			handle.Close()
		}
		return nil
	}
	for _, seg := range b.shelf.segments {
		if err := seg.open(true); err != nil {
			return err
		}
	}
	for _, f := range distinct(append([]file{b.published.Titles}, b.published.Album.Pages...)) {
		if err := b.shelf.copyTo(io.Discard, f); err != nil {
			return err
		}
	}
	return nil
}

// tidy leaves in the folder only the published generation and what was taken up.
func (b *build) tidy() (err error) {
	if len(distinct(b.pending.files())) > 0 {
		_, err = b.folder.writeRoot(pendingName, &b.pending)
	} else {
		b.folder.remove(pendingName)
	}
	if err == nil {
		b.folder.remove(planName)
		b.folder.sweep()
	}
	return err
}

// survey reads what has changed in the sources, and works out what is to be written.
func (b *build) survey(ctx context.Context, sources []Source) error {
	if err := b.list(ctx, sources); err != nil {
		return err
	}
	if err := errors.Join(b.checkMemory(), b.spool.create(b.folder)); err != nil {
		return err
	}
	if err := b.read(ctx); err != nil {
		return err
	}
	b.doom()
	if err := b.settleIDs(); err != nil {
		return err
	}
	if err := b.count(sources); err != nil {
		return err
	}
	if err := b.tie(ctx); err != nil {
		return err
	}
	b.report.Skipped = []Skipped{}
	for _, f := range b.files {
		if f.changing {
			b.after.Sources[slices.IndexFunc(sources, func(s Source) bool { return s.Name == f.From })].Revision = ""
		}
		for _, reason := range slices.Concat(f.Skipped, f.notes) {
			b.report.Skipped = append(b.report.Skipped, Skipped{f.Name, reason})
		}
	}
	// A column that is no longer mapped must not linger in a deleted row.
	b.purge = slices.ContainsFunc(b.next.Sources, func(s sourceEntry) bool {
		return len(s.Tables) > 0 && !reflect.DeepEqual(s.Tables, b.published.sourceOf(s.Name).Tables)
	})
	err := b.plan()
	b.work = workOf(b.spool.items)
	return err
}

// entryOf describes a segment as it is now.
func (b *build) entryOf(seg *segment) (entry segmentEntry, err error) {
	entry = seg.segmentEntry
	if entry.Moved = (file{}); slices.ContainsFunc(seg.moved, func(by place) bool { return by != 0 }) {
		entry.Moved, err = b.folder.pack("moved", view[byte](seg.moved), seg.Moved)
	}
	return entry, err
}

// publish merges segments, and writes the manifest unless it is the one already there.
func (b *build) publish(ctx context.Context) (err error) {
	if err := b.merge(ctx); err != nil {
		return err
	}
	for _, use := range b.shelf.usage() {
		entry, err := b.entryOf(use.segment)
		if err != nil {
			return err
		}
		b.next.Segments = append(b.next.Segments, entry)
		b.report.Vectors += use.vectors
	}
	if b.after.Generation, err = b.folder.writeRoot(manifestName, &b.next); err != nil {
		return err
	}
	b.report.Segments, b.report.Bytes, b.report.Generation = len(b.next.Segments), b.next.bytes(), b.after.Generation
	b.report.Changed = b.report.Generation != b.published.generation
	b.folder.remove(pendingName)
	b.folder.remove(planName)
	_, err = b.folder.writeRoot(catalogName, &b.after)
	return err
}
