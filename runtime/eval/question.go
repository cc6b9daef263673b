package eval

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/eval/score"
)

// Question is a question about a photo, with the answers that count as right.
type Question struct {
	ID string
	// Image is the photo's path, ready to open.
	Image    string
	Question string
	// Caption and Scope are optional, as in a request.
	Caption string
	answer.Scope
	Answers []string
	// Relevant names the passages or documents that hold the answer, if they are known.
	Relevant []string
	// Targets are the answers to train on, where the others are only aliases.
	Targets []string
	// Range, if set, is the least and the greatest number that count as right.
	Range []float64
	// Split names a part of the set that is also scored by itself.
	Split string
	// Unscored says that the benchmark leaves the question out of its score.
	Unscored bool
	// Place is where the question stands in its file, such as "line 7".
	Place string
}

func (q Question) check() error {
	if err := cmp.Or(answer.CheckText("question", q.Question), q.request().CheckWords()); err != nil {
		return err
	}
	if len(q.Answers) == 0 {
		return errors.New(`"answers" is missing or empty`)
	}
	return nil
}

func (q Question) request() answer.Request {
	return answer.Request{Question: q.Question, Caption: q.Caption, Scope: q.Scope}
}

// Blame names the question in an error about it.
func (q Question) Blame(err error) error {
	if q.Place == "" {
		return fmt.Errorf("question %s: %w", q.ID, err)
	}
	return fmt.Errorf("%s, question %s: %w", q.Place, q.ID, err)
}

func (q Question) accepts(text string) bool {
	if len(q.Range) == 2 {
		return score.InRange(text, q.Range[0], q.Range[1])
	}
	return score.ExactMatch(text, q.Answers)
}

// Set is the questions of a file.
type Set struct {
	Format    Format
	Questions []Question
	// Digest covers all that was read of the questions, but not where their photos are.
	Digest string
}

// Files says where a benchmark's other files are, if not beside its questions.
type Files struct {
	// Images is the folder of the photos.
	Images string
	// Annotations is the file of OK-VQA's answers.
	Annotations string
}

// Load reads the questions of a file that are scored; see Read.
func Load(path string) ([]Question, error) {
	set, err := Read(path, Files{})
	if err != nil {
		return nil, err
	}
	return set.Scored(), nil
}

// Scored leaves out the questions that the benchmark does not score.
func (s *Set) Scored() []Question {
	return slices.DeleteFunc(slices.Clone(s.Questions), func(q Question) bool { return q.Unscored })
}

// Read reads a file of questions, in a Format that it tells from the content.
// An error names the line.
func Read(path string, files Files) (*Set, error) {
	data, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("reading the questions: %w", err)
	}
	set, err := parse(data, path, files)
	if err != nil {
		return nil, fmt.Errorf("reading the questions in %s: %w", path, err)
	}
	return set, nil
}

func parse(data []byte, path string, files Files) (*Set, error) {
	files.Images = cmp.Or(files.Images, filepath.Dir(path))
	in, err := detect(data, path, files)
	if err != nil {
		return nil, err
	}
	set, placeOf, digest := &Set{Format: in.format}, map[string]string{}, ""
	err = in.rows(func(r row) error {
		q, err := in.question(r)
		if err != nil {
			return err
		}
		q.ID, q.Place = cmp.Or(q.ID, strconv.Itoa(r.line)), r.place()
		if first, taken := placeOf[q.ID]; taken {
			return fmt.Errorf("the id %q is also that of %s", q.ID, first)
		}
		placeOf[q.ID], set.Questions = q.Place, append(set.Questions, q)
		digest = bundle.DigestOf(digest, q.ID, filepath.Base(q.Image), q.Question, q.Answers, q.Range, q.Split, q.Unscored)
		if q.Caption != "" || q.Subject != "" || q.Filter != nil {
			digest = bundle.DigestOf(digest, q.Caption, q.Scope)
		}
		return q.check()
	})
	if set.Digest = digest; err == nil && len(set.Questions) == 0 {
		err = errors.New("there are none")
	}
	return set, err
}

// under is not filepath.Join, which would resolve ".." wrongly where dir is a symbolic link.
func under(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + filepath.FromSlash(name)
}

// findPhoto looks for a benchmark's photo in its usual subfolder of dir, and then in dir itself.
func findPhoto(dir, subfolder string, names ...string) (string, error) {
	for _, folder := range []string{under(dir, subfolder), dir} {
		for _, name := range names {
			if _, err := os.Stat(under(folder, name)); err == nil {
				return under(folder, name), nil
			}
		}
	}
	return "", fmt.Errorf("its photo %s is neither in %s nor in %s; name the folder of the photos", names[0], under(dir, subfolder), dir)
}
