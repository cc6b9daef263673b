// Package hubtest serves local files as the Hugging Face hub does, for tests
// and for clusters that cannot reach the hub. Point HF_ENDPOINT at it.
package hubtest

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Hub is an http.Handler for GET and HEAD of /REPO/resolve/REVISION/PATH, with
// ranges. Its fields must not change while it serves; the files may.
type Hub struct {
	// Repos maps a name, such as "acme/tiny", to a folder. The branch "main"
	// and the commit, which is a digest of the folder's content, both name it.
	Repos map[string]string
	// Cache is a hub cache (the folder of "models--*" folders) for the other names.
	Cache string
	// Token, if set, is the bearer token that every request must have.
	Token string

	digests sync.Map // version to ETag
}

// Folders returns a hub that serves each folder under its repository's name.
func Folders(repos map[string]string) *Hub { return &Hub{Repos: repos} }

// Cache returns a hub that serves what a hub cache holds, under the real commits.
func Cache(dir string) *Hub { return &Hub{Cache: dir} }

func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.Token != "" && r.Header.Get("Authorization") != "Bearer "+h.Token {
		http.Error(w, "wrong or missing token", http.StatusUnauthorized)
		return
	}
	repo, revision, path, ok := parse(r.URL)
	if !ok {
		http.NotFound(w, r)
		return
	}
	dir, commit, err := h.snapshot(repo, revision)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("X-Repo-Commit", commit)
	path = filepath.Join(dir, path)
	etag, err := h.etag(path)
	if err != nil {
		if _, whole := h.Repos[repo]; whole { // a cache may lack files that its commit has
			w.Header().Set("X-Error-Code", "EntryNotFound")
		}
		http.NotFound(w, r)
		return
	}
	f, err := os.Open(path)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer f.Close()
	w.Header().Set("ETag", `"`+etag+`"`)
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, f)
}

func parse(u *url.URL) (repo, revision, path string, ok bool) {
	repo, rest, _ := strings.Cut(strings.TrimPrefix(u.EscapedPath(), "/"), "/resolve/")
	revision, path, _ = strings.Cut(rest, "/")
	for _, part := range []*string{&repo, &revision, &path} {
		var err error
		if *part, err = url.PathUnescape(*part); err != nil || !fs.ValidPath(*part) || !filepath.IsLocal(*part) {
			return "", "", "", false
		}
	}
	return repo, revision, path, true
}

// snapshot returns the folder and the commit of a revision.
func (h *Hub) snapshot(repo, revision string) (dir, commit string, err error) {
	if dir, ok := h.Repos[repo]; ok {
		commit, err := h.Commit(repo)
		if err == nil && revision != "main" && revision != commit {
			err = fs.ErrNotExist
		}
		return dir, commit, err
	}
	if h.Cache == "" {
		return "", "", fs.ErrNotExist
	}
	root := filepath.Join(h.Cache, "models--"+strings.ReplaceAll(repo, "/", "--"))
	if ref, err := os.ReadFile(filepath.Join(root, "refs", revision)); err == nil {
		revision = strings.TrimSpace(string(ref))
	}
	dir = filepath.Join(root, "snapshots", revision)
	_, err = os.Stat(dir)
	return dir, revision, err
}

// Commit returns the commit of one of Repos, which changes with its files.
func (h *Hub) Commit(repo string) (string, error) {
	dir, ok := h.Repos[repo]
	if !ok {
		return "", fmt.Errorf("the repository %q: %w", repo, fs.ErrNotExist)
	}
	sum := sha1.New()
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		etag, err := h.etag(filepath.Join(dir, path))
		fmt.Fprintf(sum, "%s %q\n", etag, path)
		return err
	})
	return hex.EncodeToString(sum.Sum(nil)), err
}

// largeBytes is the size from which a file's digest is kept between requests.
const largeBytes = 1 << 20

type version struct {
	path           string
	size, modified int64
}

// etag returns a sha256 for weights and other large files, and else git's sha1, as the hub does.
func (h *Hub) etag(path string) (string, error) {
	if target, err := os.Readlink(path); err == nil && filepath.Base(filepath.Dir(target)) == "blobs" {
		_, err := os.Stat(path)
		return filepath.Base(target), err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	key, large := version{path, info.Size(), info.ModTime().UnixNano()}, info.Size() >= largeBytes
	if etag, ok := h.digests.Load(key); ok {
		return etag.(string), nil
	}
	sum := sha256.New()
	if !large && filepath.Ext(path) != ".safetensors" {
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", info.Size())
	}
	if _, err := io.Copy(sum, f); err != nil {
		return "", err
	}
	etag := hex.EncodeToString(sum.Sum(nil))
	if large {
		h.digests.Store(key, etag)
	}
	return etag, nil
}
