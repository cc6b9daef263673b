// Package model imports checkpoints into bundles, and runs a bundle's parts.
//
// A Model is safe for concurrent use. Its graphs and tokenizers are loaded
// when they are first needed.
package model

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/tokenizer"
)

var errClosed = errors.New("the model is closed")

// Model is an open bundle.
type Model struct {
	dir      string
	manifest *bundle.Manifest
	opts     Options

	retriever       retriever
	linker          linker
	guesser, reader answerer
	reasoner        *reasoner
	vision          *lazyGraph
	assigner        assigner
	sights          *lru.Cache[[sha256.Size]byte, *sight]

	// graphs holds all, and warmers loads all that answering uses.
	graphs  []*lazyGraph
	warmers []func() error
	// running is held for reading while a graph opens or runs.
	running sync.RWMutex
	closed  bool

	fetching sync.Mutex
}

// Open opens the bundle in dir.
func Open(ctx context.Context, dir string, opts Options) (*Model, error) {
	opts, err := opts.resolved()
	if err != nil {
		return nil, err
	}
	read := bundle.Read
	if opts.Fetch != nil {
		read = bundle.ReadManifest
	}
	manifest, err := read(dir)
	if err != nil {
		return nil, err
	}
	if err := onnx.Load(ctx, opts.Device == CUDA, opts.Progress); err != nil {
		return nil, err
	}
	m := &Model{dir: dir, manifest: manifest, opts: opts}
	if m.sights, err = lru.New[[sha256.Size]byte, *sight](keptPhotos); err != nil {
		return nil, err
	}
	architectures[manifest.Architecture].open(m)
	m.assigner.graph = m.lazily(1, openAssigner)
	if l := manifest.Linker; manifest.CanLink() {
		// Indexes keep their titles' vectors, so answering seldom needs the text tower.
		m.linker = linker{l, manifest.Prompts.Title, m.newTokenizer(l.Part), m.graph(l.Vision), m.newGraph(l.Text, opts.Threads), m.batches(l.Vision)}
	}
	if opts.Device == CUDA {
		// Find out now whether there is a GPU, even if nothing turns out to need it.
		if err := m.retriever.warm(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// OpenNamed opens a model by the name that a user gives it; see ParseSource
// and Resolve.
func OpenNamed(ctx context.Context, name string, need Need, opts Options) (*Model, error) {
	src, err := ParseSource(name)
	if err != nil {
		return nil, err
	}
	dir, err := Resolve(ctx, src, need, opts)
	if err != nil {
		return nil, err
	}
	m, err := Open(ctx, dir, opts)
	if err == nil && need == Answering && !m.manifest.CanAnswer() {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, answer.ErrCannotAnswer), m.Close())
	}
	return m, err
}

// Manifest describes the bundle. The caller must not change it.
func (m *Model) Manifest() *bundle.Manifest { return m.manifest }

// Provider names ONNX Runtime's execution provider in use.
func (m *Model) Provider() string {
	if m.opts.Device == CUDA {
		return "CUDAExecutionProvider"
	}
	return "CPUExecutionProvider"
}

// Retriever encodes passages.
func (m *Model) Retriever() knowledge.Retriever { return m.retriever }

// Linker embeds titles. It is nil if the bundle has none.
func (m *Model) Linker() knowledge.Linker {
	if !m.manifest.CanLink() {
		return nil
	}
	return &m.linker
}

// EmbedPhoto gives a photo's unit vector in the space of the linker, which the model must have.
func (m *Model) EmbedPhoto(ctx context.Context, p *photo.Photo) ([]float32, error) {
	out, err := m.linker.vision.result(ctx, pixelsOf(p, m.linker.Pixels))
	if err != nil {
		return nil, err
	}
	return out[0].Data, nil
}

// Warm loads all that answering uses, on all cores.
func (m *Model) Warm(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(onnx.Cores())
	for _, warm := range m.warmers {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return warm()
		})
	}
	return group.Wait()
}

// Close waits for the runs in flight and frees the graphs.
func (m *Model) Close() error {
	m.running.Lock()
	defer m.running.Unlock()
	var errs []error
	for _, g := range m.graphs {
		if g.session != nil && !m.closed {
			errs = append(errs, g.session.Close())
		}
	}
	m.closed = true
	m.sights.Purge()
	return errors.Join(errs...)
}

type lazyTokenizer func() (*tokenizer.Tokenizer, error)

func (m *Model) newTokenizer(p bundle.Part) lazyTokenizer {
	return sync.OnceValues(func() (*tokenizer.Tokenizer, error) {
		if err := m.need(p.Tokenizer); err != nil {
			return nil, err
		}
		return loadTokenizer(filepath.Join(m.dir, p.Tokenizer))
	})
}

// need makes sure that files of the bundle are on disk.
func (m *Model) need(names ...string) error {
	if m.opts.Fetch == nil {
		return nil
	}
	m.fetching.Lock()
	defer m.fetching.Unlock()
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(m.dir, name)); err != nil {
			if err := m.opts.Fetch(name); err != nil {
				return fmt.Errorf("fetching the model's %s: %w", name, err)
			}
		}
	}
	return nil
}

// tokenizer is one that Warm loads.
func (m *Model) tokenizer(p bundle.Part) lazyTokenizer {
	load := m.newTokenizer(p)
	m.warmers = append(m.warmers, func() error { _, err := load(); return err })
	return load
}

// loaded reads a file of the bundle on first use, or when the model is warmed.
func loaded[T any](m *Model, name string, read func(path string) (T, error)) func() (T, error) {
	load := sync.OnceValues(func() (value T, err error) {
		if err := m.need(name); err != nil {
			return value, err
		}
		return read(filepath.Join(m.dir, name))
	})
	m.warmers = append(m.warmers, func() error { _, err := load(); return err })
	return load
}

// tokenIDs looks up markers such as [CLS].
func tokenIDs(t *tokenizer.Tokenizer, tokens ...string) ([]int32, error) {
	ids := make([]int32, len(tokens))
	for i, token := range tokens {
		var ok bool
		if ids[i], ok = t.ID(token); !ok {
			return nil, fmt.Errorf("the model's tokenizer has no token %s", token)
		}
	}
	return ids, nil
}
