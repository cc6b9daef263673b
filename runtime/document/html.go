package document

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

func readHTML(f *file, o *outline) error {
	data, err := io.ReadAll(f.text(MaxHTMLBytes))
	if err != nil {
		return err
	}
	if !utf8.Valid(data) {
		declared, _, _ := charset.DetermineEncoding(data, "")
		if data, err = declared.NewDecoder().Bytes(data); err != nil {
			return err
		}
	}
	if err := checkText(data); err != nil {
		return err
	}
	markup := string(data)
	o.place = 1
	if err := writeHTML(o, markup, true); err != nil {
		return err
	}
	if !o.hasText() && !o.hasPictures() && strings.Contains(markup, "<script") {
		return errors.New("no text but what its scripts would make; save the page as it is shown")
	}
	return nil
}

// htmlWriter writes the content of a page.
type htmlWriter struct {
	*outline
	page      bool // or else a piece of Markdown, whose headings are its own
	hasMain   bool
	inContent int // how many of the open elements hold content by their kind
	inPre     int
	inCapture int
	wrote     bool      // the innermost open element has text so far
	waiting   []Picture // that lead their element, and so belong to the text to come
	caption   string    // of the open figure
}

// writeHTML writes markup that starts on the outline's current line.
func writeHTML(o *outline, markup string, page bool) error {
	numbered, err := numberLines(markup, o.place)
	if err != nil {
		return err
	}
	root, err := html.Parse(strings.NewReader(numbered))
	if err != nil {
		return fmt.Errorf("nested deeper than the limit: %w", err)
	}
	w := htmlWriter{outline: o, page: page}
	var title string
	for n := range root.Descendants() {
		switch {
		case n.Type != html.ElementNode || n.Namespace != "":
		case n.DataAtom == atom.Title && title == "":
			title = textOf(n)
		case isMain(n):
			w.hasMain = true
		}
	}
	w.children(root)
	w.flush()
	if page {
		o.weakTitle = title
		// The one h1 names the subject better than a title, which adds the site's name.
		first := slices.DeleteFunc(slices.Clone(o.chapters), func(c chapter) bool { return c.level != 1 })
		if len(first) == 1 {
			o.title = first[0].heading
		} else {
			o.title = label(title)
		}
	}
	return nil
}

func (w *htmlWriter) children(n *html.Node) {
	for child := range n.ChildNodes() {
		switch child.Type {
		case html.TextNode:
			w.text(child.Data)
		case html.CommentNode:
			w.place += strings.Count(child.Data, "\n")
		case html.ElementNode:
			w.element(child)
		}
	}
}

func (w *htmlWriter) text(text string) {
	if text = strings.Map(printable, text); !blank(text) {
		w.flush()
		w.wrote = true
	}
	if w.inPre > 0 {
		w.writeLines(text)
		return
	}
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		if w.write(line); ended {
			w.write(" ")
			w.place++
		}
	}
}

// flush writes the pictures that wait, each after the text that stands for it.
func (w *htmlWriter) flush() {
	for _, p := range w.waiting {
		if p.Caption != "" && w.caption == "" {
			w.write(" " + p.Caption + " ")
		}
		p.Caption = cmp.Or(w.caption, p.Caption)
		w.picture(p)
	}
	w.waiting = nil
}

func (w *htmlWriter) moveTo(n *html.Node) {
	if line, err := strconv.Atoi(attr(n, lineAttribute)); err == nil {
		w.place = line
	}
}

func (w *htmlWriter) element(n *html.Node) {
	if w.moveTo(n); w.full() || w.isFurniture(n) {
		return
	}
	outer := w.wrote
	w.wrote = false
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.headingElement(n)
	case atom.Img:
		p := w.htmlPicture(n)
		p.Caption = cmp.Or(trim(attr(n, "alt")), p.Caption) // an icon's may be a cell's whole meaning
		w.waiting = append(w.waiting, p)
	case atom.Br:
		w.write("\n")
	case atom.Sup:
		if only := n.FirstChild; only != nil && only == n.LastChild && only.Type == html.TextNode {
			only.Data = raised(only.Data)
		}
		w.children(n)
	case atom.Table:
		w.tableElement(n)
	case atom.Dt:
		w.endParagraph()
		term, pictures := w.inner(n)
		w.text(strings.TrimSuffix(term, ":") + ": ")
		w.picture(pictures...)
	case atom.Dd:
		w.children(n)
		w.endParagraph()
	case atom.Figure:
		w.figure(n)
	case atom.Pre:
		w.inPre++
		w.block(n)
		w.inPre--
	default:
		w.container(n)
	}
	if w.wrote = w.wrote || outer; w.wrote {
		w.flush()
	}
}

func (w *htmlWriter) container(n *html.Node) {
	if isMain(n) || n.DataAtom == atom.Article || n.DataAtom == atom.Section {
		w.inContent++
		defer func() { w.inContent-- }()
	}
	// A definition stays with its term.
	if slices.Contains(blockTags, n.DataAtom) && (n.Parent.DataAtom != atom.Dd || !isFirst(n)) {
		w.block(n)
	} else {
		w.children(n)
	}
}

// isFirst says whether nothing stands before a node in its parent.
func isFirst(n *html.Node) bool {
	first := n.Parent.FirstChild
	if first.Type == html.TextNode && blank(first.Data) {
		first = first.NextSibling
	}
	return first == n
}

func (w *htmlWriter) block(n *html.Node) {
	w.endParagraph()
	w.children(n)
	w.endParagraph()
}

// inner returns an element's content on one line, and does not write it.
func (w *htmlWriter) inner(n *html.Node) (string, []Picture) {
	waiting := w.waiting
	w.waiting = nil
	w.inCapture++
	text, pictures := w.capture(func() {
		w.children(n)
		w.flush()
	})
	w.inCapture--
	w.waiting = waiting
	return oneLine(text), pictures
}

func (w *htmlWriter) headingElement(n *html.Node) {
	line := w.place
	text, pictures := w.inner(n)
	if w.place = line; text != "" && len(text) <= maxLabelBytes && w.page && w.inCapture == 0 {
		w.heading(int(n.Data[1]-'0'), text)
	} else {
		w.endParagraph()
		w.write(text)
	}
	w.picture(pictures...)
	w.endParagraph()
}

func (w *htmlWriter) figure(n *html.Node) {
	outer := w.caption
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.Figcaption {
			w.caption = label(textOf(child))
		}
	}
	w.block(n)
	w.flush()
	w.caption = outer
}

// htmlPicture is the picture of an img element, or is empty for an icon.
func (o *outline) htmlPicture(img *html.Node) Picture {
	for _, side := range []string{"width", "height"} {
		if pixels, err := strconv.Atoi(strings.TrimSuffix(attr(img, side), "px")); err == nil && pixels < minPicturePixels {
			return Picture{}
		}
	}
	offered, _, _ := strings.Cut(strings.TrimSpace(attr(img, "srcset")), " ")
	link := cmp.Or(attr(img, "data-src"), attr(img, "src"), strings.TrimSuffix(offered, ",")) // src may be a placeholder until it is scrolled to
	return o.linkedPicture(link, cmp.Or(trim(attr(img, "alt")), attr(img, "title")))
}
