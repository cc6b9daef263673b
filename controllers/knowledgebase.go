package controllers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/rollout"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

func (o *operator) watchKnowledgeBases(mgr manager.Manager) (err error) {
	o.flux.cache = mgr.GetCache()
	o.flux.controller, err = builder.ControllerManagedBy(mgr).
		For(&v1alpha1.KnowledgeBase{}).
		Owns(&batchv1.Job{}).
		Watches(&corev1.Pod{}, jobOwner("check")).
		Watches(&corev1.Pod{}, jobOwner("build")).
		Watches(&v1alpha1.UniRVQAModel{}, o.knowledgeBasesWhere(func(*v1alpha1.KnowledgeBase, client.Object) bool { return true })).
		Watches(&v1alpha1.Endpoint{}, o.knowledgeBasesWhere(func(kb *v1alpha1.KnowledgeBase, ep client.Object) bool {
			return searches(ep.(*v1alpha1.Endpoint), kb.Name)
		}), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesMetadata(metadataOf("ConfigMap"), o.knowledgeBasesWhere(func(kb *v1alpha1.KnowledgeBase, cm client.Object) bool {
			return slices.ContainsFunc(kb.Spec.Sources, func(s v1alpha1.Source) bool { return reads(&s.Files, cm.GetName()) })
		})).
		WithOptions(o.controllerOptions()).
		Build(reconcile.AsReconciler(o.client, reconciler[*v1alpha1.KnowledgeBase]{
			operator: o,
			steps: func(ctx context.Context, kb *v1alpha1.KnowledgeBase) error {
				if kb.Suspended() {
					return nil
				}
				return deny(kb, v1alpha1.ConditionReady, o.index(ctx, kb))
			},
			recheck: o.recheckKnowledgeBase,
		}))
	return err
}

func (o *operator) knowledgeBasesWhere(affected func(*v1alpha1.KnowledgeBase, client.Object) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		var list v1alpha1.KnowledgeBaseList
		o.neighbours(ctx, changed.GetNamespace(), &list)
		for i := range list.Items {
			if kb := &list.Items[i]; affected(kb, changed) {
				requests = append(requests, request(kb.Namespace, kb.Name))
			}
		}
		return requests
	})
}

func searches(ep *v1alpha1.Endpoint, knowledgeBase string) bool {
	return slices.Contains(ep.Spec.KnowledgeBaseRefs, v1alpha1.Reference{Name: knowledgeBase})
}

func reads(files *v1alpha1.Files, configMap string) bool {
	return files.ConfigMap != nil && files.ConfigMap.Name == configMap
}

// indexing is one pass over a KnowledgeBase.
type indexing struct {
	*operator
	kb    *v1alpha1.KnowledgeBase
	store *artifact.Client

	sources []jobspec.Source
	files   []map[string][]byte
	// jobs has the name of each Job that is still of use, and the inputs that it
	// must have to stay; "" for any.
	jobs map[string]string
}

func (o *operator) index(ctx context.Context, kb *v1alpha1.KnowledgeBase) error {
	store, err := o.storeIn(ctx, kb.Namespace)
	if err != nil {
		return err
	}
	p := &indexing{operator: o, kb: kb, store: store, jobs: map[string]string{}}
	seen, checking := p.see(ctx)
	if !seen {
		if asSetback(checking) != nil {
			kb.Status.Inputs = ""
		}
		return checking
	}
	d, err := p.demand(ctx)
	if err != nil {
		return err
	}
	if err := p.forgetLost(ctx); err != nil {
		return err
	}

	var outcomes []error
	for _, bundle := range d.bundles {
		outcomes = append(outcomes, p.build(ctx, bundle))
	}
	if !d.incomplete {
		p.forgetUnused(d)
		outcomes = append(outcomes, o.pruneJobs(ctx, kb, "build", func(job *batchv1.Job) bool {
			inputs, ok := p.jobs[job.Name]
			return ok && strings.HasPrefix(job.Annotations[inputsAnnotation], inputs)
		}))
	}
	if err := worst(slices.Concat(outcomes, d.waits, []error{checking})...); err != nil {
		return err
	}

	reason, message := v1alpha1.ReasonUnused, "no model uses it yet; set modelRef, or name it in an Endpoint"
	if len(d.bundles) > 0 {
		reason, message = v1alpha1.ReasonSucceeded, indexSummary(kb.Status.IndexFor(d.bundles[0].Encoders))
	}
	setCondition(kb, v1alpha1.ConditionReady, metav1.ConditionTrue, reason, message)
	return nil
}

