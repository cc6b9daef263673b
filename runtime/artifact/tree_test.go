package artifact

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A change here makes every stored tree unreachable by its content.
func TestTreeEncodingIsFixed(t *testing.T) {
	tree, err := TreeOf(map[string][]byte{"b/c": []byte("abc"), "a": nil})
	require.NoError(t, err)
	require.Equal(t, `{"format":1,"files":[`+
		`{"path":"a","size":0,"digest":"sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},`+
		`{"path":"b/c","size":3,"digest":"sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}]}`, string(tree.Encode()))
}

func TestTreeRefusesWhatNoFolderHolds(t *testing.T) {
	d := Digest(nil)
	for name, files := range map[string][]File{
		"parent":          {{Path: "../x", Digest: d}},
		"absolute":        {{Path: "/x", Digest: d}},
		"empty":           {{Path: "", Digest: d}},
		"dot":             {{Path: ".", Digest: d}},
		"backslash":       {{Path: `..\x`, Digest: d}},
		"not UTF-8":       {{Path: "\xff", Digest: d}},
		"too long":        {{Path: strings.Repeat("x", 1025), Digest: d}},
		"twice":           {{Path: "x", Digest: d}, {Path: "x", Digest: d}},
		"file and folder": {{Path: "x", Digest: d}, {Path: "x.txt", Digest: d}, {Path: "x/y/z", Digest: d}},
		"negative size":   {{Path: "x", Digest: d, Size: -1}},
		"two sizes":       {{Path: "x", Digest: d}, {Path: "y", Digest: d, Size: 1}},
		"path as digest":  {{Path: "x", Digest: "sha256:../../x"}},
	} {
		_, err := NewTree(files)
		require.Error(t, err, name)
	}
	_, err := ParseTree([]byte(`{"format":2,"files":[]}`))
	require.ErrorContains(t, err, "format 2")
}

func FuzzParseTree(f *testing.F) {
	tree, _ := TreeOf(map[string][]byte{"a/b": nil, "c": []byte("x")})
	f.Add(tree.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		tree, err := ParseTree(data)
		if err != nil {
			return
		}
		for _, file := range tree.Files {
			require.True(t, filepath.IsLocal(file.Path), file.Path)
		}
		again, err := ParseTree(tree.Encode())
		require.NoError(t, err)
		require.Equal(t, tree, again)
	})
}
