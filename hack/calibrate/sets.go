package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/eval"
)

// set is training questions that are asked of one body of knowledge.
type set struct {
	name      string
	knowledge string
	// weight is the set's share of the objective.
	weight    float64
	questions []eval.Question
	right     func(eval.Row) bool
}

func exactMatch(r eval.Row) bool { return r.Correct }

// keptGuess allows for a reading that respells the guess.
func keptGuess(r eval.Row) bool {
	return strings.Contains(r.Result.Guess.Answer, strings.ToLower(r.Result.Answer))
}

func rightSubject(r eval.Row) bool { return strings.EqualFold(r.Result.Subject, r.Answers[0]) }

func absentSubject(r eval.Row) bool { return r.Result.Subject == "" && keptGuess(r) }

const (
	here  = "hack/calibrate"
	notes = here + "/notes"
	zoo   = "examples/zoo/knowledge"
	// unrelatedQuestions is the number taken from okvqa-train, each with a photo of its own.
	unrelatedQuestions = 300
)

func trainingSets(data, scratch string) ([]set, error) {
	facts := filepath.Join(data, "knowledge", "fvqa-facts.jsonl")
	articles, handbook := filepath.Join(data, "knowledge", "articles"), filepath.Join(here, "handbook")
	fvqa, fvqaErr := eval.Load(filepath.Join(data, "questions", "fvqa-train.jsonl"))
	okvqa, okvqaErr := eval.Load(filepath.Join(data, "questions", "okvqa-train.jsonl"))
	table, tableErr := os.ReadFile(filepath.Join(here, "questions.tsv"))
	linking, linkErr := linkingSets(data, scratch)
	example, exampleErr := eval.Load(filepath.Join(zoo, "..", "questions.jsonl"))
	if err := errors.Join(exampleErr, fvqaErr, okvqaErr, tableErr, linkErr); err != nil {
		return nil, err
	}
	own := func(knowledge string, answered bool) (questions []eval.Question) {
		for line := range strings.Lines(string(table)) {
			f := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			if f[0] == knowledge && (f[3] != "") == answered {
				q := eval.Question{ID: f[1], Image: filepath.Join(data, "photos", f[1]), Question: f[2], Answers: strings.Split(f[3], ";")}
				q.Subject = strings.Join(f[4:], "")
				questions = append(questions, q)
			}
		}
		return questions
	}
	// Many of these photos are linked to an article, which seldom has the answer.
	onAnimals := slices.DeleteFunc(slices.Clone(okvqa), func(q eval.Question) bool { return !strings.Contains(q.Question, "animal") })
	return append([]set{
		{"fvqa", facts, 1, fvqa, exactMatch},
		{"okvqa", facts, 2, okvqa[:min(len(okvqa), unrelatedQuestions)], exactMatch},
		{"okvqa-articles", articles, 0.5, onAnimals, exactMatch},
		{"zoo", zoo, 0.2, append(own("zoo", true), example...), exactMatch},
		{"zoo-absent", zoo, 0.1, own("zoo", false), absentSubject},
		{"zoo-scene", zoo, 0.1, own("visual-zoo", false), keptGuess},
		{"articles-scene", articles, 0.1, own("visual", false), keptGuess},
		{"notes", notes, 0.2, own("notes", true), exactMatch},
		{"notes-scene", notes, 0.1, own("notes", false), keptGuess},
		{"handbook", handbook, 0.2, own("handbook", true), exactMatch},
		{"handbook-absent", handbook, 0.1, own("handbook", false), absentSubject},
		{"articles", articles, 1, own("articles", true), exactMatch},
		{"articles-reworded", articles, 1, own("reworded", true), exactMatch},
		{"articles-named", articles, 0.3, own("named", true), exactMatch},
		{"articles-link", articles, 0.3, own("title", true), rightSubject},
		{"articles-absent", articles, 0.3, own("articles", false), absentSubject},
	}, linking...), nil
}

// linkingSets makes a catalogue of every tenth ImageNet class, and asks about
// photos of those classes and of as many others. Photos that entities-test uses
// are left out.
func linkingSets(data, scratch string) ([]set, error) {
	reported, err := eval.Load(filepath.Join(data, "questions", "entities-test.jsonl"))
	if err != nil {
		return nil, err
	}
	photos, err := filepath.Glob(filepath.Join(data, "photos", "imagenet", "n*_*"))
	if err != nil {
		return nil, err
	}
	photos = slices.DeleteFunc(photos, func(path string) bool {
		return slices.ContainsFunc(reported, func(q eval.Question) bool { return filepath.Base(q.Image) == filepath.Base(path) })
	})
	catalogue := filepath.Join(scratch, "catalogue.jsonl")
	present := set{"link", catalogue, 0.2, nil, rightSubject}
	absent := set{"link-absent", catalogue, 0.2, nil, absentSubject}
	var records []byte
	for i, path := range photos {
		id, name, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "_")
		name = strings.ReplaceAll(name, "_", " ")
		q := eval.Question{ID: id, Image: path, Question: "Where is this kept?", Answers: []string{name}}
		switch i % 10 {
		case 0:
			record, err := json.Marshal(map[string]string{"id": id, "title": name, "text": "Kept in the north wing."})
			if err != nil {
				return nil, err
			}
			records, present.questions = append(append(records, record...), '\n'), append(present.questions, q)
		case 5:
			absent.questions = append(absent.questions, q)
		}
	}
	return []set{present, absent}, os.WriteFile(catalogue, records, 0o644)
}
