package remote

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// tarOf takes "NAME=CONTENT", "NAME -> LINK", "NAME => HARD LINK", "NAME|" for a pipe, and "NAME/".
func tarOf(t testing.TB, entries ...string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		h, content := &tar.Header{Name: e, Typeflag: tar.TypeDir}, ""
		if name, link, ok := strings.Cut(e, " -> "); ok {
			h = &tar.Header{Name: name, Linkname: link, Typeflag: tar.TypeSymlink}
		} else if name, link, ok := strings.Cut(e, " => "); ok {
			h = &tar.Header{Name: name, Linkname: link, Typeflag: tar.TypeLink}
		} else if name, ok := strings.CutSuffix(e, "|"); ok {
			h = &tar.Header{Name: name, Typeflag: tar.TypeFifo}
		} else if name, text, ok := strings.Cut(e, "="); ok {
			h, content = &tar.Header{Name: name, Size: int64(len(text))}, text
		}
		require.NoError(t, w.WriteHeader(h))
		_, err := io.WriteString(w, content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

func zipOf(t testing.TB, entries ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, e := range entries {
		h := &zip.FileHeader{}
		name, content, isLink := strings.Cut(e, " -> ")
		if isLink {
			h.SetMode(fs.ModeSymlink)
		} else {
			name, content, _ = strings.Cut(e, "=")
		}
		h.Name = name
		f, err := w.CreateHeader(h)
		require.NoError(t, err)
		_, err = io.WriteString(f, content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

func gzipOf(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content)
	w.Close()
	return out.Bytes()
}

func unpacked(t testing.TB, archive []byte, exclude ...string) (map[string]string, error) {
	s := &session{keep: newSelection(source.Spec{Exclude: exclude})}
	tree, err := s.newTree()
	require.NoError(t, err)
	defer tree.file.Close()
	if err := tree.unpack(t.Context(), bytes.NewReader(archive), int64(len(archive))); err != nil {
		return nil, err
	}
	files, err := tree.files()
	require.NoError(t, err)
	got := map[string]string{}
	for _, f := range files {
		require.True(t, filepath.IsLocal(f.Name) && fs.ValidPath(f.Name) && f.Name != ".", "%q", f.Name)
		if f.Err != nil {
			got[f.Name] = "! " + f.Err.Error()
			continue
		}
		r, err := f.Open(t.Context())
		require.NoError(t, err)
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		require.EqualValues(t, f.Size, len(content))
		got[f.Name] = string(content)
	}
	return got, nil
}

func TestEachFormatGivesTheSameFiles(t *testing.T) {
	entries := []string{"PK/", "./PK/a.md=old", "PK/a.md=a", "b//c.txt=c", "empty=", "alias.md -> PK/a.md", "out -> ../x", "abs -> /etc/passwd",
		".git/config=hidden", "__MACOSX/._a.md=hidden", "drafts/d.md=excluded", "gr\x94\xe1e.md=old encoding"}
	plain := tarOf(t, entries...)
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	for name, archive := range map[string][]byte{"tar": plain, "tgz": gzipOf(plain), "zst": encoder.EncodeAll(plain, nil), "zip": zipOf(t, entries...)} {
		got, err := unpacked(t, archive, "drafts")
		require.NoError(t, err, name)
		assert.Equal(t, map[string]string{"PK/a.md": "a", "b/c.txt": "c", "empty": "", "gr%94%E1e.md": "old encoding",
			"out": "! a link that leaves the source's root", "abs": "! a link that leaves the source's root"}, got, name)
	}
}

func TestArchivesThatGitMakes(t *testing.T) {
	g := sourcetest.StartGit(t, sourcetest.Loopback)
	want := map[string]string{"a.md": "a", strings.Repeat("long/", 60) + "b.md": "b"}
	g.Commit(want)
	formats := []string{"tar", "tar.gz", "zip"}
	if _, err := exec.LookPath("bzip2"); err == nil {
		g.Run("config", "tar.tar.bz2.command", "bzip2")
		formats = append(formats, "tar.bz2")
	}
	for _, format := range formats {
		path := filepath.Join(t.TempDir(), "a."+format)
		g.Run("archive", "-o", path, "HEAD")
		archive, err := os.ReadFile(path)
		require.NoError(t, err)
		got, err := unpacked(t, archive)
		require.NoError(t, err, format)
		assert.Equal(t, want, got, format)
	}
}

func TestOddEntries(t *testing.T) {
	got, err := unpacked(t, tarOf(t, "a.md=a", "same.md => ./a.md", "key => /etc/shadow", "pipe|", "up -> ..", "up/through.md=t"))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a.md": "a", "same.md": "a", "key": `! a hard link to "/etc/shadow", which is not among the source's files`,
		"pipe": "! not a regular file", "up": "! a link that leaves the source's root", "up/through.md": "t"}, got)
	got, err = unpacked(t, zipOf(t, `docs\=`, `docs\a.md=a`))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"docs/a.md": "a"}, got)
}

