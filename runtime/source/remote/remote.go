// Package remote opens a source of any kind: git, a bucket, HTTP, OCI, a Flux
// artifact or a folder. It runs no other program.
//
// Every failure of a source wraps source.ErrUnavailable, and ErrPermanent too if
// trying again will not help. A source is safe for concurrent use.
package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"time"

	"unirvqa.io/unirvqa/runtime/source"
)

// ErrPermanent marks a failure that lasts until someone acts: wrong
// credentials, no such branch, a refused address, a limit.
var ErrPermanent = errors.New("trying again will not help")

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
	// Lookup and Dial stand in for the network in tests. Dial is given only
	// addresses that the guard has passed.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// Open checks spec and the form of the credentials. It contacts nothing.
func Open(spec source.Spec, opts Options) (source.Source, error) {
	return nil, errors.ErrUnsupported
}

// Download copies all files of s into dir, which it makes if need be.
func Download(ctx context.Context, s source.Source, dir string) error {
	return errors.ErrUnsupported
}

// ReadSecret reads a folder that has one file for each key, as a mounted Secret does.
func ReadSecret(dir string) (map[string][]byte, error) {
	return nil, errors.ErrUnsupported
}
