package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
)

// conceptNetEdge begins a line of ConceptNet's dump of assertions: the edge's URI, such as
// /a/[/r/IsA/,/c/en/cat/n/,/c/en/animal/], and then its relation. The dump has tabs
// and no quotes, but an extract that pandas or a spreadsheet saved may differ.
var conceptNetEdge = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^"?/a/\[.*?/\]"?([\t,;])"?/r/`) })

// conceptNetSeparator gives zero unless most lines of a file's start are ConceptNet's.
func conceptNetSeparator(sample []byte) byte {
	if !bytes.Contains(sample, []byte("/a/[")) {
		return 0
	}
	edges := conceptNetEdge().FindAllSubmatch(sample, -1)
	if len(edges) == 0 || 2*len(edges) < bytes.Count(sample, []byte("\n")) {
		return 0
	}
	return edges[0][1][0]
}

// conceptNetTerm takes /c/en/ice_cream/n apart, and drops the sense.
func conceptNetTerm(uri string) (language, name string, ok bool) {
	rest, ok := strings.CutPrefix(uri, "/c/")
	language, rest, named := strings.Cut(rest, "/")
	name, _, _ = strings.Cut(rest, "/")
	return language, strings.ReplaceAll(name, "_", " "), ok && named
}

var brackets = strings.NewReplacer("[[", "", "]]", "")

// readConceptNet reads the edges between English concepts. A line has the
// edge's URI, the relation, the start, the end and JSON.
func readConceptNet(f *file, r *bufio.Reader, separator byte) error {
	english, splitter := false, newLineSplitter(separator)
	err := f.eachLine(r, func(line []byte, number int) error {
		cells, err := splitter.split(line)
		switch {
		case err != nil || len(cells) == 0 || isComment(cells):
			return err
		case len(cells) < 4:
			return fmt.Errorf("it has %d of the 5 cells of an edge of ConceptNet", len(cells))
		case !strings.HasPrefix(cells[1], "/r/"):
			return errors.New("its relation does not begin with /r/")
		case cells[1] == "/r/ExternalURL":
			return nil
		}
		from, head, headOK := conceptNetTerm(cells[2])
		to, tail, tailOK := conceptNetTerm(cells[3])
		if !headOK || !tailOK {
			return errors.New("its start or its end is not a concept such as /c/en/cat")
		}
		if from != "en" || to != "en" {
			return nil
		}
		var about struct{ SurfaceText string }
		if len(cells) > 4 {
			if err := json.Unmarshal([]byte(cells[4]), &about); err != nil {
				return fmt.Errorf("its fifth cell is not an object of JSON: %w", err)
			}
		}
		english = true
		sentence := oneLine(brackets.Replace(strings.TrimLeft(about.SurfaceText, "*")))
		if len(sentence) > 2*maxNameBytes {
			sentence = ""
		}
		return f.emitTriple(Triple{head, path.Base(cells[1]), tail}, asSentence(sentence), nil, number)
	})
	if err == nil && !english {
		return f.emitFault(0, errors.New("it has no edge between two English concepts, and only those are read"))
	}
	return err
}
