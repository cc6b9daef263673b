package job

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// progressInterval stays above the one write a second that buckets allow an object.
const progressInterval = 2 * time.Second

// reporter logs and stores the latest progress. The work never waits for it.
type reporter struct {
	latest atomic.Pointer[jobspec.Progress]
	stop   func()
}

func startReporter(ctx context.Context, store *artifact.Client, record artifact.Record, log *slog.Logger) *reporter {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	r := &reporter{stop: func() { cancel(); <-stopped }}
	go func() {
		defer close(stopped)
		for tick := time.Tick(progressInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if p := r.latest.Swap(nil); p != nil {
				log.Info("working", "stage", p.Stage, "done", p.Done, "total", p.Total)
				if err := store.WriteRecord(ctx, record, p); err != nil && ctx.Err() == nil {
					log.Warn("the progress was not stored", "error", err)
				}
			}
		}
	}()
	return r
}

func (r *reporter) set(stage string, done, total int) {
	r.latest.Store(&jobspec.Progress{Stage: stage, Done: done, Total: total})
}
