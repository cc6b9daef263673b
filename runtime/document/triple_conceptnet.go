package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
)

// isConceptNet knows ConceptNet's dump of assertions, whose lines begin with
// the edge's URI: /a/[/r/IsA/,/c/en/cat/n/,/c/en/animal/].
func isConceptNet(sample []byte) bool {
	lines := bytes.Count(sample, []byte("\n"))
	edges := bytes.Count(sample, []byte("/]\t/r/"))
	return edges > 0 && 2*edges >= lines && (bytes.HasPrefix(sample, []byte("/a/[")) || bytes.Contains(sample, []byte("\n/a/[")))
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
// edge's URI, the relation, the start, the end and JSON, parted by tabs.
func readConceptNet(f *file, r *bufio.Reader) error {
	english := false
	err := f.eachLine(r, func(line []byte, number int) error {
		cells := strings.SplitN(trim(string(line)), "\t", 5)
		switch {
		case cells[0] == "" || isComment(cells):
			return nil
		case len(cells) < 4:
			return fmt.Errorf("it has %d cells, and an edge of ConceptNet has 5", len(cells))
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
		if len(cells) == 5 {
			if err := json.Unmarshal([]byte(cells[4]), &about); err != nil {
				return fmt.Errorf("its last cell is not an object of JSON: %w", err)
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
