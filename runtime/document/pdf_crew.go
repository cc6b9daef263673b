package document

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	// An instance is replaced after this much work, since it frees nothing until then.
	instancePages   = 250
	instanceObjects = 300_000
	// pagesPerHelper is the work for which it pays to open a file once more.
	pagesPerHelper = 16
)

// pdfCrew shares a file's pages among instances of the engine. Only one that is
// open takes a page, so a page's turn never waits for an instance to be free.
type pdfCrew struct {
	*errgroup.Group
	taken atomic.Int64
	// turns has a channel for each page and one more, closed once the pages before are done.
	turns []chan struct{}
	// wanted ends when the last page is taken.
	wanted  context.Context
	dismiss context.CancelFunc
}

// readPages fills r.pages. The result does not depend on how many instances take part.
func (r *pdfReader) readPages(ctx context.Context) error {
	c := &r.crew
	c.Group, ctx = errgroup.WithContext(ctx)
	c.wanted, c.dismiss = context.WithCancel(ctx)
	defer c.dismiss()
	c.Go(func() error { return r.work(ctx) })
	return c.Wait()
}

func (r *pdfReader) work(ctx context.Context) error {
	for c := &r.crew; c.wanted.Err() == nil; {
		instance, err := pdfInstance(c.wanted)
		if err == nil {
			err = withPDF(ctx, instance, r.data, func(f *pdfFile) error { return r.readSome(ctx, f) })
		} else if c.wanted.Err() != nil {
			break
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (r *pdfReader) readSome(ctx context.Context, f *pdfFile) error {
	c := &r.crew
	if c.turns == nil {
		count, err := r.readFront(f)
		if err != nil {
			return err
		}
		r.pages, c.turns = make([]pdfPage, count), make([]chan struct{}, count+1)
		for i := range c.turns {
			c.turns[i] = make(chan struct{})
		}
		close(c.turns[0])
		for range min(count/pagesPerHelper, pdfInstances()-1) {
			c.Go(func() error { return r.work(ctx) })
		}
	}
	for read := 0; read < instancePages && f.objects < instanceObjects; read++ {
		index := int(c.taken.Add(1)) - 1
		if index >= len(r.pages)-1 {
			c.dismiss()
		}
		if index >= len(r.pages) {
			break
		}
		f.watchdog.Reset(MaxPDFPageTime)
		if err := r.readPage(ctx, f, index); err != nil {
			return err
		}
	}
	return nil
}

// inTurn calls do once it has been called for all earlier pages.
func (c *pdfCrew) inTurn(ctx context.Context, f *pdfFile, index int, do func() error) error {
	f.watchdog.Stop()
	select {
	case <-c.turns[index]:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	f.watchdog.Reset(MaxPDFPageTime)
	err := do()
	if err == nil {
		close(c.turns[index+1])
	}
	return err
}
