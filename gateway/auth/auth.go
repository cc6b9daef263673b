// Package auth decides who may call an Endpoint: the holder of one of its API
// keys, of a token from its OIDC issuer, or of a Kubernetes token that RBAC
// allows; or anybody, if it is anonymous.
//
// Whatever an Endpoint does not accept by itself goes to the API server, which
// answers by the name alone. So a refusal does not depend on whether the
// Endpoint exists, nor on how it is set up.
package auth

import (
	"log/slog"
	"net/http"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

var errUnknownCaller = problem.New(http.StatusUnauthorized,
	"send a valid Kubernetes token, API key or OIDC token in the header Authorization: Bearer TOKEN")

// Options set up an Authenticator.
type Options struct {
	Key *signing.Key
	// Reviews creates TokenReviews and SubjectAccessReviews.
	Reviews client.Writer
	// Issuers reaches OIDC issuers.
	Issuers http.RoundTripper
	Proxies access.Proxies
	Log     *slog.Logger
}

// Authenticator is safe for concurrent use.
type Authenticator struct {
	key        *signing.Key
	proxies    access.Proxies
	kubernetes *reviewer
	oidc       *issuers
}

// New returns an authenticator.
func New(opts Options) *Authenticator {
	return &Authenticator{
		key:        opts.Key,
		proxies:    opts.Proxies,
		kubernetes: newReviewer(opts.Reviews, opts.Log),
		oidc:       newIssuers(opts.Issuers, opts.Log),
	}
}

// Identify names the caller of the named Endpoint, which is nil if it does not
// exist. The error is a problem.
func (a *Authenticator) Identify(r *http.Request, name types.NamespacedName, endpoint *v1alpha1.Endpoint) (caller string, err error) {
	token := access.Bearer(r)
	if endpoint != nil {
		if caller, ok := a.byEndpoint(r, token, endpoint); ok {
			return caller, nil
		}
	}
	if token == "" {
		return "", errUnknownCaller
	}
	user, err := a.kubernetes.allow(r.Context(), token, name, a.proxies.Caller(r))
	return "kubernetes:" + user, err
}

func (a *Authenticator) byEndpoint(r *http.Request, token string, endpoint *v1alpha1.Endpoint) (caller string, ok bool) {
	if keys := endpoint.Status.APIKeys; token != "" && len(keys) > 0 && endpoint.Spec.Auth.APIKeySecretRef != nil {
		digest := a.key.Digest(string(endpoint.UID), token)
		for _, key := range keys {
			if key.Digest == digest {
				return "key:" + key.Name, true
			}
		}
	}
	if oidc := endpoint.Spec.Auth.OIDC; token != "" && oidc != nil {
		if subject, ok := a.oidc.subject(r.Context(), token, oidc); ok {
			return "oidc:" + subject, true
		}
	}
	if endpoint.Spec.Auth.Anonymous {
		return "address:" + a.proxies.Caller(r), true
	}
	return "", false
}
