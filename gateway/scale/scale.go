// Package scale sets the replicas of Endpoints' Deployments. Any gateway may
// Wake one from zero; only the holder of the gateways' lease may Run the rest.
package scale

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
)

const (
	round        = time.Second
	roundTimeout = 10 * time.Second
	maxWrites    = 8
)

// Scaler is safe for concurrent use.
type Scaler struct {
	// Client must read Endpoints and Deployments from a cache.
	Client client.Client
	// Loads sums all gateways' loads. With an error, the sum may be too low.
	Loads func(context.Context) (report.Loads, error)
	Log   *slog.Logger
}

// Wake gives an Endpoint one pod if it has none, and reports whether this call
// did. Of several gateways that try at once, one succeeds.
func (s *Scaler) Wake(ctx context.Context, endpoint *v1alpha1.Endpoint) (bool, error) {
	deployment, err := s.deployment(ctx, endpoint)
	if deployment == nil || replicas(deployment) > 0 {
		return false, err
	}
	return s.set(ctx, deployment, 1)
}

// Run scales every Endpoint until ctx ends. It starts with no history, so a new
// leader takes no pod away until it has watched for a whole window.
func (s *Scaler) Run(ctx context.Context) {
	histories := map[types.UID]*history{}
	watching, silent := time.Now(), false
	for ticks := time.Tick(round); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		loads, err := s.Loads(ctx)
		if err != nil {
			if !silent && ctx.Err() == nil {
				s.Log.Warn("not scaling down while a gateway is silent", "error", err)
			}
			watching = time.Now()
		}
		silent = err != nil
		histories = s.scaleAll(ctx, histories, loads, time.Since(watching))
	}
}

// scaleAll does one round, and returns the histories of the Endpoints that remain.
func (s *Scaler) scaleAll(ctx context.Context, old map[types.UID]*history, loads report.Loads, watched time.Duration) map[types.UID]*history {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	var endpoints v1alpha1.EndpointList
	if err := s.Client.List(ctx, &endpoints, client.UnsafeDisableDeepCopy); err != nil {
		s.Log.Error("listing Endpoints", "error", err)
		return old
	}
	histories := make(map[types.UID]*history, len(old))
	var writes errgroup.Group
	writes.SetLimit(maxWrites)
	for i := range endpoints.Items {
		endpoint := &endpoints.Items[i]
		if endpoint.Spec.Scaling.Autoscaler == v1alpha1.AutoscalerExternal {
			continue
		}
		deployment, _ := s.deployment(ctx, endpoint) // the cache fails only as it stops
		if deployment == nil {
			continue
		}
		h := old[endpoint.UID]
		if h == nil {
			h = &history{}
		}
		histories[endpoint.UID] = h
		o := observation{now: time.Now(), replicas: replicas(deployment), ready: deployment.Status.ReadyReplicas, watched: watched}
		if load, ok := loads[string(endpoint.UID)]; ok {
			o.load = &load
		}
		if want := h.decide(&endpoint.Spec.Scaling, o); want != o.replicas {
			writes.Go(func() error {
				_, err := s.set(ctx, deployment, want)
				return err
			})
		}
	}
	if err := writes.Wait(); err != nil {
		s.Log.Error("scaling", "error", err)
	}
	return histories
}

// deployment returns the Endpoint's own Deployment, read-only, or nil. Somebody
// else's of the same name is never touched.
func (s *Scaler) deployment(ctx context.Context, endpoint *v1alpha1.Endpoint) (*appsv1.Deployment, error) {
	var deployment appsv1.Deployment
	err := s.Client.Get(ctx, client.ObjectKeyFromObject(endpoint), &deployment, client.UnsafeDisableDeepCopy)
	if err != nil || !metav1.IsControlledBy(&deployment, endpoint) {
		return nil, client.IgnoreNotFound(err)
	}
	return &deployment, nil
}

func replicas(deployment *appsv1.Deployment) int32 { return ptr.Deref(deployment.Spec.Replicas, 1) }

// set writes the count, unless the Deployment has changed since it was read: a
// decision on an old count could undo a wake. The caller tries again anyway.
func (s *Scaler) set(ctx context.Context, deployment *appsv1.Deployment, count int32) (bool, error) {
	name := metav1.ObjectMeta{Namespace: deployment.Namespace, Name: deployment.Name, ResourceVersion: deployment.ResourceVersion}
	scale := &autoscalingv1.Scale{ObjectMeta: name, Spec: autoscalingv1.ScaleSpec{Replicas: count}}
	err := s.Client.SubResource("scale").Update(ctx, &appsv1.Deployment{ObjectMeta: name}, client.WithSubResourceBody(scale))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("scaling Deployment %s/%s to %d: %w", name.Namespace, name.Name, count, err)
	}
	s.Log.Info("scaled", "endpoint", name.Namespace+"/"+name.Name, "from", replicas(deployment), "to", count)
	return true, nil
}
