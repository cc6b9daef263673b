package knowledge

import (
	"bytes"
	"compress/flate"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

const scratchPrefix = "unirvqa-scratch-"

// ownName matches all that Sync creates in an index's folder. It deletes nothing else.
var ownName = regexp.MustCompile(`^(` + rootPattern + `|` + scratchPrefix + `[A-Z2-7]{26}|` +
	`(segment|codebook|titles|moved|pictures|ties|catalog|sample|unit)-[0-9a-f]{24})$`)

func topName(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

// contentName names a file or segment after its content, so that equal builds are equal.
func contentName(kind string, content []byte) string {
	return fmt.Sprintf("%s-%x", kind, hashOf(content))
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

func errForeign(entries []fs.DirEntry) error {
	return fmt.Errorf("%w: the folder holds other files, such as %s; name a new or empty one", ErrNotIndex, foreign(entries))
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
	if foreign(entries) != "" {
		return nil, errForeign(entries)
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

// pack stores data compressed, unless one of the known files has it.
func (f *folder) pack(kind string, data []byte, known ...file) (file, error) {
	name := contentName(kind, data)
	if i := slices.IndexFunc(known, func(k file) bool { return k.Name == name }); i >= 0 {
		return known[i], nil
	}
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed) // fails only for a wrong level
	_, err := w.Write(data)
	if err = errors.Join(err, w.Close()); err != nil {
		return file{}, err
	}
	return f.write(name, packed.Bytes())
}

func (f *folder) packJSON(kind string, v any, known ...file) (file, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return file{}, err
	}
	return f.pack(kind, data, known...)
}

// writeRoot replaces a root, unless it is the one already there, and returns its digest.
func (f *folder) writeRoot(name string, r root) (string, error) {
	data, sum, err := seal(r)
	if old, _ := os.ReadFile(filepath.Join(f.dir, name)); err == nil && !bytes.Equal(old, data) {
		_, err = f.write(name, data)
	}
	return sum, err
}

func (f *folder) remove(name string) { _ = os.RemoveAll(filepath.Join(f.dir, name)) }

// sweep deletes what no root names. Readers keep what they have open. A failure
// costs only space, until the next sweep.
func (f *folder) sweep() {
	names, err := listFiles(f.dir)
	if err != nil {
		return
	}
	keep := map[string]bool{}
	for _, name := range names {
		keep[topName(name)] = true
	}
	entries, _ := os.ReadDir(f.dir)
	for _, e := range entries {
		if ownName.MatchString(e.Name()) && !keep[e.Name()] {
			f.remove(e.Name())
		}
	}
}

// freeSpace is what the disk of dir has free.
func freeSpace(dir string) (int64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return 0, fmt.Errorf("asking for free space: %w", err)
	}
	if disk.Blocks == 0 { // some file systems report no size at all
		return math.MaxInt64, nil
	}
	return int64(disk.Bavail * uint64(disk.Bsize)), nil
}

// needSpace fails unless the disk has that many bytes free, and they are within
// the limit, if there is one.
func (f *folder) needSpace(need, limit int64) error {
	free, err := freeSpace(f.dir)
	if limit > 0 {
		free = min(free, limit)
	}
	if err == nil && free < need {
		err = fmt.Errorf("%w: the build needs %s, and %s are free", ErrNoSpace, humanize.IBytes(uint64(need)), humanize.IBytes(uint64(free)))
	}
	return err
}
