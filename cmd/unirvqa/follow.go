package main

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/server"
)

const (
	// Folders are listed every pollEvery, or so seldom that it takes a tenth of the time.
	// Unlike notifications, that works on network drives and in containers.
	pollEvery = 500 * time.Millisecond
	// retryAfter is the wait after a sync that failed, if nothing changes.
	retryAfter = 30 * time.Second
)

// follower keeps a server on the newest knowledge. Whatever fails, the last good one serves.
type follower struct {
	*session
	backend *server.Local
	log     *slog.Logger
	// due is when each feed is next synced, even with no local change.
	due map[*feed]time.Time
	// faults has the last error of each feed, which is logged once.
	faults map[*feed]string
}

func follow(ctx context.Context, s *session, backend *server.Local, log *slog.Logger) {
	f := &follower{session: s, backend: backend, log: log, due: map[*feed]time.Time{}, faults: map[*feed]string{}}
	for _, fd := range s.feeds {
		f.schedule(fd)
	}
	for wait := pollEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		wait = pollEvery
		for i, fd := range s.feeds {
			listing, err := f.sync(ctx, fd)
			if wait += 9 * listing; err == nil {
				err = f.reopen(ctx, i)
			}
			if err != nil && ctx.Err() == nil && err.Error() != f.faults[fd] {
				f.faults[fd] = err.Error()
				log.Warn("still serving the earlier knowledge", "of", fd.label, "error", err)
			}
		}
	}
}

func (f *follower) schedule(fd *feed) {
	if delete(f.due, fd); fd.remote {
		f.due[fd] = time.Now().Add(fd.interval)
	}
}

// sync brings a feed's index up to date if there is reason to. It returns the time that looking took.
func (f *follower) sync(ctx context.Context, fd *feed) (time.Duration, error) {
	if fd.open == nil {
		return 0, nil
	}
	start := time.Now()
	revision, err := fd.look(ctx)
	defer fd.lookAway()
	listing := time.Since(start)
	if due, scheduled := f.due[fd]; err != nil || revision == fd.seen && (!scheduled || start.Before(due)) {
		return listing, err
	}
	fd.seen, f.due[fd] = revision, time.Now().Add(retryAfter)
	known := map[knowledge.Skipped]bool{}
	for _, s := range fd.skipped {
		known[s] = true
	}
	r, err := fd.sync(ctx, f.model, io.Discard)
	if err != nil {
		return listing, err
	}
	f.schedule(fd)
	delete(f.faults, fd)
	for _, s := range r.Skipped {
		if !known[s] {
			f.log.Warn("skipped", "source", s.Source, "reason", s.Reason)
		}
	}
	if r.Changed {
		f.log.Info("indexed", "of", fd.label, "passages", r.Passages, "encoded", r.Encoded, "removed", r.Removed, "skipped", len(r.Skipped))
	}
	return listing, nil
}

// reopen swaps in a feed's index if it has a new generation, whoever built it.
func (f *follower) reopen(ctx context.Context, i int) error {
	generation, err := knowledge.Generation(f.feeds[i].dir)
	if err != nil || generation == f.indexes[i].Generation() {
		return err
	}
	x, err := knowledge.Open(f.feeds[i].dir)
	if err != nil {
		return err
	}
	indexes := slices.Clone(f.indexes)
	indexes[i] = x
	engine, err := answer.New(ctx, f.model, indexes)
	if err == nil {
		f.log.Info("serving", "release", engine.Release())
		f.backend.Swap(engine, engine.Release())
		x, f.indexes, f.engine = f.indexes[i], indexes, engine
	}
	_ = x.Close() // the one that does not serve
	return err
}
