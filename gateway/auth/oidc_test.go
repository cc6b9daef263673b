package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// testIssuer is an OIDC issuer with one key at a time.
type testIssuer struct {
	url, keysURL string

	mu      sync.Mutex
	key     crypto.Signer
	down    bool
	fetches int
}

func (i *testIssuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case i.down:
		w.WriteHeader(http.StatusBadGateway)
	case r.URL.Path == "/.well-known/openid-configuration":
		_ = json.NewEncoder(w).Encode(map[string]string{"issuer": i.url, "jwks_uri": i.keysURL})
	default:
		i.fetches++
		_ = json.NewEncoder(w).Encode(map[string][]any{"keys": {map[string]string{"kty": "future"}, jose.JSONWebKey{Key: i.key.Public()}}})
	}
}

// RoundTrip serves with no network, as synctest needs.
func (i *testIssuer) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	i.ServeHTTP(w, r)
	return w.Result(), nil
}

func (i *testIssuer) change(do func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	do()
}

func (i *testIssuer) endpoint() *v1alpha1.Endpoint {
	return &v1alpha1.Endpoint{Spec: v1alpha1.EndpointSpec{Auth: v1alpha1.Auth{OIDC: &v1alpha1.OIDC{
		Issuer: i.url, Audience: "app", RequiredClaims: map[string]string{"groups": "keepers", "email_verified": "true"},
	}}}}
}

// token returns one that the endpoint accepts, but for changes.
func (i *testIssuer) token(t *testing.T, method jwt.SigningMethod, key any, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{
		"iss": i.url, "aud": "app", "sub": "ada", "exp": time.Now().Add(48 * time.Hour).Unix(),
		"groups": []string{"staff", "keepers"}, "email_verified": true,
	}
	maps.Copy(claims, changes)
	token, err := jwt.NewWithClaims(method, claims).SignedString(key)
	require.NoError(t, err)
	return token
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

func TestOIDCTokensFromALocalIssuer(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	issuer := &testIssuer{key: key}
	server := httptest.NewTLSServer(issuer)
	defer server.Close()
	issuer.url, issuer.keysURL = server.URL, server.URL+"/keys"
	a, zoo := newAuthenticator(&reviews{}, server.Client().Transport), issuer.endpoint()
	signed := func(changes jwt.MapClaims) string { return issuer.token(t, jwt.SigningMethodRS256, key, changes) }

	require.Equal(t, "oidc:ada", who(a, zoo, signed(nil)))
	for name, token := range map[string]string{
		"another audience": signed(jwt.MapClaims{"aud": "other"}),
		"another issuer":   signed(jwt.MapClaims{"iss": server.URL + "/other"}),
		"expired":          signed(jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"not yet valid":    signed(jwt.MapClaims{"nbf": time.Now().Add(time.Hour).Unix()}),
		"not in the group": signed(jwt.MapClaims{"groups": []string{"staff"}}),
		"a missing claim":  signed(jwt.MapClaims{"email_verified": nil}),
		"another key":      issuer.token(t, jwt.SigningMethodES256, newKey(t), nil),
		"a shared secret":  issuer.token(t, jwt.SigningMethodHS256, key.N.Bytes(), nil),
		"unsigned":         issuer.token(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil),
	} {
		require.Equal(t, "401", who(a, zoo, token), name)
	}

	plain := httptest.NewServer(issuer)
	defer plain.Close()
	issuer.change(func() { issuer.keysURL, issuer.fetches = plain.URL+"/keys", 0 })
	require.Equal(t, "401", who(newAuthenticator(&reviews{}, server.Client().Transport), zoo, signed(nil)))
	require.Zero(t, issuer.fetches, "keys come only by https")
}

func TestAnIssuersKeysRotateAndOutlastItsOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		oldKey, freshKey := newKey(t), newKey(t)
		issuer := &testIssuer{url: "https://issuer.invalid", keysURL: "https://issuer.invalid/keys", key: oldKey}
		a, zoo := newAuthenticator(&reviews{}, issuer), issuer.endpoint()
		old, fresh := issuer.token(t, jwt.SigningMethodES256, oldKey, nil), issuer.token(t, jwt.SigningMethodES256, freshKey, nil)
		for range 20 {
			require.Equal(t, []string{"oidc:ada", "401"}, []string{who(a, zoo, old), who(a, zoo, fresh)})
		}
		require.Equal(t, 1, issuer.fetches, "tokens that do not fit cause no flood")

		issuer.change(func() { issuer.key = freshKey })
		time.Sleep(keysRetry)
		require.Equal(t, []string{"oidc:ada", "401"}, []string{who(a, zoo, fresh), who(a, zoo, old)})

		issuer.change(func() { issuer.down = true })
		time.Sleep(keysStale - time.Minute)
		require.Equal(t, "oidc:ada", who(a, zoo, fresh))
		time.Sleep(time.Minute)
		require.Equal(t, "401", who(a, zoo, fresh))
	})
}
