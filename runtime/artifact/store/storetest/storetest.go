// Package storetest runs a real store for a test, with tokens that need no API
// server.
package storetest

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
)

// Store is a running server. It stops when its test ends.
type Store struct {
	URL string
	// Dir is its volume, unless Options named other storage.
	Dir string
	t   testing.TB
}

// Start runs a store with default options on a temporary folder.
func Start(t testing.TB) *Store { return StartWith(t, store.Options{}, nil) }

// StartWith runs a store with opts, which need no Storage or Authenticate.
// If wrap is not nil, it is put in front of the server.
func StartWith(t testing.TB, opts store.Options, wrap func(http.Handler) http.Handler) *Store {
	t.Helper()
	s := &Store{t: t}
	if opts.Storage == nil {
		s.Dir = t.TempDir()
		var err error
		if opts.Storage, err = store.OpenDir(s.Dir); err != nil {
			t.Fatal(err)
		}
	}
	opts.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	opts.Authenticate = func(_ context.Context, token string) (caller store.Caller, err error) {
		if json.Unmarshal([]byte(token), &caller) != nil {
			return caller, store.ErrUnauthenticated
		}
		return caller, nil
	}
	var handler http.Handler = store.New(opts)
	if wrap != nil {
		handler = wrap(handler)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Token gives a token that the store takes for caller.
func Token(caller store.Caller) string {
	token, _ := json.Marshal(caller) // strings always encode
	return string(token)
}

// TokenFile writes Token(caller) to a file, and gives its path.
func (s *Store) TokenFile(caller store.Caller) string {
	path := filepath.Join(s.t.TempDir(), "token")
	if err := os.WriteFile(path, []byte(Token(caller)), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *Store) client(caller store.Caller) *artifact.Client {
	client, err := artifact.New(artifact.Options{URL: s.URL, TokenFile: s.TokenFile(caller), Attempts: 2})
	if err != nil {
		s.t.Fatal(err)
	}
	return client
}

// Manager gives the manager's client. Choose a namespace with its In.
func (s *Store) Manager() *artifact.Client { return s.client(store.Caller{Manager: true}) }

// Pod gives the client of a pod in a namespace.
func (s *Store) Pod(namespaceUID string) *artifact.Client {
	return s.client(store.Caller{Namespace: namespaceUID})
}

// Job gives the client of a Job's pod.
func (s *Store) Job(namespaceUID, jobUID string) *artifact.Client {
	return s.client(store.Caller{Namespace: namespaceUID, Job: jobUID})
}

// Lose empties the volume, as the loss of its node would.
func (s *Store) Lose() {
	if s.Dir == "" {
		s.t.Fatal("the store is not on a volume")
	}
	if err := os.RemoveAll(filepath.Join(s.Dir, "v1")); err != nil {
		s.t.Fatal(err)
	}
}
