package artifact_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/artifact"
)

func TestCheckoutMovesOnlyWhatIsUsedOrNew(t *testing.T) {
	for method, want := range map[string]int32{http.MethodGet: 2, http.MethodPut: 3} {
		s, count := onBlobs(t, method, faultless)
		job, ctx, dir := s.Job("a", "job"), t.Context(), filepath.Join(t.TempDir(), "index")
		first, err := job.PushFiles(ctx, files{"root": []byte("one"), "big/a": noise(1, 1000), "swapped": noise(2, 10), "dropped": {3}})
		require.NoError(t, err)
		second, err := job.PushFiles(ctx, files{"root": []byte("two"), "big/b": noise(4, 1000)})
		require.NoError(t, err)
		count.Store(0)

		k, err := job.Checkout(ctx, dir, first, second)
		require.NoError(t, err)
		for _, name := range []string{"root", "root", "swapped"} {
			require.NoError(t, k.Fetch(ctx, name))
		}
		require.ErrorIs(t, k.Fetch(ctx, "../unlisted"), artifact.ErrNotFound)
		require.Equal(t, files{"root": []byte("two"), "swapped": noise(2, 10)}, readFolder(t, dir))

		for name, data := range (files{"root": []byte("new"), "added": {5}, "draft": noise(6, 10)}) {
			require.NoError(t, os.WriteFile(k.Path(name), data, 0o666))
		}
		require.NoError(t, os.Rename(k.Path("draft"), k.Path("swapped")))
		tree, err := k.Push(ctx, []string{"root", "big/a", "big/b", "swapped", "added"}, func(name string) bool { return name == "root" })
		require.NoError(t, err)
		require.Equal(t, want, count.Load(), method)

		whole := t.TempDir()
		require.NoError(t, job.Download(ctx, tree.Digest(), whole))
		require.Equal(t, files{"root": []byte("new"), "big/a": noise(1, 1000), "big/b": noise(4, 1000), "swapped": noise(6, 10), "added": {5}}, readFolder(t, whole))

		s.Lose()
		_, err = k.Push(ctx, []string{"big/a"}, func(string) bool { return false })
		require.ErrorIs(t, err, artifact.ErrNotFound)
	}
}
