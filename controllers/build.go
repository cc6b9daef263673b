package controllers

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// build brings the index for one bundle up to date. When the sources change
// during a build, its result is published and the next build follows.
func (p *indexing) build(ctx context.Context, bundle *v1alpha1.Bundle) error {
	status := &p.kb.Status
	t := task{
		owner: p.kb, store: p.store, job: p.Settings.BuildJob(p.kb, bundle, p.previous(bundle), p.sources),
		reason: v1alpha1.ReasonIndexing, doing: "indexing",
		inputs: status.Inputs, terms: []any{p.kb.Spec.Sources, p.kb.Spec.Build}, files: p.files,
	}
	index := status.IndexFor(bundle.Encoders)
	if index != nil {
		t.recorded = index.Inputs
	}
	if t.recorded == t.inputs {
		p.jobs[t.job.Name] = t.inputs
		return nil
	}
	p.jobs[t.job.Name] = ""

	if ok, err := stored(ctx, p.store, bundle.Digest); err != nil {
		return err
	} else if !ok {
		return waiting(v1alpha1.ReasonArtifactLost, "the store has lost the model; waiting for it to be imported again").after(pollTrouble)
	}
	result, inputs, err := p.run(ctx, t)
	if err != nil {
		return err
	}
	if result.Build.Retriever != bundle.Retriever {
		return stalled(v1alpha1.ReasonJobFailed, "Job %s built an index for another retriever; delete the Job to try again", t.job.Name)
	}
	if index == nil {
		status.Indexes = append(status.Indexes, v1alpha1.Index{})
		index = &status.Indexes[len(status.Indexes)-1]
	}
	*index = built(bundle.Encoders, inputs, result.Build)
	if inputs != t.inputs {
		return t.starting()
	}
	return nil
}

// previous is the generation to start from. One that was linked by another
// model still has the passages' vectors.
func (p *indexing) previous(bundle *v1alpha1.Bundle) string {
	if x := p.kb.Status.IndexFor(bundle.Encoders); x != nil {
		return x.Generation
	}
	for _, x := range p.kb.Status.Indexes {
		if x.Retriever == bundle.Retriever {
			return x.Generation
		}
	}
	return ""
}

func built(encoders v1alpha1.Encoders, inputs string, r *jobspec.BuildResult) v1alpha1.Index {
	x := v1alpha1.Index{
		Encoders: encoders, Generation: r.Tree, Inputs: inputs, Provider: r.Provider,
		Documents: int64(r.Documents), Passages: int64(r.Passages), Encoded: int64(r.Encoded), Removed: int64(r.Removed),
		SkippedCount: int64(r.SkippedCount), BuiltAt: metav1.Now(),
	}
	for _, s := range r.Skipped {
		x.Skipped = append(x.Skipped, v1alpha1.Skipped(s))
	}
	return x
}
