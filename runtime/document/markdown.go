package document

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"go.yaml.in/yaml/v3"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var markdownParser = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList)).Parser()

// chapter is a heading, if its level is above zero, and the text up to the next.
type chapter struct {
	level   int
	heading string
	text    []byte
}

func parseMarkdown(markdown string) (outline, error) {
	title, body := frontMatter(markdown)
	if err := checkMarkup(body); err != nil {
		return outline{}, err
	}
	source := []byte(body)
	chapters := []chapter{{}}
	for node := markdownParser.Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		if h, ok := node.(*ast.Heading); ok {
			chapters = append(chapters, chapter{level: h.Level, heading: label(string(appendPlain(nil, h, source)))})
			continue
		}
		c := &chapters[len(chapters)-1]
		c.text = append(appendPlain(c.text, node, source), "\n\n"...)
	}
	// The first heading is no title if it has peers: "Lion" must not lead the tiger's text.
	if title == "" && len(chapters) > 1 && !slices.ContainsFunc(chapters[2:], func(c chapter) bool { return c.level <= chapters[1].level }) {
		title = chapters[1].heading
	}

	doc := outline{title: title}
	var above []chapter
	for i, c := range chapters {
		above = append(slices.DeleteFunc(above, func(a chapter) bool { return a.level >= c.level }), c)
		body, path := string(c.text), above
		if leaf := i+1 == len(chapters) || chapters[i+1].level <= c.level; leaf && strings.TrimSpace(body) == "" {
			body, path = c.heading, above[:len(above)-1] // or the heading would be lost
		}
		doc.sections = append(doc.sections, section{headingPath(path, title), body})
	}
	return doc, nil
}

// headingPath joins the nearest headings that fit a label.
func headingPath(path []chapter, title string) string {
	var headings []string
	for _, c := range path {
		if c.heading != "" && !strings.EqualFold(c.heading, title) {
			headings = append(headings, c.heading)
		}
	}
	for len(headings) > 1 && len(strings.Join(headings, " > ")) > maxLabelBytes {
		headings = headings[1:]
	}
	return strings.Join(headings, " > ")
}

const maxFrontMatter = 64 << 10

// frontMatter splits off a leading block of YAML or TOML and finds its title.
// It reads line by line, since much real front matter is not valid YAML.
func frontMatter(markdown string) (title, body string) {
	opening, rest, _ := strings.Cut(strings.TrimLeft(markdown, "\n"), "\n")
	fence := strings.TrimSpace(opening)
	separator := map[string]string{"---": ":", "+++": "="}[fence]
	if separator == "" {
		return "", markdown
	}
	read, fields := 0, 0
	for line := range strings.Lines(rest) {
		read += len(line)
		line = strings.TrimRight(line, " \t\n")
		key, value, isField := strings.Cut(line, separator)
		key = strings.TrimRight(key, " ")
		switch {
		case line == fence || line == "...":
			return title, rest[read:]
		case isField && !strings.Contains(key, " "):
			fields++
			if strings.EqualFold(key, "title") && len(value) < 1024 && yaml.Unmarshal([]byte(value), &title) != nil {
				title = strings.TrimSpace(value)
			}
		case read > maxFrontMatter, fields == 0 && line != "" && line[0] != '#':
			return "", markdown // the fence was a rule above ordinary text
		}
	}
	return "", markdown
}

// appendPlain appends what a reader of the rendered node would see.
func appendPlain(out []byte, node ast.Node, source []byte) []byte {
	switch n := node.(type) {
	case *ast.Text:
		value := n.Value(source)
		if !n.IsRaw() {
			value = []byte(html.UnescapeString(string(util.UnescapePunctuations(value))))
		}
		out = append(out, value...)
		if n.SoftLineBreak() || n.HardLineBreak() {
			out = append(out, '\n')
		}
		return out
	case *ast.String:
		return append(out, n.Value...)
	case *ast.AutoLink:
		return append(out, n.Label(source)...)
	case *ast.RawHTML:
		return appendHTML(out, string(n.Segments.Value(source)))
	case *ast.HTMLBlock:
		markup := string(n.Lines().Value(source))
		if n.HasClosure() {
			markup += string(n.ClosureLine.Value(source))
		}
		return appendHTML(out, markup)
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return append(out, n.Lines().Value(source)...)
	case *tables.Table:
		return appendTable(out, n, source)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		out = appendPlain(out, child, source)
		if child.Type() == ast.TypeBlock && child.NextSibling() != nil {
			out = append(out, "\n\n"...)
		}
	}
	return out
}

// appendTable writes each row as a paragraph that names its columns, so that it
// can be read wherever the table is cut.
func appendTable(out []byte, table ast.Node, source []byte) []byte {
	cells := func(row ast.Node) (texts []string) {
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			texts = append(texts, strings.TrimSpace(string(appendPlain(nil, cell, source))))
		}
		return texts
	}
	header := cells(table.FirstChild())
	if table.ChildCount() == 1 {
		return append(out, strings.Join(header, "; ")...)
	}
	for i := range header {
		header[i] = label(header[i])
	}
	for row := table.FirstChild().NextSibling(); row != nil; row = row.NextSibling() {
		var fields []string
		for i, cell := range cells(row) {
			if cell != "" && i < len(header) && header[i] != "" {
				fields = append(fields, header[i]+": "+cell)
			} else if cell != "" {
				fields = append(fields, cell)
			}
		}
		out = append(append(out, strings.Join(fields, "; ")...), "\n\n"...)
	}
	return out
}

var inlineTags = []string{"a", "b", "code", "em", "i", "kbd", "mark", "small", "span", "strong", "sub", "sup", "u"}

// isPlaceholder tells "<name>" or the end of "Vec<u8>" from an HTML element.
func isPlaceholder(raw string, name []byte) bool {
	a := atom.Lookup(name)
	return !strings.Contains(raw, "=") && (a == 0 || a == atom.Name || a == atom.Value || a == atom.Id || a == atom.Type)
}

// appendHTML keeps the text of markup, without comments, scripts and styles.
func appendHTML(out []byte, markup string) []byte {
	tokens := html.NewTokenizer(strings.NewReader(markup))
	hidden := false
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken {
			if !hidden {
				out = append(out, tokens.Text()...)
			}
			continue
		}
		raw := string(tokens.Raw())
		name, _ := tokens.TagName()
		if kind == html.StartTagToken && isPlaceholder(raw, name) {
			out = append(out, raw...)
			continue
		}
		hidden = kind == html.StartTagToken && (string(name) == "script" || string(name) == "style")
		if !slices.Contains(inlineTags, string(name)) {
			out = append(out, ' ')
		}
	}
	return out
}
