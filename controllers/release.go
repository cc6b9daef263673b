package controllers

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/rollout"
	"unirvqa.io/unirvqa/controllers/workload"
)

// release moves the Endpoint toward the release that its spec asks for, and
// sets UpToDate.
func (p *serving) release(ctx context.Context) error {
	newest, behind := p.newest(ctx)
	if behind != nil && asSetback(behind) == nil {
		return behind
	}
	want := newest
	if pin := p.ep.Spec.Release; pin != "" {
		want, behind = p.pinned(ctx, pin)
		if behind != nil && asSetback(behind) == nil {
			return behind
		}
	}
	if err := worst(p.advance(ctx, want), behind); err != nil {
		return deny(p.ep, v1alpha1.ConditionUpToDate, err)
	}

	switch id := p.ep.Status.Serving.ID; {
	case newest != nil && newest.ID == id:
		setCondition(p.ep, v1alpha1.ConditionUpToDate, metav1.ConditionTrue, v1alpha1.ReasonSucceeded, "release "+id+" is the newest")
	case p.ep.Spec.Release != "":
		setCondition(p.ep, v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonPinned,
			"spec.release holds the Endpoint on "+id+", which lacks the newest model, knowledge or settings")
	}
	return nil
}

// newest returns the release of all that has been built so far, or nil if a
// part is lacking. The setback says what is still to come.
func (p *serving) newest(ctx context.Context) (*v1alpha1.Release, error) {
	bundle, err := p.bundleOf(ctx, p.ep.Namespace, p.ep.Spec.ModelRef.Name)
	waits := []error{err}
	var generations []v1alpha1.Generation
	for _, ref := range p.ep.Spec.KnowledgeBaseRefs {
		var kb v1alpha1.KnowledgeBase
		if err := p.client.Get(ctx, client.ObjectKey{Namespace: p.ep.Namespace, Name: ref.Name}, &kb); err != nil {
			waits = append(waits, missing(err, "KnowledgeBase", ref.Name))
			continue
		}
		if bundle == nil {
			continue
		}
		index := kb.Status.IndexFor(bundle.Encoders)
		if index != nil {
			generations = append(generations, v1alpha1.Generation{KnowledgeBase: ref.Name, Digest: index.Generation})
		}
		if index == nil || !kb.Suspended() && (index.Inputs != kb.Status.Inputs || kb.Status.ObservedGeneration != kb.Generation) {
			waits = append(waits, awaited("KnowledgeBase", &kb))
		}
	}
	if bundle == nil || len(generations) < len(p.ep.Spec.KnowledgeBaseRefs) {
		return nil, worst(waits...)
	}
	r, err := rollout.New(bundle, generations, p.ep.Spec.Retrieval)
	return r, worst(append(waits, err)...)
}

// pinned never puts another release in the place of one that is lost.
func (p *serving) pinned(ctx context.Context, id string) (*v1alpha1.Release, error) {
	past := rollout.Past(&p.ep.Status, id)
	if past == nil {
		return nil, stalled(v1alpha1.ReasonUnknownPin, "spec.release is %q, which status.history does not list", id)
	}
	if ok, err := stored(ctx, p.store, past.Trees()...); err != nil {
		return nil, err
	} else if !ok {
		return nil, stalled(v1alpha1.ReasonArtifactLost, "the store has lost the pinned release %s; pin another, or remove spec.release", id)
	}
	return past.Release.DeepCopy(), nil
}

// advance takes the trial of want one step on. It returns nil once want serves,
// or if want is nil.
func (p *serving) advance(ctx context.Context, want *v1alpha1.Release) error {
	status := &p.ep.Status
	if rollout.Choose(status, want, p.ep.Spec.Release != ""); status.Trial == nil {
		return p.pruneJobs(ctx, p.ep, "gate", func(job *batchv1.Job) bool { return workload.JobEnd(job) != nil })
	}

	tried := status.Trial.Release.ID
	err := p.try(ctx)
	if err == nil {
		rollout.Promote(status, metav1.Now())
	} else if s := asSetback(err); s == nil || !s.stalled && s.reason != v1alpha1.ReasonArtifactLost {
		return err
	}
	if tried == want.ID {
		return err
	}
	// The trial of older knowledge is over, one way or the other.
	rollout.Begin(status, want)
	return waiting(v1alpha1.ReasonOpening, "release %s is next", want.ID)
}