func TestABadArchiveIsRefusedWhole(t *testing.T) {
	var bomb, zipBomb, locked bytes.Buffer
	require.NoError(t, tar.NewWriter(&bomb).WriteHeader(&tar.Header{Name: ".hidden", Size: 2 << 30}))
	for out, h := range map[*bytes.Buffer]*zip.FileHeader{&zipBomb: {Name: "a", UncompressedSize64: 1 << 63}, &locked: {Name: "a", Flags: 1}} {
		w := zip.NewWriter(out)
		_, err := w.CreateRaw(h)
		require.NoError(t, err)
		require.NoError(t, w.Close())
	}
	wrongSum := gzipOf(tarOf(t, "a.md=a"))
	wrongSum[len(wrongSum)-5] ^= 1
	for _, c := range []struct {
		archive []byte
		text    string
	}{
		{tarOf(t, "a.md=a", "b/../../x=x"), "leaves the source's root"},
		{tarOf(t, "/etc/x=x"), "leaves the source's root"},
		{zipOf(t, `..\x=x`), "leaves the source's root"},
		{tarOf(t, strings.Repeat("a/", 600)+"x=x"), "over the limit of 1024 bytes"},
		{tarOf(t, "docs/.wh.old.md="), "deletes files"},
		{gzipOf(bomb.Bytes()), "200 times its size"},
		{zipBomb.Bytes(), "200 times its size"},
		{locked.Bytes(), "encrypted"},
		{wrongSum, "invalid checksum"},
		{bytes.Replace(zipOf(t, "a.md=content"), []byte("content"), []byte("CONTENT"), 1), "checksum error"},
		{[]byte(strings.Repeat("<html>", 100)), "invalid tar header"},
	} {
		_, err := unpacked(t, c.archive)
		assert.ErrorContains(t, err, c.text)
		assert.ErrorIs(t, err, ErrPermanent)
	}
	crowded, err := new(session).newTree()
	require.NoError(t, err)
	defer crowded.file.Close()
	crowded.seen = maxEntries - 1
	two := tarOf(t, "a=", "b=")
	assert.ErrorContains(t, crowded.unpack(t.Context(), bytes.NewReader(two), int64(len(two))), "over 2000000 entries")
}

// Fault O13: a part of an archive would delete the rest of the knowledge.
func TestNoTruncatedArchiveIsListed(t *testing.T) {
	plain := tarOf(t, "a.md=a", "b.md=b")
	for _, archive := range [][]byte{plain, gzipOf(plain), zipOf(t, "a.md=a", "b.md=b")} {
		for size := 0; size < len(archive); size += max(1, len(archive)/48) {
			_, err := unpacked(t, archive[:size])
			require.Error(t, err, "%d of %d bytes", size, len(archive))
		}
	}
}

func FuzzUnpack(f *testing.F) {
	entries := []string{"a/", "a/b.md=text", "c -> a/b.md", "d -> ../e"}
	f.Add(tarOf(f, append(entries, "f => a/b.md")...))
	f.Add(gzipOf(tarOf(f, entries...)))
	f.Add(zipOf(f, entries...))
	f.Fuzz(func(t *testing.T, archive []byte) {
		if _, err := unpacked(t, archive); err != nil {
			require.ErrorIs(t, err, ErrPermanent)
		}
	})
}

// FuzzGitTree covers what we parse of a pack: go-git reads the rest.
func FuzzGitTree(f *testing.F) {
	f.Add([]byte("100644 a.md\x00BLOB120000 link\x00BLOB160000 module\x00BLOB40000 folder\x00TREE"))
	f.Fuzz(func(t *testing.T, entries []byte) {
		tree, err := new(session).newTree()
		require.NoError(t, err)
		defer tree.file.Close()
		p := &pack{spool: tree.spool}
		require.NoError(t, p.clear())
		blob, err := p.store(0, plumbing.BlobObject, []byte("a.md"))
		require.NoError(t, err)
		folder, err := p.store(0, plumbing.TreeObject, append([]byte("100644 b.md\x00"), blob[:]...))
		require.NoError(t, err)
		root, err := p.store(0, plumbing.TreeObject, bytes.ReplaceAll(bytes.ReplaceAll(entries, []byte("BLOB"), blob[:]), []byte("TREE"), folder[:]))
		require.NoError(t, err)
		if p.walk(t.Context(), root, "", tree) == nil {
			for name := range tree.entries {
				require.True(t, filepath.IsLocal(name) && !hidden(name), "%q", name)
			}
		}
	})
}
