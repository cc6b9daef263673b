package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway"
	"unirvqa.io/unirvqa/gateway/report"
)

// byEndpoint indexes pods by the name of their Endpoint.
const byEndpoint = "endpoint"

// watchEndpoints caches Endpoints with their pods and Deployments, and nothing
// else of the cluster's.
func watchEndpoints(ctx context.Context, config *rest.Config, scheme *runtime.Scheme, namespaces []string) (cache.Cache, error) {
	ours, err := labels.Parse(v1alpha1.EndpointLabel)
	if err != nil {
		return nil, err
	}
	opts := cache.Options{
		Scheme:           scheme,
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject:         map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: ours}, &appsv1.Deployment{}: {Label: ours}},
	}
	if len(namespaces) > 0 {
		opts.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			opts.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	c, err := cache.New(config, opts)
	if err != nil {
		return nil, err
	}
	err = c.IndexField(ctx, &corev1.Pod{}, byEndpoint, func(pod client.Object) []string {
		return []string{pod.GetLabels()[v1alpha1.EndpointLabel]}
	})
	if err != nil {
		return nil, err
	}
	return c, start(ctx, c, &v1alpha1.Endpoint{}, &appsv1.Deployment{})
}

// watchGateways caches the gateway's own pods.
func watchGateways(ctx context.Context, config *rest.Config, scheme *runtime.Scheme, namespace string) (cache.Cache, error) {
	c, err := cache.New(config, cache.Options{
		Scheme:               scheme,
		DefaultNamespaces:    map[string]cache.Config{namespace: {}},
		DefaultLabelSelector: labels.SelectorFromSet(report.GatewayLabels),
	})
	if err != nil {
		return nil, err
	}
	return c, start(ctx, c, &corev1.Pod{})
}

// start runs a cache until ctx ends, and waits for it to fill.
func start(ctx context.Context, c cache.Cache, kinds ...client.Object) error {
	for _, kind := range kinds {
		if _, err := c.GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	go func() { _ = c.Start(ctx) }() // fails only on a second start
	if !c.WaitForCacheSync(ctx) {
		return ctx.Err()
	}
	return nil
}

// feed tells g of every change to an Endpoint or its pods, until ctx ends. It
// returns once g knows all that is in the cache.
func feed(ctx context.Context, c cache.Cache, g *gateway.Gateway, log *slog.Logger) error {
	var mu sync.Mutex // so that an older reading never follows a newer
	update := func(obj any) {
		name, ok := endpointOf(obj)
		if !ok {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		endpoint, pods, err := read(ctx, c, name)
		if err == nil {
			g.Update(name, endpoint, pods)
		} else if ctx.Err() == nil {
			log.Error("reading the cache", "endpoint", name.String(), "error", err)
		}
	}
	for _, kind := range []client.Object{&v1alpha1.Endpoint{}, &corev1.Pod{}} {
		informer, err := c.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		handler, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    update,
			DeleteFunc: update,
			UpdateFunc: func(before, after any) {
				was, _ := endpointOf(before)
				if is, _ := endpointOf(after); is != was {
					update(before)
				}
				update(after)
			},
		})
		if err != nil {
			return fmt.Errorf("watching %T: %w", kind, err)
		}
		if !toolscache.WaitForCacheSync(ctx.Done(), handler.HasSynced) {
			return errors.New("stopped before all Endpoints were read")
		}
	}
	return nil
}

func endpointOf(obj any) (types.NamespacedName, bool) {
	switch obj := obj.(type) {
	case toolscache.DeletedFinalStateUnknown:
		return endpointOf(obj.Obj)
	case *v1alpha1.Endpoint:
		return client.ObjectKeyFromObject(obj), true
	case *corev1.Pod:
		return types.NamespacedName{Namespace: obj.Namespace, Name: obj.Labels[v1alpha1.EndpointLabel]}, true
	}
	return types.NamespacedName{}, false
}

// read returns an Endpoint, or nil, with its pods. They are the cache's own.
func read(ctx context.Context, c client.Reader, name types.NamespacedName) (*v1alpha1.Endpoint, []corev1.Pod, error) {
	var endpoint v1alpha1.Endpoint
	if err := c.Get(ctx, name, &endpoint, client.UnsafeDisableDeepCopy); err != nil {
		return nil, nil, client.IgnoreNotFound(err)
	}
	var pods corev1.PodList
	err := c.List(ctx, &pods, client.InNamespace(name.Namespace), client.MatchingFields{byEndpoint: name.Name}, client.UnsafeDisableDeepCopy)
	return &endpoint, pods.Items, err
}
