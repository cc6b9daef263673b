package knowledge

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"unirvqa.io/unirvqa/runtime/plaid"
	"unirvqa.io/unirvqa/runtime/source"
)

// Sync makes the index in dir hold the documents at and under paths, and no
// others. It creates the index if dir is missing or empty, and waits for any
// other Sync there to end.
//
// Whatever stops it, the last generation stays whole, and the next Sync takes
// up the segments that this one finished.
func Sync(ctx context.Context, dir string, paths []string, opts SyncOptions) (*Report, error) {
	if opts.Retriever == nil {
		return nil, errors.New("indexing needs a retriever")
	}
	if err := plaid.CheckBits(cmp.Or(opts.Bits, defaultBits)); err != nil {
		return nil, err
	}
	kernel, err := plaid.Kernel()
	if err != nil {
		return nil, err
	}
	list := func() ([]source.File, error) { return source.List(paths, dir) }
	files, err := list()
	if err != nil {
		return nil, err
	}
	waited := false
	folder, err := claim(ctx, dir, func() {
		if waited = true; opts.Waiting != nil {
			opts.Waiting()
		}
	})
	if err != nil {
		return nil, inIndex(dir, err)
	}
	defer folder.lock.Close()
	if waited { // the listing has aged meanwhile
		if files, err = list(); err != nil {
			return nil, err
		}
	}

	b := &build{opts: opts, sizes: cmp.Or(opts.sizes, defaultSizes), folder: folder, shelf: newShelf(dir), report: Report{Kernel: kernel}}
	defer b.shelf.close()
	if err = b.load(); err == nil {
		defer folder.sweep()
		err = b.run(ctx, files)
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = fmt.Errorf("%w: %w", ErrNoSpace, err)
	}
	if err != nil {
		return nil, inIndex(dir, err)
	}
	return &b.report, nil
}

const defaultBits = 4

// sizes are counted in vectors.
type sizes struct {
	checkpoint int // a build finishes a segment at this size
	merged     int // and a merge at this
}

var defaultSizes = sizes{checkpoint: 1 << 17, merged: 1 << 22}

// build is the state of one Sync.
type build struct {
	opts   SyncOptions
	sizes  sizes
	folder *folder
	report Report

	published *manifest // empty before the first generation
	titles    titleTable
	next      manifest
	// shelf holds the published segments, and after them the pending ones.
	shelf *shelf

	items []item
	spool *os.File
}

// load opens and checks the published generation, and takes up what is pending.
func (b *build) load() (err error) {
	retriever := b.opts.Retriever
	if b.published, err = readManifest(b.folder.dir, manifestName); errors.Is(err, fs.ErrNotExist) {
		b.published = &manifest{Retriever: retriever.Digest()}
	} else if err != nil {
		return err
	}
	if err := b.published.checkRetriever(retriever.Digest()); err != nil {
		return err
	}
	if b.titles, err = readTitles(b.folder.dir, b.published.Titles); err != nil {
		return err
	}
	b.next = manifest{Retriever: retriever.Digest(), Width: retriever.Width(), Bits: cmp.Or(b.opts.Bits, b.published.Bits, defaultBits)}
	if err := b.takeUp(b.published); err != nil {
		return err
	}
	pending := b.folder.pending(b.published)
	if pending == nil || pending.Retriever != b.next.Retriever || pending.Bits != b.next.Bits || b.takeUp(pending) != nil {
		b.folder.dropPending()
	}
	b.folder.sweep()
	return nil
}

// takeUp opens all of a manifest's segments or none, and adopts its codebook.
func (b *build) takeUp(m *manifest) error {
	before := len(b.shelf.segments)
	for _, entry := range m.Segments {
		if _, err := b.shelf.open(entry, true); err != nil {
			return errors.Join(err, b.shelf.closeFrom(before))
		}
	}
	if m.Bits == b.next.Bits && len(m.Segments) > 0 {
		b.next.Codebook, b.next.TrainedBytes = m.Codebook, m.TrainedBytes
	}
	return nil
}

func (b *build) run(ctx context.Context, files []source.File) (err error) {
	if b.spool, err = os.Create(b.folder.scratch()); err != nil {
		return err
	}
	defer b.spool.Close()
	published := b.shelf.segments[:len(b.published.Segments)]
	s := scanner{
		snapshot: snapshot{ids: map[hash]int{}, skipped: []Skipped{}},
		stored:   map[hash]row{}, published: published, spool: bufio.NewWriterSize(b.spool, 1<<16),
	}
	byContent, gone := map[hash]row{}, map[hash]bool{}
	for i, seg := range b.shelf.segments {
		err := seg.eachLive(func(r row, record, content hash) {
			if seg.codebook.Bits() == b.next.Bits {
				s.stored[record], byContent[content] = r, r
			}
			if i < len(published) {
				gone[record] = true
			}
		})
		if err != nil {
			return err
		}
	}
	if err := s.scan(ctx, files); err != nil {
		return err
	}
	b.items = s.items
	had := len(gone)
	for _, it := range b.items {
		delete(gone, it.record)
	}
	if b.opts.SameSources && had > 0 && len(gone) == had {
		if err := s.checkSharesAFile(files); err != nil {
			return err
		}
	}
	b.report.Documents, b.report.Passages, b.report.Removed, b.report.Skipped = len(s.titles), len(s.items), len(gone), s.skipped

	slices.Sort(s.titles)
	titles := slices.DeleteFunc(slices.Compact(s.titles), func(title string) bool { return title == "" })
	b.report.Titles = len(titles)
	if b.report.Linking, err = b.linkTitles(ctx, titles); err != nil {
		return err
	}
	if err := b.encode(ctx, byContent); err != nil {
		return err
	}
	if err := b.merge(ctx); err != nil {
		return err
	}
	return b.publish()
}

// publish writes the manifest, unless it is the one already there.
func (b *build) publish() error {
	for _, use := range b.usage() {
		live := make([]bool, use.segment.vectors.Passages())
		for _, it := range use.items {
			live[it.at.n] = true
		}
		entry := use.segment.segmentEntry
		entry.Deleted = nil
		for n := range live {
			if !live[n] {
				entry.Deleted.Add(n)
			}
		}
		b.next.Segments = append(b.next.Segments, entry)
		b.report.Vectors += use.vectors
	}
	data, err := b.next.seal()
	if err != nil {
		return err
	}
	b.report.Segments, b.report.Bytes, b.report.Generation = len(b.next.Segments), b.next.bytes(), b.next.generation
	if b.report.Changed = b.next.generation != b.published.generation; b.report.Changed {
		if _, err := b.folder.write(manifestName, data); err != nil {
			return err
		}
	}
	b.folder.dropPending()
	return nil
}

// checkpoint records the segments written so far, for a later Sync to take up.
func (b *build) checkpoint() error {
	pending := b.next
	pending.Parent, pending.Titles = b.published.generation, file{}
	for _, s := range b.shelf.segments[len(b.published.Segments):] {
		pending.Segments = append(pending.Segments, s.segmentEntry)
	}
	data, err := pending.seal()
	if err == nil {
		_, err = b.folder.write(pendingName, data)
	}
	return err
}
