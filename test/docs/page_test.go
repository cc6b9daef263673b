// Package docs holds the manual to the product: it follows the links, validates
// the manifests and runs the commands.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const root = "../.."

// page is a Markdown file of the manual.
type page struct {
	// name is its path from the repository's root.
	name           string
	links, anchors []string
	code           []code
}

// code is a block or a span. An indented block has no language.
type code struct{ language, text string }

const span = "span"

// glob lists the files that match patterns. Both are given from the repository's root.
func glob(t *testing.T, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			names = append(names, strings.TrimPrefix(path, root+"/"))
		}
	}
	return names
}

// read joins the files that match patterns.
func read(t *testing.T, patterns ...string) (all string) {
	for _, name := range glob(t, patterns...) {
		data, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		all += string(data) + "\n"
	}
	return all
}

func manual(t *testing.T) (pages []page) {
	for _, name := range glob(t, "*.md", "docs/*.md", "examples/*/README.md") {
		pages = append(pages, parse(name, []byte(read(t, name))))
	}
	return pages
}

// notInAnchor is what GitHub drops from a heading.
var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

func parse(name string, source []byte) page {
	p := page{name: name}
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading:
			title := strings.ToLower(string(n.Lines().Value(source)))
			p.anchors = append(p.anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-"))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.CodeBlock:
			p.code = append(p.code, code{"", string(n.Lines().Value(source))})
		case *ast.FencedCodeBlock:
			p.code = append(p.code, code{string(n.Language(source)), string(n.Lines().Value(source))})
		case *ast.CodeSpan:
			var words string
			for part := n.FirstChild(); part != nil; part = part.NextSibling() {
				words += string(part.(*ast.Text).Value(source))
			}
			p.code = append(p.code, code{span, strings.ReplaceAll(words, "\n", " ")})
		}
		return ast.WalkContinue, nil
	})
	return p
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for _, p := range pages {
		for _, link := range p.links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.name
			if file != "" {
				target = filepath.Join(filepath.Dir(p.name), file)
			}
			_, err := os.Stat(filepath.Join(root, target))
			if assert.NoError(t, err, p.name) && anchor != "" {
				found := slices.ContainsFunc(pages, func(p page) bool { return p.name == target && slices.Contains(p.anchors, anchor) })
				assert.True(t, found, "%s links to %s, which has no such heading", p.name, link)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	_, table, _ := strings.Cut(read(t, "README.md"), "\n## Documentation\n")
	assert.Subset(t, parse("README.md", []byte(table)).links, glob(t, "docs/*.md"))
}
