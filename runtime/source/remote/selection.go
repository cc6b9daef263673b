package remote

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"unirvqa.io/unirvqa/runtime/source"
)

// The limits of one source.
const (
	maxEntries = 2_000_000 // kept objects of a bucket; entries of an archive or a commit
	maxBytes   = 256 << 30 // of one download, and of what is unpacked
	maxName    = 1024      // bytes of a path
)

var (
	errTooMany  = permanentf("it has over %d entries, which is the limit", maxEntries)
	errTooLarge = permanentf("it is over the limit of %d GiB", maxBytes>>30)
)

// selection says which of a source's files are wanted.
type selection struct{ include, paths, exclude []string }

func newSelection(spec source.Spec) selection {
	s := selection{include: spec.Include, exclude: spec.Exclude}
	if spec.Git != nil {
		for _, path := range spec.Git.Paths {
			if !strings.ContainsAny(path, "*?[{") { // as git reads it
				path = "/" + strings.TrimPrefix(strings.TrimPrefix(path, "./"), "/")
			}
			s.paths = append(s.paths, path)
		}
	}
	return s
}

func (s selection) file(name string) bool {
	return !hidden(name) && source.Keeps(s.include, s.exclude, name) && source.Keeps(s.paths, nil, name)
}

// folder reports whether name, or a file under it, may be wanted.
func (s selection) folder(name string) bool {
	return !hidden(name) && source.MayKeep(s.include, s.exclude, name) && source.MayKeep(s.paths, nil, name)
}

// mark makes a server's revision change with the patterns too.
func (s selection) mark(revision string, more ...string) string {
	return source.WithPatterns(revision, s.include, s.paths, s.exclude, more)
}

func hidden(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, ".") && part != "." && part != ".." {
			return true
		}
	}
	return false
}

// validText writes bytes that are not UTF-8 as %XX, which keeps different names apart.
func validText(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	var text strings.Builder
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, "%%%02X", name[0])
		} else {
			text.WriteString(name[:size])
		}
		name = name[size:]
	}
	return text.String()
}
