// Package dataset writes what the trainer reads: passages as an index would have
// them, and questions with their positives and the words for their photos.
package dataset

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/lexicon"
	"unirvqa.io/unirvqa/runtime/photo"
)

// The files of a dataset's folder. One with words also has a lexicon.File.
const (
	PassagesFile  = "passages.jsonl"
	QuestionsFile = "questions.jsonl"
	markerFile    = ".unirvqa-dataset"
)

// WordsShown is the number of words that are listed for each photo.
const WordsShown = 10

// Passage is a row of PassagesFile. Its text is what a model encodes and reads.
type Passage struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Question is a row of QuestionsFile, which is a file of questions in its own right.
type Question struct {
	ID       string   `json:"id"`
	Image    string   `json:"image"`
	Question string   `json:"question"`
	Answers  []string `json:"answers"`
	// Targets are the answers to train on, where the others are only aliases.
	Targets []string `json:"targets,omitempty"`
	// Positives and Shows are best first.
	Positives []string `json:"positives"`
	Shows     []string `json:"shows"`
}

// Dataset is the content of a folder.
type Dataset struct {
	Passages  []Passage
	Questions []Question
	Lexicon   lexicon.Lexicon
}

// New checks the questions and their photos, and finds their positives.
func New(ctx context.Context, questions []eval.Question, passages []document.Passage) (*Dataset, error) {
	if len(passages) == 0 {
		return nil, errors.New("there is no text in the knowledge")
	}
	if err := eval.Check(ctx, questions); err != nil {
		return nil, err
	}
	d, finder := &Dataset{Questions: make([]Question, len(questions))}, newFinder(passages)
	for _, p := range passages {
		d.Passages = append(d.Passages, Passage{p.ID, p.Content()})
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	errs := make([]error, len(questions))
	for i, q := range questions {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			image, pathErr := resolve(q.Image)
			positives, err := finder.positives(q)
			d.Questions[i], errs[i] = Question{q.ID, image, q.Question, q.Answers, q.Targets, positives, []string{}}, errors.Join(pathErr, err)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, err := range errs {
		if err != nil {
			return nil, questions[i].Blame(err)
		}
	}
	return d, nil
}

// resolve follows links first, since Abs alone would misread a ".." after one.
func resolve(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Describe gives each question the words of the lexicon that fit its photo.
// embed gives a photo's unit vector.
func (d *Dataset) Describe(ctx context.Context, embed func(context.Context, *photo.Photo) ([]float32, error), progress func(done, total int)) error {
	describe := func(path string) ([]string, error) {
		data, err := photo.ReadFile(path)
		if err != nil {
			return nil, err
		}
		decoded, err := photo.Decode(data)
		if err != nil {
			return nil, err
		}
		vector, err := embed(ctx, decoded)
		if err != nil {
			return nil, err
		}
		return d.Lexicon.Nearest(vector, WordsShown)
	}
	shown := map[string][]string{}
	for i, q := range d.Questions {
		if shown[q.Image] == nil {
			words, err := describe(q.Image)
			if err != nil {
				return fmt.Errorf("question %s, about %s: %w", q.ID, q.Image, err)
			}
			shown[q.Image] = words
		}
		d.Questions[i].Shows = shown[q.Image]
		progress(i+1, len(d.Questions))
	}
	return nil
}

// Write puts the files in dir. The questions go last, so a folder that has them is whole.
func (d *Dataset) Write(dir string) error {
	if err := prepare(dir); err != nil {
		return err
	}
	err := writeRows(filepath.Join(dir, PassagesFile), d.Passages)
	if err == nil && d.Lexicon != nil {
		err = writeRows(filepath.Join(dir, lexicon.File), d.Lexicon)
	}
	if err != nil {
		return err
	}
	return writeRows(filepath.Join(dir, QuestionsFile), d.Questions)
}

// prepare marks a folder as a dataset's, and removes the files of an earlier one.
func prepare(dir string) error {
	if err := CheckFolder(dir); err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, markerFile), nil, 0o644)); err != nil {
		return err
	}
	for _, name := range []string{QuestionsFile, lexicon.File, PassagesFile, PartsFile, PhotosFile, DrillsFile} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// CheckFolder refuses a folder that holds anything but a dataset: a user's own
// questions or passages may well have the names of its files.
func CheckFolder(dir string) error {
	entries, _ := os.ReadDir(dir)
	if _, err := os.Stat(filepath.Join(dir, markerFile)); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and holds no dataset; name a new folder", dir)
	}
	return nil
}

func writeRows[T any](path string, rows []T) error {
	f, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for i := 0; err == nil && i < len(rows); i++ {
		err = encoder.Encode(rows[i])
	}
	if err = errors.Join(err, w.Flush(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), path)
}
