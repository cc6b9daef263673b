package knowledge

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

const scratchPrefix = "unirvqa-scratch-"

// ownName matches all that Sync creates in an index's folder. It deletes nothing else.
var ownName = regexp.MustCompile(`^(unirvqa-(index|pending)\.json|` + scratchPrefix + `[A-Z2-7]{26}|(segment|codebook|titles)-[0-9a-f]{24})$`)

func topName(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

// contentName names a file or segment after its content, so that equal builds are equal.
func contentName(kind string, content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%s-%x", kind, sum[:12])
}

// foreign returns an entry that shows a folder to be something other than an index.
func foreign(entries []fs.DirEntry) string {
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == manifestName }) {
		return ""
	}
	for _, e := range entries {
		if name := e.Name(); !ownName.MatchString(name) && name != "lost+found" && name != ".DS_Store" {
			return name
		}
	}
	return ""
}

// folder is an index's folder, locked for writing.
type folder struct {
	dir  string
	lock *flock.Flock
}

// claim creates dir if need be, and waits until no other writer holds it. The
// lock is on the folder itself, and ends with its process.
func claim(ctx context.Context, dir string, waiting func()) (*folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if name := foreign(entries); name != "" {
		return nil, fmt.Errorf("%w: the folder holds other files, such as %s; name a new or empty one", ErrNotIndex, name)
	}
	f := &folder{dir, flock.New(dir, flock.SetFlag(os.O_RDONLY))}
	locked, err := f.lock.TryLock()
	if err == nil && !locked {
		if waiting != nil {
			waiting()
		}
		if _, err = f.lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
			err = fmt.Errorf("%w by another process: %w", ErrLocked, err)
		}
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *folder) scratch() string { return filepath.Join(f.dir, scratchPrefix+rand.Text()) }

// write gives name its content durably, and all at once.
func (f *folder) write(name string, data []byte) (file, error) {
	scratch := f.scratch()
	handle, err := os.Create(scratch)
	if err != nil {
		return file{}, err
	}
	_, err = handle.Write(data)
	if err = errors.Join(err, handle.Sync(), handle.Close()); err != nil {
		return file{}, err
	}
	return file{name, int64(len(data)), crc32.Checksum(data, castagnoli)}, f.place(scratch, name)
}

func (f *folder) place(scratch, name string) error {
	if err := os.Rename(scratch, filepath.Join(f.dir, name)); err != nil {
		return err
	}
	return syncFolder(f.dir)
}

// sweep deletes what neither manifest names. Readers keep what they have open.
// A failure costs only space, until the next sweep.
func (f *folder) sweep() {
	published, err := readManifest(f.dir, manifestName)
	if errors.Is(err, fs.ErrNotExist) {
		published = &manifest{}
	} else if err != nil {
		return
	}
	files := append(published.files(), file{Name: manifestName})
	if pending := f.pending(published); pending != nil {
		files = append(append(files, pending.files()...), file{Name: pendingName})
	}
	keep := map[string]bool{}
	for _, file := range files {
		keep[topName(file.Name)] = true
	}
	entries, _ := os.ReadDir(f.dir)
	for _, e := range entries {
		if ownName.MatchString(e.Name()) && !keep[e.Name()] {
			_ = os.RemoveAll(filepath.Join(f.dir, e.Name()))
		}
	}
}

// pending returns what an interrupted Sync added to the published generation, or nil.
func (f *folder) pending(published *manifest) *manifest {
	m, err := readManifest(f.dir, pendingName)
	if err != nil || m.Parent != published.generation {
		return nil
	}
	return m
}

func (f *folder) dropPending() { _ = os.Remove(filepath.Join(f.dir, pendingName)) }

// needSpace fails unless the disk has that many bytes free.
func (f *folder) needSpace(bytes int64) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(f.dir, &disk); err != nil {
		return fmt.Errorf("asking for free space: %w", err)
	}
	// Some file systems report no size at all.
	if free := disk.Bavail * uint64(disk.Bsize); disk.Blocks > 0 && free < uint64(bytes) {
		return fmt.Errorf("%w: %d KiB more are needed, and %d KiB are free", ErrNoSpace, bytes>>10, free>>10)
	}
	return nil
}
