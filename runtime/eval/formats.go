package eval

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// Format is a layout of a file of questions.
type Format string

// The formats: our JSON Lines, and each benchmark's own.
const (
	Native   Format = "unirvqa"
	OKVQA    Format = "ok-vqa"
	AOKVQA   Format = "a-okvqa"
	InfoSeek Format = "infoseek"
)

// input is a file whose format is known.
type input struct {
	format   Format
	rows     rows
	question func(row) (Question, error)
}

func detect(data []byte, path string, files Files) (input, error) {
	if questions, ok := listIn(data, "questions"); ok {
		answers, err := readAnnotations(path, files.Annotations)
		return input{OKVQA, questions, func(r row) (Question, error) { return files.okvqa(r, answers) }}, err
	}
	if _, ok := listIn(data, "annotations"); ok {
		return input{}, errors.New("these are OK-VQA's annotations; name its file of questions, OpenEnded_*_questions.json")
	}
	if files.Annotations != "" {
		return input{}, errors.New("only OK-VQA's questions have a file of annotations")
	}
	_, ours := member(data, "image")
	if _, ok := member(data, "data_id"); ok && !ours {
		return input{InfoSeek, linesOf(data), files.infoSeek}, nil
	}
	if isList(data) {
		return input{AOKVQA, entriesOf(data, 0), files.aokvqa}, nil
	}
	return input{Native, linesOf(data), files.native}, nil
}

// nativeRow is a line of our own format, with or without its answers.
type nativeRow struct {
	ID       scalar             `json:"id"`
	Image    string             `json:"image"`
	Question *string            `json:"question"`
	Caption  string             `json:"caption"`
	Subject  scalar             `json:"subject"`
	Filter   map[string]scalars `json:"filter"`
}

const nativeShape = `"id", "image", "question", "caption" and "subject" are strings, and "filter" has a value or a list for each key`

func (in nativeRow) question(images string) (Question, error) {
	q := Question{ID: string(in.ID), Image: under(images, in.Image), Caption: strings.TrimSpace(in.Caption)}
	if q.Subject = strings.TrimSpace(string(in.Subject)); in.Question != nil {
		q.Question = *in.Question
	}
	for key, values := range in.Filter {
		if q.Filter == nil {
			q.Filter = knowledge.Filter{}
		}
		q.Filter[key] = texts(values)
	}
	if in.Image == "" {
		return q, errors.New(`"image" is missing`)
	}
	return q, nil
}

func (f Files) native(r row) (Question, error) {
	var in struct {
		nativeRow
		Answers  []scalar `json:"answers"`
		Relevant []scalar `json:"relevant"`
	}
	if err := r.decode(&in, `"answers" and "relevant" are lists of strings, `+nativeShape); err != nil {
		return Question{}, err
	}
	q, err := in.question(f.Images)
	q.Answers, q.Relevant = texts(in.Answers), texts(in.Relevant)
	return q, err
}

// cocoQuestion is what the benchmarks on COCO's photos have in common.
type cocoQuestion struct {
	ID       scalar  `json:"question_id"`
	ImageID  *uint64 `json:"image_id"`
	Question string  `json:"question"`
}

// question looks for the photo in each of COCO's folders that may have it.
func (c cocoQuestion) question(images string, folders ...string) (q Question, err error) {
	if c.ID == "" || c.ImageID == nil {
		return q, errors.New(`"question_id" or "image_id" is missing`)
	}
	q.ID, q.Question = string(c.ID), c.Question
	for _, folder := range folders {
		name := fmt.Sprintf("%012d.jpg", *c.ImageID)
		if strings.HasSuffix(folder, "2014") {
			name = "COCO_" + folder + "_" + name
		}
		if q.Image, err = findPhoto(images, folder, name); err == nil {
			break
		}
	}
	return q, err
}

// annotations are OK-VQA's answers, by question.
type annotations struct {
	path    string
	answers map[scalar][]string
	// folders are COCO's that may have the photos.
	folders []string
}

