// Package source lists the files that knowledge is read from.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// File is one file of the sources.
type File struct {
	// Name has forward slashes, and does not depend on where the sources lie.
	Name string
	// Path opens the file.
	Path string
	// Err says why the file cannot be read. It may then be a folder.
	Err error
}

// List returns the files at and under paths, each once, sorted by name. It
// leaves out hidden files and the folder exclude, and follows links only within
// their root. A path that is missing or cannot be listed is an error.
//
// Files in a single folder are named from that folder. With several paths, each
// name starts with as much of its path's end as tells it from the others.
func List(paths []string, exclude string) ([]File, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file or folder was given to index")
	}
	l := lister{seen: map[string]bool{}}
	l.exclude, _ = os.Stat(exclude) // a folder that is not there yet needs no excluding
	var roots []root
	for _, p := range paths {
		r, err := newRoot(p)
		if err != nil {
			return nil, fmt.Errorf("reading source %s: %w", p, Cause(err))
		}
		if os.SameFile(r.info, l.exclude) {
			return nil, fmt.Errorf("source %s is the index's own folder; keep the index elsewhere", p)
		}
		if !slices.ContainsFunc(roots, func(other root) bool { return other.real == r.real }) {
			roots = append(roots, r)
		}
	}
	// A folder goes before what is in it, whatever the order given.
	slices.SortFunc(roots, func(a, b root) int { return strings.Compare(a.real, b.real) })
	for _, r := range roots {
		if err := l.listRoot(r, r.name(roots)); err != nil {
			return nil, fmt.Errorf("reading source %s: %w", r.given, Cause(err))
		}
	}
	slices.SortStableFunc(l.files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return l.files, nil
}

// Cause strips the path from a file system's error, which would otherwise show
// where the sources happen to lie.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// root is a path that the user gave.
type root struct {
	given string // absolute
	real  string // with links resolved
	info  fs.FileInfo
}

func newRoot(p string) (r root, err error) {
	if r.info, err = os.Stat(p); err != nil {
		return r, err
	}
	if r.given, err = filepath.Abs(p); err != nil {
		return r, err
	}
	r.real, err = filepath.EvalSymlinks(r.given)
	return r, err
}

// name returns the shortest end of the root's path that no other path ends with.
func (r root) name(all []root) string {
	if len(all) == 1 && r.info.IsDir() {
		return ""
	}
	parts := strings.Split(filepath.ToSlash(r.given), "/")
	for n := 1; ; n++ {
		name := path.Join(parts[len(parts)-n:]...)
		shared := func(other root) bool {
			return other.real != r.real && strings.HasSuffix(filepath.ToSlash(other.given), "/"+name)
		}
		if n == len(parts) || !slices.ContainsFunc(all, shared) {
			return name
		}
	}
}

type lister struct {
	exclude fs.FileInfo
	seen    map[string]bool // by real path
	files   []File
	links   []File
}

func (l *lister) listRoot(r root, name string) error {
	if err := l.add(name, r.real, r.info.Mode()); err != nil {
		return err
	}
	// Links go last, so a file that is also reached directly has its own name.
	for ; len(l.links) > 0; l.links = l.links[1:] {
		link := l.links[0]
		if link.Err = l.follow(link, r.real); link.Err != nil {
			l.files = append(l.files, link)
		}
	}
	return nil
}

func (l *lister) follow(link File, root string) error {
	target, err := newRoot(link.Path)
	if err != nil {
		return fmt.Errorf("a broken link: %w", Cause(err))
	}
	if within, err := filepath.Rel(root, target.real); err != nil || !filepath.IsLocal(within) {
		return errors.New("a link that leaves the source's folder")
	}
	return Cause(l.add(link.Name, target.real, target.info.Mode()))
}

// add lists a file, or all under a folder.
func (l *lister) add(name, real string, mode fs.FileMode) error {
	if l.seen[real] {
		return nil
	}
	l.seen[real] = true
	file := File{Name: strings.ToValidUTF8(name, "\uFFFD"), Path: real}
	switch {
	case mode&fs.ModeSymlink != 0:
		l.links = append(l.links, file)
	case mode.IsRegular():
		l.files = append(l.files, file)
	case mode.IsDir():
		return l.addFolder(file.Name, real)
	default:
		return errors.New("not a regular file")
	}
	return nil
}

func (l *lister) addFolder(name, real string) error {
	if info, err := os.Stat(real); err == nil && os.SameFile(info, l.exclude) {
		return nil
	}
	entries, err := os.ReadDir(real)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		child := File{Name: path.Join(name, entry.Name()), Path: filepath.Join(real, entry.Name())}
		if child.Err = Cause(l.add(child.Name, child.Path, entry.Type())); child.Err != nil {
			l.files = append(l.files, child)
		}
	}
	return nil
}
