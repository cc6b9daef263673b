//go:build dist

// Package dist installs the last commit as docs/download.md says.
package dist

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

// run returns a command's standard output. A nil env is the test's own.
func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	var complaints strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &complaints
	out, err := cmd.Output()
	require.NoError(t, err, "%s: %s", args, &complaints)
	return string(out)
}

func ask(t *testing.T, dir string, env []string, model string, program ...string) (result answer.Result) {
	t.Helper()
	out := run(t, dir, env, append(program, "ask", "examples/zoo/photos/raccoon.jpg", "What does this animal eat?",
		"--knowledge", "examples/zoo/knowledge", "--retrieval", "always", "--model", model, "--json")...)
	require.NoError(t, json.Unmarshal([]byte(out), &result))
	require.NotEmpty(t, result.Answer)
	require.NotEmpty(t, result.Passages)
	return result
}

// offline is what runs a program with no network, where the system lets a user do that.
func offline(t *testing.T) []string {
	unshare := []string{"unshare", "--map-root-user", "--net"}
	if err := exec.Command(unshare[0], append(unshare[1:], "true")...).Run(); err != nil {
		t.Log("the network stays within reach:", err)
		return nil
	}
	return unshare
}

func TestACloneAndItsArchiveAnswer(t *testing.T) {
	clone, elsewhere, home := filepath.Join(t.TempDir(), "unirvqa"), t.TempDir(), t.TempDir()
	run(t, "", nil, "git", "clone", "--quiet", "--depth=1", "file://"+modeltest.Path(), clone)
	run(t, clone, nil, "make", "build", "dist")
	bundle := filepath.Join(elsewhere, "bundle")
	run(t, clone, nil, "bin/unirvqa", "model", "import", "testdata/tiny", "-o", bundle)
	built := ask(t, clone, nil, bundle, "bin/unirvqa")

	name := "unirvqa-" + runtime.GOOS + "-" + runtime.GOARCH
	assert.Contains(t, run(t, filepath.Join(clone, "dist"), nil, "cat", "SHA256SUMS"), name+".tar.gz")
	run(t, elsewhere, nil, "tar", "-xzf", filepath.Join(clone, "dist", name+".tar.gz"))
	require.NoError(t, os.RemoveAll(clone))

	// With no PATH there is no pip, and the new home has no cache.
	unpacked, bare := filepath.Join(elsewhere, name), []string{"HOME=" + home, "PATH="}
	link := filepath.Join(home, "unirvqa")
	require.NoError(t, os.Symlink(filepath.Join(unpacked, "bin", "unirvqa"), link))
	packed := ask(t, unpacked, bare, bundle, append(offline(t), link)...)
	assert.Equal(t, built.Answer, packed.Answer)
	assert.Equal(t, built.Passages[0].ID, packed.Passages[0].ID)
	assert.Contains(t, run(t, unpacked, bare, "bin/kubectl-unirvqa", "--help"), "rollback")

	for _, file := range []string{
		"bin/kubectl_complete-unirvqa", "LICENSE", "README.md", "docs/cli.md", "config/install.yaml", "share/doc/go/LICENSE",
		"share/doc/onnxruntime/ThirdPartyNotices.txt", "share/doc/github.com/dgraph-io/badger/v4/LICENSE",
	} {
		assert.FileExists(t, filepath.Join(unpacked, file))
	}
	require.NoError(t, filepath.WalkDir(filepath.Join(unpacked, "share", "doc"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			files, _ := os.ReadDir(path)
			assert.NotEmpty(t, files, "%s has no licence", path)
		}
		return err
	}))
}