func readAnnotations(questions, path string) (annotations, error) {
	if dir, name := filepath.Split(questions); path == "" {
		path = dir + strings.NewReplacer("OpenEnded_", "", "questions", "annotations").Replace(name)
	}
	a := annotations{path, map[scalar][]string{}, []string{"train2014", "val2014"}}
	data, err := readText(path)
	if err != nil {
		return a, fmt.Errorf("OK-VQA's annotations must be beside its questions, or be named: %w", err)
	}
	entries, ok := listIn(data, "annotations")
	if !ok {
		return a, fmt.Errorf(`%s has no list of "annotations"; name the file of OK-VQA's answers`, path)
	}
	if strings.Contains(filepath.Base(questions), "train") {
		slices.Reverse(a.folders) // the last one tried is the one that an error names
	}
	err = entries(func(r row) error {
		var in struct {
			ID      scalar `json:"question_id"`
			Answers []struct {
				Answer scalar `json:"answer"`
			} `json:"answers"`
		}
		err := r.decode(&in, `"answers" is a list of objects, each with an "answer"`)
		var answers []scalar
		for _, given := range in.Answers {
			answers = append(answers, given.Answer)
		}
		a.answers[in.ID] = texts(answers)
		return err
	})
	if err != nil {
		return a, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func (f Files) okvqa(r row, a annotations) (Question, error) {
	var in cocoQuestion
	if err := r.decode(&in, `"question_id" and "image_id" are numbers, and "question" is a string`); err != nil {
		return Question{}, err
	}
	q, err := in.question(f.Images, a.folders...)
	if q.Answers = a.answers[in.ID]; err == nil && q.Answers == nil {
		err = fmt.Errorf("%s has no answers to question %s", a.path, in.ID)
	}
	return q, err
}

func (f Files) aokvqa(r row) (Question, error) {
	var in struct {
		cocoQuestion
		Split     string   `json:"split"`
		Answers   []scalar `json:"direct_answers"`
		Difficult bool     `json:"difficult_direct_answer"`
	}
	if err := r.decode(&in, `"image_id" is a number, "direct_answers" a list of strings, and "question" a string`); err != nil {
		return Question{}, err
	}
	if len(in.Answers) == 0 {
		return Question{}, errors.New(`"direct_answers" is missing: a JSON list must be a split of A-OKVQA that has answers, and other questions go one to a line`)
	}
	q, err := in.question(f.Images, in.Split+"2017")
	q.Answers, q.Unscored = texts(in.Answers), in.Difficult
	return q, err
}

func (f Files) infoSeek(r row) (q Question, err error) {
	var in struct {
		ID       string         `json:"data_id"`
		Image    string         `json:"image_id"`
		Question string         `json:"question"`
		Answers  []scalar       `json:"answer"`
		Accepted jsontext.Value `json:"answer_eval"`
		Split    string         `json:"data_split"`
	}
	if err := r.decode(&in, `"answer" is a list, and "data_id", "image_id" and "question" are strings`); err != nil {
		return q, err
	}
	q = Question{ID: in.ID, Question: in.Question, Targets: texts(in.Answers), Split: in.Split}
	if in.ID == "" || in.Image == "" || q.Targets == nil || in.Accepted == nil {
		return q, errors.New(`"data_id", "image_id", "answer" or "answer_eval" is missing; a split with no answers cannot be used`)
	}
	// A numerical question has an object with a range, by itself or in a list.
	var aliases []scalar
	var numbers []struct {
		Range []float64 `json:"range"`
	}
	if in.Accepted.Kind() == '{' {
		in.Accepted = slices.Concat([]byte("["), in.Accepted, []byte("]"))
	}
	if json.Unmarshal(in.Accepted, &aliases) != nil {
		if json.Unmarshal(in.Accepted, &numbers) != nil || len(numbers[0].Range) < 2 {
			return q, errors.New(`"answer_eval" is neither a list of strings nor has a "range" of two numbers`)
		}
		aliases, q.Range = nil, numbers[0].Range[:2]
	}
	q.Answers = slices.Compact(slices.Sorted(slices.Values(slices.Concat(q.Targets, texts(aliases)))))
	// OVEN's archives put oven_04925844 in the folder 04.
	number := strings.TrimPrefix(in.Image, "oven_")
	q.Image, err = findPhoto(f.Images, number[:min(len(number), 2)], in.Image+".jpg", in.Image+".JPEG", in.Image+".jpeg")
	return q, err
}
