package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

var errAbsent error = notFound("the hub has no such repository, revision or file")

// notFound is fs.ErrNotExist with a message of its own.
type notFound string

func (e notFound) Error() string { return string(e) }
func (notFound) Unwrap() error   { return fs.ErrNotExist }

// repository is a repository's folder in the cache:
//
//	blobs/DIGEST              content
//	snapshots/COMMIT/PATH     a link to its blob
//	refs/BRANCH               the commit last seen
//	.no_exist/COMMIT/PATH     an empty file: the commit lacks the path
type repository struct{ cache, folder string }

func (r repository) path(elem ...string) string {
	return filepath.Join(r.cache, r.folder, filepath.Join(elem...))
}

func (r repository) blob(d digest) string { return r.path("blobs", string(d)) }

// lookUp returns the cached copy of f, whose Revision is a commit, or "" if
// there is no sound one.
func (r repository) lookUp(f File) (string, error) {
	path := r.path("snapshots", f.Revision, f.Path)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		if info, err := os.Stat(r.path(".no_exist", f.Revision, f.Path)); err == nil && !info.IsDir() {
			return "", errAbsent
		}
		return "", nil
	}
	want := digest(f.SHA256)
	if target, err := os.Readlink(path); want == "" && err == nil {
		want = digest(filepath.Base(target))
	}
	// A copy that is no link has lost its digest, and only a pin can check it.
	if want.valid() && want.check(path) != nil {
		return "", nil
	}
	return path, nil
}

// link enters a blob in the snapshot of f's commit, and returns its path there.
func (r repository) link(f File, d digest) (string, error) {
	path := r.path("snapshots", f.Revision, f.Path)
	target, err := filepath.Rel(filepath.Dir(path), r.blob(d))
	if err != nil {
		return "", err
	}
	return path, replace(path, func(temporary string) error {
		if os.Symlink(target, temporary) == nil {
			return nil
		}
		return os.Link(r.blob(d), temporary) // Windows grants few users symbolic links
	})
}

func (r repository) readRef(revision string) (string, bool) {
	data, err := os.ReadFile(r.path("refs", revision))
	commit := strings.TrimSpace(string(data))
	return commit, err == nil && commitPattern.MatchString(commit)
}

// remember records where f's revision points, and whether it lacks the file.
// Both only save requests later, so a read-only cache is no error.
func (r repository) remember(f File, commit string, absent bool) {
	write := func(path, content string) {
		_ = replace(path, func(temporary string) error { return os.WriteFile(temporary, []byte(content), 0o644) })
	}
	if known, _ := r.readRef(f.Revision); f.Revision != commit && known != commit {
		write(r.path("refs", f.Revision), commit)
	}
	if absent {
		write(r.path(".no_exist", commit, f.Path), "")
	}
}

// replace has create make a file, and gives it the name path in one step.
func replace(path string, create func(temporary string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), "."+rand.Text())
	defer os.Remove(temporary)
	if err := create(temporary); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// lock takes a blob for this caller alone, and calls waiting if it has to wait.
func (r repository) lock(ctx context.Context, d digest, waiting func()) (unlock func(), err error) {
	dir := filepath.Join(r.cache, ".locks", r.folder)
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.MkdirAll(r.path("blobs"), 0o755)); err != nil {
		return nil, fmt.Errorf("%w; set HF_HOME to a folder that you can write to", err)
	}
	lock := flock.New(filepath.Join(dir, string(d)+".lock"), flock.SetPermissions(0o664))
	held, err := lock.TryLock()
	if err == nil && !held {
		waiting()
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, nil
}
