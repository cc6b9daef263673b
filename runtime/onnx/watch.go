package onnx

import (
	"context"
	"strings"
	"time"
)

// Run describes a run that has ended.
type Run struct {
	// Graph is the name that the graph was saved under.
	Graph string
	// Shape is that of the first input.
	Shape []int64
	// Took leaves out the wait for its Threads.
	Took    time.Duration
	Threads int
}

type watcherKey struct{}

// Watch has each run under the returned context reported to watcher, which may
// be called from several goroutines at once.
func Watch(ctx context.Context, watcher func(Run)) context.Context {
	return context.WithValue(ctx, watcherKey{}, watcher)
}

func (s *Session) report(ctx context.Context, inputs []Input, start time.Time) {
	if watcher, ok := ctx.Value(watcherKey{}).(func(Run)); ok && len(inputs) > 0 {
		name, _, _ := strings.Cut(s.file, ".")
		watcher(Run{name, inputs[0].shape(), time.Since(start), int(s.threads)})
	}
}
