// Package artifact moves models and indexes between Jobs, the store and pods.
//
// A blob is a file named by its digest. A tree is a blob that lists the paths
// and digests of a folder's files, so one digest names the folder, and two
// folders share the files that they have in common. Every byte is checked
// against its digest by whoever receives it.
//
// Client and Cache are safe for concurrent use. Package store is the server.
package artifact

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Limits on a tree.
const (
	MaxTreeBytes = 8 << 20 // of the list itself: some 60,000 files
	MaxFileBytes = 1 << 40
	maxPathBytes = 1024
)

const (
	treeFormat   = 1
	digestPrefix = "sha256:"
)

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// Digest names data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return digestOfSum(sum[:])
}

func digestOfSum(sum []byte) string { return digestPrefix + hex.EncodeToString(sum) }

// CheckDigest refuses all but "sha256:" and 64 lower-case hex digits.
func CheckDigest(digest string) error {
	if !digestPattern.MatchString(digest) {
		return fmt.Errorf("%.80q is not a sha256 digest", digest)
	}
	return nil
}

// Hex gives the digits of a checked digest, for use as a file's name.
func Hex(digest string) string { return strings.TrimPrefix(digest, digestPrefix) }

// File is one entry of a tree.
type File struct {
	Path   string `json:"path"` // relative, with forward slashes
	Size   int64  `json:"size"`
	Digest string `json:"digest"`
}

// Tree lists a folder's regular files, sorted by path. It has no links, modes,
// times or empty folders.
type Tree struct {
	Format int    `json:"format"`
	Files  []File `json:"files"`
}

// NewTree lists files, given in any order.
func NewTree(files []File) (*Tree, error) {
	t := &Tree{Format: treeFormat, Files: append([]File{}, files...)}
	slices.SortFunc(t.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return t, t.check()
}

// TreeOf lists files held in memory, keyed by path.
func TreeOf(contents map[string][]byte) (*Tree, error) {
	files := make([]File, 0, len(contents))
	for name, data := range contents {
		files = append(files, File{Path: name, Size: int64(len(data)), Digest: Digest(data)})
	}
	return NewTree(files)
}

// ParseTree reads an untrusted tree. No path of the result leaves its folder.
func ParseTree(data []byte) (*Tree, error) {
	var t Tree
	if err := json.Unmarshal(data, &t); err != nil {
		return nil, fmt.Errorf("reading a tree: %w", err)
	}
	if t.Format != treeFormat {
		return nil, fmt.Errorf("the tree has format %d, and this version of UniRVQA reads format %d", t.Format, treeFormat)
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	return &t, nil
}

func (t *Tree) check() error {
	paths := make(map[string]bool, len(t.Files))
	sizes := make(map[string]int64, len(t.Files))
	for i, f := range t.Files {
		// fs.ValidPath also asks for UTF-8, without which JSON would change the name.
		if !fs.ValidPath(f.Path) || f.Path == "." || len(f.Path) > maxPathBytes || strings.ContainsAny(f.Path, "\\\x00") {
			return fmt.Errorf("a tree cannot hold the path %.200q", f.Path)
		}
		if i > 0 && t.Files[i-1].Path >= f.Path {
			return fmt.Errorf("the tree lists %q twice or out of order", f.Path)
		}
		if err := CheckDigest(f.Digest); err != nil {
			return fmt.Errorf("file %q of the tree: %w", f.Path, err)
		}
		if size, seen := sizes[f.Digest]; f.Size < 0 || f.Size > MaxFileBytes || seen && size != f.Size {
			return fmt.Errorf("the tree gives %q the impossible size %d", f.Path, f.Size)
		}
		for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
			if paths[dir] {
				return fmt.Errorf("the tree lists %q as both a file and a folder", dir)
			}
		}
		paths[f.Path], sizes[f.Digest] = true, f.Size
	}
	return nil
}

// Encode gives the bytes that the store keeps.
func (t *Tree) Encode() []byte {
	data, _ := json.Marshal(t) // strings and integers always encode
	return data
}

// Digest names the tree.
func (t *Tree) Digest() string { return Digest(t.Encode()) }

// Size is the sum of the files' sizes.
func (t *Tree) Size() int64 {
	var n int64
	for _, f := range t.Files {
		n += f.Size
	}
	return n
}

// Blobs gives one file for each distinct digest.
func (t *Tree) Blobs() []File {
	seen := make(map[string]bool, len(t.Files))
	var blobs []File
	for _, f := range t.Files {
		if !seen[f.Digest] {
			seen[f.Digest] = true
			blobs = append(blobs, f)
		}
	}
	return blobs
}
