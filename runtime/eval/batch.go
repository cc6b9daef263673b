package eval

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
)

// Batch is a file of questions that need no accepted answers. A bad row is kept, with its fault.
type Batch struct {
	replies []Reply
	// questions are the sound rows, and places gives each one's place in replies.
	questions []Question
	places    []int
}

// Reply is what became of a row: a result, or an error.
type Reply struct {
	ID string `json:"id"`
	// Line is the row's, and Image is as the row has it.
	Line     int    `json:"line"`
	Image    string `json:"image,omitempty"`
	Question string `json:"question,omitempty"`
	*answer.Result
	Error string `json:"error,omitempty"`
}

// ReadBatch reads JSON Lines, or a JSON list. A row's photo is under images, or
// else beside the file. defaults has the caption and scope of a row that gives none.
func ReadBatch(path, images string, defaults Question) (*Batch, error) {
	data, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("reading the questions: %w", err)
	}
	b, err := parseBatch(data, cmp.Or(images, filepath.Dir(path)), defaults)
	if err != nil {
		return nil, fmt.Errorf("reading the questions in %s: %w", path, err)
	}
	return b, nil
}

func parseBatch(data []byte, images string, defaults Question) (*Batch, error) {
	b, rows := new(Batch), linesOf(data)
	if isList(data) && jsontext.Value(data).IsValid() {
		rows = entriesOf(data, 0)
	}
	err := rows(func(r row) error {
		q, image, err := batchQuestion(r, images, defaults)
		reply := Reply{ID: cmp.Or(q.ID, strconv.Itoa(cmp.Or(r.entry, r.line))), Line: r.line, Image: image, Question: q.Question}
		if err != nil {
			reply.Error = err.Error()
		} else {
			b.questions, b.places = append(b.questions, q), append(b.places, len(b.replies))
		}
		b.replies = append(b.replies, reply)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(b.replies) == 0:
		return nil, errors.New("there are none")
	case len(b.questions) == 0:
		return nil, fmt.Errorf(`no row is like {"image": "cat.jpg", "question": "What does it eat?"}; line %d: %s`, b.replies[0].Line, b.replies[0].Error)
	}
	return b, nil
}

func batchQuestion(r row, images string, defaults Question) (q Question, image string, err error) {
	var in nativeRow
	if err := r.decode(&in, nativeShape); err != nil {
		return Question{ID: string(in.ID)}, in.Image, err
	}
	q, err = in.question(images)
	q.Caption, q.Subject = cmp.Or(q.Caption, defaults.Caption), cmp.Or(q.Subject, defaults.Subject)
	if len(defaults.Filter) > 0 { // a row may add keys, but not get past the command's
		q.Filter = maps.Collect(maps.All(q.Filter))
		maps.Copy(q.Filter, defaults.Filter)
	}
	if err == nil && in.Question == nil {
		err = checkNoneMisspelt(r)
	}
	return q, in.Image, cmp.Or(err, q.request().CheckWords())
}

// checkNoneMisspelt keeps a question under another name from passing for a request for the photo's record.
func checkNoneMisspelt(r row) error {
	var members map[string]jsontext.Value
	if err := r.decode(&members, nativeShape); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains([]string{"id", "image", "question", "caption", "subject", "filter"}, strings.ToLower(name)) {
			return fmt.Errorf(`it has %.60q but no "question"; for the photo's record, give "question": ""`, name)
		}
	}
	return nil
}

// Tally counts the rows of a batch.
type Tally struct {
	Rows, Failed int
	// Reused came from the journal.
	Reused int
}

// Run asks the questions, and hands each row's reply to write, in the file's
// order and as early as that allows. A row that fails costs only itself.
func (b *Batch) Run(ctx context.Context, ask Ask, opts Options, write func(Reply) error) (Tally, error) {
	var tally Tally
	replies := slices.Clone(b.replies)
	flush := func() error {
		for ; tally.Rows < len(replies); tally.Rows++ {
			next := replies[tally.Rows]
			if next.Error != "" {
				tally.Failed++
			} else if next.Result == nil {
				break
			}
			if err := write(next); err != nil {
				return err
			}
			replies[tally.Rows].Result = nil
		}
		return nil
	}
	r := &run{questions: b.questions, ask: ask.alone, opts: opts, deliver: func(i int, row Row, failure error) error {
		reply := &replies[b.places[i]]
		if reply.Result = row.Result; failure != nil {
			reply.Error = failure.Error()
		}
		return flush()
	}}
	err := r.all(ctx)
	tally.Reused = r.reused
	return tally, err
}
