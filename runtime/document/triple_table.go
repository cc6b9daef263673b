package document

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Headers of a triple's columns, as their loose keys. The second set are also
// those of ordinary tables, such as timetables, and count only by themselves.
var (
	tripleHeaders = [3][]string{
		{"head", "subject", "subj", "headentity", "entity1", "node1", "concept1"},
		{"relation", "predicate", "relationship", "rel", "pred"},
		{"tail", "object", "obj", "tailentity", "entity2", "node2", "concept2"},
	}
	edgeHeaders = [3][]string{
		{"source", "start", "from", "src", "h", "s"},
		{"r", "p"},
		{"target", "end", "to", "dst", "t", "o"},
	}
	weightHeaders = []string{"weight", "score", "confidence"}
)

// tripleTable is the layout of a delimited file of triples.
type tripleTable struct {
	*lineSplitter
	// columns are those of the head, the relation and the tail.
	columns [3]int
	// header names every column. It stands on headerLine, or nowhere if that is zero.
	header     []string
	headerLine int
}

// findTriples returns nil unless the start of a file shows it to hold triples.
func findTriples(title string, sample []byte) *tripleTable {
	for _, separator := range []byte("\t;|,") {
		t := &tripleTable{lineSplitter: newLineSplitter(separator)}
		var rows []row
		number := 0
		for line := range bytes.Lines(sample) {
			number++
			cells, err := t.split(slices.Concat(bytes.TrimSuffix(line, []byte("\n")), []byte("\n")))
			if err != nil || len(cells) == 0 {
				continue
			}
			if len(rows) <= maxNotes && areNotes(rows, number) && t.takeHeader(cells) {
				t.headerLine = number
				return t
			}
			if !isComment(cells) {
				rows = append(rows, row{number: number, cells: cells})
			}
			if len(rows) == sampleRows {
				break
			}
		}
		if t.takeRows(rows, slices.Contains(strings.FieldsFunc(strings.ToLower(title), isNoLetter), "triples")) {
			return t
		}
	}
	return nil
}

// areNotes says that the rows above a line are neither a table nor triples.
func areNotes(rows []row, line int) bool {
	return !slices.ContainsFunc(rows, func(r row) bool {
		return filled(r.cells) > 2 && (r.number == line-1 || relates(r.cells[1], r.cells[2]))
	})
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }

func isComment(cells []string) bool {
	return strings.HasPrefix(cells[0], "# ") || strings.HasPrefix(cells[0], "#") && len(cells) < 3
}

// takeHeader takes a row that names a head, a relation and a tail, in any order.
func (t *tripleTable) takeHeader(cells []string) bool {
	keys := make([]string, len(cells))
	for i, cell := range cells {
		keys[i] = strings.TrimLeft(looseKey(cell), "#?")
	}
	others := len(slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == "" || slices.Contains(weightHeaders, key) })) - 3
	var columns [3]int
	for part := range columns {
		among := func(known []string) int {
			return slices.IndexFunc(keys, func(key string) bool { return slices.Contains(known, key) })
		}
		if columns[part] = among(tripleHeaders[part]); columns[part] < 0 && others == 0 {
			columns[part] = among(edgeHeaders[part])
		}
		if columns[part] < 0 {
			return false
		}
	}
	t.columns, t.header = columns, cells
	return true
}

