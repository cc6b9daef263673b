// Package ticket signs and checks the short-lived tokens by which a pod knows
// that a request came through the gateway. A ticket is a JWT, signed with
// Ed25519, for one audience: an Endpoint's UID.
package ticket

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	issuer   = "unirvqa.io/gateway/v1"
	lifetime = time.Minute
	reuse    = 10 * time.Second
	// maxValid is how many tickets a Checker remembers: a few for each gateway.
	maxValid = 64
	// clockSkew is how far the clocks of two nodes may differ.
	clockSkew = time.Minute
)

// Sign returns a ticket for audience.
func Sign(key ed25519.PrivateKey, audience string) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.RegisteredClaims{
		Issuer:    issuer,
		Audience:  jwt.ClaimStrings{audience},
		ExpiresAt: jwt.NewNumericDate(time.Now().Add(lifetime)),
	}).SignedString(key)
}

// Signer signs tickets for one audience, and gives out each for a while, since
// signing and checking cost more than the rest of a hop. It is safe for
// concurrent use.
type Signer struct {
	key      ed25519.PrivateKey
	audience string
	latest   atomic.Pointer[remembered]
}

// remembered is a ticket that needs no more work until a time.
type remembered struct {
	token string
	until time.Time
}

// NewSigner returns a signer for audience.
func NewSigner(key ed25519.PrivateKey, audience string) *Signer {
	return &Signer{key: key, audience: audience}
}

// Ticket returns a ticket that has most of its life left.
func (s *Signer) Ticket() (string, error) {
	if t := s.latest.Load(); t != nil && time.Now().Before(t.until) {
		return t.token, nil
	}
	token, err := Sign(s.key, s.audience)
	if err == nil {
		s.latest.Store(&remembered{token, time.Now().Add(reuse)})
	}
	return token, err
}

// Public returns the text form of key's public half, which NewChecker reads.
func Public(key ed25519.PrivateKey) string {
	return base64.StdEncoding.EncodeToString(key.Public().(ed25519.PublicKey))
}

// Checker accepts the tickets of one key for one audience. It is safe for
// concurrent use.
type Checker struct {
	key    ed25519.PublicKey
	parser *jwt.Parser
	// valid holds the expiry of tickets that have passed.
	valid *lru.Cache[string, time.Time]
}

// NewChecker returns a checker for a key in the form that Public gives.
func NewChecker(public, audience string) (*Checker, error) {
	key, err := base64.StdEncoding.DecodeString(public)
	if err != nil || len(key) != ed25519.PublicKeySize {
		return nil, errors.New("the gateway's key is not an Ed25519 public key in base64")
	}
	if audience == "" {
		return nil, errors.New("the audience of tickets is empty")
	}
	valid, _ := lru.New[string, time.Time](maxValid) // fails only on a size below 1
	return &Checker{key: key, valid: valid, parser: jwt.NewParser(
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}),
		jwt.WithIssuer(issuer),
		jwt.WithAudience(audience),
		jwt.WithExpirationRequired(),
		jwt.WithLeeway(clockSkew),
	)}, nil
}

// Check says why token is not a current ticket, or returns nil.
func (c *Checker) Check(token string) error {
	if expiry, ok := c.valid.Get(token); ok && time.Now().Before(expiry) {
		return nil
	}
	var claims jwt.RegisteredClaims
	if _, err := c.parser.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return c.key, nil }); err != nil {
		return fmt.Errorf("no valid ticket from the gateway: %w", err)
	}
	c.valid.Add(token, claims.ExpiresAt.Time)
	return nil
}
