// Package corpus gives the programs in hack/ an index of public data.
package corpus

import (
	"context"

	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
)

// Open brings the index in dir up to date with source, and opens it.
func Open(ctx context.Context, m *model.Model, source, dir string) (*knowledge.Index, error) {
	if _, err := knowledge.SyncPaths(ctx, dir, []string{source}, knowledge.SyncOptions{Retriever: m.Retriever(), Linker: m.Linker()}); err != nil {
		return nil, err
	}
	return knowledge.Open(dir)
}
