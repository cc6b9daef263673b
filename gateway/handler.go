package gateway

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/limits"
	"unirvqa.io/unirvqa/runtime/server"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/observe"
	"unirvqa.io/unirvqa/runtime/server/openai"
	"unirvqa.io/unirvqa/runtime/server/playground"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// ServeHTTP serves each Endpoint's API under /NAMESPACE/NAME/.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, path := splitPath(r.URL.Path)
	var admitted *route
	x := observe.Request(w, r, server.Route(path), g.opts.Log, func(x *observe.Exchange, r *http.Request) (err error) {
		server.ChooseErrors(x, path)
		switch {
		case access.IsPreflight(r):
			access.Preflight(x, r, g.knowsOrigin(r))
			return nil
		case r.URL.Path == server.HealthPath: // for a load balancer
			return server.WriteOK(x)
		case path == server.PlaygroundPath && wellFormed(name):
			return servePlayground(x, r, name)
		}
		var caller string
		if admitted, caller, err = g.admit(r, name); err != nil {
			if g.knowsOrigin(r) {
				access.Share(x, r) // so that a web app can tell that its token has expired
			}
			return err
		}
		x.Note("endpoint", name.String())
		return admitted.serve(x, r, path, caller)
	})
	if admitted != nil {
		admitted.metrics.request(path, x)
	} else if x.Status >= http.StatusBadRequest {
		g.refusals.WithLabelValues(strconv.Itoa(x.Status)).Inc()
	}
}

// splitPath returns the Endpoint that a path names, and the rest of it.
func splitPath(path string) (name types.NamespacedName, rest string) {
	name.Namespace, rest, _ = strings.Cut(strings.TrimPrefix(path, "/"), "/")
	name.Name, rest, _ = strings.Cut(rest, "/")
	return name, "/" + rest
}

func wellFormed(name types.NamespacedName) bool {
	return len(validation.IsDNS1123Label(name.Namespace)) == 0 && len(validation.IsDNS1123Subdomain(name.Name)) == 0
}

// servePlayground asks for no credential, which a browser could not send for a
// page. The page is the gateway's own, and the same whether or not the Endpoint exists.
func servePlayground(w http.ResponseWriter, r *http.Request, name types.NamespacedName) error {
	if err := server.CheckRoute(w, r, server.PlaygroundPath); err != nil {
		return err
	}
	if strings.HasSuffix(r.URL.Path, "/") {
		return playground.Write(w)
	}
	// The page's calls are relative to its address. So is this, in case a proxy has added a prefix.
	w.Header().Set("Location", name.Name+"/")
	w.WriteHeader(http.StatusTemporaryRedirect)
	return nil
}

// admit checks the caller before it looks at whether the Endpoint exists, so a
// refusal is the same either way.
func (g *Gateway) admit(r *http.Request, name types.NamespacedName) (rt *route, caller string, err error) {
	var endpoint *v1alpha1.Endpoint
	if rt = g.route(name); rt != nil {
		endpoint = rt.endpoint()
	} else if !wellFormed(name) {
		return nil, "", problem.New(http.StatusNotFound, "paths here begin with /NAMESPACE/NAME/; an Endpoint's status.url has its address")
	}
	if caller, err = g.opts.Identify(r, name, endpoint); err != nil {
		return nil, "", err
	}
	if rt == nil {
		return nil, "", errNoEndpoint
	}
	return rt, caller, nil
}

var errNoEndpoint = problem.New(http.StatusNotFound, "there is no such Endpoint")

// knowsOrigin reports whether any Endpoint at all lists r's origin. A preflight
// has no credentials, so its reply may not depend on which Endpoint it names.
// The request that follows is checked against that Endpoint's own list.
func (g *Gateway) knowsOrigin(r *http.Request) bool {
	return r.Header.Get("Origin") != "" && slices.ContainsFunc(g.allRoutes(), func(rt *route) bool {
		return access.Origins(rt.endpoint().Spec.Traffic.CORSOrigins).Lists(r)
	})
}

// serve handles an admitted caller's request. Only a question or a search needs
// a pod, so probing or scraping an Endpoint does not wake it.
func (rt *route) serve(x *observe.Exchange, r *http.Request, path, caller string) error {
	endpoint := rt.endpoint()
	traffic := &endpoint.Spec.Traffic
	if err := access.Origins(traffic.CORSOrigins).Check(x, r); err != nil {
		return err
	}
	if err := server.CheckRoute(x, r, path); err != nil {
		return err
	}
	if server.NeedsEngine(path) {
		if err := rt.limiter.Take(caller, limits.Rate(traffic)); err != nil {
			return err
		}
		return rt.forward(x, r, path)
	}
	switch server.Route(path) {
	case server.ModelsPath, server.ModelPath:
		return server.WriteModels(x, path, openai.NewModel(endpoint.Name, endpoint.CreationTimestamp.Time))
	case server.OpenAPIPath:
		return server.WriteOpenAPI(x)
	case server.MetricsPath:
		promhttp.HandlerFor(rt.metrics.registry, promhttp.HandlerOpts{}).ServeHTTP(x, r)
		return nil
	case server.ReadyPath:
		if endpoint.Status.Serving == nil {
			return unavailable("%s", noRelease(endpoint))
		}
	}
	return server.WriteOK(x)
}
