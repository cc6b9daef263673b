package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// usualRecall is the lower of the two levels at which engines are compared.
const usualRecall = 0.90

var errSlowBuild = errors.New("the build passed its limit")

// point is a setting's recall, and its median time on one thread.
type point struct {
	Setting         setting
	Recall, Seconds float64
}

// curve is points, fastest first.
type curve []point

func (c curve) sorted() curve {
	return slices.SortedFunc(slices.Values(c), func(a, b point) int { return cmp.Compare(a.Seconds, b.Seconds) })
}

func (c curve) highest() point {
	return slices.MaxFunc(c, func(a, b point) int { return cmp.Compare(a.Recall, b.Recall) })
}

// at returns the fastest point that reaches a recall, or else the one that comes nearest.
func (c curve) at(recall float64) point {
	recall = min(recall, c.highest().Recall)
	return c[slices.IndexFunc(c, func(p point) bool { return p.Recall >= recall })]
}

// promising keeps the points that have more recall than any faster one. It drops
// only those far below usualRecall, since other queries may give 0.04 more.
func (c curve) promising() (kept curve) {
	floor := min(usualRecall-0.1, c.highest().Recall)
	for _, p := range c {
		if p.Recall >= floor && (kept == nil || p.Recall > kept[len(kept)-1].Recall) {
			kept = append(kept, p)
		}
	}
	return kept
}

// figures are an engine's. The arrays are for short and long queries.
type figures struct {
	*session
	build, open, bytesToken float64
	curves                  [2]curve
	// perSecond is on all cores, at the curve's point for the lower level. It is zero for a peer that is far behind.
	perSecond [2]float64
}

// session asks an engine only for what its folder does not hold yet.
type session struct {
	engine
	dataset
	program, dir string
	threads      int
	runner       *runner
}

func (s *session) index() string { return filepath.Join(s.dir, "index") }

// ask starts the runner and opens the index, if that is still to do.
func (s *session) ask(ctx context.Context, action string, v vectors, with setting) (answer reply, err error) {
	if s.runner == nil {
		r, err := s.start(ctx, s.program, s.threads)
		if err != nil {
			return answer, err
		}
		if s.runner = r; action != "build" && action != "open" {
			if _, err := s.ask(ctx, "open", v, nil); err != nil {
				return answer, err
			}
		}
	}
	return s.runner.ask(request{action, s.index(), v, with})
}

// restart makes the next request go to a new process with that many threads.
func (s *session) restart(threads int) (err error) {
	if s.runner != nil {
		err = s.runner.close()
	}
	s.runner, s.threads = nil, threads
	return err
}

func (s *session) build(ctx context.Context) (reply, error) {
	return kept(filepath.Join(s.dir, "build"), func() (reply, error) {
		log.Printf("%s: building", s.name)
		if err := errors.Join(os.RemoveAll(s.index()), os.Mkdir(s.index(), 0o777)); err != nil {
			return reply{}, err
		}
		answer, err := s.ask(ctx, "build", s.Passages, nil)
		builder := s.runner
		if err = cmp.Or(err, s.restart(1)); err != nil {
			return answer, cmp.Or(context.Cause(ctx), err)
		}
		answer.Busy = (builder.cmd.ProcessState.UserTime() + builder.cmd.ProcessState.SystemTime()).Seconds() / float64(runtime.NumCPU())
		return answer, nil
	})
}

func (s *session) each(ctx context.Context, q queries, with setting) (point, error) {
	answer, err := s.ask(ctx, "each", q.vectors, with)
	if err != nil {
		return point{}, err
	}
	slices.Sort(answer.Seconds)
	p := point{with, q.recall(answer.Found), answer.Seconds[len(answer.Seconds)/2]}
	log.Printf("%s: %s: %.3f in %s with %v", s.name, filepath.Base(q.Path), p.Recall, ms(p.Seconds), with)
	return p, nil
}

func (s *session) try(ctx context.Context, q queries, settings []setting) (c curve, err error) {
	for _, with := range settings {
		p, err := kept(filepath.Join(s.dir, nameOf(q.Path, with)), func() (point, error) { return s.each(ctx, q, with) })
		if err != nil {
			return nil, err
		}
		c = append(c, p)
	}
	return c.sorted(), nil
}

// curve sweeps a peer on the tuning queries, and tries what is promising on the held ones.
func (s *session) curve(ctx context.Context, size int) (curve, error) {
	settings := append([]setting{nil}, s.sweep...)
	tuned, err := s.try(ctx, s.Tuning[size], settings)
	if err != nil {
		return nil, err
	}
	if s.tool != "" {
		settings = nil
		for _, p := range tuned.promising() {
			settings = append(settings, p.Setting)
		}
	}
	return s.try(ctx, s.Held[size], settings)
}

// measure keeps its index and its figures in a folder of parent.
func (b *bench) measure(ctx context.Context, e engine, d dataset, parent string) (f figures, err error) {
	s := &session{engine: e, dataset: d, dir: filepath.Join(parent, e.name), threads: runtime.NumCPU()}
	if s.program, err = e.program(ctx); err != nil {
		return f, err
	}
	defer func() { err = cmp.Or(err, s.restart(0)) }()
	limited, cancel := context.WithTimeoutCause(ctx, b.buildLimit, errSlowBuild)
	defer cancel()
	built, err := s.build(limited)
	if err != nil {
		return f, err
	}
	// The second opening counts, since an engine may finish its files in the first.
	opened, err := kept(filepath.Join(s.dir, "open"), func() (answer reply, err error) {
		for i := 0; i < 2 && err == nil; i++ {
			if err = s.restart(1); err == nil {
				answer, err = s.ask(ctx, "open", d.Tuning[0].vectors, nil)
			}
		}
		return answer, err
	})
	if err = cmp.Or(err, s.restart(1)); err != nil {
		return f, err
	}
	size, err := folderBytes(s.index())
	if err != nil {
		return f, err
	}
	f = figures{session: s, build: built.Seconds[0], open: opened.Seconds[0], bytesToken: float64(size) / float64(d.Passages.rows())}
	if e.tool != "" { // a peer is taken to use all cores perfectly, so a busy machine cannot flatter us
		f.build = min(f.build, built.Busy)
	}
	for size := range f.curves {
		if f.curves[size], err = s.curve(ctx, size); err != nil {
			return f, err
		}
	}
	return f, nil
}

func folderBytes(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	return total, err
}
