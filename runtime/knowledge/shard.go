package knowledge

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// plan is a build whose sources have been read, with units left to encode.
type plan struct {
	Parent string `json:"parent"`
	// Next has every segment of the shelf, in order, since units name donors by number.
	Next    manifest `json:"next"`
	Catalog catalog  `json:"catalog"`
	Purge   bool     `json:"purge,omitempty"`
	Report  Report   `json:"report"`
	Units   []unit   `json:"units"`
	Shards  int      `json:"shards"`

	digest string
}

type unit struct {
	Texts file `json:"texts"`
	Fresh int  `json:"fresh"`
}

func (p *plan) files() []file {
	files := slices.Concat(p.Next.files(), p.Catalog.files())
	for _, u := range p.Units {
		files = append(files, u.Texts)
	}
	return files
}

func readPlan(dir string, published *manifest) (p *plan, err error) {
	p = new(plan)
	if p.digest, err = readRoot(dir, planName, p); err == nil && p.Parent != published.generation {
		err = errors.New("another generation has been published since")
	}
	if err != nil {
		return nil, fmt.Errorf("there is no unfinished build: %w", err)
	}
	return p, nil
}

// shard has a segment for each unit that it has done. Shard n of N does units n, n+N and so on.
type shard struct {
	Plan     string         `json:"plan"`
	Segments []segmentEntry `json:"segments"`
}

func (s *shard) files() []file { return filesOf(s.Segments) }

// readShard returns nil if the shard has done nothing of this plan.
func (p *plan) readShard(dir string, number int) *shard {
	s := new(shard)
	if _, err := readRoot(dir, shardName(number), s); err != nil || s.Plan != p.digest {
		return nil
	}
	return s
}

// leave writes the plan that EncodeShard and Finish carry out.
func (b *build) leave(units [][]item) (err error) {
	p := plan{Parent: b.published.generation, Next: b.next, Catalog: b.after, Purge: b.purge, Report: b.report, Shards: b.opts.Shards}
	for _, seg := range b.shelf.segments {
		entry, err := b.entryOf(seg)
		if err != nil {
			return err
		}
		p.Next.Segments = append(p.Next.Segments, entry)
	}
	for _, items := range units {
		texts, err := b.textsOf(items)
		if err != nil {
			return err
		}
		u := unit{Fresh: workOf(items).fresh}
		if u.Texts, err = b.folder.packJSON("unit", texts); err != nil {
			return err
		}
		p.Units = append(p.Units, u)
	}
	if _, err = b.folder.writeRoot(pendingName, &b.pending); err == nil {
		_, err = b.folder.writeRoot(planName, &p)
	}
	b.report.Unfinished = true
	return err
}

// takePlan puts the build where the Sync that wrote the plan stopped.
func (b *build) takePlan() (*plan, error) {
	p, err := readPlan(b.shelf.dir, b.published)
	if err != nil {
		return nil, err
	}
	b.next, b.after, b.purge, b.report = p.Next, p.Catalog, p.Purge, p.Report
	b.next.Segments = nil
	return p, b.shelf.add(p.Next.Segments...)
}

// EncodeShard does one shard's part of the build that a Sync left unfinished in
// dir. It reads no source. If it is stopped, the next call goes on from there.
func EncodeShard(ctx context.Context, dir string, number int, opts SyncOptions) error {
	_, err := inFolder(ctx, dir, opts, func(b *build) error {
		p, err := b.takePlan()
		if err != nil {
			return err
		}
		if number < 0 || number >= p.Shards || opts.Retriever == nil {
			return fmt.Errorf("encoding needs a retriever, and a shard from 0 to %d", p.Shards-1)
		}
		if err := b.next.checkRetriever(opts.Retriever.Digest()); err != nil {
			return err
		}
		s := p.readShard(dir, number)
		if s == nil {
			s = &shard{Plan: p.digest}
		}
		var left []unit
		for i := number + len(s.Segments)*p.Shards; i < len(p.Units); i += p.Shards {
			left, b.work.fresh = append(left, p.Units[i]), b.work.fresh+p.Units[i].Fresh
		}
		b.report.Encoded = 0
		for _, u := range left {
			var texts []text
			if err := b.shelf.readJSON(u.Texts, &texts); err != nil {
				return err
			}
			seg, err := b.writeUnit(ctx, texts)
			if err != nil {
				return err
			}
			s.Segments = append(s.Segments, seg.segmentEntry)
			if err := b.keep(ctx, shardName(number), s); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// Finish publishes the build in dir, which holds the Files of all its shards. It
// runs no model, and gives the generation that one builder would have.
func Finish(ctx context.Context, dir string, opts SyncOptions) (*Report, error) {
	return inFolder(ctx, dir, opts, func(b *build) error {
		p, err := b.takePlan()
		if err != nil {
			return err
		}
		shards := make([]*shard, p.Shards)
		for number := range shards {
			shards[number] = p.readShard(dir, number)
		}
		for i, u := range p.Units {
			s := shards[i%p.Shards]
			if s == nil || len(s.Segments) <= i/p.Shards {
				return fmt.Errorf("shard %d has not finished", i%p.Shards)
			}
			if entry := s.Segments[i/p.Shards]; b.shelf.revive(entry.name()) == nil {
				if err := b.shelf.add(entry); err != nil {
					return err
				}
			}
			b.report.Encoded += u.Fresh
		}
		return b.publish(ctx)
	})
}
