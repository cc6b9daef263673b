package artifact

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"
)

// Checkout is a folder that stands for stored files, and fetches each only when
// asked. So the cost of changing a tree follows the change. It is safe for
// concurrent use.
type Checkout struct {
	client   *Client
	dir      string
	listed   *Tree
	fetching singleflight.Group

	mu    sync.Mutex
	known map[string]checkedOut
}

// checkedOut is a file whose digest is known. local is nil until it is on disk.
type checkedOut struct {
	File
	local fs.FileInfo
}

// Checkout makes dir stand for the union of trees, and fetches none of their
// files. Of two with one path, the later tree's counts.
func (c *Client) Checkout(ctx context.Context, dir string, trees ...string) (*Checkout, error) {
	k := &Checkout{client: c, dir: filepath.Clean(dir), known: map[string]checkedOut{}}
	union := map[string]File{}
	for _, digest := range trees {
		tree, _, err := c.tree(ctx, digest)
		if err != nil {
			return nil, err
		}
		for _, f := range tree.Files {
			union[f.Path], k.known[f.Path] = f, checkedOut{File: f}
		}
	}
	var err error
	if k.listed, err = NewTree(slices.Collect(maps.Values(union))); err != nil {
		return nil, err
	}
	return k, os.MkdirAll(dir, 0o777)
}

// Files lists the files that were checked out, sorted by path.
func (k *Checkout) Files() []File { return k.listed.Files }

// Path is where a file lies once it is fetched.
func (k *Checkout) Path(name string) string { return filepath.Join(k.dir, filepath.FromSlash(name)) }

func (k *Checkout) lookUp(name string) (checkedOut, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	f, ok := k.known[name]
	return f, ok
}

func (k *Checkout) remember(f File, local fs.FileInfo) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.known[f.Path] = checkedOut{f, local}
}

// Fetch puts a file into the folder, whole, unless it is there.
func (k *Checkout) Fetch(ctx context.Context, name string) error {
	f, ok := k.lookUp(name)
	if !ok {
		return fmt.Errorf("fetching %s: %w", name, ErrNotFound)
	}
	_, err, _ := k.fetching.Do(name, func() (any, error) {
		path := k.Path(name)
		if _, err := os.Stat(path); err == nil {
			return nil, nil
		}
		// The draft lies beside the folder, whose owner may tidy it at any time.
		draft := k.dir + "." + rand.Text()
		if err := k.client.fetch(ctx, f.File, draft); err != nil {
			return nil, err
		}
		info, err := os.Stat(draft)
		if err != nil {
			return nil, err
		}
		k.remember(f.File, info)
		return nil, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.Rename(draft, path))
	})
	return err
}

// FetchWhere fetches the checked-out files that wanted picks.
func (k *Checkout) FetchWhere(ctx context.Context, wanted func(name string) bool) error {
	return inParallel(ctx, k.Files(), func(ctx context.Context, f File) error {
		if !wanted(f.Path) {
			return nil
		}
		return k.Fetch(ctx, f.Path)
	})
}

// Push stores the named files as a tree. One that is not on disk must have been
// checked out or pushed before. A file is read once for its digest, unless it is
// replaced or mutable picks it.
func (k *Checkout) Push(ctx context.Context, names []string, mutable func(name string) bool) (*Tree, error) {
	files := make([]File, len(names))
	for i, name := range names {
		f, known := k.lookUp(name)
		switch info, err := os.Stat(k.Path(name)); {
		case known && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case mutable(name) || !os.SameFile(info, f.local) || !info.ModTime().Equal(f.local.ModTime()):
			if f.File, err = describe(os.DirFS(k.dir), name); err != nil {
				return nil, err
			}
			k.remember(f.File, info)
		}
		files[i] = f.File
	}
	tree, err := NewTree(files)
	if err != nil {
		return nil, err
	}
	return tree, k.client.push(ctx, tree, func(name string) (io.ReadCloser, error) {
		f, err := os.Open(k.Path(name))
		if errors.Is(err, fs.ErrNotExist) { // it was never fetched, and the store has lost it
			return nil, ErrNotFound
		}
		return f, err
	})
}
