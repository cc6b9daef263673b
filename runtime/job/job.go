// Package job does the work of the import, check, build and gate Jobs: it fetches
// the inputs, calls what the laptop's commands call, and stores the outcome.
// Package jobspec defines what goes in and comes out.
package job

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// Options say where a Job works.
type Options struct {
	Store *artifact.Client
	// Dir is a writable folder. Run leaves nothing in it.
	Dir string
	// Log receives JSON lines.
	Log io.Writer
	Pod
}

// Pod is what Kubernetes tells a Job's pod about itself.
type Pod struct {
	// Shard is its index in an Indexed Job.
	Shard int
	// Memory and Disk are its limits in bytes, or zero.
	Memory, Disk int64
}

// job is one run.
type job struct {
	Pod
	spec     jobspec.Spec
	store    *artifact.Client
	dir      string
	log      *slog.Logger
	progress *reporter
}

// Run does the work of the given kind that spec describes, and writes its
// result to the store. Its error is a *jobspec.Failure, unless ctx ended.
func Run(ctx context.Context, kind, spec string, opts Options) error {
	j := &job{Pod: opts.Pod, store: opts.Store, log: slog.New(slog.NewJSONHandler(opts.Log, nil)).With("job", kind)}
	j.progress = startReporter(ctx, j.store, j.record(artifact.Progress), j.log)
	result := jobspec.Result{Format: jobspec.Format}
	err := j.run(ctx, kind, spec, opts.Dir, &result)
	j.progress.stop()
	if ctx.Err() != nil {
		return context.Cause(ctx) // the pod is being evicted; the next one writes the result
	}
	if err != nil {
		result = jobspec.Result{Format: jobspec.Format, Failure: explain(kind, err)}
		// The user knows no folder of the Job's.
		result.Failure.Message = strings.ReplaceAll(result.Failure.Message, "index "+j.path(indexDir)+": ", "")
	}
	if err := result.Accept(kind); err != nil {
		result = jobspec.Result{Format: jobspec.Format, Failure: explain(kind, err)}
	}
	err = j.store.WriteRecord(ctx, j.record(artifact.Result), result)
	switch {
	case result.Failure != nil:
		return result.Failure
	case err != nil:
		return explain(kind, err)
	}
	j.log.Info("done")
	return nil
}

func (j *job) run(ctx context.Context, kind, spec, dir string, result *jobspec.Result) (err error) {
	if j.spec, err = jobspec.Parse(spec); err == nil && j.spec.Kind() != kind {
		err = fmt.Errorf("the spec is for `unirvqa job %s`, not %s", j.spec.Kind(), kind)
	}
	if err != nil {
		return permanent(jobspec.ReasonInvalidSpec, err)
	}
	if j.dir, err = os.MkdirTemp(dir, "work-"); err != nil {
		return fmt.Errorf("the Job needs a writable volume at %s: %w", dir, err)
	}
	defer os.RemoveAll(j.dir)
	j.progress.set("fetching", 0, 0)
	switch {
	case j.spec.Import != nil:
		result.Import, err = j.importModel(ctx, j.spec.Import)
	case j.spec.Check != nil:
		result.Check = j.check(ctx, j.spec.Check)
	case j.spec.Build != nil:
		result.Build, err = j.build(ctx, j.spec.Build)
	default:
		result.Gate, err = j.gate(ctx, j.spec.Gate)
	}
	return err
}

func (j *job) path(elem ...string) string { return filepath.Join(j.dir, filepath.Join(elem...)) }

func (j *job) record(r artifact.Record) artifact.Record { return r.Of(j.Shard) }

// lines logs each line that is written to it.
func (j *job) lines() io.Writer { return slog.NewLogLogger(j.log.Handler(), slog.LevelInfo).Writer() }

// openModel fetches each file of a bundle when it is first used. So a build never
// fetches the reader, and one that encodes nothing fetches no weights.
func (j *job) openModel(ctx context.Context, tree string) (*model.Model, error) {
	cuda := j.spec.Device == model.CUDA
	if err := onnx.Load(ctx, cuda, nil); err != nil {
		return nil, gpuFailure(cuda, err)
	}
	dir := j.path("trees", artifact.Hex(tree))
	files, err := j.store.Checkout(ctx, dir, tree)
	if err == nil {
		err = files.Fetch(ctx, bundle.ManifestFile)
	}
	if err != nil {
		return nil, fmt.Errorf("the model: %w", err)
	}
	m, err := model.Open(ctx, dir, model.Options{
		Device: j.spec.Device, Threads: j.spec.Threads,
		Fetch: func(name string) error { return files.Fetch(ctx, name) },
	})
	return m, gpuFailure(cuda, err)
}
