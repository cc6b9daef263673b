package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

// collection gives the heap at the end of each cycle of the garbage collector, which is its peak.
var collection = regexp.MustCompile(`\d+->(\d+)->\d+ MB`)

// scale builds every tenth of the articles and glosses, and then all.
func (b *bench) scale(ctx context.Context) error {
	var seconds, passages [2]float64
	for run, step := range []int{10, 1} {
		sources := filepath.Join(b.Dir, fmt.Sprint("sources", step))
		for _, name := range []string{"wikipedia", "wordnet"} {
			all, err := b.Records("knowledge/" + name + ".jsonl.gz")
			if err != nil {
				return err
			}
			var taken []workbench.Record
			for i := 0; i < len(all); i += step {
				taken = append(taken, all[i])
			}
			if err := workbench.WriteRecords(filepath.Join(sources, name+".jsonl"), taken); err != nil {
				return err
			}
		}
		// The retriever alone, since the smaller build would otherwise spend time on titles.
		cmd := b.CommandWith(ctx, filepath.Join(b.Model, "colbert"), "index", sources, "--index", sources+".index")
		cmd.Env = append(os.Environ(), "GODEBUG=gctrace=1")
		var report knowledge.Report
		start := time.Now()
		if err := workbench.Call(cmd, &report); err != nil {
			return err
		}
		seconds[run], passages[run] = time.Since(start).Seconds(), float64(report.Passages)
		heap := 0
		for _, match := range collection.FindAllStringSubmatch(fmt.Sprint(cmd.Stderr), -1) {
			size, _ := strconv.Atoi(match[1])
			heap = max(heap, size)
		}
		what := fmt.Sprintf("a build of %d passages, %d vectors", report.Passages, report.Vectors)
		b.Note(what, "%.1f s; %d MiB resident, mapped files included", seconds[run], cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
		b.Check(what+": peak heap", fmt.Sprint(heap, " MiB"), "under 2 GB", heap > 0 && heap<<20 < 2e9)
	}
	ratio, growth := seconds[1]/seconds[0], passages[1]/passages[0]
	b.Check(fmt.Sprintf("time for %.2f times the passages", growth), fmt.Sprintf("%.1f times", ratio), "12 for 10", ratio <= 1.2*growth)
	return nil
}
