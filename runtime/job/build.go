package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

func (j *job) build(ctx context.Context, spec *jobspec.Build) (*jobspec.BuildResult, error) {
	m, err := j.openModel(ctx, spec.Model)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	// Files are named from this one folder, and so as NAME/PATH.
	sources := j.path("sources")
	if err := os.Mkdir(sources, 0o777); err != nil {
		return nil, err
	}
	for _, src := range spec.Sources {
		if err := j.store.Download(ctx, src.Tree, j.path("sources", src.Name)); err != nil {
			return nil, fmt.Errorf("source %s: %w", src.Name, err)
		}
	}
	dir := j.path("index")
	report, err := j.sync(ctx, dir, spec.Previous, []string{sources}, knowledge.SyncOptions{
		Retriever: m.Retriever(), Linker: m.Linker(), Bits: spec.Bits,
		Progress: func(done, total int) { j.progress.set("encoding", done, total) },
	})
	if err != nil {
		return nil, err
	}
	j.log.Info("indexed", "provider", m.Provider(), "kernel", report.Kernel, "linking", report.Linking,
		"passages", report.Passages, "encoded", report.Encoded, "removed", report.Removed, "skipped", len(report.Skipped))

	j.progress.set("storing", 0, 0)
	tree, err := j.store.Push(ctx, dir)
	if err != nil {
		return nil, err
	}
	result := &jobspec.BuildResult{
		Tree: tree.Digest(), Bytes: tree.Size(), Generation: report.Generation,
		Retriever: m.Retriever().Digest(), Provider: m.Provider(),
		Documents: report.Documents, Passages: report.Passages, Encoded: report.Encoded, Removed: report.Removed,
		SkippedCount: len(report.Skipped),
	}
	for _, skipped := range report.Skipped {
		result.Skipped = append(result.Skipped, jobspec.Skipped{Source: skipped.Source, Reason: skipped.Reason})
	}
	return result, nil
}

// unusable are the faults of a previous generation that a fresh build mends.
var unusable = []error{artifact.ErrNotFound, artifact.ErrCorrupt, knowledge.ErrNotIndex, knowledge.ErrDamaged, knowledge.ErrWrongRetriever}

// sync builds on the previous generation if there is one, and it can.
func (j *job) sync(ctx context.Context, dir, previous string, paths []string, opts knowledge.SyncOptions) (report *knowledge.Report, err error) {
	if previous != "" {
		if err = j.store.Download(ctx, previous, dir); err == nil {
			report, err = knowledge.Sync(ctx, dir, paths, opts)
		}
		if !slices.ContainsFunc(unusable, func(fault error) bool { return errors.Is(err, fault) }) {
			return report, err
		}
		j.log.Warn("encoding everything, as the previous generation cannot be used", "error", err)
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	return knowledge.Sync(ctx, dir, paths, opts)
}
