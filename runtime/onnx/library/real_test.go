//go:build real

package library

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/cachedir"
)

var withCUDA = flag.Bool("cuda", false, "also fetch the CUDA wheel, of 256 MB")

func TestRealWheelsMatchTheirPins(t *testing.T) {
	t.Setenv(cachedir.Env, t.TempDir())
	for target, w := range wheels {
		t.Run(w.project+"-"+w.platform, func(t *testing.T) {
			if target.cuda && !*withCUDA {
				t.Skip("the CUDA wheel is large; pass -cuda")
			}
			dir, err := Folder(t.Context(), target.goos, target.goarch, target.cuda, nil)
			require.NoError(t, err)
			assert.True(t, w.presentIn(dir))
			assert.FileExists(t, filepath.Join(dir, "LICENSE"))
		})
	}
}
