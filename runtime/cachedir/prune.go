package cachedir

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Keep is how long an entry stays after it was last taken into use.
const Keep = 30 * 24 * time.Hour

// An entry's mark is a file beside it. Its time is that of the last use, and its users share a lock on it.
const markSuffix = ".used"

// held keeps this process's locks, by entry.
var held sync.Map

// Use keeps Prune from removing the entry dir, such as Path("models", name), until
// this process ends and for Keep from now. Call it before looking whether dir
// exists. It does nothing to a folder elsewhere, or in a cache that is read-only.
func Use(dir string) {
	root, err := Path()
	if dir, _ = filepath.Abs(dir); err != nil || filepath.Dir(filepath.Dir(dir)) != root {
		return
	}
	if os.MkdirAll(filepath.Dir(dir), 0o755) != nil {
		return
	}
	mark, _ := held.LoadOrStore(dir, flock.New(dir+markSuffix))
	if mark.(*flock.Flock).RLock() == nil {
		_ = os.Chtimes(dir+markSuffix, time.Time{}, time.Now())
	}
}

// Prune removes those entries beside dir that nothing has used for Keep, as far
// as it can. An entry that was never marked is given Keep from now.
func Prune(dir string) {
	entries, _ := os.ReadDir(filepath.Dir(dir))
	for _, entry := range entries {
		if entry.IsDir() && !strings.Contains(entry.Name(), ".") {
			prune(filepath.Join(filepath.Dir(dir), entry.Name()))
		}
	}
}

// prune leaves the mark, on which a new user may already be waiting.
func prune(dir string) {
	mark := flock.New(dir + markSuffix)
	defer mark.Close()
	if free, _ := mark.TryLock(); !free {
		return
	}
	if info, err := os.Stat(mark.Path()); err != nil || time.Since(info.ModTime()) < Keep {
		return
	}
	// The entry vanishes whole, even if its removal is cut short.
	bin := filepath.Join(filepath.Dir(dir), ".removed")
	if os.MkdirAll(bin, 0o755) == nil {
		_ = os.Rename(dir, filepath.Join(bin, filepath.Base(dir)))
		_ = os.RemoveAll(bin)
	}
}
