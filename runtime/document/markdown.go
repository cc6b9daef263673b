package document

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList)).Parser()
})

// markdownWriter writes what a reader of the rendered page would see.
type markdownWriter struct {
	*outline
	source    []byte
	firstLine int
	lineEnds  []int
}

func readMarkdown(f *file, o *outline) error {
	markdown, err := f.wholeText(MaxMarkdownBytes)
	if err != nil {
		return err
	}
	var body string
	o.title, o.metadata, body = frontMatter(markdown)
	if err := checkMarkup(body); err != nil {
		return err
	}
	w := markdownWriter{outline: o, source: []byte(body), firstLine: lineOf(markdown, body)}
	for i, c := range w.source {
		if c == '\n' {
			w.lineEnds = append(w.lineEnds, i)
		}
	}
	for node := markdownParser().Parse(text.NewReader(w.source)).FirstChild(); node != nil; node = node.NextSibling() {
		if h, ok := node.(*ast.Heading); ok {
			heading, pictures := o.capture(func() { w.node(h) })
			o.heading(h.Level, heading)
			o.picture(pictures...)
			continue
		}
		w.node(node)
		o.endParagraph()
	}
	return nil
}

// moveTo sets the line from an offset in the source.
func (w *markdownWriter) moveTo(offset int) {
	w.place = w.firstLine + sort.SearchInts(w.lineEnds, offset)
}

func unescapeMarkdown(value []byte) string {
	return html.UnescapeString(string(util.UnescapePunctuations(value)))
}

func (w *markdownWriter) node(node ast.Node) {
	if node.Type() == ast.TypeBlock && node.Lines().Len() > 0 {
		w.moveTo(node.Lines().At(0).Start)
	}
	switch n := node.(type) {
	case *ast.Text:
		if w.moveTo(n.Segment.Start); n.IsRaw() {
			w.write(string(n.Value(w.source)))
		} else {
			w.write(unescapeMarkdown(n.Value(w.source)))
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			w.write("\n")
		}
	case *ast.String:
		w.write(string(n.Value))
	case *ast.AutoLink:
		w.write(string(n.Label(w.source)))
	case *ast.Image:
		c := w.current()
		start := len(c.text)
		w.children(n)
		alt := string(c.text[start:min(len(c.text), start+8*maxLabelBytes+1)])
		w.picture(w.linkedPicture(unescapeMarkdown(n.Destination), cmp.Or(trim(alt), unescapeMarkdown(n.Title))))
	case *ast.RawHTML:
		w.html(string(n.Segments.Value(w.source)))
	case *ast.HTMLBlock:
		markup := string(n.Lines().Value(w.source))
		if n.HasClosure() {
			markup += string(n.ClosureLine.Value(w.source))
		}
		if !strings.Contains(markup, "<table") || !strings.Contains(markup, "</table>") || writeHTML(w.outline, markup, false) != nil {
			w.html(markup)
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		w.writeLines(string(n.Lines().Value(w.source)))
	case *tables.Table:
		w.table(n)
	default:
		w.children(n)
	}
}

func (w *markdownWriter) children(node ast.Node) {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		w.node(child)
		if child.Type() == ast.TypeBlock && child.NextSibling() != nil {
			w.endParagraph()
		}
	}
}

func (w *markdownWriter) table(table ast.Node) {
	var rows []tableRow
	for line := table.FirstChild(); line != nil; line = line.NextSibling() {
		var row tableRow
		for cell := line.FirstChild(); cell != nil; cell = cell.NextSibling() {
			text, pictures := w.capture(func() { w.node(cell) })
			row.cells, row.pictures = append(row.cells, text), append(row.pictures, pictures...)
		}
		row.place = w.place
		rows = append(rows, row)
	}
	if len(rows) == 1 {
		w.write(strings.Join(rows[0].cells, "; "))
	}
	w.picture(rows[0].pictures...)
	w.rows(rows[0].cells, rows[1:])
}

var inlineTags = []string{"a", "b", "code", "em", "i", "kbd", "mark", "small", "span", "strong", "sub", "sup", "u"}

// isPlaceholder tells "<name>" or the end of "Vec<u8>" from an HTML element.
func isPlaceholder(raw string, a atom.Atom) bool {
	return !strings.Contains(raw, "=") && (a == 0 || a == atom.Name || a == atom.Value || a == atom.Id || a == atom.Type)
}

// html keeps the text and pictures of loose tags, without comments, scripts and styles.
func (w *markdownWriter) html(markup string) {
	tokens := html.NewTokenizer(strings.NewReader(markup))
	hidden := false
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := string(tokens.Raw())
		token, next := tokens.Token(), w.place+strings.Count(raw, "\n")
		switch {
		case kind == html.TextToken:
			if !hidden {
				w.writeLines(token.Data)
			}
		case kind == html.StartTagToken && isPlaceholder(raw, token.DataAtom):
			w.write(raw)
		default:
			hidden = kind == html.StartTagToken && (token.DataAtom == atom.Script || token.DataAtom == atom.Style)
			if token.DataAtom == atom.Img {
				w.picture(w.htmlPicture(&html.Node{Attr: token.Attr}))
			}
			if kind == html.CommentToken || !slices.Contains(inlineTags, token.Data) {
				w.write(" ")
			}
		}
		w.place = next
	}
}
