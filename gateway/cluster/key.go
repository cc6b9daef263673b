package cluster

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/gateway/signing"
)

// awaitKey waits for the manager to have made the signing key.
func awaitKey(ctx context.Context, c client.Reader, namespace string, log *slog.Logger) (*signing.Key, error) {
	for try := 0; ; try++ {
		key, err := signing.Load(ctx, c, namespace)
		if err == nil {
			return key, nil
		}
		if try%20 == 0 {
			log.Info("waiting for the manager to make the signing key", "error", err)
		}
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// watchKey fails if the key is replaced, so that the gateway drains and starts
// again with the new one. A key that is merely gone or unreadable stays in use.
func watchKey(ctx context.Context, c client.Reader, namespace string, inUse *signing.Key) error {
	for ticks := time.Tick(10 * time.Second); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
		if key, err := signing.Load(ctx, c, namespace); err == nil && key.Public() != inUse.Public() {
			return errors.New("the signing key has been replaced; restarting to use it")
		}
	}
}
