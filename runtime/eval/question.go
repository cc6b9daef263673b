package eval

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"unirvqa.io/unirvqa/runtime/answer"
)

// MaxRowBytes is the longest line of a question file.
const MaxRowBytes = 1 << 20

// Question is a question about a photo, with the answers that count as right.
type Question struct {
	ID string
	// Image is the photo's path, ready to open.
	Image    string
	Question string
	Answers  []string
}

// Load reads a JSON Lines file. Each row has "image" (a path relative to the
// file), "question", "answers" (a list) and an "id", which defaults to the
// line's number. Other fields and blank lines are ignored. An error names the line.
func Load(path string) ([]Question, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the questions: %w", err)
	}
	defer f.Close()
	questions, err := read(f, filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("reading the questions in %s: %w", path, err)
	}
	return questions, nil
}

func read(r io.Reader, dir string) ([]Question, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, MaxRowBytes+len("\r\n"))
	var questions []Question
	lineOf := map[string]int{}
	line := 1
	for ; lines.Scan(); line++ {
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		q, err := parseRow(text, dir)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		q.ID = cmp.Or(q.ID, strconv.Itoa(line))
		if first, taken := lineOf[q.ID]; taken {
			return nil, fmt.Errorf("line %d: the id %q is also that of line %d", line, q.ID, first)
		}
		lineOf[q.ID] = line
		questions = append(questions, q)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: it is longer than %d bytes; put one question on each line", line, MaxRowBytes)
	case err != nil:
		return nil, err
	case len(questions) == 0:
		return nil, errors.New("there are none")
	}
	return questions, nil
}

func parseRow(text []byte, dir string) (Question, error) {
	var row struct {
		ID       scalar   `json:"id"`
		Image    string   `json:"image"`
		Question string   `json:"question"`
		Answers  []scalar `json:"answers"`
	}
	if err := json.Unmarshal(text, &row); err != nil {
		if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" {
			return Question{}, fmt.Errorf(`%q has the wrong type: "answers" is a list of strings, and "id", "image" and "question" are strings`,
				wrong.JSONPointer[1:])
		}
		return Question{}, fmt.Errorf("it is not one JSON object, in UTF-8, on a line of its own: %w", err)
	}
	q := Question{ID: string(row.ID), Image: row.Image, Question: row.Question}
	if q.Image == "" {
		return q, errors.New(`"image" is missing`)
	}
	if !filepath.IsAbs(q.Image) {
		// Not Join, which would resolve ".." wrongly where dir is a symbolic link.
		q.Image = dir + string(filepath.Separator) + q.Image
	}
	for _, a := range row.Answers {
		if trimmed := strings.TrimSpace(string(a)); trimmed != "" {
			q.Answers = append(q.Answers, trimmed)
		}
	}
	return q, q.check()
}

func (q Question) check() error {
	if err := answer.CheckText("question", q.Question); err != nil {
		return err
	}
	if len(q.Answers) == 0 {
		return errors.New(`"answers" is missing or empty`)
	}
	return nil
}

// scalar is a string that may be saved as a number, as ids and counts often are.
type scalar string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *scalar) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '0' {
		return json.UnmarshalDecode(dec, (*string)(s))
	}
	number, err := dec.ReadValue()
	*s = scalar(number)
	return err
}
