package knowledge

import (
	"context"
	"errors"
	"slices"
)

// pending is what an unfinished Sync has kept, for a later one to take up.
type pending struct {
	// Parent is the generation that it adds to.
	Parent    string `json:"parent"`
	Retriever string `json:"retriever"`
	Bits      int    `json:"bits"`
	// Codebook is set if the Sync trained one, for TrainedBytes of text.
	Codebook     file           `json:"codebook,omitzero"`
	Training     training       `json:"training,omitempty"`
	TrainedBytes int64          `json:"trainedBytes,omitempty"`
	Segments     []segmentEntry `json:"segments,omitempty"`
	Sample       []file         `json:"sample,omitempty"`
	// Pictures are pages of those that Linker has embedded.
	Linker   string `json:"linker,omitempty"`
	Pictures []file `json:"pictures,omitempty"`
}

func (p *pending) files() []file {
	return slices.Concat(filesOf(p.Segments), p.Sample, p.Pictures, []file{p.Codebook})
}

// readPending returns nil unless an interrupted Sync has added to the published generation.
func readPending(dir string, published *manifest) *pending {
	p := new(pending)
	if _, err := readRoot(dir, pendingName, p); err != nil || p.Parent != published.generation {
		return nil
	}
	return p
}

// resume takes up what is pending, and what shards have done. What is damaged is done again.
func (b *build) resume() error {
	b.pending = pending{Parent: b.published.generation, Retriever: b.next.Retriever, Bits: b.next.Bits, Linker: b.linker()}
	p := readPending(b.shelf.dir, b.published)
	if p == nil || p.Retriever != b.next.Retriever || p.Bits != b.next.Bits {
		return nil
	}
	if plan, err := readPlan(b.shelf.dir, b.published); err == nil {
		for shard := range plan.Shards {
			if s := plan.readShard(b.shelf.dir, shard); s != nil {
				p.Segments = append(p.Segments, s.Segments...)
			}
		}
	}
	if p.Linker != b.pending.Linker {
		p.Pictures = nil
	}
	var errs []error
	usable := func(err error) bool {
		if !errors.Is(err, ErrDamaged) {
			errs = append(errs, err)
		}
		return err == nil
	}
	if p.Codebook != (file{}) {
		if _, err := b.shelf.codebook(p.Codebook); usable(err) {
			b.pending.Codebook, b.pending.Training, b.pending.TrainedBytes = p.Codebook, p.Training, p.TrainedBytes
		}
	}
	b.pending.Segments = slices.DeleteFunc(p.Segments, func(entry segmentEntry) bool { return !usable(b.takeUp(entry)) })
	b.pending.Sample = slices.DeleteFunc(p.Sample, func(f file) bool { return !usable(b.openSample(f)) })
	b.pending.Pictures = slices.DeleteFunc(p.Pictures, func(f file) bool { return !usable(b.album.takeUp(f)) })
	return errors.Join(errs...)
}

// takeUp adds a pending segment to the shelf, once.
func (b *build) takeUp(entry segmentEntry) error {
	before := len(b.shelf.segments)
	if slices.ContainsFunc(b.shelf.segments, func(s *segment) bool { return s.name() == entry.name() }) {
		return damaged(entry.name(), errors.New("it is listed twice"))
	}
	err := b.shelf.add(entry)
	if err == nil && b.opts.Fetch == nil { // what is fetched is checked on its way
		seg := b.shelf.segments[before]
		if err = errors.Join(seg.open(true), seg.release()); err != nil {
			err = errors.Join(err, b.shelf.closeFrom(before))
		}
	}
	return err
}

// checkpoint records the work done so far.
func (b *build) checkpoint(ctx context.Context) error { return b.keep(ctx, pendingName, &b.pending) }

func (b *build) keep(ctx context.Context, name string, r root) error {
	_, err := b.folder.writeRoot(name, r)
	if err == nil && b.opts.Checkpoint != nil {
		err = b.opts.Checkpoint(ctx)
	}
	return err
}
