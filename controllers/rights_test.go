package controllers_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// usedRights holds "VERB RESOURCE" for each call that any test's manager made.
var usedRights sync.Map

var requestInfo = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// audit is a manager's transport to the API server.
type audit struct {
	next http.RoundTripper
	w    *world
}

func (a audit) RoundTrip(r *http.Request) (*http.Response, error) {
	if info, err := requestInfo.NewRequestInfo(r); err == nil {
		usedRights.Store(info.Verb+" "+path.Join(info.Resource, info.Subresource), true)
		if info.Verb == "watch" { // an informer lists instead where the server cannot stream
			usedRights.Store("list "+info.Resource, true)
		}
	}
	if r.Method != http.MethodGet {
		a.w.writes.Add(1)
	}
	return a.next.RoundTrip(r)
}

// checkEveryRightWasUsed shows that the manager's role is no larger than it must be.
func checkEveryRightWasUsed(ctx context.Context) error {
	usedRights.Store("patch events", true) // for an event that repeats within minutes
	var unused []string
	for _, name := range []string{"unirvqa-manager", "unirvqa-manager-cluster"} {
		var role rbacv1.ClusterRole
		if err := admin.Get(ctx, client.ObjectKey{Name: name}, &role); err != nil {
			return err
		}
		for _, rule := range role.Rules {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					if _, ok := usedRights.Load(verb + " " + resource); !ok {
						unused = append(unused, verb+" "+resource)
					}
				}
			}
		}
	}
	if len(unused) > 0 {
		return fmt.Errorf("the manager has rights that no test needed: %q", unused)
	}
	return nil
}
