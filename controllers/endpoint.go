package controllers

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/rollout"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/artifact"
)

func (o *operator) watchEndpoints(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.Endpoint{}).
		Owns(&appsv1.Deployment{}).
		Owns(&batchv1.Job{}).
		Watches(&corev1.Pod{}, jobOwner("gate")).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(endpointOfPod)).
		Watches(&v1alpha1.UniRVQAModel{}, o.endpointsWhere(func(ep *v1alpha1.Endpoint, model string) bool { return ep.Spec.ModelRef.Name == model })).
		Watches(&v1alpha1.KnowledgeBase{}, o.endpointsWhere(searches)).
		WatchesMetadata(metadataOf("ConfigMap"), o.endpointsWhere(func(ep *v1alpha1.Endpoint, configMap string) bool {
			return ep.Spec.Gate != nil && reads(&ep.Spec.Gate.Files, configMap)
		})).
		WithOptions(o.controllerOptions()).
		Complete(reconcile.AsReconciler(o.client, reconciler[*v1alpha1.Endpoint]{
			operator: o, steps: o.serve, recheck: o.recheckEndpoint, written: o.announcePromotion,
		}))
}

func endpointOfPod(_ context.Context, pod client.Object) []reconcile.Request {
	if name := pod.GetLabels()[v1alpha1.EndpointLabel]; name != "" {
		return []reconcile.Request{request(pod.GetNamespace(), name)}
	}
	return nil
}

func (o *operator) endpointsWhere(uses func(*v1alpha1.Endpoint, string) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		var list v1alpha1.EndpointList
		o.neighbours(ctx, changed.GetNamespace(), &list)
		for i := range list.Items {
			if ep := &list.Items[i]; uses(ep, changed.GetName()) {
				requests = append(requests, request(ep.Namespace, ep.Name))
			}
		}
		return requests
	})
}

// recheckEndpoint polls for what sends no event. Secrets are not watched,
// because the right to watch them is the right to list them all.
func (o *operator) recheckEndpoint(ep *v1alpha1.Endpoint) time.Duration {
	switch ready := condition(ep, v1alpha1.ConditionReady); {
	case ready != nil && ready.Reason == v1alpha1.ReasonStarting && !ep.Suspended():
		return o.ticks(pollProgress)
	case ep.Spec.Auth.APIKeySecretRef != nil:
		return o.ticks(pollKeys)
	case ep.Spec.Release != "":
		return o.ticks(pollStore)
	}
	return 0
}

func (o *operator) announcePromotion(before, after *v1alpha1.Endpoint) {
	if was, now := before.Status.Serving, after.Status.Serving; now != nil && (was == nil || was.ID != now.ID) {
		o.events.Eventf(after, nil, corev1.EventTypeNormal, v1alpha1.ReasonPromoted, "Promote "+now.ID, "release %s is serving", now.ID)
	}
}

// serving is one pass over an Endpoint.
type serving struct {
	*operator
	ep    *v1alpha1.Endpoint
	store *artifact.Client
	// main and spare are the Deployments NAME and NAME-candidate.
	main, spare track
}

func (o *operator) serve(ctx context.Context, ep *v1alpha1.Endpoint) error {
	// A revoked key must stop working whatever else is wrong or suspended.
	keys := o.admitKeys(ctx, ep)
	if ep.Suspended() {
		rollout.Hold(&ep.Status) // nobody would judge a canary
		setCondition(ep, v1alpha1.ConditionUpToDate, metav1.ConditionUnknown, v1alpha1.ReasonSuspended, "reconciliation is suspended")
		return keys
	}
	store, err := o.storeIn(ctx, ep.Namespace)
	if err != nil {
		return err
	}
	ep.Status.URL = o.Settings.GatewayURL + "/" + ep.Namespace + "/" + ep.Name

	p := &serving{operator: o, ep: ep, store: store}
	written := ep.Status.Serving
	deployed := p.deploy(ctx)
	if deployed != nil && asSetback(deployed) == nil {
		return deployed
	}
	released := p.release(ctx)
	ready := p.readiness(ctx, deployed, released, ep.Status.Serving != written)
	return worst(deployed, released, ready, keys)
}

// admitKeys publishes digests of the API keys, so that the gateway needs no
// right to Secrets.
func (o *operator) admitKeys(ctx context.Context, ep *v1alpha1.Endpoint) error {
	ref := ep.Spec.Auth.APIKeySecretRef
	if ref == nil {
		ep.Status.APIKeys = nil
		return nil
	}
	var secret corev1.Secret
	err := o.live.Get(ctx, client.ObjectKey{Namespace: ep.Namespace, Name: ref.Name}, &secret)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	ep.Status.APIKeys = nil
	if err != nil {
		return missing(err, "Secret", ref.Name)
	}
	const most = 1000 // keeps the status well under the API server's limit
	if len(secret.Data) > most {
		return stalled(v1alpha1.ReasonInvalidReference, "Secret %q has %d API keys; the limit is %d", ref.Name, len(secret.Data), most)
	}
	digests, err := signing.Digests(o.Key, string(ep.UID), secret.Data)
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		ep.Status.APIKeys = append(ep.Status.APIKeys, v1alpha1.APIKey{Name: name, Digest: digests[name]})
	}
	if err != nil {
		return stalled(v1alpha1.ReasonInvalidReference, "Secret %q: %v", ref.Name, err)
	}
	return nil
}
