package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/rollout"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/artifact"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// watchDeletions collects at start, soon after one of our objects is deleted,
// and at intervals.
func (o *operator) watchDeletions(mgr manager.Manager) error {
	soon := func(q queue) { q.AddAfter(request("", "store"), o.ticks(2)) }
	deleted := handler.Funcs{DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q queue) { soon(q) }}
	return builder.ControllerManagedBy(mgr).Named("collector").
		WatchesRawSource(source.Func(func(_ context.Context, q queue) error { soon(q); return nil })).
		Watches(&v1alpha1.UniRVQAModel{}, deleted).
		Watches(&v1alpha1.KnowledgeBase{}, deleted).
		Watches(&v1alpha1.Endpoint{}, deleted).
		WithOptions(o.controllerOptions()).
		Complete(reconcile.Func(o.collect))
}

// collect reads past the cache, and reads the store first: whatever is stored
// then has an owner that the later lists must show.
func (o *operator) collect(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	uids, err := o.Store.Namespaces(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	namespaces := metav1.PartialObjectMetadataList{TypeMeta: metadataOf("NamespaceList").TypeMeta}
	if err := o.live.List(ctx, &namespaces); err != nil {
		return reconcile.Result{}, err
	}
	names := map[string]string{}
	for _, ns := range namespaces.Items {
		names[string(ns.UID)] = ns.Name
	}

	next := float64(pollCollection)
	var errs []error
	for _, uid := range uids {
		store := o.Store.In(uid)
		switch name, exists := names[uid]; {
		case !exists:
			errs = append(errs, store.RemoveAll(ctx))
		case len(o.Namespaces) == 0 || slices.Contains(o.Namespaces, name):
			draining, err := o.collectIn(ctx, name, store)
			if err != nil {
				errs = append(errs, fmt.Errorf("collecting in namespace %s: %w", name, err))
			}
			if draining {
				next = pollProgress
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: o.ticks(next)}, nil
}

// collectIn removes what a namespace no longer needs. It reports draining if
// only pods and Jobs on their way out stand before the removal of everything.
func (o *operator) collectIn(ctx context.Context, namespace string, store *artifact.Client) (draining bool, err error) {
	var (
		models    v1alpha1.UniRVQAModelList
		bases     v1alpha1.KnowledgeBaseList
		endpoints v1alpha1.EndpointList
		jobs      batchv1.JobList
		pods      corev1.PodList
	)
	in, ours := client.InNamespace(namespace), client.MatchingLabels{v1alpha1.ManagedByLabel: v1alpha1.ManagedBy}
	// An artifact passes from a Job to a model or knowledge base to an Endpoint,
	// and the lists follow in that order so as not to miss one on its way.
	if err := errors.Join(o.live.List(ctx, &jobs, in, ours), o.live.List(ctx, &models, in), o.live.List(ctx, &bases, in),
		o.live.List(ctx, &endpoints, in), o.live.List(ctx, &pods, in, ours)); err != nil {
		return false, err
	}
	owners := len(models.Items) + len(bases.Items) + len(endpoints.Items)
	if owners+len(jobs.Items)+len(pods.Items) == 0 {
		return false, store.RemoveAll(ctx)
	}

	roots := workloadRoots(jobs.Items, pods.Items)
	for _, m := range models.Items {
		if m.Status.Bundle != nil {
			roots.Trees = append(roots.Trees, m.Status.Bundle.Digest)
		}
	}
	for _, kb := range bases.Items {
		roots.Trees = append(roots.Trees, kb.Status.Trees()...)
	}
	for i := range endpoints.Items {
		roots.Trees = append(roots.Trees, rollout.Trees(&endpoints.Items[i].Status)...)
	}
	slices.Sort(roots.Trees)
	roots.Trees = slices.Compact(roots.Trees)

	collected, err := store.Collect(ctx, roots)
	if collected.Removed > 0 {
		log.FromContext(ctx).Info("collected artifacts", "in", namespace, "objects", collected.Removed, "bytes", collected.RemovedBytes)
	}
	return owners == 0, err
}

func workloadRoots(jobs []batchv1.Job, pods []corev1.Pod) artifact.Roots {
	var roots artifact.Roots
	for i := range jobs {
		job := &jobs[i]
		roots.Jobs = append(roots.Jobs, string(job.UID))
		if spec, err := workload.JobSpec(job); err == nil && workload.JobEnd(job) == nil {
			roots.Trees = append(roots.Trees, spec.Trees()...)
		}
	}
	for _, pod := range pods {
		if model := pod.Annotations[v1alpha1.ModelAnnotation]; artifact.CheckDigest(model) == nil {
			roots.Trees = append(roots.Trees, model)
		}
	}
	return roots
}
