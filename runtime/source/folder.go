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
	slices.SortStableFunc(l.files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	// Once the file system's clock has moved on, any further write changes a version.
	time.Sleep(time.Until(l.settled))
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
	if l.follow(name, filepath.Join(l.root, name)) != nil || len(l.files) != 1 || l.files[0].Name != name {
		return File{}, false
	}
	time.Sleep(time.Until(l.settled))
	return l.files[0], true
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
	links   [][2]string // name and path
	settled time.Time
}

func (l *lister) list(mode fs.FileMode) error {
	if err := l.add("", l.root, mode); err != nil {
		return err
	}
	// Links go last, so a file that is also reached directly has its own name.
	for ; len(l.links) > 0; l.links = l.links[1:] {
		name := l.links[0][0]
		if err := l.follow(name, l.links[0][1]); err != nil {
			l.files = append(l.files, File{Name: name, Err: err})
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
		l.links = append(l.links, [2]string{name, real})
		return nil
	case mode.IsRegular():
		return l.addFile(name, real)
	case mode.IsDir():
		return l.addFolder(name, real)
	}
	return errors.New("not a regular file")
}

// addFile takes the time of the last change into the version, as no program can set it back.
func (l *lister) addFile(name, real string) error {
	var stat unix.Stat_t
	if err := unix.Lstat(real, &stat); err != nil {
		return err
	}
	tick := 20 * time.Millisecond
	if stat.Ctim.Nsec == 0 { // the file system counts whole seconds, or pairs of them
		tick = 2 * time.Second
	}
	if changed := time.Unix(stat.Ctim.Unix()); changed.Add(tick).After(l.settled) && changed.Before(time.Now()) {
		l.settled = changed.Add(tick)
	}
	root := l.root
	l.files = append(l.files, File{
		Name: name, Size: stat.Size, Version: fmt.Sprintf("%x-%x-%x", stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()),
		Open: func(context.Context) (io.ReadCloser, error) {
			if real == root {
				return os.Open(real)
			}
			// A link may have taken the file's place since it was listed.
			return os.OpenInRoot(root, "."+string(filepath.Separator)+real[len(root):])
		},
	})
	return nil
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
