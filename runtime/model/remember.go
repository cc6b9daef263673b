package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/cachedir"
)

// cacheOf makes a folder for the outputs of some graphs. It is named by their files and by what else
// decides those outputs, so models that have a part in common share it.
func (m *Model) cacheOf(kind string, graphs []string, settings ...any) (string, error) {
	files := slices.DeleteFunc(slices.Clone(m.manifest.Files), func(file bundle.File) bool {
		return !slices.ContainsFunc(graphs, func(graph string) bool { return slices.Contains(m.manifest.Graphs[graph].Files(), file.Name) })
	})
	dir, err := cachedir.Path(kind, bundle.Short(bundle.DigestOf(append([]any{files}, settings...)...)))
	if err != nil {
		return "", err
	}
	cachedir.Use(dir)
	cachedir.Prune(dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return dir, nil
}

// remember gives the value that dir has for an input's digest, or else computes it
// and keeps it there if it can. With no dir it only computes.
func remember[T any](dir string, input [sha256.Size]byte, compute func() (T, error)) (value T, err error) {
	if dir == "" {
		return compute()
	}
	file := filepath.Join(dir, fmt.Sprintf("%x.json", input))
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &value) == nil {
		return value, nil
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	if data, err := json.Marshal(value); err == nil {
		_ = os.WriteFile(file, data, 0o644) // half a file does not parse, and is made again
	}
	return value, nil
}
