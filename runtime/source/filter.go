package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ErrChanged marks a file that was overwritten or deleted after it was listed.
// It comes with ErrUnavailable. The source, opened again, has the new file.
var ErrChanged = errors.New("changed while it was being read")

// Match reports whether a pattern matches the file name, or a folder above it.
// As in .gitignore, a pattern with no slash but at its end matches at any depth,
// and one that ends in a slash matches only folders. There are *, **, ?, [a-z] and {a,b}.
func Match(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		glob, anchored, folder := splitPattern(pattern)
		if glob == "" {
			return true
		}
		start := 0
		for end := range len(name) + 1 {
			if end < len(name) && name[end] != '/' || end == len(name) && folder {
				continue
			}
			if doublestar.MatchUnvalidated(glob, name[start:end]) {
				return true
			}
			if !anchored {
				start = end + 1
			}
		}
		return false
	})
}

// splitPattern gives an empty glob for the root.
func splitPattern(pattern string) (glob string, anchored, folder bool) {
	glob, folder = strings.CutSuffix(pattern, "/")
	if glob == "." {
		return "", true, true
	}
	return strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"), strings.Contains(glob, "/"), folder
}

// maxAlternatives bounds the cost of a match, which is exponential in them.
const maxAlternatives = 8

// CheckPatterns names the first pattern that [Match] cannot use.
func CheckPatterns(patterns []string) error {
	for _, pattern := range patterns {
		switch {
		case strings.HasPrefix(pattern, "!"):
			return fmt.Errorf(`pattern %q: leave files out with exclude, or write \! for a name that begins so`, pattern)
		case pattern == "" || !doublestar.ValidatePattern(pattern):
			return fmt.Errorf("pattern %q is malformed", pattern)
		case slices.Contains(strings.Split(pattern, "/"), ".."):
			return fmt.Errorf("pattern %q leaves the source", pattern)
		case strings.Count(pattern, "{") > maxAlternatives:
			return fmt.Errorf("pattern %q has more than %d pairs of braces", pattern, maxAlternatives)
		}
	}
	return nil
}

// Keeps reports whether the patterns keep a file.
func Keeps(include, exclude []string, name string) bool {
	return (len(include) == 0 || Match(include, name)) && !Match(exclude, name)
}

// MayKeep reports whether the patterns could keep name, or a file under it.
func MayKeep(include, exclude []string, name string) bool {
	reaches := func(pattern string) bool {
		glob, anchored, _ := splitPattern(pattern)
		literal := glob + "/"
		if i := strings.IndexAny(glob, `*?[{\`); i >= 0 {
			literal = glob[:i]
		}
		return !anchored || strings.HasPrefix(literal, name+"/") || strings.HasPrefix(name+"/", literal)
	}
	return Keeps(include, exclude, name) || slices.ContainsFunc(include, reaches) && !Match(exclude, name)
}

// Filter keeps the files of s that the patterns keep. Its revision comes from
// their listing, so it ignores the other files, and s must be cheap to list.
func Filter(s Source, include, exclude []string) Source {
	if len(include)+len(exclude) == 0 {
		return s
	}
	return filter{s, include, exclude}
}

type filter struct {
	Source
	include, exclude []string
}

func (f filter) Revision(ctx context.Context) (string, error) {
	files, err := f.Files(ctx)
	if err != nil {
		return "", err
	}
	return RevisionOf(files), nil
}

func (f filter) Files(ctx context.Context) ([]File, error) {
	files, err := f.Source.Files(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(files), func(file File) bool {
		if file.Err != nil { // were an unreadable folder left out, its files would seem deleted
			return file.Name != "" && !MayKeep(f.include, f.exclude, file.Name)
		}
		return file.Name != "" && !Keeps(f.include, f.exclude, file.Name)
	}), nil
}

// RevisionOf is a digest of a listing. It is empty if a file has no version.
func RevisionOf(files []File) string {
	sum := sha256.New()
	for _, f := range files {
		if f.Version == "" && f.Err == nil {
			return ""
		}
		fmt.Fprintf(sum, "%d:%s%d:%s%d %t\n", len(f.Name), f.Name, len(f.Version), f.Version, f.Size, f.Err != nil)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

const patternsMark = "+patterns."

// WithPatterns marks the revision of a source that cannot be listed without a
// download, so that it changes when the patterns do.
func WithPatterns(revision string, patterns ...[]string) string {
	if revision == "" || len(slices.Concat(patterns...)) == 0 {
		return revision
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", patterns))
	return fmt.Sprintf("%s%s%x", revision, patternsMark, sum[:6])
}

// Upstream gives a revision as its server knows it, for a link or a status:
// a commit, say, without the mark of [WithPatterns].
func Upstream(revision string) string {
	upstream, _, _ := strings.Cut(revision, patternsMark)
	return upstream
}
