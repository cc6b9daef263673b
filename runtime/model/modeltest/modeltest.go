// Package modeltest gives tests the tiny model in testdata/tiny. Its weights
// are random, so its answers are gibberish, but they are repeatable.
package modeltest

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/model"
)

// Path returns the absolute path of a file, given from the repository's root.
func Path(elem ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", "..", ".."}, elem...)...)
}

// Bundle imports the tiny model into a folder that lasts as long as the test.
func Bundle(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "tiny")
	_, err := model.Import(t.Context(), model.Source{Dir: Path("testdata", "tiny")}, dir, model.Options{})
	require.NoError(t, err)
	return dir
}

// Open opens the tiny model until the test ends.
func Open(t testing.TB) *model.Model {
	t.Helper()
	m, err := model.Open(t.Context(), Bundle(t), model.Options{Threads: 1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}
