package artifact

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// DefaultCacheBytes is the size above which a Cache evicts.
const DefaultCacheBytes = 4 << 30

const lockPoll = 10 * time.Millisecond

// Cache keeps trees as local folders. A file is checked as it enters, and kept
// once: each folder that has it holds a hard link. Processes may share a cache.
//
// Under the cache's v1 folder:
//
//	blobs/HEX            a checked file
//	trees/HEX/tree.json  the list; its time is that of the last use
//	trees/HEX/files/     the folder; trees/HEX appears whole, by a rename
//	trees/HEX/lease      locked, shared, by each Lease
//	tmp/                 work in progress
//	lock                 shared by each Pull; exclusive for eviction
type Cache struct {
	dir    string
	client *Client
	limit  int64
}

// Lease keeps a folder from eviction. Nothing may write in the folder.
type Lease struct {
	Dir  string
	lock *flock.Flock
}

// Close lets the folder be evicted.
func (l *Lease) Close() error { return l.lock.Close() }

// OpenCache opens or makes a cache in dir. Before it grows past limit bytes it
// evicts the trees that were used longest ago. Leased trees stay, whatever
// their size. A limit of zero is DefaultCacheBytes.
func OpenCache(dir string, client *Client, limit int64) (*Cache, error) {
	c := &Cache{dir: filepath.Join(dir, "v1"), client: client, limit: cmp.Or(limit, DefaultCacheBytes)}
	for _, sub := range []string{"blobs", "trees", "tmp"} {
		if err := os.MkdirAll(filepath.Join(c.dir, sub), 0o777); err != nil {
			return nil, fmt.Errorf("opening the cache: %w", err)
		}
	}
	return c, nil
}

func (c *Cache) blobPath(digest string) string { return filepath.Join(c.dir, "blobs", Hex(digest)) }
func (c *Cache) treeDir(digest string) string  { return filepath.Join(c.dir, "trees", Hex(digest)) }
func (c *Cache) tempPath() string              { return filepath.Join(c.dir, "tmp", rand.Text()) }

func lockAt(path string) *flock.Flock {
	// NFS wants a file open for writing before it grants an exclusive lock.
	return flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
}

// Pull gives a tree as a folder. It fetches only the files that the cache
// lacks, and does not call the store at all for a tree that it has.
func (c *Cache) Pull(ctx context.Context, digest string) (*Lease, error) {
	if err := CheckDigest(digest); err != nil {
		return nil, err
	}
	lease, err := c.shared(ctx, func() (*Lease, error) { return c.lease(ctx, digest) })
	if !errors.Is(err, errNotCached) {
		return lease, err
	}
	tree, list, err := c.client.tree(ctx, digest)
	if err != nil {
		return nil, err
	}
	if err := c.evict(tree); err != nil {
		return nil, fmt.Errorf("making room in the cache: %w", err)
	}
	return c.shared(ctx, func() (*Lease, error) {
		if err := c.fill(ctx, digest, tree, list); err != nil {
			return nil, err
		}
		return c.lease(ctx, digest)
	})
}

// shared runs do while no eviction can.
func (c *Cache) shared(ctx context.Context, do func() (*Lease, error)) (*Lease, error) {
	lock := lockAt(filepath.Join(c.dir, "lock"))
	if _, err := lock.TryRLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("locking the cache: %w", err)
	}
	defer lock.Close()
	return do()
}

var errNotCached = errors.New("the tree is not in the cache")

// lease drops a folder whose files are gone or cut short, so that it is
// fetched again.
func (c *Cache) lease(ctx context.Context, digest string) (*Lease, error) {
	dir := c.treeDir(digest)
	if _, err := os.Stat(dir); err != nil {
		return nil, errNotCached
	}
	files := filepath.Join(dir, "files")
	tree, err := readList(dir)
	whole := err == nil
	for i := 0; whole && i < len(tree.Files); i++ {
		whole = hasSize(filepath.Join(files, filepath.FromSlash(tree.Files[i].Path)), tree.Files[i].Size)
	}
	if !whole {
		return nil, errors.Join(errNotCached, c.discard(dir))
	}
	lock := lockAt(filepath.Join(dir, "lease"))
	if _, err := lock.TryRLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("locking %s in the cache: %w", digest, err)
	}
	now := time.Now()
	_ = os.Chtimes(filepath.Join(dir, "tree.json"), now, now) // it only orders eviction
	return &Lease{Dir: files, lock: lock}, nil
}

func readList(treeDir string) (*Tree, error) {
	data, err := os.ReadFile(filepath.Join(treeDir, "tree.json"))
	if err != nil {
		return nil, err
	}
	if Hex(Digest(data)) != filepath.Base(treeDir) {
		return nil, ErrCorrupt
	}
	return ParseTree(data)
}

func hasSize(path string, size int64) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == size
}

// discard takes a folder out of sight in one step, and then removes it.
func (c *Cache) discard(dir string) error {
	trash := c.tempPath()
	if err := os.Rename(dir, trash); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.RemoveAll(trash)
}

func (c *Cache) fill(ctx context.Context, digest string, tree *Tree, list []byte) error {
	if err := inParallel(ctx, tree.Blobs(), c.fetchBlob); err != nil {
		return err
	}
	draft := c.tempPath()
	defer os.RemoveAll(draft)
	if err := os.MkdirAll(filepath.Join(draft, "files"), 0o777); err != nil {
		return err
	}
	for _, f := range tree.Files {
		if err := link(c.blobPath(f.Digest), filepath.Join(draft, "files", filepath.FromSlash(f.Path))); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(draft, "tree.json"), list, 0o666); err != nil {
		return err
	}
	// If another Pull came first, its folder is as good as this one.
	if err := os.Rename(draft, c.treeDir(digest)); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

func (c *Cache) fetchBlob(ctx context.Context, f File) error {
	if hasSize(c.blobPath(f.Digest), f.Size) {
		return nil
	}
	draft := c.tempPath()
	if err := c.client.fetch(ctx, f, draft); err != nil {
		return err
	}
	return os.Rename(draft, c.blobPath(f.Digest))
}

// link copies where the file system has no hard links, as SMB shares do not.
func link(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if os.Link(from, to) == nil {
		return nil
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
