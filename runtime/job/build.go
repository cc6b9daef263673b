package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

// build does one step of bringing an index up to date.
func (j *job) build(ctx context.Context, spec *jobspec.Build) (*jobspec.BuildResult, error) {
	m, err := j.openModel(ctx, spec.Model)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	sources := make([]knowledge.Source, len(spec.Sources))
	for i, src := range spec.Sources {
		files, err := j.openSource(ctx, src)
		if err != nil {
			return nil, fmt.Errorf("source %s: %w", src.Name, err)
		}
		defer files.Close()
		sources[i] = knowledge.Source{Name: src.Name, Files: files, Reading: src.Reading}
	}

	result := &jobspec.BuildResult{Retriever: m.Retriever().Digest(), Provider: m.Provider()}
	return result, j.withIndex(ctx, starts(spec, j.Shard), func(x *index) error {
		tree, report, err := x.step(ctx, spec, sources, knowledge.SyncOptions{
			Retriever: m.Retriever(), Linker: m.Linker(), Assigner: m.Assigner(), Bits: spec.Bits, Shards: spec.Shards,
			Memory: j.Memory, Disk: j.Disk, Progress: j.progress.set, Fetch: x.files.Fetch,
		})
		if err != nil {
			return err
		}
		result.Tree, result.Bytes = tree.Digest(), tree.Size()
		if report != nil {
			j.log.Info("indexed", "provider", m.Provider(), "kernel", report.Kernel, "linking", report.Linking, "unfinished", report.Unfinished,
				"passages", report.Passages, "encoded", report.Encoded, "removed", report.Removed, "merged", report.Merged, "skipped", len(report.Skipped))
			describe(result, spec, report)
		}
		return nil
	})
}

// starts lists what a step can start from, the furthest on first. A shard takes
// no other's work, since its copy would be out of date.
func starts(spec *jobspec.Build, shard int) (all [][]string) {
	add := func(trees ...string) {
		if trees = slices.DeleteFunc(trees, func(tree string) bool { return tree == "" }); len(trees) > 0 {
			all = append(all, trees)
		}
	}
	if spec.Step == jobspec.StepEncode {
		if shard < len(spec.Parts) {
			add(spec.Parts[shard])
		}
		add(spec.Checkpoint)
		return all
	}
	add(append([]string{spec.Checkpoint}, spec.Parts...)...)
	if spec.Step == jobspec.StepFinish {
		return all
	}
	add(spec.Previous)
	return append(all, nil)
}

// step gives the state that it leaves. A shard has no report.
func (x *index) step(ctx context.Context, spec *jobspec.Build, sources []knowledge.Source, opts knowledge.SyncOptions) (tree *artifact.Tree, report *knowledge.Report, err error) {
	keep := x.checkpoint
	if spec.Step == jobspec.StepFinish {
		keep = x.push // it encodes nothing, and cannot resume from its own end
	} else {
		opts.Checkpoint = func(ctx context.Context) error { _, err := keep(ctx); return err }
	}
	switch spec.Step {
	case jobspec.StepEncode:
		err = knowledge.EncodeShard(ctx, x.dir, x.Shard, opts)
	case jobspec.StepFinish:
		report, err = knowledge.Finish(ctx, x.dir, opts)
	default:
		if report, err = knowledge.Sync(ctx, x.dir, sources, opts); err == nil {
			err = checkNotEmpty(report, spec.NotEmpty)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	x.progress.set("storing", 0, 0)
	tree, err = keep(ctx)
	return tree, report, err
}

func checkNotEmpty(report *knowledge.Report, names []string) error {
	for _, s := range report.Sources {
		if s.Passages == 0 && slices.Contains(names, s.Name) {
			return fmt.Errorf("%w: source %s has %d files and no text", knowledge.ErrEmptySource, s.Name, s.Files)
		}
	}
	return nil
}

func describe(r *jobspec.BuildResult, spec *jobspec.Build, report *knowledge.Report) {
	r.Generation, r.Pictures = report.Generation, report.Pictures
	r.Documents, r.Passages, r.Encoded, r.Removed = report.Documents, report.Passages, report.Encoded, report.Removed
	if report.Unfinished {
		r.Shards = spec.Shards
	}
	r.SkippedCount = len(report.Skipped)
	for _, skipped := range report.Skipped[:min(r.SkippedCount, jobspec.MaxListed)] {
		r.Skipped = append(r.Skipped, jobspec.Skipped{Source: skipped.Source, Reason: skipped.Reason})
	}
	revisions := map[string]string{}
	for _, src := range spec.Sources {
		revisions[src.Name] = src.Pinned()
	}
	for _, s := range report.Sources {
		revisions[s.Name] = cmp.Or(revisions[s.Name], jobspec.Revision(s.Revision))
		r.Sources = append(r.Sources, jobspec.Indexed{Name: s.Name, Revision: revisions[s.Name], Files: s.Files, Documents: s.Documents, Passages: s.Passages})
	}
	r.Read = jobspec.Identify(spec.Sources, revisions)
}
