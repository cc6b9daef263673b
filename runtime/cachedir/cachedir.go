// Package cachedir names the folder where UniRVQA keeps what it can make or
// fetch again: ONNX Runtime's library, converted models and indexes.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
)

// Env is the environment variable that overrides the folder.
const Env = "UNIRVQA_CACHE"

// Path returns the absolute path of $UNIRVQA_CACHE, or else of "unirvqa" in the
// user's cache folder, with elem joined to it. It creates nothing.
func Path(elem ...string) (string, error) {
	root := os.Getenv(Env)
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("finding the cache folder: %w; set %s", err, Env)
		}
		root = filepath.Join(user, "unirvqa")
	}
	return filepath.Abs(filepath.Join(root, filepath.Join(elem...)))
}
