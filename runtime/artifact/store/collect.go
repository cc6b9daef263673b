package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"unirvqa.io/unirvqa/runtime/artifact"
)

func (c *call) missing() error {
	var asked artifact.Digests
	if err := c.decode(&asked); err != nil {
		return err
	}
	if err := checkDigests(asked.Digests...); err != nil {
		return err
	}
	objects, err := c.space.list(c.ctx)
	if err != nil {
		return err
	}
	missing := artifact.Digests{Digests: []string{}}
	for _, digest := range asked.Digests {
		tree, _, err := c.space.tree(c.ctx, treeKey(digest))
		if err != nil {
			return err
		}
		if tree == nil || len(objects.lacks(tree)) > 0 {
			missing.Digests = append(missing.Digests, digest)
		}
	}
	return c.reply(missing)
}

// collect removes nothing unless it could list the namespace and read every
// tree that it must keep.
func (c *call) collect() error {
	var roots artifact.Roots
	if err := c.decode(&roots); err != nil {
		return err
	}
	if err := checkDigests(roots.Trees...); err != nil {
		return err
	}
	sp := c.space
	sp.planning.Lock()
	defer sp.planning.Unlock()
	objects, err := sp.list(c.ctx)
	if err != nil {
		return err
	}
	needed, young := rooted(roots, objects), sp.young(objects)
	for _, keys := range []map[string]bool{needed, young} {
		if err := sp.addFiles(c.ctx, keys); err != nil {
			return err
		}
	}
	done, err := sp.sweep(c.ctx, objects, func(key string) bool { return needed[key] || young[key] })
	if err != nil {
		return err
	}
	for key := range objects {
		if !needed[key] {
			done.Young++
		}
	}
	return c.reply(done)
}

// rooted gives the keys of the roots' trees, and of all that their Jobs wrote.
func rooted(roots artifact.Roots, objects listing) map[string]bool {
	keys, jobs := map[string]bool{}, map[string]bool{}
	for _, digest := range roots.Trees {
		keys[treeKey(digest)] = true
	}
	for _, uid := range roots.Jobs {
		jobs[jobsDir+uid] = true
	}
	for key := range objects {
		if job, what, _ := strings.Cut(key, "."); jobs[job] {
			keys[key] = true
			if objects[treesDir+what] != nil {
				keys[treesDir+what] = true
			}
		}
	}
	return keys
}

// young gives the keys written or read within the grace period.
func (sp *space) young(objects listing) map[string]bool {
	since := time.Now().Add(-sp.grace)
	sp.mu.Lock()
	defer sp.mu.Unlock()
	maps.DeleteFunc(sp.read, func(_ string, at time.Time) bool { return at.Before(since) })
	keys := map[string]bool{}
	for key, object := range objects {
		if _, read := sp.read[key]; read || object.ModTime.After(since) {
			keys[key] = true
		}
	}
	return keys
}

// addFiles adds to keys the blobs of the trees among them.
func (sp *space) addFiles(ctx context.Context, keys map[string]bool) error {
	for _, key := range slices.Collect(maps.Keys(keys)) {
		// A dot marks a volume's temporary file.
		if !strings.HasPrefix(key, treesDir) || strings.Contains(key, ".") {
			continue
		}
		tree, _, err := sp.tree(ctx, key)
		if err != nil {
			return err
		}
		if tree != nil {
			for _, f := range tree.Files {
				keys[blobKey(f.Digest)] = true
			}
		}
	}
	return nil
}

// sweep removes from the storage, and from objects, what keep does not.
func (sp *space) sweep(ctx context.Context, objects listing, keep func(key string) bool) (artifact.Collected, error) {
	var done artifact.Collected
	for key, object := range objects {
		if keep(key) {
			done.KeptBytes += object.Size
			continue
		}
		if err := sp.storage.remove(ctx, sp.prefix+key); err != nil {
			return done, err
		}
		delete(objects, key)
		done.Removed++
		done.RemovedBytes += object.Size
		sp.metrics.collected.Add(float64(object.Size))
	}
	if done.Removed > 0 {
		sp.log.Info("collected", "namespaceUID", sp.uid, "objects", done.Removed, "bytes", done.RemovedBytes)
		sp.measure(objects)
	}
	if len(objects) == 0 {
		sp.storage.prune(sp.prefix)
		sp.metrics.stored.DeleteLabelValues(sp.uid)
	}
	return done, nil
}

func (c *call) removeAll() error {
	sp := c.space
	sp.planning.Lock()
	defer sp.planning.Unlock()
	objects, err := sp.list(c.ctx)
	if err != nil {
		return err
	}
	if _, err := sp.sweep(c.ctx, objects, func(string) bool { return false }); err != nil {
		return err
	}
	c.server.spacesMu.Lock()
	defer c.server.spacesMu.Unlock()
	delete(c.server.spaces, sp.uid)
	return nil
}

func (c *call) namespaces() error {
	uids, err := c.server.storage.namespaces(c.ctx)
	if err != nil {
		return err
	}
	slices.Sort(uids)
	return c.reply(artifact.Namespaces{UIDs: uids})
}
