package controllers

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
)

// A track is the state of one of an Endpoint's Deployments.
type track struct {
	// deployment is nil if there is none.
	deployment *appsv1.Deployment
	trouble    *workload.Trouble
}

func (t track) ready() int32 {
	if t.deployment == nil {
		return 0
	}
	return t.deployment.Status.ReadyReplicas
}

func (t track) idle() bool { return t.deployment != nil && workload.Idle(t.deployment) }

// runsOnly reports whether every pod of the track, if it has any, opens model.
func (t track) runsOnly(model string) bool {
	return t.deployment != nil && workload.Model(t.deployment) == model && workload.Updated(t.deployment)
}

// deploy makes the Deployments follow the status as it was last written.
func (p *serving) deploy(ctx context.Context) error {
	var err error
	if p.main, err = p.readTrack(ctx, v1alpha1.TrackServing); err != nil {
		return err
	}
	if p.spare, err = p.readTrack(ctx, v1alpha1.TrackCandidate); err != nil {
		return err
	}
	status := &p.ep.Status
	if status.Serving == nil {
		return nil
	}

	// While the candidate's pod carries traffic it is the rollout's surge, so one
	// spare GPU is enough. Pods that serve nothing need no surge at all.
	covered := status.Previous != nil && p.spare.runsOnly(status.Serving.Model) && p.spare.ready() > 0
	useless := p.main.deployment != nil && p.main.ready() == 0 && p.main.deployment.Status.Replicas > p.main.deployment.Status.UpdatedReplicas
	mainErr := p.apply(ctx, &p.main, p.Settings.ServingDeployment(p.ep, status.Serving, covered || useless))

	var spareErr error
	switch {
	case status.Candidate != nil && status.Candidate.Model != status.Serving.Model:
		spareErr = p.apply(ctx, &p.spare, p.Settings.CandidateDeployment(p.ep, status.Candidate))
	case p.spare.deployment == nil:
	case status.Previous == nil || workload.Model(p.spare.deployment) != status.Serving.Model:
		spareErr = p.remove(ctx, p.spare.deployment)
		p.spare = track{}
	}

	// A new pod that cannot be placed may be waiting for the candidate's GPU.
	unplaced := p.main.trouble != nil && p.main.trouble.Reason == v1alpha1.ReasonUnschedulable
	if p.main.runsOnly(status.Serving.Model) && (p.main.idle() || p.main.ready() > 0 || unplaced) {
		status.Previous = nil
	}
	return worst(mainErr, spareErr)
}

func (p *serving) readTrack(ctx context.Context, name string) (track, error) {
	var d appsv1.Deployment
	err := p.client.Get(ctx, client.ObjectKey{Namespace: p.ep.Namespace, Name: workload.DeploymentName(p.ep.Name, name)}, &d)
	if err != nil || !metav1.IsControlledBy(&d, p.ep) {
		return track{}, client.IgnoreNotFound(err)
	}
	var pods corev1.PodList
	if err := p.client.List(ctx, &pods, client.InNamespace(p.ep.Namespace), client.MatchingLabels(workload.TrackLabels(p.ep.Name, name))); err != nil {
		return track{}, err
	}
	// The troubles of a model that is on its way out are not the next one's.
	current := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Annotations[v1alpha1.ModelAnnotation] != workload.Model(&d) })
	return track{&d, workload.DiagnoseDeployment(&d, current)}, nil
}

// apply creates or corrects a Deployment. It never changes the replicas of one
// that exists, and writes nothing if nothing differs.
func (p *serving) apply(ctx context.Context, t *track, want *appsv1.Deployment) error {
	if t.deployment == nil {
		return p.create(ctx, t, want)
	}
	d := t.deployment.DeepCopy()
	if d.Annotations[workload.TemplateAnnotation] != want.Annotations[workload.TemplateAnnotation] ||
		!equality.Semantic.DeepDerivative(want.Spec.Template, d.Spec.Template) {
		d.Spec.Template = want.Spec.Template
	}
	d.Spec.Strategy = want.Spec.Strategy
	if d.Annotations == nil {
		d.Annotations = map[string]string{}
	}
	maps.Copy(d.Annotations, want.Annotations)
	maps.Copy(d.Labels, want.Labels)
	if equality.Semantic.DeepEqual(d, t.deployment) {
		return nil
	}
	// The lock keeps a patch that was worked out from a stale copy from landing in part.
	err := p.client.Patch(ctx, d, client.MergeFromWithOptions(t.deployment, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return waiting(v1alpha1.ReasonRollingOut, "updating Deployment %s", d.Name).after(pollPods)
	} else if err != nil {
		return refused(err, "Deployment "+d.Name)
	}
	// A webhook may have undone the patch, and then the pods' troubles stand.
	if !equality.Semantic.DeepEqual(d.Spec.Template, t.deployment.Spec.Template) {
		t.trouble = nil
	}
	t.deployment = d
	return nil
}

func (p *serving) create(ctx context.Context, t *track, d *appsv1.Deployment) error {
	err := p.client.Create(ctx, d)
	if apierrors.IsAlreadyExists(err) {
		key := client.ObjectKeyFromObject(d)
		d = &appsv1.Deployment{}
		if err = p.live.Get(ctx, key, d); err == nil && !metav1.IsControlledBy(d, p.ep) {
			if owner := metav1.GetControllerOf(d); owner != nil && owner.APIVersion == v1alpha1.GroupVersion.String() {
				return waiting(v1alpha1.ReasonStarting, "waiting for the Deployment of a deleted Endpoint %q to go", owner.Name).after(pollTrouble)
			}
			return stalled(v1alpha1.ReasonNameTaken, "Deployment %q belongs to something else; rename it or the Endpoint", d.Name).after(pollTrouble)
		}
	}
	if err != nil {
		return refused(err, "Deployment "+d.Name)
	}
	t.deployment = d
	return nil
}
