package auth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// Audience is that of a token that is good for the gateway and nothing else.
// Tokens for the API server's own audience are accepted too.
const Audience = "unirvqa"

const (
	// allowedFor is the longest that a withdrawn right goes on working.
	allowedFor    = 30 * time.Second
	deniedFor     = 2 * time.Second
	maxVerdicts   = 8192
	reviewTimeout = 10 * time.Second
)

// reviewRate keeps one address from flooding the API server with new tokens.
var reviewRate = access.Rate{PerMinute: 1200, Burst: 200}

// reviewer asks the API server about tokens, and remembers what it said.
type reviewer struct {
	client  client.Writer
	log     *slog.Logger
	flights singleflight.Group
	limiter access.Limiter
	// Two caches, so that made-up tokens cannot push out good ones.
	allowed, denied *lru.Cache[string, verdict]
}

type verdict struct {
	user    string
	refusal error
	expires time.Time
}

func newReviewer(c client.Writer, log *slog.Logger) *reviewer {
	r := &reviewer{client: c, log: log}
	r.allowed, _ = lru.New[string, verdict](maxVerdicts) // fails only on a size below 1
	r.denied, _ = lru.New[string, verdict](maxVerdicts)
	return r
}

// allow returns the user whose token it is, if RBAC lets them call the Endpoint.
func (r *reviewer) allow(ctx context.Context, token string, name types.NamespacedName, address string) (user string, err error) {
	sum := sha256.Sum256([]byte(token))
	key := string(sum[:]) + name.String()
	for _, cache := range []*lru.Cache[string, verdict]{r.allowed, r.denied} {
		if v, ok := cache.Get(key); ok && time.Now().Before(v.expires) {
			return v.user, v.refusal
		}
	}
	shared, err, _ := r.flights.Do(key, func() (any, error) {
		// A flood from a shared address must not lock out those who were let in before.
		if !r.allowed.Contains(key) && r.limiter.Take(address, reviewRate) != nil {
			return nil, problem.New(http.StatusTooManyRequests, "too many different tokens have come from your address").RetryAfter(time.Second)
		}
		// Others may be waiting for this review, so it outlives its first caller.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reviewTimeout)
		defer cancel()
		v, err := r.review(ctx, token, name)
		if err != nil {
			r.log.Error("cannot check a token", "error", err)
			return nil, problem.New(http.StatusServiceUnavailable, "the gateway cannot check Kubernetes tokens just now").RetryAfter(time.Second)
		}
		if v.refusal == nil {
			r.allowed.Add(key, v)
		} else {
			r.allowed.Remove(key)
			r.denied.Add(key, v)
		}
		return v, nil
	})
	if err != nil {
		return "", err
	}
	v := shared.(verdict)
	return v.user, v.refusal
}

func (r *reviewer) review(ctx context.Context, token string, name types.NamespacedName) (verdict, error) {
	claims := peek(token)
	who := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	forUs := slices.Contains(claims.Audience, Audience)
	if forUs {
		who.Spec.Audiences = []string{Audience}
	}
	if err := r.client.Create(ctx, who); err != nil {
		return verdict{}, fmt.Errorf("creating a TokenReview: %w", err)
	}
	if !who.Status.Authenticated || forUs && !slices.Contains(who.Status.Audiences, Audience) {
		return verdict{refusal: errUnknownCaller, expires: time.Now().Add(deniedFor)}, nil
	}

	user := who.Status.User
	may := accessReview(user, name)
	if err := r.client.Create(ctx, may); err != nil {
		return verdict{}, fmt.Errorf("creating a SubjectAccessReview: %w", err)
	}
	if !may.Status.Allowed {
		return verdict{expires: time.Now().Add(deniedFor), refusal: problem.New(http.StatusForbidden,
			"%s may not %s endpoints/%s of that name and namespace in the API group %s",
			user.Username, v1alpha1.QueryVerb, v1alpha1.QuerySubresource, v1alpha1.GroupVersion.Group)}, nil
	}
	v := verdict{user: user.Username, expires: time.Now().Add(allowedFor)}
	if claims.ExpiresAt != nil && claims.ExpiresAt.Before(v.expires) {
		v.expires = claims.ExpiresAt.Time
	}
	return v, nil
}

func accessReview(user authenticationv1.UserInfo, name types.NamespacedName) *authorizationv1.SubjectAccessReview {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	return &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:        v1alpha1.QueryVerb,
			Group:       v1alpha1.GroupVersion.Group,
			Resource:    "endpoints",
			Subresource: v1alpha1.QuerySubresource,
			Namespace:   name.Namespace,
			Name:        name.Name,
		},
	}}
}

// peek returns what a token claims, unchecked, to choose how to check it. A
// token that is no JWT claims nothing.
func peek(token string) jwt.RegisteredClaims {
	var claims jwt.RegisteredClaims
	_, _, _ = jwt.NewParser().ParseUnverified(token, &claims)
	return claims
}
