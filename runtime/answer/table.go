package answer

import (
	"regexp"
	"slices"
	"strings"
)

// row is a line of a passage that names its columns, as every table's rows do:
// "Bolt: M6; Torque: 18.5 Nm". A record with many fields has a line for each.
type row struct {
	extent
	cells []cell
}

type cell struct{ header, value extent }

var cellStart = regexp.MustCompile(`(?m)(?:^|; )([^:;\n]{1,60}): `)

// rowsOf finds the rows of a hit's text.
func rowsOf(h hit) (rows []row) {
	if h.Row > 0 {
		return []row{rowAt(h.Text, extent{0, len(h.Text)})}
	}
	start := 0
	for line := range strings.SplitSeq(h.Text, "\n") {
		if r := rowAt(h.Text, extent{start, start + len(line)}); len(r.cells) > 1 && r.cells[0].header.start == start {
			rows = append(rows, r)
		}
		start += len(line) + 1
	}
	return rows
}

func rowAt(text string, x extent) row {
	r := row{extent: x}
	for i, at := range cellStart.FindAllStringSubmatchIndex(x.of(text), -1) {
		if i > 0 {
			before := &r.cells[i-1].value
			before.end = before.start + len(strings.TrimSuffix(text[before.start:x.start+at[0]], "\n"))
		}
		r.cells = append(r.cells, cell{extent{x.start + at[2], x.start + at[3]}, extent{x.start + at[1], x.end}})
	}
	return r
}

var identifier = regexp.MustCompile(`\b(\pL+[-_]?\d|\d{4})([\w./-]*\w)?`)

// What a word of a row's value counts for in its fit.
const (
	ofCell    = 1
	ofSubject = 10
	ofName    = 100 // a title or a part number that the question has
	ofPointed = 1000
)

// fit counts the words of a row's title and cells that the question or the
// subject's name has whole, so "AX-100 Pro" fits its own row better than that of
// "AX-100", and "AX-100" does not fit the Pro's at all. It is -1 if the question has
// a part number that the row lacks.
func (r row) fit(question string, s subject, h hit) (fit int) {
	labels := h.Title + "\n" + h.Heading + "\n"
	for _, id := range identifier.FindAllString(question, -1) {
		if locate(labels+r.of(h.Text), id) == nil {
			return -1
		}
	}
	values := []string{h.Title}
	for _, c := range r.cells {
		// Any question may have a "1" or a "no" by chance, but not with its header.
		if value := c.value.of(h.Text); len(value) > 2 && len(telling(value, "")) > 0 && !yesOrNo(value) || identifier.MatchString(value) ||
			covered(c.header.of(h.Text), "", question) > 0 {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	for _, value := range slices.Compact(values) {
		asked := locate(question, value) != nil
		shown := slices.ContainsFunc(append([]string{s.title}, s.aliases...), func(name string) bool { return key(name) == key(value) })
		switch words := len(terms(value)); {
		case shown && pointsAtPhoto(question):
			fit += words * ofPointed
		case asked && (value == h.Title || identifier.MatchString(value)):
			fit += words * ofName
		case shown:
			fit += ofSubject
		case asked:
			fit += words * ofCell
		}
	}
	return fit
}

// focus marks, in each hit that has rows, those that are not the ones asked about.
// To a retriever and a reader, rows that differ in one figure are all alike. Only
// rows of one file are rivals.
func focus(question string, s subject, hits []hit) {
	fits, best := make([][]int, len(hits)), map[string]int{}
	for i, h := range hits {
		for _, r := range rowsOf(h) {
			fits[i] = append(fits[i], r.fit(question, s, h))
			best[h.Source] = max(best[h.Source], slices.Max(fits[i]))
		}
	}
	for i := range hits {
		h := &hits[i]
		for j, r := range rowsOf(*h) {
			if fits[i][j] < best[h.Source] {
				h.otherRows = append(h.otherRows, r.extent)
			} else if fits[i][j] > 0 && !h.asked {
				h.asked, h.rank = true, h.rank+askedBonus
			}
		}
	}
}

// focused is a hit's text without the rows that were not asked about.
func (h hit) focused() string {
	text := h.Text
	for _, x := range slices.Backward(h.otherRows) {
		text = text[:x.start] + strings.TrimPrefix(text[x.end:], "\n")
	}
	return strings.TrimSpace(text)
}

// content is what the reader is given.
func (h hit) content() string {
	p := h.Passage
	p.Text = h.focused()
	return p.Content()
}

var extremes = strings.NewReplacer("maximum", "max", "highest", "max", "largest", "max", "hottest", "max", "minimum", "min", "lowest", "min", "smallest", "min", "coldest", "min")

// bestCell gives the cell of figures whose header the question comes nearest to.
// The reader tells "Min" from "Max" less well. Its own choice wins a tie.
func (r row) bestCell(question, text string, chosen cell) cell {
	asked := telling(extremes.Replace(strings.ToLower(question)), "")
	nearness := func(c cell) (count int) {
		for _, stem := range telling(extremes.Replace(strings.ToLower(c.header.of(text))), "") {
			if slices.Contains(asked, stem) {
				count++
			}
		}
		return count
	}
	for _, c := range r.cells {
		if figure.MatchString(c.value.of(text)) && nearness(c) > nearness(chosen) {
			chosen = c
		}
	}
	return chosen
}
