package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Folder is the files under a local folder, or a single file. It leaves out
// hidden files, and follows links only within the folder.
func Folder(path string) Source { return &folder{path: path} }

type folder struct {
	path, exclude string

	listed bool
	files  []File
}

func (f *folder) Revision(ctx context.Context) (string, error) {
	files, err := f.Files(ctx)
	return RevisionOf(files), err
}

func (f *folder) Files(ctx context.Context) ([]File, error) {
	if f.listed {
		return f.files, nil
	}
	r, err := newRoot(f.path)
	l := lister{ctx: ctx, root: r.real, seen: map[string]bool{}}
	l.exclude, _ = os.Stat(f.exclude) // a folder that is not there needs no excluding
	if err == nil {
		err = l.list(r.info.Mode())
	}
	if err != nil {
		return nil, fmt.Errorf("%w: reading %s: %w", ErrUnavailable, f.path, Cause(err))
	}
	l.describe()
	slices.SortStableFunc(l.files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	f.listed, f.files = true, l.files
	return f.files, nil
}

// Beside returns a file at that path from the folder of a source that is one
// local file, such as a picture that the file names. It stays within that folder.
func Beside(ctx context.Context, s Source, name string) (File, bool) {
	f, isLocal := s.(*folder)
	if !isLocal || !fs.ValidPath(name) || strings.Contains("/"+name, "/.") {
		return File{}, false
	}
	r, err := newRoot(f.path)
	if err != nil || r.info.IsDir() {
		return File{}, false
	}
	l := lister{ctx: ctx, root: filepath.Dir(r.real), seen: map[string]bool{}}
	if l.follow(name, filepath.Join(l.root, name)) != nil || len(l.regular) != 1 || l.regular[0].name != name {
		return File{}, false
	}
	l.describe()
	return l.files[0], l.files[0].Err == nil
}

func (f *folder) Close() error { return nil }

// Cause strips the path from a file system's error, which would otherwise show
// where the sources happen to lie.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

type lister struct {
	ctx     context.Context
	root    string // with links resolved
	exclude fs.FileInfo
	seen    map[string]bool // by real path
	files   []File
	// These are yet to be described, and to be followed.
	regular, links []located
}

// located is a name in the source, and its path on disk.
type located struct{ name, real string }

func (l *lister) list(mode fs.FileMode) error {
	if err := l.add("", l.root, mode); err != nil {
		return err
	}
	// Links go last, so a file that is also reached directly has its own name.
	for ; len(l.links) > 0; l.links = l.links[1:] {
		link := l.links[0]
		if err := l.follow(link.name, link.real); err != nil {
			l.files = append(l.files, File{Name: link.name, Err: err})
		}
	}
	return l.ctx.Err()
}

func (l *lister) follow(name, link string) error {
	target, err := newRoot(link)
	if err != nil {
		return fmt.Errorf("a broken link: %w", Cause(err))
	}
	if within, err := filepath.Rel(l.root, target.real); err != nil || !filepath.IsLocal(within) {
		return errors.New("a link that leaves the source's folder")
	}
	return Cause(l.add(name, target.real, target.info.Mode()))
}

// add lists a file, or all under a folder.
func (l *lister) add(name, real string, mode fs.FileMode) error {
	if l.seen[real] {
		return nil
	}
	l.seen[real] = true
	switch {
	case mode&fs.ModeSymlink != 0:
		l.links = append(l.links, located{name, real})
		return nil
	case mode.IsRegular():
		l.regular = append(l.regular, located{name, real})
		return nil
	case mode.IsDir():
		return l.addFolder(name, real)
	}
	return errors.New("not a regular file")
}

const (
	// describers is how many files are asked about at once, which is most of a listing's time.
	describers   = 4
	describeEach = 256
)

// describe moves the regular files into l.files. It returns once the file system's
// clock has moved on from their last change, so that any further write changes a version.
func (l *lister) describe() {
	files := make([]File, len(l.regular))
	settled := make([]time.Time, len(files)/describeEach+1)
	var group errgroup.Group
	group.SetLimit(describers)
	for run := range settled {
		group.Go(func() error {
			for i := run * describeEach; i < min(len(files), (run+1)*describeEach); i++ {
				files[i] = describeFile(l.root, l.regular[i], &settled[run])
			}
			return nil
		})
	}
	_ = group.Wait() // a file's fault is in its Err
	l.files = append(files, l.files...)
	time.Sleep(time.Until(slices.MaxFunc(settled, time.Time.Compare)))
}

// describeFile takes the time of the last change into the version, as no program can set it back.
func describeFile(root string, file located, settled *time.Time) File {
	var stat unix.Stat_t
	if err := unix.Lstat(file.real, &stat); err != nil {
		return File{Name: file.name, Err: err}
	}
	tick := 20 * time.Millisecond
	if stat.Ctim.Nsec == 0 { // the file system counts whole seconds, or pairs of them
		tick = 2 * time.Second
	}
	if changed := time.Unix(stat.Ctim.Unix()); changed.Add(tick).After(*settled) && changed.Before(time.Now()) {
		*settled = changed.Add(tick)
	}
	return File{
		Name: file.name, Size: stat.Size, Version: fmt.Sprintf("%x-%x-%x", stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()),
		Open: func(context.Context) (io.ReadCloser, error) {
			if file.real == root {
				return os.Open(root)
			}
			// A link may have taken the file's place since it was listed.
			return os.OpenInRoot(root, "."+string(filepath.Separator)+file.real[len(root):])
		},
	}
}

func (l *lister) addFolder(name, real string) error {
	if info, err := os.Stat(real); err == nil && os.SameFile(info, l.exclude) || l.ctx.Err() != nil {
		return nil
	}
	entries, err := os.ReadDir(real)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "lost+found" {
			continue
		}
		child := path.Join(name, strings.ToValidUTF8(entry.Name(), "\uFFFD"))
		if err := l.add(child, filepath.Join(real, entry.Name()), entry.Type()); err != nil {
			l.files = append(l.files, File{Name: child, Err: Cause(err)})
		}
	}
	return nil
}
