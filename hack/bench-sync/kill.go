package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// churn changes a folder at random, and knows what its index may hold.
type churn struct {
	*bench
	*rand.Rand
	sources, index string
	files          [8][]workbench.Record
	// published is the text of each id in the last generation, and nil before the first.
	published map[string]string
}

func (b *bench) newChurn(index string) *churn {
	return &churn{bench: b, Rand: rand.New(rand.NewPCG(2, 2)), sources: filepath.Join(b.Dir, "sources"), index: index}
}

// change rewrites some files, by a few records or by hundreds.
func (c *churn) change(files int) error {
	for range files {
		n := c.IntN(len(c.files))
		records := c.files[n]
		records = records[c.IntN(1+len(records)*c.IntN(2)):]
		for range []int{1, 5, 300}[c.IntN(3)] {
			records = append(records, workbench.Record{ID: fmt.Sprint(c.Uint64()), Text: fmt.Sprintf("Part %x takes a torque of %d Nm, and seal %x.", c.Uint64(), c.IntN(99), c.Uint64())})
		}
		c.files[n] = records[max(0, len(records)-600):]
		if err := workbench.WriteRecords(filepath.Join(c.sources, fmt.Sprint(n, ".jsonl")), c.files[n]); err != nil {
			return err
		}
	}
	return nil
}

// check reads every passage and vector of the index. They must be those of the
// sources, or unless the build has finished those of the generation before.
func (c *churn) check(ctx context.Context, finished bool) error {
	x, err := knowledge.Open(c.index)
	if err != nil {
		if _, statErr := os.Stat(filepath.Join(c.index, "unirvqa-index.json")); c.published == nil && !finished && statErr != nil {
			return nil
		}
		return err
	}
	defer x.Close()
	query := plaid.Matrix{Rows: 1, Width: x.Width(), Data: make([]float32, x.Width())}
	hits, err := x.Search(ctx, query, knowledge.SearchOptions{K: x.Passages(), Exact: true})
	if err != nil {
		return err
	}
	held, wanted := map[string]string{}, map[string]string{}
	for _, hit := range hits {
		held[hit.ID] = hit.Text
	}
	for _, r := range slices.Concat(c.files[:]...) {
		wanted[r.ID] = r.Text
	}
	if len(held) != len(hits) || !maps.Equal(held, wanted) && (finished || !maps.Equal(held, c.published)) {
		return fmt.Errorf("the index holds %d passages, which are neither the sources' %d nor the last generation's %d", len(hits), len(wanted), len(c.published))
	}
	c.published = held
	return nil
}

func (c *churn) build(ctx context.Context) error {
	return workbench.Call(c.Command(ctx, "index", c.sources, "--index", c.index), new(knowledge.Report))
}

// kills sends SIGKILL to that many builds, and returns how many builds it started.
func (c *churn) kills(ctx context.Context, wanted int) (builds int, err error) {
	span := 500 * time.Millisecond // follows the time that a build takes
	for killed := 0; killed < wanted; builds++ {
		if builds%25 == 0 {
			c.published, err = nil, errors.Join(os.RemoveAll(c.index), c.change(12))
		}
		if err = errors.Join(err, c.change(c.IntN(3))); err != nil {
			return builds, err
		}
		short, stop := context.WithTimeout(ctx, time.Duration(c.Float64()*float64(span)))
		err := c.build(short)
		stop()
		exit, _ := errors.AsType[*exec.ExitError](err)
		switch {
		case err == nil:
			span = span * 8 / 10
		case exit != nil && !exit.Exited():
			killed, span = killed+1, span*11/10
		case !errors.Is(err, context.DeadlineExceeded):
			return builds, err
		}
		if err := c.check(ctx, err == nil); err != nil {
			return builds, fmt.Errorf("after %d kills: %w", killed, err)
		}
	}
	if err := c.build(ctx); err != nil {
		return builds, err
	}
	return builds, c.check(ctx, true)
}

// fullDisks builds with ever more room on a file system in memory, and returns how many builds were refused.
func (c *churn) fullDisks(ctx context.Context, disk string) (refused int, err error) {
	mount := func(args ...string) error {
		if out, err := exec.CommandContext(ctx, args[0], append(args[1:], disk)...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s, which needs root: %w: %s", args[0], err, out)
		}
		return nil
	}
	if err := errors.Join(os.MkdirAll(disk, 0o777), mount("mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs")); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, mount("umount")) }()
	if err := errors.Join(c.change(3), c.build(ctx), c.check(ctx, true), c.change(20)); err != nil {
		return 0, err
	}
	used, err := newBytes(c.index, nil)
	for room := used + 64<<10; err == nil; room += room / 8 {
		if mount("mount", "-o", fmt.Sprint("remount,size=", room)) != nil {
			continue // finished work takes more already
		}
		if err = c.build(ctx); err == nil {
			return refused, c.check(ctx, true)
		}
		if refused++; strings.Contains(err.Error(), knowledge.ErrNoSpace.Error()) {
			err = c.check(ctx, false)
		}
	}
	return refused, err
}

func (b *bench) kill(ctx context.Context) error {
	const kills = 200
	builds, err := b.newChurn(filepath.Join(b.Dir, "index")).kills(ctx, kills)
	b.Check(fmt.Sprintf("%d kills in %d builds and syncs", kills, builds), outcome(err), "always whole", err == nil)
	if err := os.RemoveAll(b.Dir); err != nil {
		return err
	}
	disk := filepath.Join(b.Dir, "disk")
	refused, err := b.newChurn(filepath.Join(disk, "index")).fullDisks(ctx, disk)
	b.Check(fmt.Sprintf("%d builds on a full disk", refused), outcome(err), "always whole", err == nil && refused > 0)
	return nil
}

func outcome(err error) string {
	if err != nil {
		return err.Error()
	}
	return "the index opened whole"
}
