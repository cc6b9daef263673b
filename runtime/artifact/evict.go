package artifact

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// cachedTree is a folder of the cache, as eviction sees it.
type cachedTree struct {
	dir   string
	blobs []File
	used  time.Time
}

// evict makes room for incoming. While another Pull runs it does nothing, and
// a later one catches up: waiting here would hold up a pod's start.
func (c *Cache) evict(incoming *Tree) error {
	lock := lockAt(filepath.Join(c.dir, "lock"))
	defer lock.Close()
	if alone, err := lock.TryLock(); !alone {
		return err
	}
	trees, err := c.trees()
	if err != nil {
		return err
	}
	users := map[string]int{} // of each blob, by its file's name
	var size int64
	count := func(blobs []File, delta int) {
		for _, f := range blobs {
			before := users[Hex(f.Digest)]
			users[Hex(f.Digest)] = before + delta
			if before == 0 || before+delta == 0 {
				size += int64(delta) * f.Size
			}
		}
	}
	count(incoming.Blobs(), 1)
	for _, t := range trees {
		count(t.blobs, 1)
	}
	for _, t := range trees {
		if size <= c.limit {
			break
		}
		if leased(t.dir) {
			continue
		}
		if err := c.discard(t.dir); err != nil {
			return err
		}
		count(t.blobs, -1)
	}
	return errors.Join(
		sweep(filepath.Join(c.dir, "blobs"), func(name string) bool { return users[name] > 0 }),
		sweep(filepath.Join(c.dir, "tmp"), func(string) bool { return false }))
}

// trees lists the cache's folders, the one used longest ago first.
func (c *Cache) trees() ([]cachedTree, error) {
	entries, err := os.ReadDir(filepath.Join(c.dir, "trees"))
	if err != nil {
		return nil, err
	}
	trees := make([]cachedTree, len(entries))
	for i, entry := range entries {
		t := &trees[i]
		t.dir = filepath.Join(c.dir, "trees", entry.Name())
		// A folder with no readable list comes first, and keeps no blob.
		if tree, err := readList(t.dir); err == nil {
			t.blobs = tree.Blobs()
		}
		if info, err := os.Stat(filepath.Join(t.dir, "tree.json")); err == nil {
			t.used = info.ModTime()
		}
	}
	slices.SortFunc(trees, func(a, b cachedTree) int { return a.used.Compare(b.used) })
	return trees, nil
}

func leased(treeDir string) bool {
	lock := lockAt(filepath.Join(treeDir, "lease"))
	defer lock.Close()
	free, _ := lock.TryLock() // in doubt, keep the folder
	return !free
}

func sweep(dir string, keep func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !keep(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
