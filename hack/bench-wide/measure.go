//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"unirvqa.io/unirvqa/hack/internal/workbench"
)

// The targets: what seems instant, what keeps a train of thought, what a user
// sits through, and what a user leaves to run.
const (
	instant = 100 * time.Millisecond
	prompt  = time.Second
	patient = 10 * time.Second
	batch   = time.Minute
)

const columns = "%8s %8s %9s"

// row is a line of the table. Its target is for the median of its warm runs, or
// for its cold run if it has no others.
type row struct {
	what   string
	target time.Duration
	warm   int
	// before, if set, precedes each run, off the clock.
	before func() error
}

// sample is what one run took. resident is the process's peak, in bytes, or 0 if it lives on.
type sample struct {
	took     time.Duration
	resident int64
}

// measure runs once after cool, and then the row's warm runs.
func (b *bench) measure(r row, cool func() error, run func() (sample, error)) error {
	var times []time.Duration
	var resident int64
	for i := range 1 + r.warm {
		var err error
		if r.before != nil {
			err = r.before()
		}
		if i == 0 && cool != nil && err == nil {
			err = cool()
		}
		var s sample
		if err == nil {
			s, err = run()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.what, err)
		}
		times, resident = append(times, s.took), max(resident, s.resident)
	}
	judged, warm, memory := times[0], "", ""
	if r.warm > 0 {
		slices.Sort(times[1:])
		judged = times[1+r.warm/2]
		warm = brief(judged)
	}
	if resident > 0 {
		memory = fmt.Sprint(resident>>20, " MiB")
	}
	b.Check(r.what, fmt.Sprintf(columns, brief(times[0]), warm, memory), fmt.Sprint(r.target.Seconds(), " s"), judged <= r.target)
	return nil
}

func brief(d time.Duration) string {
	switch {
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprint(d.Milliseconds(), " ms")
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// command measures a call of the program, and decodes the last result.
func (b *bench) command(ctx context.Context, r row, result any, model string, args ...string) error {
	return b.measure(r, b.cool, func() (sample, error) {
		cmd := b.CommandWith(ctx, model, args...)
		return timeCommand(cmd, func() error { return workbench.Call(cmd, result) })
	})
}

func timeCommand(cmd *exec.Cmd, run func() error) (sample, error) {
	s, err := timeRun(run)
	s.resident = peak(cmd)
	return s, err
}

// timeRun is for what starts a process. Linux starts a child's peak of memory at
// its parent's, so this process first resets its own.
func timeRun(run func() error) (sample, error) {
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return sample{}, err
	}
	return timed(run)
}

func peak(ended *exec.Cmd) int64 {
	if ended.ProcessState == nil {
		return 0
	}
	return ended.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
}

func timed(run func() error) (sample, error) {
	start := time.Now()
	err := run()
	return sample{took: time.Since(start)}, err
}

// cool drops the program, ONNX Runtime, the models, the inputs and the indexes from the page cache.
func (b *bench) cool() error { return evict(b.Program, b.library, b.Model, b.Kept, zoo) }

func evict(paths ...string) (err error) {
	syscall.Sync() // dirty pages would stay
	for _, path := range paths {
		err = errors.Join(err, filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
		}))
	}
	return err
}
