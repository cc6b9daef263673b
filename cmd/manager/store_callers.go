package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
)

const (
	serviceAccountPrefix = "system:serviceaccount:"
	podNameKey           = "authentication.kubernetes.io/pod-name"
	podUIDKey            = "authentication.kubernetes.io/pod-uid"
	// storeCallerLifetime is how long a deleted pod's token goes on working.
	storeCallerLifetime = 30 * time.Second
)

// storeCallers asks the API server whom a token stands for.
type storeCallers struct {
	cluster kubernetes.Interface
	manager string
	known   *cache.LRUExpireCache
}

func newStoreCallers(config *rest.Config, managerAccount string) (*storeCallers, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.Timeout = 200, 400, 15*time.Second
	cluster, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the API server: %w", err)
	}
	return &storeCallers{cluster: cluster, manager: serviceAccountPrefix + managerAccount, known: cache.NewLRUExpireCache(4096)}, nil
}

func (s *storeCallers) authenticate(ctx context.Context, token string) (store.Caller, error) {
	key := sha256.Sum256([]byte(token))
	if caller, ok := s.known.Get(key); ok {
		return caller.(store.Caller), nil
	}
	caller, err := s.review(ctx, token)
	if err == nil {
		s.known.Add(key, caller, storeCallerLifetime)
	}
	return caller, err
}

func (s *storeCallers) review(ctx context.Context, token string) (store.Caller, error) {
	review, err := s.cluster.AuthenticationV1().TokenReviews().Create(ctx, &authenticationv1.TokenReview{
		Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{artifact.Audience}},
	}, metav1.CreateOptions{})
	if err != nil {
		return store.Caller{}, err
	}
	// An authenticator that knows no audiences answers for the API server's own.
	if !review.Status.Authenticated || !slices.Contains(review.Status.Audiences, artifact.Audience) {
		return store.Caller{}, fmt.Errorf("%w; project one for the audience %s", store.ErrUnauthenticated, artifact.Audience)
	}
	user := review.Status.User
	if user.Username == s.manager {
		return store.Caller{Manager: true}, nil
	}
	account, isAccount := strings.CutPrefix(user.Username, serviceAccountPrefix)
	if !isAccount || len(user.Extra[podNameKey]) != 1 || len(user.Extra[podUIDKey]) != 1 {
		return store.Caller{}, fmt.Errorf("%w: it is not a pod's", store.ErrForbidden)
	}
	namespace, _, _ := strings.Cut(account, ":")
	caller, err := s.pod(ctx, namespace, user.Extra[podNameKey][0], user.Extra[podUIDKey][0])
	switch {
	case apierrors.IsNotFound(err):
		return caller, fmt.Errorf("%w: its pod is gone", store.ErrForbidden)
	case apierrors.IsForbidden(err):
		return caller, fmt.Errorf("%w: this installation does not serve namespace %s", store.ErrForbidden, namespace)
	}
	return caller, err
}

// pod reads the namespace first. That the token's pod still exists afterwards
// proves that the namespace is not a new one of the same name.
func (s *storeCallers) pod(ctx context.Context, namespace, name, uid string) (store.Caller, error) {
	ns, err := s.cluster.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	if err != nil {
		return store.Caller{}, err
	}
	pod, err := s.cluster.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return store.Caller{}, err
	}
	if string(pod.UID) != uid {
		return store.Caller{}, fmt.Errorf("%w: its pod is gone", store.ErrForbidden)
	}
	caller := store.Caller{Namespace: string(ns.UID)}
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.APIVersion == "batch/v1" && owner.Kind == "Job" {
		caller.Job = string(owner.UID)
	}
	return caller, nil
}
