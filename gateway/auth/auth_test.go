package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// reviews stands in for the API server where a test needs a clock of its own.
// Package cluster tests against the real one.
type reviews struct {
	client.Writer
	count     int
	withdrawn bool
	fault     error
}

func (r *reviews) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	switch review := obj.(type) {
	case *authenticationv1.TokenReview:
		r.count++
		review.Status.Authenticated, review.Status.User.Username = review.Spec.Token == "good", "ada"
	case *authorizationv1.SubjectAccessReview:
		review.Status.Allowed = !r.withdrawn
	}
	return r.fault
}

func newAuthenticator(api *reviews, issuers http.RoundTripper) *Authenticator {
	return New(Options{Key: signing.Generate(), Reviews: api, Issuers: issuers, Log: slog.New(slog.DiscardHandler)})
}

// who returns the caller's name, or the status of the refusal.
func who(a *Authenticator, endpoint *v1alpha1.Endpoint, token string) string {
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.Header.Set("Authorization", "Bearer "+token)
	caller, err := a.Identify(r, types.NamespacedName{Namespace: "ns", Name: "zoo"}, endpoint)
	if err != nil {
		return fmt.Sprint(problem.From(err).Status)
	}
	return caller
}

func TestAnAPIKeyOpensOnlyItsOwnEndpoint(t *testing.T) {
	const key = "0123456789abcdef"
	a, zoo := newAuthenticator(&reviews{}, nil), &v1alpha1.Endpoint{}
	zoo.UID, zoo.Spec.Auth.APIKeySecretRef = "zoo", &v1alpha1.Reference{Name: "keys"}
	digests, err := signing.Digests(a.key, "zoo", map[string][]byte{"app": []byte(key + "\n"), "weak": []byte("hunter2")})
	require.ErrorContains(t, err, `entry "weak"`)
	require.Len(t, digests, 1)
	zoo.Status.APIKeys = []v1alpha1.APIKey{{Name: "app", Digest: digests["app"]}}

	require.Equal(t, "key:app", who(a, zoo, key))
	for _, token := range []string{"", "hunter2", key + "0", digests["app"]} {
		require.Equal(t, "401", who(a, zoo, token))
	}
	farm := zoo.DeepCopy()
	farm.UID = "farm"
	require.Equal(t, "401", who(a, farm, key))
	zoo.Spec.Auth.APIKeySecretRef = nil
	require.Equal(t, "401", who(a, zoo, key), "the spec decides, even before the manager has caught up")
	zoo.Spec.Auth.Anonymous = true
	require.Equal(t, "address:192.0.2.1", who(a, zoo, ""))
}

func TestVerdictsAreRememberedForAShortTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &reviews{}
		a := newAuthenticator(api, nil)
		require.Equal(t, "kubernetes:ada", who(a, nil, "good"))
		api.withdrawn = true
		require.Equal(t, "kubernetes:ada", who(a, nil, "good"))
		require.Equal(t, 1, api.count)
		time.Sleep(allowedFor)
		require.Equal(t, "403", who(a, nil, "good"))

		api.withdrawn, api.fault = false, errors.New("the API server is down")
		time.Sleep(deniedFor)
		require.Equal(t, "503", who(a, nil, "good"))
		api.fault = nil
		require.Equal(t, "kubernetes:ada", who(a, nil, "good"))
	})
}

func TestMadeUpTokensNeitherFloodTheAPIServerNorLockOutACaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &reviews{}
		a := newAuthenticator(api, nil)
		who(a, nil, "good")
		time.Sleep(allowedFor)
		for i := range 1000 {
			require.Contains(t, []string{"401", "429"}, who(a, nil, fmt.Sprint(i)))
		}
		require.Equal(t, 1+reviewRate.Burst, api.count)
		require.Equal(t, "kubernetes:ada", who(a, nil, "good"))
	})
}
