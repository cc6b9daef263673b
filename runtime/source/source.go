// Package source lists and opens the files that knowledge is read from. It holds
// the contract and local folders; package remote has the other kinds.
package source

import (
	"context"
	"errors"
	"io"
)

// ErrUnavailable marks a failure of the source itself, such as a lost
// connection, as against a fault of one file. It stops a build.
var ErrUnavailable = errors.New("the source is unavailable")

// Source is a set of files at one revision, which its first call pins.
type Source interface {
	// Revision changes whenever a file does. It downloads no content. It is
	// empty if the source cannot tell.
	Revision(ctx context.Context) (string, error)
	// Files lists all files, each once and sorted by name, or fails.
	Files(ctx context.Context) ([]File, error)
	// Close removes what was downloaded.
	Close() error
}

// File is one file of a source.
type File struct {
	// Name is relative to the source and has forward slashes. It is empty for a
	// source that is a single file, which is then known by the source's name.
	Name string
	Size int64
	// Version changes whenever the content does. It is empty if the source cannot tell.
	Version string
	// Open gives the content of that version, or fails. It is safe for concurrent use.
	Open func(ctx context.Context) (io.ReadCloser, error)
	// Err says why the file cannot be read. It may then be a folder.
	Err error
}
