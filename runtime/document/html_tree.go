package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// MaxHTMLTags bounds the tree of a page, whose nodes are far larger than its tags.
const MaxHTMLTags = 2_000_000

const lineAttribute = "unirvqa-line"

// The parser copies these into every paragraph while they are left open, which
// lets a small page make a huge tree. So they are parsed under other names.
var formattingTags = []string{"a", "b", "big", "code", "em", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}

const (
	renamed = "x-"
	linkTag = renamed + "a"
)

var blockTags = []atom.Atom{
	atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Caption, atom.Center, atom.Details, atom.Div, atom.Dl, atom.Fieldset,
	atom.Figcaption, atom.Footer, atom.Form, atom.Header, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Ol, atom.P, atom.Section,
	atom.Summary, atom.Td, atom.Th, atom.Tr, atom.Ul,
}

// numberLines gives tags the line on which they end as an attribute, since the parser keeps no positions.
func numberLines(markup string, line int) (string, error) {
	var out strings.Builder
	out.Grow(len(markup) + len(markup)/4)
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for kind, tags, at := tokens.Next(), 0, 0; kind != html.ErrorToken; kind = tokens.Next() {
		raw := markup[at : at+len(tokens.Raw())] // the tokenizer changes its own copy
		at += len(raw)
		line += strings.Count(raw, "\n")
		if kind != html.TextToken && kind != html.EndTagToken {
			if tags++; tags > MaxHTMLTags {
				return "", fmt.Errorf("more tags than the limit of %d; split it", MaxHTMLTags)
			}
		}
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken && kind != html.EndTagToken {
			out.WriteString(raw)
			continue
		}
		name, _ := tokens.TagName()
		if string(name) == "font" {
			continue
		}
		opening := len(raw) - len(strings.TrimLeft(raw, "</"))
		end := opening + strings.IndexAny(raw[opening:], " \t\n\f/>")
		if out.WriteString(raw[:opening]); slices.Contains(formattingTags, string(name)) {
			out.WriteString(renamed)
		}
		if out.WriteString(raw[opening:end]); kind != html.EndTagToken {
			out.WriteString(" " + lineAttribute + `="` + strconv.Itoa(line) + `"`)
		}
		out.WriteString(raw[end:])
		// XHTML may close any element in its first tag, and an open script would hide the page.
		if kind == html.SelfClosingTagToken && slices.Contains([]string{"script", "title", "style", "textarea", "iframe"}, string(name)) {
			tokens.NextIsNotRawText()
			out.WriteString("</" + string(name) + ">")
		}
	}
	return out.String(), nil
}

func attr(n *html.Node, name string) string {
	value, _ := lookUp(n, name)
	return value
}

func lookUp(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

// textOf returns the start of an element's text: enough for a label.
func textOf(n *html.Node) string {
	var b strings.Builder
	visited := 0
	for d := range n.Descendants() {
		if visited++; visited > 200 || b.Len() > 8*maxLabelBytes {
			break
		}
		if d.Type == html.TextNode {
			b.WriteString(d.Data)
		}
	}
	return oneLine(b.String())
}

func contains(n *html.Node, kinds ...atom.Atom) bool {
	for d := range n.Descendants() {
		if d.Type == html.ElementNode && slices.Contains(kinds, d.DataAtom) {
			return true
		}
	}
	return false
}

// share returns how much of an element's text is inside tags of some names.
func share(n *html.Node, tags ...string) float64 {
	var inside, all int
	var count func(*html.Node, bool)
	count = func(n *html.Node, within bool) {
		if n.Type == html.TextNode {
			size := len(trim(n.Data))
			if all += size; within {
				inside += size
			}
		}
		for child := n.FirstChild; child != nil && all < 4096; child = child.NextSibling {
			count(child, within || slices.Contains(tags, n.Data))
		}
	}
	count(n, false)
	return float64(inside) / float64(max(all, 1))
}

var (
	furnitureTags = []atom.Atom{
		atom.Head, atom.Title, atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Svg, atom.Nav, atom.Select, atom.Iframe,
		atom.Noframes, atom.Dialog, atom.Canvas, atom.Video, atom.Audio, atom.Rp, atom.Rt,
	}
	furnitureRoles  = []string{"navigation", "search", "menu", "menubar", "dialog", "alertdialog", "contentinfo"}
	navigationNames = []string{"nav", "navbar", "navigation", "menu", "breadcrumb", "breadcrumbs", "sidebar", "toc", "footer", "pagination", "skip"}
)

// isFurniture says whether an element is a page's machinery or navigation. It
// goes by what the markup declares, and never by how little text there is.
func (w *htmlWriter) isFurniture(n *html.Node) bool {
	role := attr(n, "role")
	hidden, isHidden := lookUp(n, "hidden")
	switch {
	case slices.Contains(furnitureTags, n.DataAtom), slices.Contains(furnitureRoles, role):
		return true
	case n.DataAtom == atom.Body || n.DataAtom == atom.Html:
		return false
	case isHidden && hidden != "until-found", strings.Contains(strings.ReplaceAll(attr(n, "style"), " ", ""), "display:none"):
		// A closed tab or fold holds content.
		return role != "tabpanel" && !hasName(n, "tab", "tabs", "accordion", "collapse") && !contains(n, atom.Table, atom.Main)
	case n.DataAtom == atom.Button:
		// One that opens a fold, or sorts a column, is that fold's or column's name.
		if slices.Contains([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Th}, n.Parent.DataAtom) {
			return textOf(n) != textOf(n.Parent)
		}
		return strings.Count(textOf(n), " ") < 2
	case n.Data == linkTag && strings.HasPrefix(attr(n, "href"), "#") && !contains(n, atom.Img) &&
		!strings.ContainsFunc(textOf(n), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
		return true // a heading's link to itself
	case w.inContent > 0:
	case w.hasMain && (hasName(n, navigationNames...) || hasName(n, "popup", "modal", "cookie", "consent")) && !holdsMain(n):
		return true
	case n.DataAtom == atom.Footer:
		return n.Parent.DataAtom != atom.Blockquote && n.Parent.DataAtom != atom.Figure && !contains(n, atom.Table)
	case n.DataAtom == atom.Header || role == "banner":
		return !contains(n, atom.H1) && (w.hasMain || share(n, linkTag) > 0.5)
	case n.DataAtom == atom.Aside:
		return share(n, linkTag) > 0.5
	}
	return hasName(n, navigationNames...) && share(n, linkTag) > 0.7 && !contains(n, atom.H1, atom.Main, atom.Article)
}

func isMain(n *html.Node) bool { return n.DataAtom == atom.Main || attr(n, "role") == "main" }

func holdsMain(n *html.Node) bool {
	for d := range n.Descendants() {
		if isMain(d) {
			return true
		}
	}
	return isMain(n)
}

// hasName looks for words in an element's class and id.
func hasName(n *html.Node, words ...string) bool {
	for _, names := range []string{attr(n, "class"), attr(n, "id")} {
		for word := range strings.FieldsFuncSeq(strings.ToLower(names), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if slices.Contains(words, word) {
				return true
			}
		}
	}
	return false
}
