package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/auth"
	"unirvqa.io/unirvqa/runtime/server/access"
)

// tokenSource gives the bearer token for a request, or "" for none. It is safe for concurrent use.
type tokenSource func(context.Context) (string, error)

// callerAccount is in the operator's namespace, and may call every Endpoint.
const callerAccount = "unirvqa-caller"

const otherCredentials = "give --service-account NAME or --api-key-file FILE"

// credential chooses what to call with. Unless the route is private, only one that the user names is sent.
func (f *routeFlags) credential(c *cluster, ep *v1alpha1.Endpoint, operator string, private bool) (tokenSource, error) {
	switch {
	case f.keyFile != "":
		return func(context.Context) (string, error) { return readKey(f.keyFile) }, nil
	case f.serviceAccount != "":
		return c.minted(ep.Namespace, f.serviceAccount), nil
	case ep.Spec.Auth.Anonymous:
		return func(context.Context) (string, error) { return "", nil }, nil
	case !private:
		return nil, errors.New("the gateway's address is plain HTTP, which your cluster credentials are not sent over; " + otherCredentials)
	}
	minted := c.minted(operator, callerAccount)
	return func(ctx context.Context) (token string, err error) {
		if token, err = c.ownToken(ctx); token != "" || err != nil {
			return token, err
		}
		if token, err = minted(ctx); err != nil {
			err = fmt.Errorf("your kubeconfig has no token to call the gateway with, and %w\n%s", err, otherCredentials)
		}
		return token, err
	}, nil
}

func readKey(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	words := strings.Fields(strings.TrimPrefix(string(data), "\ufeff"))
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold one key, and nothing else", path)
	}
	return words[0], nil
}

// ownToken gives the bearer token that the API server would get, from the
// kubeconfig or its plugin. The gateway knows no impersonation, so then there is none.
func (c *cluster) ownToken(ctx context.Context) (string, error) {
	if c.config.Impersonate.UserName != "" {
		return "", nil
	}
	var seen lastRequest
	wrapped, err := rest.HTTPWrappersForConfig(c.config, &seen)
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	if err != nil {
		return "", err
	}
	resp, err := wrapped.RoundTrip(req)
	if err != nil {
		return "", err
	}
	return access.Bearer(seen.Request), resp.Body.Close()
}

// lastRequest is a transport that sends nothing.
type lastRequest struct{ *http.Request }

func (l *lastRequest) RoundTrip(r *http.Request) (*http.Response, error) {
	l.Request = r
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

// minted gives tokens of a ServiceAccount that are good for the gateway alone.
func (c *cluster) minted(namespace, name string) tokenSource {
	const lifetime = 10 * time.Minute // the shortest that Kubernetes gives
	var mu sync.Mutex
	var token string
	var renewAt time.Time
	return func(ctx context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		// The monotonic clock stops while a laptop sleeps, and the token's does not.
		now := time.Now().Round(0)
		if now.Before(renewAt) {
			return token, nil
		}
		account := &corev1.ServiceAccount{Namespace: namespace, Name: name}
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: []string{auth.Audience}, ExpirationSeconds: new(int64(lifetime.Seconds()))}}
		if err := c.SubResource("token").Create(ctx, account, request); err != nil {
			return "", fmt.Errorf("no token could be made for ServiceAccount %s/%s: %w", namespace, name, err)
		}
		token, renewAt = request.Status.Token, now.Add(lifetime/2)
		return token, nil
	}
}
