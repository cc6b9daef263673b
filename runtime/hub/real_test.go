//go:build real

package hub_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/hub"
)

func TestRealHubResumes(t *testing.T) {
	c := hub.New(nil)
	c.Cache = t.TempDir()
	f := hub.File{Repo: "google/flan-t5-base", Path: "tokenizer.json"}
	var err error
	f.Revision, err = c.Commit(t.Context(), f.Repo, "main", f.Path)
	require.NoError(t, err)
	path, err := c.Fetch(t.Context(), f)
	require.NoError(t, err)
	whole := read(t, path)

	blob, err := filepath.EvalSymlinks(path)
	require.NoError(t, err)
	require.NoError(t, os.Remove(blob))
	write(t, blob+".incomplete", whole[:len(whole)/2])
	_, err = c.Fetch(t.Context(), f)
	require.NoError(t, err)
	assert.True(t, read(t, path) == whole)

	f.Path = "absent.json"
	_, err = c.Fetch(t.Context(), f)
	assert.ErrorIs(t, err, fs.ErrNotExist)
}
