package controllers

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	events "sigs.k8s.io/controller-runtime/pkg/source"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/source"
)

var fluxSources = schema.GroupVersion{Group: "source.toolkit.fluxcd.io", Version: "v1"}

// fluxWatches starts the watch of a kind only once a KnowledgeBase names it and
// the cluster has it. So Flux may be absent, or come later.
type fluxWatches struct {
	controller controller.Controller
	cache      cache.Cache
	started    sync.Map
}

func (o *operator) watchFlux(kind string) error {
	if _, started := o.flux.started.LoadOrStore(kind, true); started {
		return nil
	}
	obj := &metav1.PartialObjectMetadata{}
	obj.SetGroupVersionKind(fluxSources.WithKind(kind))
	return o.flux.controller.Watch(events.Kind[client.Object](o.flux.cache, obj, o.knowledgeBasesWhere(func(kb *v1alpha1.KnowledgeBase, changed client.Object) bool {
		return slices.ContainsFunc(kb.Spec.Sources, func(s v1alpha1.Source) bool {
			return s.Flux != nil && s.Flux.Kind == kind && s.Flux.Name == changed.GetName()
		})
	})))
}

// fluxArtifact reads where a Flux source's files lie. Only a Job fetches them.
func (p *indexing) fluxArtifact(ctx context.Context, ref *v1alpha1.FluxSource) (*source.Archive, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(fluxSources.WithKind(ref.Kind))
	err := p.live.Get(ctx, client.ObjectKey{Namespace: p.kb.Namespace, Name: ref.Name}, obj)
	if meta.IsNoMatchError(err) {
		return nil, waiting(v1alpha1.ReasonMissingReference, "%s %q does not exist: the cluster lacks Flux's %s", ref.Kind, ref.Name, fluxSources).after(pollTrouble)
	} else if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if err := p.watchFlux(ref.Kind); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, missing(err, ref.Kind, ref.Name)
	}

	var status struct {
		Artifact   *source.Archive
		Conditions []metav1.Condition
	}
	data, _ := json.Marshal(obj.Object["status"]) // it came from JSON
	if err := json.Unmarshal(data, &status); err != nil {
		return nil, stalled(v1alpha1.ReasonInvalidReference, "the status of %s %q: %v", ref.Kind, ref.Name, err)
	}
	switch ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); {
	case ready != nil && ready.Status == metav1.ConditionFalse:
		return nil, stalled(jobspec.ReasonSourceFailed, "%s %q has failed, so nothing is built or deleted: %s", ref.Kind, ref.Name, ready.Message)
	case status.Artifact == nil:
		return nil, waiting(v1alpha1.ReasonWaiting, "%s %q has no artifact yet", ref.Kind, ref.Name)
	}
	return status.Artifact, nil
}
