package store_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
)

// age makes all that is stored older than the grace period.
func age(t *testing.T, s *storetest.Store) {
	old := time.Now().Add(-2 * store.DefaultGrace)
	require.NoError(t, filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chtimes(path, old, old)
	}))
}

func collect(t *testing.T, c *artifact.Client, roots artifact.Roots) artifact.Collected {
	t.Helper()
	done, err := c.Collect(t.Context(), roots)
	require.NoError(t, err)
	return done
}

func TestCollectionKeepsRootsJobsAndTheYoung(t *testing.T) {
	s := storetest.Start(t)
	manager := s.Manager().In("a")
	tree := func(job string, b byte) string {
		return push(t, s.Job("a", job), files{"own": filled(b, 10), "shared": filled(0, 10)})
	}
	root, ofJob, read, again, unused := tree("done", 1), tree("running", 2), tree("done", 3), tree("done", 4), tree("done", 5)
	for _, job := range []string{"running", "done"} {
		require.NoError(t, s.Job("a", job).WriteRecord(t.Context(), artifact.Progress, job))
	}
	elsewhere := push(t, s.Job("b", "job"), files{"f": {1}})
	age(t, s)
	require.NoError(t, s.Pod("a").Download(t.Context(), read, t.TempDir()))
	tree("later", 4) // sends no file, and must still renew the old ones

	done := collect(t, manager, artifact.Roots{Trees: []string{root}, Jobs: []string{"running"}})
	require.Equal(t, []string{unused}, missing(t, manager, root, ofJob, read, again, unused))
	require.Empty(t, missing(t, manager.In("b"), elsewhere))
	require.Equal(t, 5, done.Young, "two trees, their own files, and the later Job's hold")

	var record string
	require.NoError(t, manager.ReadRecord(t.Context(), "running", artifact.Progress, &record))
	require.Equal(t, "running", record)
	require.ErrorIs(t, manager.ReadRecord(t.Context(), "done", artifact.Progress, &record), artifact.ErrNotFound)
}

func TestCollectionRemovesNothingIfARootIsUnreadable(t *testing.T) {
	s := storetest.Start(t)
	manager := s.Manager().In("a")
	kept := push(t, manager, files{"f": {1}})
	age(t, s)
	later := []byte(`{"format":2}`)
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "v1/a/trees", artifact.Hex(artifact.Digest(later))), later, 0o666))
	_, err := manager.Collect(t.Context(), artifact.Roots{Trees: []string{artifact.Digest(later)}})
	require.ErrorIs(t, err, artifact.ErrUnavailable)
	require.Empty(t, missing(t, manager, kept))
}

func TestOnAVolume(t *testing.T) {
	s := storetest.StartWith(t, store.Options{Grace: time.Nanosecond}, nil)
	checkAgainstModel(t, s, 150)
	left, err := os.ReadDir(filepath.Join(s.Dir, "v1"))
	require.NoError(t, err)
	require.Empty(t, left)
}

// checkAgainstModel runs random pushes and collections on a store with no
// grace, compares it with a plain set of trees, and leaves it empty.
func checkAgainstModel(t *testing.T, s *storetest.Store, steps int) {
	random := rand.New(rand.NewPCG(1, 2))
	model := map[string]map[string]files{"a": {}, "b": {}}
	var all []string
	for range steps {
		ns := []string{"a", "b"}[random.IntN(2)]
		manager := s.Manager().In(ns)
		if random.IntN(4) > 0 {
			content := files{}
			for i := range random.IntN(4) {
				content[fmt.Sprint("dir/", i)] = filled('x', random.IntN(6))
			}
			digest := push(t, s.Job(ns, "job"), content)
			model[ns][digest] = content
			if !slices.Contains(all, digest) {
				all = append(all, digest)
			}
			continue
		}
		var roots artifact.Roots
		gone := []string{}
		for _, digest := range all {
			if model[ns][digest] != nil && random.IntN(2) == 0 {
				roots.Trees = append(roots.Trees, digest)
			} else {
				delete(model[ns], digest)
				gone = append(gone, digest)
			}
		}
		collect(t, manager, roots)
		require.Equal(t, gone, missing(t, manager, all...))
		for digest, content := range model[ns] {
			out := t.TempDir()
			require.NoError(t, s.Pod(ns).Download(t.Context(), digest, out))
			for name, want := range content {
				got, err := os.ReadFile(filepath.Join(out, name))
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
		}
	}
	for i, ns := range []string{"a", "b"} {
		push(t, s.Job(ns, "job"), files{"f": {1}})
		push(t, s.Job("b", "job"), files{"f": {1}})
		uids, err := s.Manager().Namespaces(t.Context())
		require.NoError(t, err)
		require.Equal(t, []string{"a", "b"}[i:], uids)
		require.NoError(t, s.Manager().In(ns).RemoveAll(t.Context()))
	}
	uids, err := s.Manager().Namespaces(t.Context())
	require.NoError(t, err)
	require.Empty(t, uids)
}
