package source

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMatch(t *testing.T) {
	names := strings.Fields("a.pdf docs docs/a.md docs/old/b.pdf src/docs/c.md docs2/d.md")
	for pattern, want := range map[string]string{
		"*.pdf":          "a.pdf docs/old/b.pdf",
		"/*.pdf":         "a.pdf",
		"**/*.pdf":       "a.pdf docs/old/b.pdf",
		"*.{pdf,txt}":    "a.pdf docs/old/b.pdf",
		"docs":           "docs docs/a.md docs/old/b.pdf src/docs/c.md",
		"docs/":          "docs/a.md docs/old/b.pdf src/docs/c.md",
		"./docs/":        "docs/a.md docs/old/b.pdf",
		"docs/old":       "docs/old/b.pdf",
		"docs/*.md":      "docs/a.md",
		"docs/**/*.p?f":  "docs/old/b.pdf",
		"{src,docs2}/**": "src/docs/c.md docs2/d.md",
		".":              strings.Join(names, " "),
		"doc":            "",
	} {
		require.NoError(t, CheckPatterns([]string{pattern}))
		var got []string
		for _, name := range names {
			if Match([]string{pattern}, name) {
				got = append(got, name)
			}
		}
		assert.Equal(t, want, strings.Join(got, " "), pattern)
	}
}

// Git's folders are skipped by MayKeep, so a wrong "no" would lose files.
func TestEveryFolderAboveAKeptFileMayBeKept(t *testing.T) {
	parts := func(from ...string) *rapid.Generator[[]string] { return rapid.SliceOfN(rapid.SampledFrom(from), 1, 4) }
	pattern := rapid.Custom(func(t *rapid.T) string {
		glob := strings.Join(parts("a", "b", "*", "**", "{a,b/a}", "[ab]", `\a`, `\[`).Draw(t, "glob"), "/")
		return rapid.SampledFrom([]string{"", "/", "./"}).Draw(t, "start") + glob + rapid.SampledFrom([]string{"", "/"}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) {
		include, exclude := rapid.SliceOfN(pattern, 0, 2).Draw(t, "include"), rapid.SliceOfN(pattern, 0, 1).Draw(t, "exclude")
		for _, name := range rapid.SliceOfN(parts("a", "b", "["), 30, 30).Draw(t, "names") {
			for n := len(name); n > 0 && Keeps(include, exclude, strings.Join(name, "/")); n-- {
				require.True(t, MayKeep(include, exclude, strings.Join(name[:n], "/")), "%q of %q", name[:n], name)
			}
		}
	})
}

type listing struct {
	Source
	files []File
}

func (l listing) Files(context.Context) ([]File, error) { return l.files, nil }

func TestFilter(t *testing.T) {
	filtered := func(pdf, log string) Source {
		return Filter(listing{files: []File{
			{Name: "docs/a.pdf", Version: pdf}, {Name: "docs/drafts", Err: os.ErrPermission}, {Name: "docs/locked", Err: os.ErrPermission},
			{Name: "docs/run.log", Version: log}, {Name: "other", Err: os.ErrPermission},
		}}, []string{"docs/**/*.pdf"}, []string{"drafts"})
	}
	files, err := filtered("1", "1").Files(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []File{{Name: "docs/a.pdf", Version: "1"}, {Name: "docs/locked", Err: os.ErrPermission}}, files,
		"an unreadable folder that may hold wanted files is still reported")

	revision := func(pdf, log string) string {
		r, err := filtered(pdf, log).Revision(t.Context())
		require.NoError(t, err)
		return r
	}
	assert.Equal(t, revision("1", "1"), revision("1", "2"))
	assert.NotEqual(t, revision("1", "1"), revision("2", "1"))
	assert.Empty(t, revision("", "1"))
}
