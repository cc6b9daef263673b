package main

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// memo is a model that computes nothing twice, so the real procedure can be
// run again and again under other constants. Its manifest may be changed
// between runs.
type memo struct {
	model    *model.Model
	manifest bundle.Manifest
	mu       sync.Mutex
	known    map[string]outcome
}

type outcome struct {
	Generation answer.Generation
	Matrix     plaid.Matrix
	Vector     []float32
}

func loadMemo(m *model.Model, path string) (*memo, error) {
	c := &memo{model: m, manifest: *m.Manifest(), known: map[string]outcome{}}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	return c, gob.NewDecoder(f).Decode(&c.known)
}

func (c *memo) save(path string) error {
	f, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(f).Encode(c.known), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func (c *memo) get(key string, compute func(*outcome) error) (outcome, error) {
	c.mu.Lock()
	o, ok := c.known[key]
	c.mu.Unlock()
	if ok {
		return o, nil
	}
	err := compute(&o)
	if err == nil {
		c.mu.Lock()
		c.known[key] = o
		c.mu.Unlock()
	}
	return o, err
}

func (c *memo) Manifest() *bundle.Manifest { return &c.manifest }
func (c *memo) Linker() knowledge.Linker   { return c }
func (c *memo) Digest() string             { return c.manifest.Linker.Digest }
func (c *memo) Memory() int64              { return c.model.Linker().Memory() }

func (c *memo) EmbedPicture(ctx context.Context, picture *photo.Photo) ([][]float32, error) {
	return c.model.Linker().EmbedPicture(ctx, picture)
}

func (c *memo) EncodeQuery(ctx context.Context, text string) (plaid.Matrix, error) {
	o, err := c.get("query "+text, func(o *outcome) (err error) {
		o.Matrix, err = c.model.EncodeQuery(ctx, text)
		return err
	})
	return o.Matrix, err
}

func (c *memo) Read(ctx context.Context, prompt string) (answer.Generation, error) {
	o, err := c.get("read "+prompt, func(o *outcome) (err error) {
		o.Generation, err = c.model.Read(ctx, prompt)
		return err
	})
	return o.Generation, err
}

func (c *memo) EmbedTitles(ctx context.Context, titles []string) ([][]float32, error) {
	var vectors [][]float32
	for _, title := range titles {
		o, err := c.get("title "+title, func(o *outcome) error {
			embedded, err := c.model.Linker().EmbedTitles(ctx, []string{title})
			if err == nil {
				o.Vector = embedded[0]
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, o.Vector)
	}
	return vectors, nil
}

func (c *memo) Look(image []byte) (answer.Sight, error) {
	return memoSight{c, image, fmt.Sprintf("%x ", sha256.Sum256(image))}, nil
}

// memoSight decodes its photo only for what is not known.
type memoSight struct {
	memo  *memo
	image []byte
	key   string
}

func (s memoSight) get(key string, compute func(answer.Sight, *outcome) error) (outcome, error) {
	return s.memo.get(s.key+key, func(o *outcome) error {
		sight, err := s.memo.model.Look(s.image)
		if err != nil {
			return err
		}
		return compute(sight, o)
	})
}

func (memoSight) Encode(context.Context) error { return nil }

func (s memoSight) Ask(ctx context.Context, question string) (answer.Generation, error) {
	o, err := s.get("ask "+question, func(sight answer.Sight, o *outcome) (err error) {
		o.Generation, err = sight.Ask(ctx, question)
		return err
	})
	return o.Generation, err
}

func (s memoSight) Name(ctx context.Context) (answer.Generation, error) {
	return s.Ask(ctx, s.memo.manifest.Prompts.Subject)
}

func (s memoSight) Embed(ctx context.Context) ([]float32, error) {
	o, err := s.get("embed", func(sight answer.Sight, o *outcome) (err error) {
		o.Vector, err = sight.Embed(ctx)
		return err
	})
	return o.Vector, err
}
