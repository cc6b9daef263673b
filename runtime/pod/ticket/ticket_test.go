package ticket

import (
	"bytes"
	"crypto/ed25519"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"
)

func keyOf(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestATicketIsForOneKeyOneEndpointAndAShortTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key := keyOf(1)
		checker, good := must(NewChecker(Public(key), "zoo")), must(Sign(key, "zoo"))
		require.NoError(t, checker.Check(good))

		claims := jwt.MapClaims{"iss": issuer, "aud": "zoo", "exp": time.Now().Add(time.Hour).Unix()}
		for name, token := range map[string]string{
			"none":               "",
			"another key":        must(Sign(keyOf(2), "zoo")),
			"another Endpoint":   must(Sign(key, "farm")),
			"unsigned":           must(jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType)),
			"public key as HMAC": must(jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(key.Public().(ed25519.PublicKey)))),
			"no expiry":          must(jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.MapClaims{"iss": issuer, "aud": "zoo"}).SignedString(key)),
		} {
			require.Error(t, checker.Check(token), name)
		}
		time.Sleep(lifetime + clockSkew - time.Second)
		require.NoError(t, checker.Check(good))
		time.Sleep(time.Second)
		require.ErrorContains(t, checker.Check(good), "expired")
	})
}

func TestASignersTicketsAreAlwaysCurrent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signer, checker := NewSigner(keyOf(1), "zoo"), must(NewChecker(Public(keyOf(1)), "zoo"))
		distinct := map[string]bool{}
		for range 300 {
			token := must(signer.Ticket())
			require.NoError(t, checker.Check(token))
			distinct[token] = true
			time.Sleep(time.Second)
		}
		require.Len(t, distinct, int(300*time.Second/reuse))
	})
}

func TestACheckerNeedsAKeyAndAnAudience(t *testing.T) {
	_, err := NewChecker("AAAA", "zoo")
	require.ErrorContains(t, err, "Ed25519")
	_, err = NewChecker(Public(keyOf(1)), "")
	require.ErrorContains(t, err, "audience")
}

// The seeds are all for another key or audience, so nothing may pass.
func FuzzCheck(f *testing.F) {
	checker := must(NewChecker(Public(keyOf(1)), "zoo"))
	otherKey, otherAudience := must(Sign(keyOf(2), "zoo")), must(Sign(keyOf(1), "zoo2"))
	f.Add(otherKey)
	f.Add(otherAudience)
	f.Add(otherKey[:strings.LastIndex(otherKey, ".")] + otherAudience[strings.LastIndex(otherAudience, "."):])
	f.Fuzz(func(t *testing.T, token string) { require.Error(t, checker.Check(token)) })
}
