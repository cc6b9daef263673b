package library

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/cachedir"
)

var cudaWheel = wheels[target{"linux", "amd64", true}]

// localIndex gives the real pip a folder with one small wheel, which is laid
// out as the CUDA build is, and gives the test an empty cache.
func localIndex(t *testing.T) (w wheel, cache string) {
	index, cache := t.TempDir(), t.TempDir()
	if _, err := findPython(t.Context(), index); err != nil {
		t.Skip(err)
	}
	t.Setenv(cachedir.Env, cache)
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", index)

	w = cudaWheel
	info := "onnxruntime_gpu-" + Version + ".dist-info/"
	files := map[string]string{
		info + "METADATA":            "Metadata-Version: 2.1\nName: onnxruntime-gpu\nVersion: " + Version + "\n",
		info + "WHEEL":               "Wheel-Version: 1.0\n",
		"onnxruntime/capi/unused.so": "unused",
	}
	for _, name := range w.libraries {
		files["onnxruntime/capi/"+name] = name
	}
	for _, name := range notices {
		files["onnxruntime/"+name] = name
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range files {
		f, err := archive.Create(name)
		require.NoError(t, err)
		_, err = f.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	name := fmt.Sprintf("onnxruntime_gpu-%s-cp%[2]s-cp%[2]s-%[3]s.whl", Version, strings.ReplaceAll(pythonVersion, ".", ""), w.platform)
	require.NoError(t, os.WriteFile(filepath.Join(index, name), data.Bytes(), 0o600))
	w.sha256 = fmt.Sprintf("%x", sha256.Sum256(data.Bytes()))
	return w, cache
}

func TestManyCallersFetchOnce(t *testing.T) {
	w, _ := localIndex(t)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("pip.py", []byte("raise SystemExit('not the real pip')"), 0o600))

	var progress [4]strings.Builder
	var paths [4]string
	var wg sync.WaitGroup
	for i := range paths {
		wg.Go(func() {
			var err error
			paths[i], err = w.cached(t.Context(), &progress[i])
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	fetches := 0
	for i := range paths {
		assert.Equal(t, paths[0], paths[i])
		fetches += strings.Count(progress[i].String(), "Fetching")
	}
	assert.Equal(t, 1, fetches)

	dir := filepath.Dir(paths[0])
	assert.Equal(t, w.libraries[0], filepath.Base(paths[0]))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, len(w.libraries)+len(notices))
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		assert.Equal(t, entry.Name(), string(content))
	}

	t.Run("a lost file and a killed run heal", func(t *testing.T) {
		lost := filepath.Join(dir, w.libraries[1])
		require.NoError(t, os.Remove(lost))
		require.NoError(t, os.MkdirAll(filepath.Join(dir+".partial", "a.whl"), 0o755))
		_, err := w.cached(t.Context(), nil)
		require.NoError(t, err)
		assert.FileExists(t, lost)
		assert.NoDirExists(t, dir+".partial")
	})
	t.Run("the cache needs no pip", func(t *testing.T) {
		t.Setenv("PATH", "")
		_, err := w.cached(t.Context(), nil)
		assert.NoError(t, err)
	})
}

func TestWrongDigestInstallsNothing(t *testing.T) {
	w, cache := localIndex(t)
	actual := w.sha256
	w.sha256 = cudaWheel.sha256
	_, err := w.cached(t.Context(), nil)
	assert.ErrorContains(t, err, actual+", not the pinned "+w.sha256)
	entries, err := os.ReadDir(filepath.Join(cache, "onnxruntime"))
	require.NoError(t, err)
	for _, entry := range entries {
		assert.Equal(t, ".lock", filepath.Ext(entry.Name()))
	}
}

func TestPipsOwnErrorIsShown(t *testing.T) {
	w, _ := localIndex(t)
	w.platform = "win_amd64"
	_, err := w.cached(t.Context(), nil)
	assert.ErrorContains(t, err, "No matching distribution")
}

func TestMissingPipNamesBothRemedies(t *testing.T) {
	t.Setenv(cachedir.Env, t.TempDir())
	t.Setenv("PATH", "")
	_, err := cudaWheel.cached(t.Context(), nil)
	assert.ErrorContains(t, err, "pip is missing")
	assert.ErrorContains(t, err, Env)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = cudaWheel.cached(ctx, nil)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestNamedLibraryHasNoFallback(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "own.so")
	t.Setenv(Env, path)
	_, err := Path(t.Context(), false, nil)
	assert.ErrorIs(t, err, os.ErrNotExist)

	require.NoError(t, os.WriteFile(path, []byte("library"), 0o600))
	got, err := Path(t.Context(), true, nil)
	require.NoError(t, err)
	assert.Equal(t, path, got)

	t.Setenv(Env, dir)
	_, err = Path(t.Context(), false, nil)
	assert.ErrorContains(t, err, "names the folder")
}

func TestLibraryBesideTheProgram(t *testing.T) {
	for _, folder := range []string{"bin", "lib"} {
		root := t.TempDir()
		program, shipped := filepath.Join(root, "bin", "unirvqa"), filepath.Join(root, folder, linuxLibrary)
		require.NoError(t, os.MkdirAll(filepath.Dir(shipped), 0o755))
		require.NoError(t, os.WriteFile(shipped, []byte("library"), 0o600))

		got, ok := wheels[target{"linux", "amd64", false}].beside(program)
		assert.True(t, ok)
		assert.Equal(t, shipped, got)
		_, ok = cudaWheel.beside(program)
		assert.False(t, ok, "the CPU build must not stand in for the CUDA one")
	}
}

func TestPlatformWithoutAWheel(t *testing.T) {
	_, err := Folder(t.Context(), "darwin", runtime.GOARCH, true, nil)
	assert.ErrorContains(t, err, "no CUDA build")
	assert.ErrorContains(t, err, Env)
}
