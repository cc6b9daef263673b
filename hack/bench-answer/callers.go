package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"unirvqa.io/unirvqa/runtime/eval"
)

const (
	callers = 16
	// Each set's questions go to its server this many times.
	passes = 3
	// mostGrowth bounds the last pass's peak of resident memory, over the first's.
	mostGrowth = 1.1
)

// load adds up what the servers did.
type load struct {
	answered, failed atomic.Int64
	seconds          float64
	// growth is the most of any server, and peak the most bytes.
	growth, peak float64
}

// callers has 16 callers ask the built program over HTTP. PyTorch's processes
// are handed the same questions with no server in the way.
func (b *bench) callers(ctx context.Context) (err error) {
	counts := slices.Compact([]int{1, len(b.peers)})
	theirs, questions := map[int]float64{}, 0
	var ours load
	for _, s := range b.sets {
		questions += len(s.questions)
		if err := ours.add(ctx, s); err != nil {
			return err
		}
		for _, count := range counts {
			if count == 1 && b.peerSeconds > 0 {
				theirs[1] = b.peerSeconds // one process answers in turn, however many call
				continue
			}
			seconds, err := b.answerInPeers(ctx, s, count)
			if err != nil {
				return err
			}
			theirs[count] += seconds
		}
	}
	rate, best := float64(ours.answered.Load())/ours.seconds, 0.0
	b.Note(fmt.Sprintf("%d callers at once, over HTTP", callers), "%.2f answers a second", rate)
	for _, count := range counts {
		best = max(best, float64(questions)/theirs[count])
		b.Note("  PyTorch, "+arrangement(count), "%.2f", float64(questions)/theirs[count])
	}
	b.Check("  against PyTorch's best", fmt.Sprintf("%.2f times", rate/best), "2.5 at least", rate >= 2.5*best)
	b.Check("  failed requests", fmt.Sprintf("%d of %d", ours.failed.Load(), passes*questions), "none", ours.failed.Load() == 0)
	b.Check("  peak resident memory, last pass over first", fmt.Sprintf("%.2f (%.0f MiB at most)", ours.growth, ours.peak/(1<<20)),
		fmt.Sprint(mostGrowth, " at most"), ours.growth <= mostGrowth)
	return nil
}

// add puts a server of the set's knowledge under load.
func (l *load) add(ctx context.Context, s *set) (err error) {
	server, err := startServer(ctx, s.dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	// A server has met a crowd before it counts as warm.
	if err := deal(evenly(s.questions, 8), callers, func(_ int, q eval.Question) error { return server.ask(ctx, q) }); err != nil {
		return err
	}
	var peaks [passes]float64
	var done atomic.Int64
	sampling, stop := context.WithCancel(ctx)
	var sampler sync.WaitGroup
	var sampleErr error
	sampler.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); sampling.Err() == nil && sampleErr == nil; <-tick {
			pass, bytes := min(int(done.Load())/len(s.questions), passes-1), 0.0
			bytes, sampleErr = server.resident(ctx)
			peaks[pass] = max(peaks[pass], bytes)
		}
	})
	start := time.Now()
	err = deal(slices.Repeat(s.questions, passes), callers, func(_ int, q eval.Question) error {
		defer done.Add(1)
		if err := server.ask(ctx, q); err != nil {
			fmt.Println(err)
			l.failed.Add(1)
		} else {
			l.answered.Add(1)
		}
		return nil
	})
	l.seconds += time.Since(start).Seconds()
	stop()
	sampler.Wait()
	l.growth, l.peak = max(l.growth, peaks[passes-1]/peaks[0]), max(l.peak, slices.Max(peaks[:]))
	return errors.Join(err, sampleErr)
}

// answerInPeers gives the mean time that count peers were at work on a set's
// questions. So neither the pipe nor waiting for the last to finish counts.
func (b *bench) answerInPeers(ctx context.Context, s *set, count int) (seconds float64, err error) {
	if err := b.share(count); err != nil {
		return 0, err
	}
	err = together(count, func(i int) error {
		_, err := ask(ctx, s.theirs[i], s.questions[len(s.questions)/2]) // warms it
		b.peers[i].piped = 0
		return err
	})
	if err != nil {
		return 0, err
	}
	milliseconds := make([]float64, count)
	err = deal(s.questions, count, func(i int, q eval.Question) error {
		row, err := ask(ctx, s.theirs[i], q)
		milliseconds[i] += row.Milliseconds
		return err
	})
	for i, ms := range milliseconds {
		seconds += (ms/1000 - b.peers[i].piped.Seconds()) / float64(count)
	}
	return seconds, err
}

// deal gives the next question to whichever of count workers is free.
func deal(questions []eval.Question, count int, ask func(worker int, q eval.Question) error) error {
	var next atomic.Int64
	return together(count, func(worker int) error {
		for i := int(next.Add(1)); i <= len(questions); i = int(next.Add(1)) {
			if err := ask(worker, questions[i-1]); err != nil {
				return err
			}
		}
		return nil
	})
}
