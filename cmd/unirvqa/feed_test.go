package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASyncTakesOverTheListingThatPromptedIt(t *testing.T) {
	dir := t.TempDir()
	fd, err := new(sourceFlags).feed([]string{dir}, t.TempDir(), io.Discard)
	require.NoError(t, err)
	lookAndAdd := func(name string) {
		_, err := fd.look(t.Context())
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o666))
	}
	opened := func() int {
		sources, err := fd.open()
		require.NoError(t, err)
		files, err := sources[0].Files.Files(t.Context())
		require.NoError(t, err)
		return len(files)
	}
	lookAndAdd("a.txt")
	require.Equal(t, 0, opened())
	require.Equal(t, 1, opened(), "a listing serves once")
	lookAndAdd("b.txt")
	fd.lookAway()
	require.Equal(t, 2, opened())
}
