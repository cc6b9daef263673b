package pod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/release"
	"unirvqa.io/unirvqa/runtime/server"
)

// Loader opens releases from the store, through a cache. Releases share the
// models and indexes that they have in common. It is safe for concurrent use.
type Loader struct {
	models  shared[*model.Model]
	indexes shared[*knowledge.Index]
	log     *slog.Logger
}

// NewLoader returns a loader that opens models with opts.
func NewLoader(cache *artifact.Cache, opts model.Options, log *slog.Logger) *Loader {
	l := &Loader{log: log}
	l.indexes.open = fromCache(cache, log, func(_ context.Context, dir string) (*knowledge.Index, error) {
		return knowledge.Open(dir)
	})
	l.models.open = fromCache(cache, log, func(ctx context.Context, dir string) (*model.Model, error) {
		m, err := model.Open(ctx, dir, opts)
		if err != nil {
			return nil, err
		}
		if err = answer.ErrCannotAnswer; m.Manifest().CanAnswer() {
			err = m.Warm(ctx)
		}
		if err != nil {
			return nil, errors.Join(err, m.Close())
		}
		log.Info("opened the model", "provider", m.Provider(), "precision", m.Manifest().Precision)
		return m, nil
	})
	return l
}

// fromCache opens a tree, and keeps it from eviction until it is closed.
func fromCache[T io.Closer](cache *artifact.Cache, log *slog.Logger, open func(context.Context, string) (T, error)) func(context.Context, string) (T, func(), error) {
	return func(ctx context.Context, tree string) (value T, closeValue func(), err error) {
		lease, err := cache.Pull(ctx, tree)
		if err != nil {
			return value, nil, err
		}
		if value, err = open(ctx, lease.Dir); err != nil {
			return value, nil, errors.Join(err, lease.Close())
		}
		return value, func() {
			if err := errors.Join(value.Close(), lease.Close()); err != nil {
				log.Warn("closing", "tree", tree, "error", err)
			}
		}, nil
	}
}

// Keep opens a model and keeps it open until ctx ends. A pod calls it as it
// starts, so the model loads while the gateway is still learning the pod's
// address. If it fails, the first release to need the model tries again.
func (l *Loader) Keep(ctx context.Context, tree string) {
	_, done, err := l.models.use(ctx, tree)
	if err != nil {
		if ctx.Err() == nil {
			l.log.Warn("cannot open the model yet", "error", err)
		}
		return
	}
	<-ctx.Done()
	done()
}

// Open is an Opener. It fetches the model and the indexes side by side.
func (l *Loader) Open(ctx context.Context, r release.Release) (server.Engine, func(), error) {
	var m *model.Model
	indexes := make([]*knowledge.Index, len(r.Indexes))
	uses := make([]func(), len(r.Indexes)+1)
	closeAll := func() {
		for _, done := range uses {
			if done != nil {
				done()
			}
		}
	}
	group, fetching := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if m, uses[len(r.Indexes)], err = l.models.use(fetching, r.Model); err != nil {
			return fmt.Errorf("opening the model: %w", err)
		}
		return nil
	})
	for i, x := range r.Indexes {
		group.Go(func() (err error) {
			if indexes[i], uses[i], err = l.indexes.use(fetching, x.Tree); err != nil {
				return fmt.Errorf("opening the index of %s: %w", x.Name, err)
			}
			return nil
		})
	}
	var engine *answer.Engine
	err := group.Wait()
	if err == nil {
		engine, err = answer.New(ctx, m, indexes)
	}
	if err != nil {
		closeAll()
		return nil, nil, err
	}
	return engine, closeAll, nil
}
