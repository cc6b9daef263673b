package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/photo"
)

// Observer gives the regions of a photo's file, and its unit vector.
type Observer func(ctx context.Context, image []byte) ([]grounding.Region, []float32, error)

// Observation is what an Observer gave.
type Observation struct {
	Regions []grounding.Region `json:"regions"`
	Vector  []float32          `json:"vector"`
}

// Observe looks at photos, which are distinct. It keeps what it saw in a folder,
// which must be this observer's alone, so that no photo is looked at twice.
func Observe(ctx context.Context, photos []string, observe Observer, cache string, progress func(done, total int)) (map[string]Observation, error) {
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return nil, err
	}
	one := func(ctx context.Context, path string) (o Observation, err error) {
		image, err := photo.ReadFile(path)
		if err != nil {
			return o, err
		}
		file := filepath.Join(cache, fmt.Sprintf("%x.json", sha256.Sum256(image)))
		if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &o) == nil {
			return o, nil
		}
		if o.Regions, o.Vector, err = observe(ctx, image); err != nil {
			return o, err
		}
		data, err := json.Marshal(o)
		if err != nil {
			return o, err
		}
		return o, os.WriteFile(file, data, 0o644) // half a file does not parse, and is made again
	}
	var lock sync.Mutex
	seen := map[string]Observation{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range photos {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			o, err := one(ctx, path)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			lock.Lock()
			defer lock.Unlock()
			seen[path] = o
			progress(len(seen), len(photos))
			return nil
		})
	}
	return seen, group.Wait()
}
