// Package job does the work of the import, build and gate Jobs: it fetches the
// inputs from the store, calls what the laptop's commands call, and stores the
// outcome. Package jobspec defines what goes in and comes out.
package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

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
}

// job is one run.
type job struct {
	spec     jobspec.Spec
	store    *artifact.Client
	dir      string
	log      *slog.Logger
	progress *reporter
}

// Run does the work of the given kind that spec describes, and writes its
// result to the store. Its error is a *jobspec.Failure, unless ctx ended.
func Run(ctx context.Context, kind, spec string, opts Options) error {
	j := &job{store: opts.Store, log: slog.New(slog.NewJSONHandler(opts.Log, nil)).With("job", kind)}
	j.progress = startReporter(ctx, j.store, j.log)
	result := jobspec.Result{Format: jobspec.Format}
	err := j.run(ctx, kind, spec, opts.Dir, &result)
	j.progress.stop()
	if ctx.Err() != nil {
		return context.Cause(ctx) // the pod is being evicted; the next one writes the result
	}
	if err != nil {
		result = jobspec.Result{Format: jobspec.Format, Failure: explain(kind, err)}
	}
	if err := result.Accept(kind); err != nil {
		result = jobspec.Result{Format: jobspec.Format, Failure: explain(kind, err)}
	}
	err = j.store.WriteRecord(ctx, artifact.Result, result)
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
	case j.spec.Build != nil:
		result.Build, err = j.build(ctx, j.spec.Build)
	default:
		result.Gate, err = j.gate(ctx, j.spec.Gate)
	}
	return err
}

func (j *job) path(elem ...string) string { return filepath.Join(j.dir, filepath.Join(elem...)) }

// fetch gives a tree as a folder that must not be changed. What names it in errors.
func (j *job) fetch(ctx context.Context, what, tree string) (string, error) {
	dir := j.path("trees", artifact.Hex(tree))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := j.store.Download(ctx, tree, dir); err != nil {
		return "", fmt.Errorf("%s: %w", what, err)
	}
	return dir, nil
}

func (j *job) openModel(ctx context.Context, tree string) (*model.Model, error) {
	cuda := j.spec.Device == model.CUDA
	if err := onnx.Load(ctx, cuda, nil); err != nil {
		return nil, gpuFailure(cuda, err)
	}
	dir, err := j.fetch(ctx, "the model", tree)
	if err != nil {
		return nil, err
	}
	// Read here, so that a bad bundle is not blamed on the GPU.
	if _, err := bundle.Read(dir); err != nil {
		return nil, err
	}
	m, err := model.Open(ctx, dir, model.Options{Device: j.spec.Device, Threads: j.spec.Threads})
	return m, gpuFailure(cuda, err)
}

func gpuFailure(cuda bool, err error) error {
	if err == nil || !cuda {
		return err
	}
	return permanent(jobspec.ReasonGPUUnavailable,
		fmt.Errorf("the Job asked for a GPU and cannot use one; it needs the CUDA image and a node with NVIDIA's driver: %w", err))
}

func permanent(reason string, err error) *jobspec.Failure {
	return &jobspec.Failure{Reason: reason, Message: err.Error(), Permanent: true}
}

// explain finds the reason for an error that has none yet.
func explain(kind string, err error) *jobspec.Failure {
	if failure, ok := errors.AsType[*jobspec.Failure](err); ok {
		return failure
	}
	reason := map[string]string{"import": jobspec.ReasonImportFailed, "build": jobspec.ReasonBuildFailed, "gate": jobspec.ReasonGateError}[kind]
	switch {
	case errors.Is(err, artifact.ErrNotFound):
		reason = jobspec.ReasonArtifactMissing
	case errors.Is(err, artifact.ErrQuota):
		reason = jobspec.ReasonQuotaExceeded
	case errors.Is(err, artifact.ErrUnavailable), errors.Is(err, artifact.ErrDenied), errors.Is(err, artifact.ErrCorrupt):
		reason = jobspec.ReasonStoreFailed
	}
	return &jobspec.Failure{Reason: reason, Message: err.Error()}
}
