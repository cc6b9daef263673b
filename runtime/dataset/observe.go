package dataset

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/photo"
)

// Observer looks at a photo's file.
type Observer func(ctx context.Context, image []byte) (grounding.Observation, error)

// Observe looks at photos, which are distinct, on all cores.
func Observe(ctx context.Context, photos []string, observe Observer, progress func(done, total int)) (map[string]grounding.Observation, error) {
	one := func(ctx context.Context, path string) (o grounding.Observation, err error) {
		image, err := photo.ReadFile(path)
		if err != nil {
			return o, err
		}
		return observe(ctx, image)
	}
	var lock sync.Mutex
	seen := map[string]grounding.Observation{}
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
