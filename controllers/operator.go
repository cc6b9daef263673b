// Package controllers holds one reconciler for each kind, and the collector of
// stored artifacts.
//
// A reconciler changes a copy of its object's status, and writes it once if it
// differs. Deployments follow only a status that has been written, so a pass
// that reads a stale cache can repeat work but never undo it. There are no
// finalizers: owner references remove pods, and the collector removes artifacts.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/artifact"
)

// Gateways tell how a release of an Endpoint is doing in its pods.
type Gateways interface {
	Release(ctx context.Context, endpointUID, id string) (report.Release, error)
}

// Options are what the controllers work with.
type Options struct {
	Settings workload.Settings
	// Store acts for the manager, in any namespace.
	Store    *artifact.Client
	Gateways Gateways
	Key      *signing.Key
	// Metrics takes those of the objects' statuses.
	Metrics prometheus.Registerer
	// Namespaces confines the operator. Empty stands for all.
	Namespaces []string
	// Tick is the unit of every polling period. The default is a second.
	Tick time.Duration
}

// Polling periods, in ticks.
const (
	pollResult        = 0.25 // of a young check or build, which a small change waits for
	youngJob          = 10
	pollPods          = 1  // while a release opens
	pollProgress      = 5  // of a Job or a canary
	pollTrouble       = 10 // while something that sends no event is wrong
	pollKeys          = 15 // of a Secret with API keys
	pollStore         = 30 // for a lost store
	retryFailedSource = 60
	retryFailedJob    = 300 // after a failure that may pass
	pollCollection    = 600
)

type operator struct {
	Options
	client client.Client
	// live reads past the cache.
	live   client.Reader
	events events.EventRecorder
	flux   fluxWatches
}

// Setup adds the controllers to a manager that was made with Scheme and CacheOptions.
func Setup(mgr manager.Manager, opts Options) error {
	if opts.Tick == 0 {
		opts.Tick = time.Second
	}
	opts.Settings.GatewayKey = opts.Key.Public()
	o := &operator{Options: opts, client: mgr.GetClient(), live: mgr.GetAPIReader(), events: mgr.GetEventRecorder("unirvqa")}
	return errors.Join(o.watchModels(mgr), o.watchKnowledgeBases(mgr), o.watchEndpoints(mgr), o.watchDeletions(mgr), o.exportMetrics(mgr))
}

// Scheme knows every kind that the controllers touch.
func Scheme() (*runtime.Scheme, error) {
	s := runtime.NewScheme()
	return s, errors.Join(v1alpha1.AddToScheme(s), corev1.AddToScheme(s), appsv1.AddToScheme(s), batchv1.AddToScheme(s))
}

// CacheOptions keep the manager small in a large cluster: it holds only its own
// workloads, and of ConfigMaps and namespaces only the identity.
func CacheOptions(namespaces []string) cache.Options {
	ours := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{v1alpha1.ManagedByLabel: v1alpha1.ManagedBy})}
	opts := cache.Options{
		DefaultTransform: slim,
		ByObject:         map[client.Object]cache.ByObject{&corev1.Pod{}: ours, &batchv1.Job{}: ours, &appsv1.Deployment{}: ours},
	}
	if len(namespaces) > 0 {
		opts.DefaultNamespaces = map[string]cache.Config{}
		for _, name := range namespaces {
			opts.DefaultNamespaces[name] = cache.Config{}
		}
	}
	return opts
}

func slim(in any) (any, error) {
	if obj, ok := in.(metav1.Object); ok {
		obj.SetManagedFields(nil)
	}
	if partial, ok := in.(*metav1.PartialObjectMetadata); ok {
		partial.Annotations, partial.Labels = nil, nil
	}
	return in, nil
}

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{APIVersion: "v1", Kind: kind}
}

// storeIn returns the store as one namespace sees it.
func (o *operator) storeIn(ctx context.Context, namespace string) (*artifact.Client, error) {
	ns := metadataOf("Namespace")
	if err := o.client.Get(ctx, client.ObjectKey{Name: namespace}, ns); err != nil {
		return nil, fmt.Errorf("reading namespace %s: %w", namespace, err)
	}
	return o.Store.In(string(ns.UID)), nil
}

// stored reports whether the store holds all of the trees, whole.
func stored(ctx context.Context, store *artifact.Client, trees ...string) (bool, error) {
	if len(trees) == 0 {
		return true, nil
	}
	missing, err := store.Missing(ctx, trees...)
	return err == nil && len(missing) == 0, err
}
