package controllers

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// remove deletes exactly the object that was read, with its pods.
func (o *operator) remove(ctx context.Context, obj client.Object) error {
	if !obj.GetDeletionTimestamp().IsZero() {
		return nil
	}
	err := o.client.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground), client.Preconditions{UID: new(obj.GetUID())})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// refused makes a setback of the API server's refusal of a workload, whose
// cause is in the user's pod settings or in a policy.
func refused(err error, what string) error {
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return stalled(v1alpha1.ReasonCannotStart, "%s was refused: %v", what, err).after(pollStore)
	}
	return fmt.Errorf("writing %s: %w", what, err)
}

func request(namespace, name string) reconcile.Request {
	return reconcile.Request{Namespace: namespace, Name: name}
}

// jobOwner wakes the owner of a pod that belongs to a Job of one kind.
func jobOwner(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, pod client.Object) []reconcile.Request {
		if labels := pod.GetLabels(); labels[v1alpha1.JobLabel] == kind {
			return []reconcile.Request{request(pod.GetNamespace(), labels[v1alpha1.OwnerLabel])}
		}
		return nil
	})
}

// neighbours fills list with a namespace's objects straight from the cache, for
// a caller that changes none of them and cannot fail.
func (o *operator) neighbours(ctx context.Context, namespace string, list client.ObjectList) {
	if err := o.client.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "listing cached objects", "namespace", namespace)
	}
}
