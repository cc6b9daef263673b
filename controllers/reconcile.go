package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// object is one of our three kinds.
type object interface {
	client.Object
	SharedStatus() *v1alpha1.Status
	Suspended() bool
}

// A reconciler runs what the kinds share around one kind's steps.
type reconciler[T object] struct {
	*operator
	// steps changes the status and returns why the object is not settled. It is
	// called for a suspended object too.
	steps func(context.Context, T) error
	// recheck is the time between passes that no event asks for, or zero.
	recheck func(T) time.Duration
	// written, if set, is told of each status that was stored.
	written func(before, after T)
}

// passTimeout frees a worker from a store or API server that hangs.
const passTimeout = 2 * time.Minute

func (r reconciler[T]) Reconcile(ctx context.Context, before T) (reconcile.Result, error) {
	if !before.GetDeletionTimestamp().IsZero() {
		return reconcile.Result{}, nil
	}
	obj := before.DeepCopyObject().(T)
	status := obj.SharedStatus()
	if request := clip(obj.GetAnnotations()[v1alpha1.ReconcileAnnotation]); request != "" && request != status.LastHandledReconcileAt && !obj.Suspended() {
		status.LastHandledReconcileAt = request
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionStalled)
	}
	passCtx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	outcome := r.steps(passCtx, obj)
	if ctx.Err() != nil {
		return reconcile.Result{}, nil
	}
	summarize(obj, outcome)

	if !equality.Semantic.DeepEqual(before, obj) {
		if err := r.client.Status().Update(ctx, obj); apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			return reconcile.Result{}, nil // the event of the newer version is on its way
		} else if err != nil {
			return reconcile.Result{}, err
		}
		r.announce(ctx, before, obj)
		if r.written != nil {
			r.written(before, obj)
		}
	}

	after := r.recheck(obj)
	if s := asSetback(outcome); s != nil {
		if wait := r.ticks(s.ticks); wait > 0 && (after == 0 || wait < after) {
			after = wait
		}
	} else if outcome != nil {
		return reconcile.Result{}, outcome
	}
	return reconcile.Result{RequeueAfter: after}, nil
}

func (o *operator) ticks(n float64) time.Duration { return time.Duration(n * float64(o.Tick)) }

// controllerOptions cap the backoff, so that a store that comes back is used soon.
func (o *operator) controllerOptions() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 4,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](o.Tick/4, o.ticks(pollTrouble)),
	}
}

// summarize sets the conditions that kstatus reads.
func summarize(obj object, outcome error) {
	status := obj.SharedStatus()
	status.ObservedGeneration = obj.GetGeneration()
	var s *setback
	if outcome != nil {
		s = describe(outcome)
	}
	for kind, holds := range map[string]bool{
		v1alpha1.ConditionReconciling: s != nil && !s.stalled,
		v1alpha1.ConditionStalled:     s != nil && s.stalled,
	} {
		if holds {
			setCondition(obj, kind, metav1.ConditionTrue, s.reason, s.message)
		} else {
			meta.RemoveStatusCondition(&status.Conditions, kind)
		}
	}
	switch ready := condition(obj, v1alpha1.ConditionReady); {
	case obj.Suspended() && (ready == nil || ready.Status != metav1.ConditionTrue):
		setCondition(obj, v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonSuspended, "reconciliation is suspended")
	case obj.Suspended():
		ready.ObservedGeneration = obj.GetGeneration()
	case ready == nil && s != nil:
		setCondition(obj, v1alpha1.ConditionReady, metav1.ConditionFalse, s.reason, s.message)
	}
}

func condition(obj object, kind string) *metav1.Condition {
	return meta.FindStatusCondition(obj.SharedStatus().Conditions, kind)
}

func setCondition(obj object, kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&obj.SharedStatus().Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: clip(message), ObservedGeneration: obj.GetGeneration(),
	})
}

// deny makes a condition false if outcome is a setback, and returns outcome.
// Other errors leave it alone: a store that is away for a moment breaks nothing.
func deny(obj object, kind string, outcome error) error {
	if s := asSetback(outcome); s != nil {
		setCondition(obj, kind, metav1.ConditionFalse, s.reason, s.message)
	}
	return outcome
}

// headline is the condition that says most about an object now.
func headline(obj object) metav1.Condition {
	for _, kind := range []string{v1alpha1.ConditionStalled, v1alpha1.ConditionReconciling, v1alpha1.ConditionReady} {
		if c := condition(obj, kind); c != nil {
			return *c
		}
	}
	return metav1.Condition{}
}

// announce records an event when an object enters a new state. Scaling between
// zero and more is no news. The log lacks the message, which may quote a question.
func (o *operator) announce(ctx context.Context, before, after object) {
	was, now := headline(before), headline(after)
	if was.Type == now.Type && (was.Reason == now.Reason || now.Type == v1alpha1.ConditionReady) {
		return
	}
	kind := corev1.EventTypeNormal
	if now.Type == v1alpha1.ConditionStalled {
		kind = corev1.EventTypeWarning
	}
	log.FromContext(ctx).Info("new state", "condition", now.Type, "reason", now.Reason)
	o.events.Eventf(after, nil, kind, now.Reason, "Reconcile", "%s", now.Message)
}

// awaited is the setback of an object that needs what dependency has not made yet.
func awaited(kind string, dependency object) error {
	name := dependency.GetName()
	if dependency.Suspended() {
		return waiting(v1alpha1.ReasonWaiting, "%s %q is suspended", kind, name)
	}
	c := headline(dependency)
	switch {
	case c.ObservedGeneration != dependency.GetGeneration():
	case c.Type == v1alpha1.ConditionStalled:
		return stalled(v1alpha1.ReasonDependencyFailed, "%s %q has failed: %s", kind, name, c.Message)
	case c.Reason == v1alpha1.ReasonMissingReference:
		return waiting(v1alpha1.ReasonWaiting, "waiting for %s %q: %s", kind, name, c.Message)
	}
	return waiting(v1alpha1.ReasonWaiting, "waiting for %s %q", kind, name)
}
