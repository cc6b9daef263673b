package document

import (
	"slices"
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func childrenOf(n *html.Node, kinds ...atom.Atom) (found []*html.Node) {
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode && slices.Contains(kinds, child.DataAtom) {
			found = append(found, child)
		}
	}
	return found
}

// rowSpan is a cell that reaches into the rows below.
type rowSpan struct {
	text string
	rows int
}

func (w *htmlWriter) tableElement(n *html.Node) {
	var lines []*html.Node
	for _, group := range slices.Concat(childrenOf(n, atom.Thead), childrenOf(n, atom.Tbody), childrenOf(n, atom.Tfoot)) {
		lines = append(lines, childrenOf(group, atom.Tr)...)
	}
	if isLayout(n, lines) {
		w.block(n)
		return
	}
	w.flush()
	for _, caption := range childrenOf(n, atom.Caption) {
		w.element(caption)
	}
	var rows []tableRow
	var spans []rowSpan // by column
	for _, line := range lines {
		if w.moveTo(line); w.full() || w.isFurniture(line) {
			continue
		}
		row := tableRow{place: w.place, header: true}
		fromAbove := func() {
			for i := len(row.cells); i < len(spans) && spans[i].rows > 0; i++ {
				row.cells = w.spread(row.cells, spans[i].text, 1)
				spans[i].rows--
			}
		}
		cells := childrenOf(line, atom.Td, atom.Th)
		for _, cell := range cells {
			fromAbove()
			text, pictures := w.inner(cell)
			columns, _ := strconv.Atoi(attr(cell, "colspan"))
			if len(cells) == 1 && row.cells == nil {
				columns = 1
			}
			start := len(row.cells)
			row.cells, row.pictures = w.spread(row.cells, text, columns), append(row.pictures, pictures...)
			if down, _ := strconv.Atoi(attr(cell, "rowspan")); down > 1 {
				spans = append(spans, make([]rowSpan, max(0, len(row.cells)-len(spans)))...)
				for i := start; i < len(row.cells); i++ {
					spans[i] = rowSpan{text, down - 1}
				}
			}
			row.header = row.header && (text == "" || cell.DataAtom == atom.Th || line.Parent.DataAtom == atom.Thead ||
				share(cell, renamed+"b", renamed+"strong") == 1)
		}
		fromAbove()
		rows = append(rows, row)
	}
	w.table(rows)
	w.wrote = true
}

// isLayout tells a table that places the parts of a page from one that holds data.
func isLayout(table *html.Node, lines []*html.Node) bool {
	wide, headed := false, false
	for _, line := range lines {
		wide = wide || len(childrenOf(line, atom.Td, atom.Th)) > 1
		headed = headed || len(childrenOf(line, atom.Th)) > 0
	}
	role := attr(table, "role")
	return role == "presentation" || role == "none" || !wide && !headed ||
		!headed && (contains(table, atom.Table, atom.H1, atom.H2) || len(lines) == 1 && contains(table, atom.P, atom.Ul))
}
