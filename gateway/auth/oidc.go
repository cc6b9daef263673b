package auth

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	lru "github.com/hashicorp/golang-lru/v2"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

const (
	// An issuer's keys are fetched again when they are keysFresh old. A token that
	// they do not fit brings that forward to keysRetry, since keys rotate.
	keysFresh = 5 * time.Minute
	keysRetry = 10 * time.Second
	// keysStale is how long they go on working while the issuer is down.
	keysStale = 24 * time.Hour

	fetchTimeout     = 10 * time.Second
	maxDocumentBytes = 1 << 20
	maxKeys          = 32
	maxIssuers       = 1024
)

// Only signatures by a private key count: never "none", nor a shared secret.
var algorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

// issuers checks OIDC tokens. It keeps issuers' keys itself, since go-oidc's
// remote set fetches again for every forged token and never drops a key.
type issuers struct {
	client *http.Client
	log    *slog.Logger
	known  *lru.Cache[string, *issuer]
}

type issuer struct {
	url string

	mu      sync.Mutex
	keys    []crypto.PublicKey
	fetched time.Time
	tried   time.Time
	// fetching is closed when the latest fetch has ended.
	fetching chan struct{}
}

func newIssuers(transport http.RoundTripper, log *slog.Logger) *issuers {
	known, _ := lru.New[string, *issuer](maxIssuers) // fails only on a size below 1
	return &issuers{client: &http.Client{Transport: httpsOnly{transport}}, log: log, known: known}
}

// subject returns whose token it is, if it is one that spec accepts.
func (s *issuers) subject(ctx context.Context, token string, spec *v1alpha1.OIDC) (string, bool) {
	if peek(token).Issuer != spec.Issuer {
		return "", false
	}
	from := &issuer{url: spec.Issuer}
	if known, ok, _ := s.known.PeekOrAdd(spec.Issuer, from); ok {
		from = known
	}
	verify := func(keys []crypto.PublicKey) (*oidc.IDToken, error) {
		config := &oidc.Config{ClientID: spec.Audience, SupportedSigningAlgs: algorithms}
		return oidc.NewVerifier(spec.Issuer, &oidc.StaticKeySet{PublicKeys: keys}, config).Verify(ctx, token)
	}
	keys, _ := s.keys(from, keysFresh)
	verified, err := verify(keys)
	if err != nil {
		_, fetching := s.keys(from, keysRetry)
		select {
		case <-fetching:
		case <-ctx.Done():
		}
		keys, _ = s.keys(from, keysFresh)
		verified, err = verify(keys)
	}
	var claims map[string]any
	if err != nil || verified.Claims(&claims) != nil {
		return "", false
	}
	for name, want := range spec.RequiredClaims {
		if !holds(claims[name], want) {
			return "", false
		}
	}
	return verified.Subject, true
}

// holds reports whether a claim is want, or is a list, such as of groups, that has it.
func holds(claim any, want string) bool {
	switch claim := claim.(type) {
	case string:
		return claim == want
	case bool:
		return strconv.FormatBool(claim) == want
	case float64:
		return strconv.FormatFloat(claim, 'f', -1, 64) == want
	case []any:
		return slices.ContainsFunc(claim, func(item any) bool { return holds(item, want) })
	}
	return false
}

// keys returns an issuer's keys without waiting. If they are older than age it
// starts a fetch, and fetching is closed when that has ended.
func (s *issuers) keys(from *issuer, age time.Duration) (keys []crypto.PublicKey, fetching <-chan struct{}) {
	from.mu.Lock()
	defer from.mu.Unlock()
	if time.Since(from.fetched) >= age && time.Since(from.tried) >= keysRetry {
		done := make(chan struct{})
		from.tried, from.fetching = time.Now(), done
		go func() {
			defer close(done)
			keys, err := s.fetch(from.url)
			if err != nil {
				s.log.Error("cannot fetch an OIDC issuer's keys", "issuer", from.url, "error", err)
				return
			}
			from.mu.Lock()
			defer from.mu.Unlock()
			from.keys, from.fetched = keys, time.Now()
		}()
	}
	if time.Since(from.fetched) >= keysStale {
		return nil, from.fetching
	}
	return from.keys, from.fetching
}

func (s *issuers) fetch(issuerURL string) ([]crypto.PublicKey, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	var discovery struct {
		Issuer string `json:"issuer"`
		Keys   string `json:"jwks_uri"`
	}
	if err := s.get(ctx, strings.TrimSuffix(issuerURL, "/")+"/.well-known/openid-configuration", &discovery); err != nil {
		return nil, err
	}
	if discovery.Issuer != issuerURL {
		return nil, fmt.Errorf("it calls itself %.200q; spec.auth.oidc.issuer must be exactly that", discovery.Issuer)
	}
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := s.get(ctx, discovery.Keys, &set); err != nil {
		return nil, err
	}
	var keys []crypto.PublicKey
	for _, raw := range set.Keys {
		// A set may hold kinds of key that we do not know, beside those in use.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" && len(keys) < maxKeys {
			keys = append(keys, key.Key)
		}
	}
	return keys, nil
}

func (s *issuers) get(ctx context.Context, url string, document any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("reading %s: status %d", url, resp.StatusCode)
	}
	if err := json.NewDecoder(http.MaxBytesReader(nil, resp.Body, maxDocumentBytes)).Decode(document); err != nil {
		return fmt.Errorf("reading %s: %w", url, err)
	}
	return nil
}

// httpsOnly holds redirects and the address of the keys to the rule that the
// issuer's own address meets. A tenant chooses all three, and plain HTTP would
// let them aim the gateway at a cloud's metadata service.
type httpsOnly struct{ next http.RoundTripper }

func (t httpsOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "https" {
		return nil, errors.New("an issuer's documents must be at https addresses")
	}
	return t.next.RoundTrip(req)
}
