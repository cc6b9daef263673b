package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Memory is a source of files that are held by name.
type Memory map[string][]byte

// Revision is a digest of the files.
func (m Memory) Revision(ctx context.Context) (string, error) {
	files, err := m.Files(ctx)
	return RevisionOf(files), err
}

// Files lists the files, with their digests as versions.
func (m Memory) Files(context.Context) (files []File, _ error) {
	for _, name := range slices.Sorted(maps.Keys(m)) {
		data := m[name]
		files = append(files, File{
			Name: name, Size: int64(len(data)), Version: fmt.Sprintf("%.16x", sha256.Sum256(data)),
			Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
		})
	}
	return files, nil
}

// Close does nothing.
func (m Memory) Close() error { return nil }
