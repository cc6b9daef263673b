package eval

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
)

// journalHeader is a journal's first line. It has the format's version, and
// keeps a mistyped path from being written to.
const journalHeader = `{"unirvqaJournal":1}` + "\n"

// journal is a file of results, one JSON entry to a line. It is only ever added to.
// A nil journal has nothing, and keeps nothing.
type journal struct {
	file *os.File
	// run is a digest of what all results of this run depend on.
	run     string
	entries map[string]entry // those of this run, as they were at opening
	// others counts the entries of other runs.
	others int
}

type entry struct {
	Run string `json:"run"`
	// Key is a digest of everything that the result depends on.
	Key string `json:"key"`
	Row
}

func openJournal(path, key string, settings answer.Settings) (*journal, error) {
	if key == "" {
		return nil, errors.New("it needs a key that names the model and the knowledge")
	}
	encoded, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	// It quotes the user's documents, so it is theirs alone to read.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	j := &journal{file: file, run: bundle.DigestOf(key, string(encoded)), entries: map[string]entry{}}
	if err := j.load(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return j, nil
}

// load reads the entries, and leaves the file ready for another.
func (j *journal) load() error {
	r := bufio.NewReader(j.file)
	header, err := io.ReadAll(io.LimitReader(r, int64(len(journalHeader))))
	if err != nil {
		return err
	}
	missing, ok := strings.CutPrefix(journalHeader, string(header))
	if !ok {
		return errors.New("the file is not a journal that this version can read; name another")
	}
	if missing != "" {
		_, err := j.file.WriteString(missing)
		return err
	}
	for {
		line, err := r.ReadBytes('\n')
		if err != nil && err != io.EOF {
			return err
		}
		if len(line) == 0 {
			return nil
		}
		// A line that a crash tore costs only its question, which is asked again.
		var e entry
		switch {
		case json.Unmarshal(line, &e) != nil || e.Result == nil:
		case e.Run == j.run:
			j.entries[e.Key] = e
		default:
			j.others++
		}
		if !bytes.HasSuffix(line, []byte("\n")) {
			_, err := j.file.WriteString("\n")
			return err
		}
	}
}

// tell says what the journal holds for this run.
func (j *journal) tell(log io.Writer) {
	switch {
	case log == nil:
	case len(j.entries) > 0:
		fmt.Fprintf(log, "resuming: the journal has %d answers\n", len(j.entries))
	case j.others > 0:
		fmt.Fprintf(log, "starting afresh: the journal's %d answers are of another program, model, knowledge or settings\n", j.others)
	}
}

// key leaves out the question's id, which moves with its line when a file is edited.
func (j *journal) key(q Question, photo [sha256.Size]byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %x %q %q %q %q", j.run, photo, q.Question, q.Caption, q.Subject, q.Filter)))
}

func (j *journal) find(q Question, photo [sha256.Size]byte) (entry, bool) {
	if j == nil {
		return entry{}, false
	}
	e, ok := j.entries[j.key(q, photo)]
	return e, ok
}

// add is safe for concurrent use: each line is one write.
func (j *journal) add(q Question, photo [sha256.Size]byte, row Row) error {
	if j == nil {
		return nil
	}
	line, err := json.Marshal(entry{j.run, j.key(q, photo), row})
	if err != nil {
		return err
	}
	_, err = j.file.Write(append(line, '\n'))
	return err
}

func (j *journal) close() error { return j.file.Close() }
