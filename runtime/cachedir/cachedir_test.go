package cachedir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPath(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv(Env, "relative")
	got, err := Path("a", "b")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, "relative", "a", "b"), got)

	t.Setenv(Env, "")
	t.Setenv("HOME", dir)
	user, err := os.UserCacheDir()
	require.NoError(t, err)
	got, err = Path()
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(user, "unirvqa"), got)

	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, "")
	}
	_, err = Path()
	assert.ErrorContains(t, err, Env)
}
