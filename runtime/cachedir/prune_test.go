package cachedir_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/cachedir"
)

func TestPruneRemovesOnlyWhatIsLongUnused(t *testing.T) {
	root := t.TempDir()
	t.Setenv(cachedir.Env, root)
	entry := func(name string) string { return filepath.Join(root, "models", name) }
	lastUsed := func(name string, ago time.Duration) {
		mark, err := os.OpenFile(entry(name)+".used", os.O_CREATE, 0o600)
		require.NoError(t, err)
		require.NoError(t, mark.Close())
		require.NoError(t, os.Chtimes(mark.Name(), time.Time{}, time.Now().Add(-ago)))
	}
	for _, name := range []string{"stale", "recent", "unmarked", "serving"} {
		require.NoError(t, os.MkdirAll(filepath.Join(entry(name), "graphs"), 0o755))
	}
	cachedir.Use(entry("serving"))
	lastUsed("serving", 2*cachedir.Keep)
	lastUsed("stale", cachedir.Keep+time.Hour)
	lastUsed("recent", cachedir.Keep-time.Hour)

	cachedir.Prune(entry("new"))
	assert.NoDirExists(t, entry("stale"))
	for _, name := range []string{"recent", "unmarked", "serving"} {
		assert.DirExists(t, filepath.Join(entry(name), "graphs"))
	}

	lastUsed("recent", 2*cachedir.Keep)
	cachedir.Use(entry("recent"))
	mark, err := os.Stat(entry("recent") + ".used")
	require.NoError(t, err)
	assert.Less(t, time.Since(mark.ModTime()), cachedir.Keep)

	elsewhere := t.TempDir()
	cachedir.Use(filepath.Join(elsewhere, "bundle"))
	assert.NoFileExists(t, filepath.Join(elsewhere, "bundle.used"))
}
