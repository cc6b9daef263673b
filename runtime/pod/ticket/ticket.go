// Package ticket signs and checks the short-lived tokens by which a pod knows
// that a request came through the gateway. A ticket is a JWT, signed with
// Ed25519, for one audience: an Endpoint's UID.
package ticket

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	issuer   = "unirvqa.io/gateway/v1"
	lifetime = time.Minute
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

// Public returns the text form of key's public half, which NewChecker reads.
func Public(key ed25519.PrivateKey) string {
	return base64.StdEncoding.EncodeToString(key.Public().(ed25519.PublicKey))
}

// Checker accepts the tickets of one key for one audience. It is safe for
// concurrent use.
type Checker struct {
	key    ed25519.PublicKey
	parser *jwt.Parser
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
	return &Checker{key: key, parser: jwt.NewParser(
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}),
		jwt.WithIssuer(issuer),
		jwt.WithAudience(audience),
		jwt.WithExpirationRequired(),
		jwt.WithLeeway(clockSkew),
	)}, nil
}

// Check says why token is not a current ticket, or returns nil.
func (c *Checker) Check(token string) error {
	_, err := c.parser.ParseWithClaims(token, &jwt.RegisteredClaims{}, func(*jwt.Token) (any, error) { return c.key, nil })
	if err != nil {
		return fmt.Errorf("no valid ticket from the gateway: %w", err)
	}
	return nil
}
