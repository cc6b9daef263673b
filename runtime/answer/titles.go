package answer

import (
	"context"
	"sync"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// titles are those of the indexes, in the space of the engine's linker.
type titles struct {
	linker  knowledge.Linker
	mu      sync.Mutex
	names   []string
	vectors [][]float32
	// missing come from indexes that were built with another linker, or none.
	missing []string
}

func newTitles(m Model, indexes []*knowledge.Index) *titles {
	t := &titles{linker: m.Linker()}
	if t.linker == nil {
		return t
	}
	for _, x := range indexes {
		switch names, vectors, digest := x.Titles(); {
		case vectors != nil && digest == t.linker.Digest():
			t.names, t.vectors = append(t.names, names...), append(t.vectors, vectors...)
		case len(names) <= knowledge.MaxTitles:
			t.missing = append(t.missing, names...)
		}
	}
	return t
}

func (t *titles) any() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.names)+len(t.missing) > 0
}

// get embeds the missing titles on first use.
func (t *titles) get(ctx context.Context) ([]string, [][]float32, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.missing) > 0 {
		vectors, err := t.linker.EmbedTitles(ctx, t.missing)
		if err != nil {
			return nil, nil, err
		}
		t.names, t.vectors, t.missing = append(t.names, t.missing...), append(t.vectors, vectors...), nil
	}
	return t.names, t.vectors, nil
}
