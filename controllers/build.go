package controllers

import (
	"cmp"
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// build brings the index for one bundle up to date, by one Job or, with shards, by
// three in turn. When the sources change during a build, its result is published
// and the next build follows.
func (p *indexing) build(ctx context.Context, bundle *v1alpha1.Bundle) error {
	status, name := &p.kb.Status, workload.BuildJobName(p.kb, bundle.Encoders)
	index := status.IndexFor(bundle.Encoders)
	if index != nil && index.Inputs == status.Inputs {
		p.jobs[name] = status.Inputs
		p.endBuild(bundle.Encoders)
		return nil
	}
	p.jobs[name] = ""
	if ok, err := stored(ctx, p.store, bundle.Digest); err != nil {
		return err
	} else if !ok {
		return waiting(v1alpha1.ReasonArtifactLost, "the store has lost the model; waiting for it to be imported again").after(pollTrouble)
	}

	b, terms := p.buildOf(bundle.Encoders), workload.Fingerprint(p.kb.Spec.Sources, p.kb.Spec.Build)
	if b.Sharded != nil && b.Sharded.Terms != terms {
		b.Sharded = nil
	}
	t := p.nextStep(bundle, b, terms)
	if index != nil {
		t.recorded = index.Inputs
	}
	result, inputs, err := p.run(ctx, t)
	if s := asSetback(err); s != nil && s.stalled && b.Sharded != nil && b.Sharded.Inputs != status.Inputs {
		b.Sharded = nil // newer sources may mend what failed
		return t.starting()
	} else if err != nil {
		return err
	}

	r := result.Build
	if r.Retriever != bundle.Retriever {
		return stalled(v1alpha1.ReasonJobFailed, "Job %s built an index for another retriever; delete the Job to try again", name)
	}
	switch sharded := b.Sharded; {
	case sharded == nil && r.Shards > 0:
		b.Checkpoint, b.Parts = r.Tree, nil
		b.Sharded = &v1alpha1.ShardedBuild{Shards: int32(r.Shards), Terms: terms, Inputs: inputs, Read: r.Read, Provider: r.Provider}
		return t.starting()
	case sharded != nil && !sharded.Encoded:
		sharded.Encoded = true
		return t.starting()
	case sharded != nil:
		inputs, r.Read, r.Provider = sharded.Inputs, sharded.Read, sharded.Provider
	}
	p.publish(bundle.Encoders, inputs, r)
	if inputs != status.Inputs {
		return t.starting()
	}
	return nil
}

// nextStep gives the task that takes a build on. The steps share a Job's name, so
// their inputs and terms tell them apart.
func (p *indexing) nextStep(bundle *v1alpha1.Bundle, b *v1alpha1.Build, terms string) task {
	t := task{
		owner: p.kb, store: p.store, reason: v1alpha1.ReasonIndexing, doing: "indexing",
		observe:  func(ctx context.Context, job *batchv1.Job) error { return p.follow(ctx, b, job) },
		progress: func(now jobspec.Progress) { b.Stage, b.Done, b.Total = now.Stage, int64(now.Done), int64(now.Total) },
	}
	b.Stage, b.Done, b.Total = "", 0, 0
	work := jobspec.Build{Model: bundle.Digest, Checkpoint: b.Checkpoint, Parts: b.Parts}
	if sharded := b.Sharded; sharded == nil {
		work.Previous, work.Sources, work.Shards = p.previous(bundle), p.sources, int(p.kb.Spec.Build.Shards)
		for i, s := range p.kb.Status.Sources {
			if s.Passages > 0 && !p.kb.Spec.Sources[i].AllowEmpty {
				work.NotEmpty = append(work.NotEmpty, s.Name)
			}
		}
		t.inputs, t.terms, t.files = p.kb.Status.Inputs, terms, p.files
	} else {
		if work.Step, work.Shards = jobspec.StepEncode, int(sharded.Shards); sharded.Encoded {
			work.Step = jobspec.StepFinish
		}
		t.inputs = sharded.Inputs + "-" + work.Step
		t.terms = []string{terms, t.inputs}
	}
	t.job, t.eager = p.Settings.BuildJob(p.kb, bundle, work), work.Step != jobspec.StepEncode
	return t
}

// follow takes a Job's checkpoints into the status, from which collection spares
// them and the next Job resumes.
func (p *indexing) follow(ctx context.Context, b *v1alpha1.Build, job *batchv1.Job) error {
	checkpoints, err := records[jobspec.Checkpoint](ctx, p.store, job, artifact.Checkpoint)
	if err != nil {
		return err
	}
	for shard, c := range checkpoints {
		switch {
		case c == nil || artifact.CheckDigest(c.Tree) != nil:
		case len(checkpoints) == 1:
			b.Checkpoint, b.Parts = c.Tree, nil
		default:
			if len(b.Parts) != len(checkpoints) {
				b.Parts = make([]string, len(checkpoints))
			}
			b.Parts[shard] = c.Tree
		}
	}
	return nil
}

func (p *indexing) buildOf(encoders v1alpha1.Encoders) *v1alpha1.Build {
	status := &p.kb.Status
	i := slices.IndexFunc(status.Builds, func(b v1alpha1.Build) bool { return b.Encoders == encoders })
	if i < 0 {
		i, status.Builds = len(status.Builds), append(status.Builds, v1alpha1.Build{Encoders: encoders})
	}
	return &status.Builds[i]
}

func (p *indexing) endBuild(encoders v1alpha1.Encoders) {
	p.kb.Status.Builds = slices.DeleteFunc(p.kb.Status.Builds, func(b v1alpha1.Build) bool { return b.Encoders == encoders })
}

// previous is the generation to start from. One that was linked by another
// model still has the passages' vectors.
func (p *indexing) previous(bundle *v1alpha1.Bundle) string {
	if x := p.kb.Status.IndexFor(bundle.Encoders); x != nil {
		return cmp.Or(x.Base, x.Generation)
	}
	for _, x := range p.kb.Status.Indexes {
		if x.Retriever == bundle.Retriever {
			return cmp.Or(x.Base, x.Generation)
		}
	}
	return ""
}

func (p *indexing) publish(encoders v1alpha1.Encoders, inputs string, r *jobspec.BuildResult) {
	x := v1alpha1.Index{
		Encoders: encoders, Generation: r.Tree, ID: r.Generation, Base: r.Tree, Inputs: inputs, Read: r.Read, Provider: r.Provider,
		Documents: int64(r.Documents), Passages: int64(r.Passages), Pictures: int64(r.Pictures), Size: r.Bytes,
		Encoded: int64(r.Encoded), Removed: int64(r.Removed), SkippedCount: int64(r.SkippedCount), BuiltAt: metav1.Now(),
	}
	for _, s := range r.Skipped {
		x.Skipped = append(x.Skipped, v1alpha1.Skipped(s))
	}
	for _, s := range r.Sources {
		x.Sources = append(x.Sources, v1alpha1.IndexedSource{
			Name: s.Name, Revision: s.Revision, Files: int64(s.Files), Documents: int64(s.Documents), Passages: int64(s.Passages),
		})
		if seen := entry(p.kb.Status.Sources, s.Name); seen != nil {
			seen.Passages = int64(s.Passages)
		}
	}
	p.endBuild(encoders)
	old := p.kb.Status.IndexFor(encoders)
	if old == nil {
		p.kb.Status.Indexes = append(p.kb.Status.Indexes, x)
		return
	}
	if x.ID != "" && x.ID == old.ID {
		x.Generation = old.Generation
	}
	*old = x
}
