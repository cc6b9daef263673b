// Package hub downloads files from the Hugging Face hub, or from a mirror of it.
//
// It keeps them in the hub's standard cache, with the same layout and locks as
// Python's client, so that either reuses what the other fetched. Every file is
// streamed, and checked against its digest before its path is returned.
//
// A Client is safe for concurrent use, and processes may share a cache.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// ErrDigest marks a file whose content is not what its digest says.
var ErrDigest = errors.New("wrong digest")

// File names a file of a model's repository.
type File struct {
	Repo     string // such as "google/flan-t5-base"
	Revision string // a commit, branch or tag; empty means "main"
	Path     string // inside the repository, with forward slashes
	SHA256   string // in hex; if it is empty, the hub's own digest is checked
}

// Client fetches files. Its fields may be changed before its first use.
type Client struct {
	Endpoint string
	// Token is sent to Endpoint's scheme, host and port, and to no other.
	Token string
	// Cache is the folder that holds the "models--*" folders.
	Cache string
	// Offline answers from the cache alone.
	Offline bool
	// Stall is how long a request may receive nothing.
	Stall time.Duration
	// Attempts is how many tries in a row may fail without gaining a byte.
	Attempts int
	// Backoff is the wait after the first failure. It doubles with each further one.
	Backoff time.Duration

	progress io.Writer
	printing sync.Mutex
}

// New returns a client that is set up, as Python's is, by HF_ENDPOINT, HF_TOKEN
// (or else the token that `hf auth login` saved), HF_HOME, HF_HUB_CACHE,
// HF_HUB_OFFLINE and HF_HUB_DOWNLOAD_TIMEOUT. It reports large downloads and
// retries on progress, which may be nil.
func New(progress io.Writer) *Client {
	c := &Client{
		Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"),
		Token:    os.Getenv("HF_TOKEN"),
		Cache:    expandHome(os.Getenv("HF_HUB_CACHE")),
		Offline:  slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
		Stall:    time.Minute,
		Attempts: 5,
		Backoff:  time.Second,
		progress: progress,
	}
	if seconds, err := strconv.ParseUint(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 31); err == nil && seconds > 0 {
		c.Stall = time.Duration(seconds) * time.Second
	}
	if home := hubHome(); home != "" {
		c.Cache = cmp.Or(c.Cache, filepath.Join(home, "hub"))
		if c.Token == "" {
			saved, _ := os.ReadFile(filepath.Join(home, "token")) // most users have none
			c.Token = string(saved)
		}
	}
	c.Token = strings.TrimSpace(c.Token)
	return c
}

// hubHome returns the default of HF_HOME, or "" for a user without a home.
func hubHome() string {
	if dir := os.Getenv("HF_HOME"); dir != "" {
		return expandHome(dir)
	}
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return expandHome(filepath.Join(dir, "huggingface"))
	}
	return expandHome("~/.cache/huggingface")
}

func expandHome(path string) string {
	rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/")
	if !ok {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, rest)
}

// Fetch returns the path of f in the cache, and downloads it if it is absent or
// damaged there. The path may be a symbolic link. A cached file of a commit
// needs no network; a branch or tag is looked up each time. The error wraps
// fs.ErrNotExist if the hub has no such file.
func (c *Client) Fetch(ctx context.Context, f File) (string, error) {
	f.Revision, f.SHA256 = cmp.Or(f.Revision, "main"), strings.ToLower(f.SHA256)
	path, err := c.fetch(ctx, f)
	if err != nil {
		return "", fmt.Errorf("fetching %s of %s at %s: %w", f.Path, f.Repo, f.Revision, err)
	}
	return path, nil
}

func (c *Client) fetch(ctx context.Context, f File) (string, error) {
	repo, err := c.repository(f)
	if err != nil {
		return "", err
	}
	if commit, ok := c.knownCommit(repo, f.Revision); ok {
		f.Revision = commit
		if path, err := repo.lookUp(f); path != "" || err != nil {
			return path, err
		}
	}
	remote, err := c.locate(ctx, repo, f)
	if err != nil {
		return "", err
	}
	f.Revision = remote.commit // so that a branch cannot move under the download
	if path, err := repo.lookUp(f); path != "" || err != nil {
		return path, err
	}
	want, err := expectedDigest(f, remote)
	if err != nil {
		return "", err
	}

	unlock, err := repo.lock(ctx, want, func() { c.printf("Waiting for another download of %s/%s\n", f.Repo, f.Path) })
	if err != nil {
		return "", err
	}
	defer unlock()
	if want.check(repo.blob(want)) != nil {
		if err := c.download(ctx, f, want, repo.blob(want)); err != nil {
			return "", err
		}
	}
	if f.SHA256 != "" && digest(f.SHA256) != want {
		if err := digest(f.SHA256).check(repo.blob(want)); err != nil {
			return "", err
		}
	}
	return repo.link(f, want)
}

// Commit returns the commit that a branch or tag points at, by asking for path,
// a file that it has. A commit is returned as it is, with no request.
func (c *Client) Commit(ctx context.Context, repo, revision, path string) (string, error) {
	f := File{Repo: repo, Revision: cmp.Or(revision, "main"), Path: path}
	r, err := c.repository(f)
	if err != nil {
		return "", err
	}
	if commit, ok := c.knownCommit(r, f.Revision); ok {
		return commit, nil
	}
	remote, err := c.locate(ctx, r, f)
	if err != nil {
		return "", fmt.Errorf("looking up %s of %s at %s: %w", path, repo, f.Revision, err)
	}
	return remote.commit, nil
}

// knownCommit resolves a revision if that may be done without the hub.
func (c *Client) knownCommit(repo repository, revision string) (string, bool) {
	if commitPattern.MatchString(revision) {
		return revision, true
	}
	if c.Offline {
		return repo.readRef(revision)
	}
	return "", false
}

// locate asks the hub about f, and records the answer for use offline.
func (c *Client) locate(ctx context.Context, repo repository, f File) (metadata, error) {
	if c.Offline {
		return metadata{}, fmt.Errorf("it is not in the cache %s, and HF_HUB_OFFLINE is set", c.Cache)
	}
	remote, err := c.head(ctx, f)
	if remote.commit != "" {
		repo.remember(f, remote.commit, errors.Is(err, fs.ErrNotExist))
	}
	return remote, err
}

var (
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
	repoPattern   = regexp.MustCompile(`^(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}$`)
)

// repository checks f, whose parts become paths, and returns its place in the cache.
func (c *Client) repository(f File) (repository, error) {
	switch {
	case !repoPattern.MatchString(f.Repo) || strings.Contains(f.Repo, "--") || strings.Contains(f.Repo, ".."):
		return repository{}, fmt.Errorf("%q is not a repository's name, such as google/flan-t5-base", f.Repo)
	case !staysInside(f.Revision):
		return repository{}, fmt.Errorf("%q is not a commit, branch or tag", f.Revision)
	case !staysInside(f.Path):
		return repository{}, fmt.Errorf("%q is not a path inside a repository", f.Path)
	case f.SHA256 != "" && !digest(f.SHA256).isSHA256():
		return repository{}, fmt.Errorf("%q is not a sha256 digest of 64 hexadecimal digits", f.SHA256)
	case c.Cache == "":
		return repository{}, errors.New("there is no home folder to keep downloads in; set HF_HOME")
	}
	return repository{c.Cache, "models--" + strings.ReplaceAll(f.Repo, "/", "--")}, nil
}

func staysInside(path string) bool {
	_, err := filepath.Localize(path)
	return err == nil && path != "." && !strings.Contains(path, `\`)
}
