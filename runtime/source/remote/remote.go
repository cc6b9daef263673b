// Package remote opens a source of any kind: git, a bucket, HTTP, OCI, a Flux
// artifact or a folder. It needs no other program.
//
// Every failure of a source wraps source.ErrUnavailable, and ErrPermanent too if
// trying again will not help. A source is safe for concurrent use.
package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"unirvqa.io/unirvqa/runtime/source"
)

// Options says how a source is reached. The zero value is anonymous.
type Options struct {
	// Secret has the entries of the source's Secret.
	Secret map[string][]byte
	// Ambient allows the user's own credentials, from the environment and the
	// home folder, where Secret has none. It never asks a metadata server.
	Ambient bool
	// Scratch is where downloads lie until Close. The default is os.TempDir.
	Scratch string
	// Log is told of each retry. It may be nil.
	Log io.Writer

	// Stall is how long a connection may be silent: a minute by default.
	Stall time.Duration
	// Backoff is the wait before the first retry: a second by default.
	Backoff time.Duration
	// Lookup and Dial stand in for the network in tests.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// kind is what differs between sources. Each method succeeds at most once, and pin goes first.
type kind interface {
	// pin gives the revision, and downloads no content.
	pin(ctx context.Context) (string, error)
	// list gives the files of that revision that the selection keeps, in any order.
	list(ctx context.Context) ([]source.File, error)
}

// session is an open source, and what its kind needs to reach the server.
type session struct {
	Options
	spec   source.Spec
	keep   selection
	client *http.Client
	kind   kind

	logging sync.Mutex

	mu             sync.Mutex // held while the kind pins or lists
	pinned, listed bool
	revision       string
	files          []source.File
	held           []io.Closer
}

// Open checks spec and contacts nothing. The source has only the files that
// spec's patterns keep, and no hidden ones.
func Open(spec source.Spec, opts Options) (source.Source, error) {
	s := &session{Options: opts, spec: spec, keep: newSelection(spec)}
	if err := spec.Check(); err != nil {
		return nil, permanent{err}
	}
	if spec.Dir != "" {
		return source.Filter(source.Folder(spec.Dir), spec.Include, spec.Exclude), nil
	}
	s.Stall, s.Backoff = cmp.Or(s.Stall, time.Minute), cmp.Or(s.Backoff, time.Second)
	if s.Lookup == nil {
		s.Lookup = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if s.Dial == nil {
		s.Dial = new(net.Dialer).DialContext
	}
	var err error
	if s.client, err = s.newClient(); err != nil {
		return nil, s.report(context.Background(), err)
	}
	switch {
	case spec.Git != nil:
		s.kind = newRepository(s, *spec.Git)
	case spec.Bucket != nil:
		s.kind = &bucket{session: s, Bucket: *spec.Bucket}
	case spec.OCI != nil:
		s.kind = &registry{session: s, OCI: *spec.OCI}
	case spec.HTTP != nil:
		s.kind = &web{session: s, HTTP: *spec.HTTP}
	default:
		s.kind = &web{session: s, URL: spec.Archive.URL, Digest: spec.Archive.Digest}
	}
	return s, nil
}

func (s *session) Revision(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.pinned {
		revision, err := s.kind.pin(ctx)
		if err != nil {
			return "", s.report(ctx, err)
		}
		s.revision, s.pinned = revision, true
	}
	return s.revision, nil
}

func (s *session) Files(ctx context.Context) ([]source.File, error) {
	if _, err := s.Revision(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.listed {
		files, err := s.kind.list(ctx)
		if err != nil {
			return nil, s.report(ctx, err)
		}
		s.files, s.listed = sortFiles(files), true
	}
	return slices.Clone(s.files), nil
}

// sortFiles keeps the first of each name.
func sortFiles(files []source.File) []source.File {
	slices.SortStableFunc(files, func(a, b source.File) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(files, func(a, b source.File) bool { return a.Name == b.Name })
}

func (s *session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client.CloseIdleConnections()
	var err error
	for _, held := range s.held {
		err = errors.Join(err, held.Close())
	}
	s.held = nil
	return err
}