// takeRows takes rows with no header if most are three cells, or those and a
// weight, with a relation in the middle. A first row that has none is the header
// of an ordinary table, unless it holds a figure or its words recur. In a file that
// is named for triples, any word will do as a relation.
func (t *tripleTable) takeRows(rows []row, named bool) bool {
	related := func(cells []string) bool {
		return relates(cells[1], cells[2]) || named && !isValue(cells[1]) && strings.ContainsFunc(cells[2], unicode.IsLetter)
	}
	at := slices.IndexFunc(rows, func(r row) bool { return len(r.cells) > 2 && r.cells[1] != "" })
	if at < 0 {
		return false
	}
	first := rows[at].cells
	recurs := func(r row) bool {
		return (r.cells[0] == first[0] || cellAt(r.cells, 1) == first[1]) && !slices.Equal(r.cells, first)
	}
	if !related(first) && !isValue(first[2]) && !slices.ContainsFunc(rows[at:], recurs) {
		return false
	}
	for _, header := range [][]string{{"head", "relation", "tail"}, {"head", "relation", "tail", "weight"}} {
		fitting, relating, certain := 0, 0, false
		for _, r := range rows {
			if _, err := strconv.ParseFloat(cellAt(r.cells, 3), 64); len(r.cells) != len(header) || len(header) > 3 && err != nil {
				continue
			}
			if fitting++; related(r.cells) {
				relating++
			}
			// No table has "UsedFor" by chance, as it may "Causes".
			certain = certain || conceptNetSentences[r.cells[1]] != "" && unjoined(r.cells[1]) != r.cells[1]
		}
		if 2*fitting >= len(rows) && (2*relating > fitting || certain) {
			t.columns, t.header = [3]int{0, 1, 2}, header
			return true
		}
	}
	return false
}

// relates says whether a cell can hardly be anything but a relation.
func relates(cell, tail string) bool {
	relation := strings.ToLower(RelationWords(cell))
	words := strings.Fields(relation)
	switch {
	case strings.HasPrefix(cell, "/r/") || conceptNetSentences[cell] != "":
		return true
	case len(words) == 0 || len(words) > 8:
		return false
	case len(words) == 1: // but not the month of May, nor a can of 330 ml
		verb := verbs[relation] || verbs[strings.TrimSuffix(relation, "s")]
		return verb && (!alsoNouns[relation] || startsLower(cell) && !isValue(tail))
	}
	first, last := words[0], words[len(words)-1]
	identifier := !strings.Contains(cell, " ")
	return sentences[relation] != "" || prepositions[last] && !prepositions[first] && (len(words) > 2 || !particles[last] || takesPlace(first)) ||
		verbs[first] && (identifier || verbs[last] || last == "a" || last == "an")
}

var (
	alsoNouns = wordSet("can cans may will wills must need needs use uses fit live make makes like likes drink drinks cause")
	// particles also end a state, such as "checked in".
	particles = wordSet("in on over")
)

func takesPlace(verb string) bool {
	return verbs[verb] || verbs[strings.TrimSuffix(verb, "s")] || placeParticiples[verb]
}

var placeParticiples = wordSet("located found made born used based kept stored contained installed mounted grown")

func (t *tripleTable) read(f *file, r *bufio.Reader) error {
	return f.eachLine(r, func(line []byte, number int) error {
		if number <= t.headerLine || number == 1 && separatorHint(line) != 0 {
			return nil
		}
		cells, err := t.split(line)
		switch {
		case err != nil:
			return err
		case len(cells) == 0 || isComment(cells) || slices.Equal(cells, t.header) || isRule(cells):
			return nil
		case len(cells) > len(t.header):
			return fmt.Errorf("it has %d cells, not %d; put quotes around a value that holds the separator", len(cells), len(t.header))
		case len(cells) == 1:
			return fmt.Errorf("it has one cell; part the head, the relation and the tail with %s", separatorNames[t.cells.separator])
		case len(cells) < 3 && len(t.header) == 3:
			return errors.New("it has 2 cells, not a head, a relation and a tail")
		}
		var metadata map[string]string
		for i, cell := range cells {
			if !slices.Contains(t.columns[:], i) {
				metadata = withMetadata(metadata, t.header[i], cell)
			}
		}
		head, relation, tail := cellAt(cells, t.columns[0]), cellAt(cells, t.columns[1]), cellAt(cells, t.columns[2])
		return f.emitTriple(Triple{nameIn(head), strings.TrimPrefix(relation, "/r/"), nameIn(tail)}, "", metadata, number)
	})
}

var separatorNames = map[byte]string{'\t': "tabs", ';': "semicolons", '|': "bars", ',': "commas"}

func nameIn(cell string) string {
	if _, name, ok := conceptNetTerm(cell); ok {
		return name
	}
	return spaced(cell)
}
