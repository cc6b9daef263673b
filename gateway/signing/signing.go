// Package signing keeps the installation's one private key in a Secret. The
// gateway signs tickets with it, and the manager uses it to turn API keys into
// digests that are safe to show in a status.
package signing

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/runtime/pod/ticket"
	"unirvqa.io/unirvqa/runtime/server/access"
)

// SecretName is the Secret, in the operator's namespace, that holds the key.
const SecretName = "unirvqa-signing-key"

const seedEntry = "ed25519-seed"

// Key is the installation's private key.
type Key struct {
	private ed25519.PrivateKey
}

// Generate returns a new key that is stored nowhere.
func Generate() *Key {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return &Key{ed25519.NewKeyFromSeed(seed)}
}

// Load reads the key. It fails with a NotFound error until Ensure has run.
func Load(ctx context.Context, c client.Reader, namespace string) (*Key, error) {
	var secret corev1.Secret
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: SecretName}, &secret); err != nil {
		return nil, fmt.Errorf("reading the signing key: %w", err)
	}
	seed := secret.Data[seedEntry]
	if len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("the Secret %s/%s has no %d-byte entry %q; delete it and restart the manager",
			namespace, SecretName, ed25519.SeedSize, seedEntry)
	}
	return &Key{ed25519.NewKeyFromSeed(seed)}, nil
}

// Ensure reads the key, and first makes one if there is none. c must not read
// from a cache.
func Ensure(ctx context.Context, c client.Client, namespace string) (*Key, error) {
	key, err := Load(ctx, c, namespace)
	if !apierrors.IsNotFound(err) {
		return key, err
	}
	err = c.Create(ctx, &corev1.Secret{
		Namespace: namespace, Name: SecretName,
		Immutable: new(true),
		Data:      map[string][]byte{seedEntry: Generate().private.Seed()},
	})
	if client.IgnoreAlreadyExists(err) != nil {
		return nil, fmt.Errorf("storing a new signing key: %w", err)
	}
	return Load(ctx, c, namespace)
}

// Public returns the key's public half, as `unirvqa pod --gateway-key` takes it.
func (k *Key) Public() string { return ticket.Public(k.private) }

// Signer returns a source of short-lived tokens for audience.
func (k *Key) Signer(audience string) *ticket.Signer { return ticket.NewSigner(k.private, audience) }

// Digest returns the digest of an API key for one Endpoint. The same key has
// unrelated digests at different Endpoints.
func (k *Key) Digest(endpointUID, apiKey string) string {
	return access.Digest(k.private.Seed(), "api-key/v1/"+endpointUID+"/"+apiKey)
}

// Digests returns the digest of each entry of a Secret that is a usable API
// key. The error names the other entries.
func Digests(k *Key, endpointUID string, entries map[string][]byte) (map[string]string, error) {
	digests := map[string]string{}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		apiKey, err := access.CleanKey(string(entries[name]))
		if err != nil {
			errs = append(errs, fmt.Errorf("entry %q: %w", name, err))
			continue
		}
		digests[name] = k.Digest(endpointUID, apiKey)
	}
	return digests, errors.Join(errs...)
}
