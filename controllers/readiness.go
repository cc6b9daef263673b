package controllers

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
)

// readiness sets Ready, which says whether a request would be answered, and
// returns what is unsettled about the pods. deployed and released are the
// outcomes of the earlier steps.
func (p *serving) readiness(ctx context.Context, deployed, released error, promoted bool) error {
	status := &p.ep.Status
	pods := p.main.ready() + p.spare.ready()
	status.ReadyReplicas = &pods
	if status.Serving == nil {
		return deny(p.ep, v1alpha1.ConditionReady, released)
	}
	id := status.Serving.ID

	if p.answering() {
		p.setReady(v1alpha1.ReasonServing, "serving release "+id)
		return p.rollingOut()
	}
	if p.main.deployment == nil {
		return deny(p.ep, v1alpha1.ConditionReady, worst(deployed, waiting(v1alpha1.ReasonStarting, "starting a pod for release %s", id)))
	}
	// With nothing amiss upstream, the model and the knowledge bases vouch for the store.
	if released != nil {
		if ok, err := stored(ctx, p.store, status.Serving.Trees()...); err != nil {
			return err
		} else if !ok {
			return deny(p.ep, v1alpha1.ConditionReady,
				waiting(v1alpha1.ReasonArtifactLost, "the store has lost release %s, and no pod has it open", id).after(pollTrouble))
		}
	}
	if p.main.idle() {
		return p.resting(promoted)
	}
	return p.starting(ctx, promoted)
}

// answering reports whether some pod takes the Endpoint's requests.
func (p *serving) answering() bool {
	return p.main.ready() > 0 || p.spare.ready() > 0 && workload.Model(p.spare.deployment) == p.ep.Status.Serving.Model
}

func (p *serving) setReady(reason, message string) {
	setCondition(p.ep, v1alpha1.ConditionReady, metav1.ConditionTrue, reason, message)
}

// rollingOut reports on pods that have yet to join those that answer.
func (p *serving) rollingOut() error {
	d := p.main.deployment
	// A change of replicas alone leaves no old pod, and is no rollout.
	rolling := p.ep.Status.Previous != nil || d != nil && d.Status.Replicas > d.Status.UpdatedReplicas
	switch t := p.main.trouble; {
	case t != nil && rolling:
		return troubled(t, "the rollout is blocked")
	case t != nil && t.Lasting:
		return troubled(t, "serving with fewer pods")
	case t != nil:
		p.setReady(v1alpha1.ReasonServing, "serving release "+p.ep.Status.Serving.ID+"; "+t.Message)
	case rolling:
		return waiting(v1alpha1.ReasonRollingOut, "replacing the pods of Deployment %s", p.ep.Name)
	}
	return nil
}

// resting judges an Endpoint at zero replicas. That is healthy, unless its last
// pods failed and nothing has changed since.
func (p *serving) resting(promoted bool) error {
	failures := []string{v1alpha1.ReasonCrashLoop, v1alpha1.ReasonOutOfMemory, v1alpha1.ReasonCannotStart, v1alpha1.ReasonOpenFailed}
	last := condition(p.ep, v1alpha1.ConditionReady)
	if last != nil && slices.Contains(failures, last.Reason) && last.ObservedGeneration == p.ep.Generation && !promoted &&
		condition(p.ep, v1alpha1.ConditionStalled) != nil {
		return stalled(last.Reason, "%s", last.Message)
	}
	p.setReady(v1alpha1.ReasonIdle, "release "+p.ep.Status.Serving.ID+" is at zero pods; a request starts one")
	return nil
}

// starting judges an Endpoint that wants pods and has none ready. Waking from
// zero is part of being healthy.
func (p *serving) starting(ctx context.Context, promoted bool) error {
	id := p.ep.Status.Serving.ID
	if t := p.main.trouble; t != nil && !promoted {
		return deny(p.ep, v1alpha1.ConditionReady, troubled(t, "starting release "+id))
	}
	last := condition(p.ep, v1alpha1.ConditionReady)
	r, err := p.Gateways.Release(ctx, string(p.ep.UID), id)
	switch {
	case err == nil && r.Failed > 0:
		return deny(p.ep, v1alpha1.ConditionReady, openFailed(id, r.Error))
	case err != nil && (last == nil || last.Status != metav1.ConditionTrue):
		return deny(p.ep, v1alpha1.ConditionReady, noGateway(err))
	case last != nil && last.Status == metav1.ConditionTrue:
		p.setReady(v1alpha1.ReasonStarting, "starting a pod for release "+id)
		return nil
	}
	return deny(p.ep, v1alpha1.ConditionReady, waiting(v1alpha1.ReasonStarting, "starting a pod for release %s", id).after(pollProgress))
}

func openFailed(id, cause string) error {
	return stalled(v1alpha1.ReasonOpenFailed, "a pod cannot open release %s: %s", id, cause).after(pollProgress)
}

func noGateway(err error) error {
	return waiting(v1alpha1.ReasonNoGateway, "%v", err).after(pollProgress)
}