func indexSummary(x *v1alpha1.Index) string {
	summary := fmt.Sprintf("%d passages, %d encoded by the last build", x.Passages, x.Encoded)
	if i := slices.IndexFunc(x.Sources, func(s v1alpha1.IndexedSource) bool { return s.Files == 0 }); i >= 0 {
		summary += fmt.Sprintf("; source %s has no files", x.Sources[i].Name)
	}
	if len(x.Skipped) > 0 {
		summary += fmt.Sprintf("; %d skipped, first %s: %s", x.SkippedCount, x.Skipped[0].Source, x.Skipped[0].Reason)
	}
	return summary
}

// demand is what a KnowledgeBase's users need of it.
type demand struct {
	// bundles has one for each set of encoders, modelRef's first.
	bundles []*v1alpha1.Bundle
	// released holds the trees of listed releases. Their indexes are kept as
	// they are, so that going back to a model encodes only what has changed.
	released map[string]bool
	// incomplete says that some user's model has no bundle, and waits why that
	// concerns the KnowledgeBase.
	incomplete bool
	waits      []error
}

func (p *indexing) demand(ctx context.Context) (*demand, error) {
	var endpoints v1alpha1.EndpointList
	if err := p.client.List(ctx, &endpoints, client.InNamespace(p.kb.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	d := &demand{released: map[string]bool{}}
	var models []string
	for i := range endpoints.Items {
		if ep := &endpoints.Items[i]; searches(ep, p.kb.Name) {
			models = append(models, ep.Spec.ModelRef.Name)
			for _, tree := range rollout.Trees(&ep.Status) {
				d.released[tree] = true
			}
		}
	}
	slices.Sort(models)
	models = slices.Compact(models)
	own := p.kb.Spec.ModelRef
	if own != nil {
		models = slices.Insert(models, 0, own.Name)
	}

	var others []error
	for i, name := range models {
		bundle, err := p.bundleOf(ctx, p.kb.Namespace, name)
		switch {
		case err != nil && asSetback(err) == nil:
			return nil, err
		case bundle == nil && i == 0 && own != nil:
			d.incomplete, d.waits = true, append(d.waits, err)
		case bundle == nil:
			d.incomplete, others = true, append(others, err)
		case !slices.ContainsFunc(d.bundles, func(b *v1alpha1.Bundle) bool { return b.Encoders == bundle.Encoders }):
			d.bundles = append(d.bundles, bundle)
		}
	}
	// One Endpoint's broken model is no fault of a KnowledgeBase that serves others.
	if len(d.bundles) == 0 {
		d.waits = append(d.waits, others...)
	}
	return d, nil
}

func (p *indexing) forgetLost(ctx context.Context) error {
	status := &p.kb.Status
	trees := status.Trees()
	if len(trees) == 0 {
		return nil
	}
	lost, err := p.store.Missing(ctx, trees...)
	if err != nil {
		return err
	}
	isLost := func(tree string) bool { return slices.Contains(lost, tree) }
	status.Indexes = slices.DeleteFunc(status.Indexes, func(x v1alpha1.Index) bool { return isLost(x.Generation) })
	for i := range status.Indexes {
		if x := &status.Indexes[i]; isLost(x.Base) {
			x.Base = ""
		}
	}
	status.Builds = slices.DeleteFunc(status.Builds, func(b v1alpha1.Build) bool { return isLost(b.Checkpoint) || slices.ContainsFunc(b.Parts, isLost) })
	return nil
}

// forgetUnused also puts the indexes in the order of demand, since kubectl
// shows the first.
func (p *indexing) forgetUnused(d *demand) {
	rank := func(encoders v1alpha1.Encoders) int {
		if i := slices.IndexFunc(d.bundles, func(b *v1alpha1.Bundle) bool { return b.Encoders == encoders }); i >= 0 {
			return i
		}
		return len(d.bundles)
	}
	status := &p.kb.Status
	status.Indexes = slices.DeleteFunc(status.Indexes, func(x v1alpha1.Index) bool { return rank(x.Encoders) == len(d.bundles) && !d.released[x.Generation] })
	slices.SortStableFunc(status.Indexes, func(a, b v1alpha1.Index) int { return rank(a.Encoders) - rank(b.Encoders) })
	status.Builds = slices.DeleteFunc(status.Builds, func(b v1alpha1.Build) bool { return rank(b.Encoders) == len(d.bundles) })
}
