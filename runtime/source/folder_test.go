package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// tree makes files in a new working folder. "a -> b" makes a link.
func tree(t *testing.T, entries ...string) {
	t.Chdir(t.TempDir())
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		err := os.MkdirAll(filepath.Dir(name), 0o777)
		if err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, nil, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func expectListing(t *testing.T, paths, want string) {
	t.Helper()
	sources, err := Paths(strings.Fields(paths), "docs/index", false)
	require.NoError(t, err)
	var names []string
	for _, s := range sources {
		files, err := s.Files(t.Context())
		require.NoError(t, err)
		for _, f := range files {
			if f.Name = path.Join(s.Name, f.Name); f.Err != nil {
				f.Name += " (" + f.Err.Error() + ")"
			}
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	if got := strings.Join(names, ", "); got != want {
		t.Errorf("%s:\n got %s\nwant %s", paths, got, want)
	}
}

func TestNames(t *testing.T) {
	tree(t, "docs/a.md", "docs/sub/b.md", "docs/.git/c.md", "docs/.d.md", "docs/index/e", "old/docs/a.md", ".notes/f.md", "link -> docs")
	for paths, want := range map[string]string{
		"docs":                 "a.md, sub/b.md",
		"docs/ ./docs":         "a.md, sub/b.md",
		"link":                 "a.md, sub/b.md",
		"docs/sub/b.md":        "b.md",
		".notes":               "f.md",
		"docs/sub old":         "old/docs/a.md, sub/b.md",
		"docs/sub/b.md docs":   "docs/a.md, docs/sub/b.md",
		"docs/sub/b.md .notes": ".notes/f.md, b.md",
	} {
		expectListing(t, paths, want)
	}
	tree(t, "x/docs/a.md", "y/docs/a.md")
	expectListing(t, "y/docs x/docs", "x/docs/a.md, y/docs/a.md")
}

func TestLinksStayInTheirRoot(t *testing.T) {
	tree(t, "private.md", "docs/z.md", "docs/alias.md -> z.md", "docs/loop -> .", "docs/out.md -> ../private.md", "docs/up -> ..",
		"docs/..data/mounted.md", "docs/mounted.md -> ..data/mounted.md", "docs/broken.md -> nowhere")
	if err := syscall.Mkfifo("docs/pipe.txt", 0o666); err != nil {
		t.Fatal(err)
	}
	expectListing(t, "docs", "broken.md (a broken link: no such file or directory), mounted.md, "+
		"out.md (a link that leaves the source's folder), pipe.txt (not a regular file), up (a link that leaves the source's folder), z.md")
}

func TestBadPathsAreErrors(t *testing.T) {
	tree(t, "docs/a.md")
	if _, err := Paths([]string{"docs", "typo"}, "index", false); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "typo") {
		t.Errorf("a missing path gave %v", err)
	}
	for _, paths := range [][]string{nil, {""}, {"docs"}} {
		if files, err := Paths(paths, "docs", false); err == nil {
			t.Errorf("%q gave %v", paths, files)
		}
	}
}

func TestEveryWriteChangesAFoldersRevision(t *testing.T) {
	tree(t, "docs/a.md")
	info, err := os.Stat("docs/a.md")
	require.NoError(t, err)
	seen := map[string]bool{}
	for i := range 10 {
		require.NoError(t, os.WriteFile("docs/a.md", []byte{byte(i)}, 0o666))
		require.NoError(t, os.Chtimes("docs/a.md", info.ModTime(), info.ModTime()))
		for range 2 {
			revision, err := Folder("docs").Revision(t.Context())
			require.NoError(t, err)
			seen[revision] = true
		}
	}
	require.Len(t, seen, 10)
}

func TestALinkThatReplacesAListedFileStaysInTheRoot(t *testing.T) {
	tree(t, "private.md", "docs/a.md")
	files, err := Folder("docs").Files(t.Context())
	require.NoError(t, err)
	handle, err := files[0].Open(t.Context())
	require.NoError(t, err)
	require.NoError(t, errors.Join(handle.Close(), os.Remove("docs/a.md"), os.Symlink("../private.md", "docs/a.md")))
	_, err = files[0].Open(t.Context())
	require.ErrorContains(t, err, "escapes")
}

func TestManyFilesAreEachListedWithTheirOwnSize(t *testing.T) {
	dir := t.TempDir()
	const count = 2*describeEach + 1
	for n := range count {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%04d", n)), make([]byte, n), 0o666))
	}
	files, err := Folder(dir).Files(t.Context())
	require.NoError(t, err)
	require.Len(t, files, count)
	for n, f := range files {
		require.Equal(t, []any{fmt.Sprintf("%04d", n), int64(n)}, []any{f.Name, f.Size})
	}
}
