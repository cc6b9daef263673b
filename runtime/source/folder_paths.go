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

// Named is a source with the name that leads its files' names.
type Named struct {
	Name string
	Source
}

// Paths returns a source for each file or folder that is not part of another.
// They leave out the folder exclude. A path that is missing is an error.
//
// A single folder has no name, unless there are other sources. Otherwise a name
// is as much of a path's end as tells it from the other paths.
func Paths(paths []string, exclude string, otherSources bool) ([]Named, error) {
	if len(paths) == 0 && !otherSources {
		return nil, errors.New("no file or folder was given to index")
	}
	excluded, _ := os.Stat(exclude) // a folder that is not there yet cannot be a source
	var roots []root
	for _, p := range paths {
		r, err := newRoot(p)
		if err != nil {
			return nil, fmt.Errorf("reading source %s: %w", p, Cause(err))
		}
		if os.SameFile(r.info, excluded) {
			return nil, fmt.Errorf("source %s is the index's own folder; keep the index elsewhere", p)
		}
		if !slices.ContainsFunc(roots, func(other root) bool { return other.real == r.real }) {
			roots = append(roots, r)
		}
	}
	slices.SortFunc(roots, func(a, b root) int { return strings.Compare(a.real, b.real) })
	var sources []Named
	for _, r := range roots {
		if slices.ContainsFunc(roots, r.listedBy) {
			continue
		}
		named := Named{Source: &folder{path: r.given, exclude: exclude}}
		if len(roots) > 1 || otherSources || !r.info.IsDir() {
			named.Name = strings.ToValidUTF8(r.name(roots), "\uFFFD")
		}
		sources = append(sources, named)
	}
	return sources, nil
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

// listedBy says that r lies in the other root, and is not hidden there.
func (r root) listedBy(other root) bool {
	within, inside := strings.CutPrefix(r.real, other.real+string(filepath.Separator))
	return inside && !strings.Contains("/"+filepath.ToSlash(within), "/.")
}

// name returns the shortest end of the root's path that no other path ends with.
func (r root) name(all []root) string {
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
