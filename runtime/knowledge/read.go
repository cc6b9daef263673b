package knowledge

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/source"
)

// maxNamed is how many of a file's faults of one kind are named one by one.
const maxNamed = 100

// named cuts a list of faults to maxNamed, and counts the rest of total.
func named(faults []string, total int, what string) []string {
	if total > maxNamed {
		return append(faults[:maxNamed], fmt.Sprintf("%d more %s", total-maxNamed, what))
	}
	return faults
}

// unreadable is the fault of one file. Any other error stops the build.
type unreadable struct{ error }

// blame makes err the file's fault, unless it is the source's. A file that is
// overwritten meanwhile waits for the next Sync, or a busy bucket would never publish.
func blame(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil || errors.Is(err, source.ErrUnavailable) && !errors.Is(err, source.ErrChanged):
		return err
	}
	return unreadable{err}
}

// eachFile calls do with the number of each wanted file, for as many at once as memory allows.
func (b *build) eachFile(ctx context.Context, stage string, wanted func(*listed) bool, do func(context.Context, int) error) error {
	var numbers []int
	for i, f := range b.files {
		if wanted(f) {
			numbers = append(numbers, i)
		}
	}
	b.report.Read += len(numbers)
	b.progress(stage, 0, len(numbers))
	budget := b.heap() / 2
	memory := semaphore.NewWeighted(budget)
	group, ctx := errgroup.WithContext(ctx)
	var taken, done atomic.Int64
	// A remote source needs more readers than there are cores.
	for range max(8, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for next := taken.Add(1); int(next) <= len(numbers); next = taken.Add(1) {
				f := b.files[numbers[next-1]]
				need := min(budget, readingFactor*f.Size)
				if err := memory.Acquire(ctx, need); err != nil {
					return err
				}
				err := do(ctx, numbers[next-1])
				memory.Release(need)
				if fault, ok := errors.AsType[unreadable](err); ok {
					b.giveUp(f, fault.error, false)
				} else if err != nil {
					return fmt.Errorf("reading %s: %w", f.Name, err)
				}
				b.progress(stage, int(done.Add(1)), len(numbers))
			}
			return nil
		})
	}
	return group.Wait()
}

// read puts the passages of the stale files in the spool.
func (b *build) read(ctx context.Context) error {
	if err := b.eachFile(ctx, StageReading, func(f *listed) bool { return f.stale }, b.readFile); err != nil {
		return err
	}
	if err := b.spool.load(); err != nil {
		return err
	}
	return b.spool.drop(func(it item) bool { return b.files[it.file].failed })
}

func (b *build) readFile(ctx context.Context, number int) error {
	r := fileReader{build: b, listed: b.files[number], number: number, titles: map[string]bool{}}
	content, err := r.open(ctx)
	if err != nil {
		return blame(ctx, err)
	}
	defer content.Close()
	docs := document.Read(ctx, r.Name, content, r.from.options(within(r.From, r.Name)))
	if r.Size >= readAheadFrom {
		docs = readAhead(docs)
	}
	for doc, problem := range docs {
		if _, part := errors.AsType[*document.PartError](problem); part {
			r.skip(problem)
		} else if problem != nil || ctx.Err() != nil {
			return blame(ctx, problem)
		} else if err := r.add(ctx, doc); err != nil {
			return err
		}
	}
	switch {
	case r.order == 0 && r.faults > 0:
		return unreadable{fmt.Errorf("no part of it can be read: %s", r.Skipped[0])}
	case r.order == 0 && !document.IsLockFile(r.Name):
		r.Skipped = []string{"it holds no text"}
	}
	r.Skipped = named(r.Skipped, r.faults, "parts cannot be read")
	slices.Sort(r.Titles)
	return nil
}

// fileReader fills the entry of one file.
type fileReader struct {
	build *build
	*listed
	number, order, faults int
	titles                map[string]bool
}

func (r *fileReader) skip(problem error) {
	if r.faults++; r.faults <= maxNamed {
		r.Skipped = append(r.Skipped, problem.Error())
	}
}

func (r *fileReader) add(ctx context.Context, doc document.Document) error {
	names := namesOf(&doc.Passages[0])
	for i, p := range doc.Passages {
		p.Metadata = r.from.metadata(p.Metadata)
		record, keys, err := recordOf(p)
		if err != nil {
			return err
		}
		if len(record) > maxRecordBytes {
			r.skip(&document.PartError{Sheet: p.Sheet, Place: p.Place, Err: fmt.Errorf("its text and metadata are over the limit of %d KiB", maxRecordBytes>>10)})
			return nil
		}
		it := item{rowKeys: keys, names: names, file: int32(r.number), order: int32(r.order), first: i == 0}
		if err := r.build.spool.add(it, record); err != nil {
			return err
		}
		r.order++
	}
	r.addTitle(doc.Passages[0].Title, r.titles)
	for _, picture := range doc.Pictures {
		if err := r.addPicture(ctx, picture, &doc.Passages[picture.Passage]); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileReader) addPicture(ctx context.Context, picture document.Picture, by *document.Passage) (err error) {
	s := showing{Tie: tieTo(by), Ref: picture.Ref}
	if s.Caption = picture.Caption; by.Document == by.Source { // a record's picture goes with all of it
		s.Spot = Spot{by.Heading, by.Page, by.ID}
	}
	if picture.Data != nil {
		s.Picture, err = r.build.album.add(ctx, picture.Data)
	}
	if fault, ok := errors.AsType[unreadable](err); ok {
		r.skip(&document.PartError{Sheet: by.Sheet, Place: by.Place, Err: fmt.Errorf("a picture: %w", fault.error)})
		return nil
	}
	r.Shows = append(r.Shows, s)
	return err
}
