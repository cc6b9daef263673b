package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// routeFlags say how to reach an Endpoint, and as whom.
type routeFlags struct {
	gateway, operator       string
	keyFile, serviceAccount string
}

func (f *routeFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.gateway, "gateway", "", "the gateway's URL (default that of status.url, through a port-forward if it is the cluster's own)")
	flags.StringVar(&f.operator, "operator-namespace", "", "where the operator runs (default that of status.url, or "+defaultOperator+")")
	flags.StringVar(&f.keyFile, "api-key-file", "", "call with the API key or OIDC token in this file")
	flags.StringVar(&f.serviceAccount, "service-account", "", "call as this ServiceAccount of the Endpoint's namespace")
	cmd.MarkFlagsMutuallyExclusive("api-key-file", "service-account")
}

const defaultOperator = "unirvqa-system"

// route is the way to one Endpoint. It adds the caller's credential to each
// request, and follows no redirect.
type route struct {
	url       *url.URL
	transport *http.Transport
	token     tokenSource
	tunnel    *tunnel // or nil
}

func (f *routeFlags) open(ctx context.Context, c *cluster, arg string) (*route, error) {
	ep, err := c.endpoint(ctx, arg)
	// The right to call an Endpoint does not bring the right to read it.
	if err != nil && (f.gateway == "" || !apierrors.IsForbidden(err)) {
		return nil, err
	}
	if err == nil && ep.Status.Serving == nil {
		return nil, fmt.Errorf("the Endpoint %s has no release to serve yet: %s\n`kubectl unirvqa status %[1]s` shows why", ep.Name, nodeOf("Endpoint", ep).state())
	}
	r := &route{transport: http.DefaultTransport.(*http.Transport).Clone()}
	if r.url, err = f.address(ep); err != nil {
		return nil, err
	}
	service, operator := serviceOf(r.url)
	if service != "" {
		if r.transport.Proxy = nil; !c.isAround() {
			r.tunnel = &tunnel{cluster: c, namespace: operator, service: service}
			r.transport.DialContext = r.tunnel.dial
			// The API server vouches for the pod. Its certificate is likely from an authority that only the cluster knows.
			r.transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
		}
	}
	if r.token, err = f.credential(c, ep, cmp.Or(f.operator, operator, defaultOperator), isPrivate(r.url)); err != nil {
		return nil, err
	}
	if r.tunnel != nil {
		_, err = r.tunnel.address(ctx)
	}
	if err == nil {
		_, err = r.token(ctx)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (f *routeFlags) address(ep *v1alpha1.Endpoint) (*url.URL, error) {
	address := ep.Status.URL
	if f.gateway != "" {
		address = strings.TrimRight(f.gateway, "/") + "/" + url.PathEscape(ep.Namespace) + "/" + url.PathEscape(ep.Name)
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("the address %q is no URL; give --gateway https://HOST", address)
	}
	return u, nil
}

// serviceOf gives the Service that an address names, if it is one of the cluster's own.
func serviceOf(u *url.URL) (name, namespace string) {
	if parts := strings.Split(strings.TrimSuffix(u.Hostname(), ".cluster.local"), "."); len(parts) == 3 && parts[2] == "svc" {
		return parts[0], parts[1]
	}
	return "", ""
}

// isPrivate reports whether what is sent to an address is encrypted, or stays in this machine or the cluster.
func isPrivate(u *url.URL) bool {
	service, _ := serviceOf(u)
	return service != "" || u.Scheme == "https" || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// isAround reports whether this program runs in a pod of the cluster.
func (c *cluster) isAround() bool {
	return c.config.Host == "https://"+net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
}

// RoundTrip implements http.RoundTripper.
func (r *route) RoundTrip(req *http.Request) (*http.Response, error) {
	token, err := r.token(req.Context())
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	if req.Header.Del("Authorization"); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return r.transport.RoundTrip(req)
}

func (r *route) close() {
	if r.transport.CloseIdleConnections(); r.tunnel != nil {
		r.tunnel.close()
	}
}
