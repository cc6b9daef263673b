package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/eval"
)

// share is a file of the public data, of which one document in every is taken.
type share struct {
	name  string
	every int
}

// corpora are the scales. The small one has a little over a million vectors of ColBERTv2.
var corpora = map[string][]share{
	"small": {
		{"retrieval/xquad/corpus.jsonl", 1}, {"knowledge/fvqa-facts.jsonl", 1}, {"retrieval/cranfield/corpus.jsonl", 1},
		{"knowledge/wikipedia.jsonl.gz", 16}, {"knowledge/wordnet.jsonl.gz", 9},
	},
	"large": {{"knowledge/wikipedia.jsonl.gz", 1}, {"knowledge/wordnet.jsonl.gz", 1}},
}

// passageTexts cuts the corpus as an index would. It drops repeats, which would tie.
func (b *bench) passageTexts(ctx context.Context) (texts []string, err error) {
	if b.thin < 1 {
		return nil, fmt.Errorf("cannot take one passage in %d of the corpus %q", b.thin, b.corpus)
	}
	seen := map[string]bool{}
	for _, s := range corpora[b.corpus] {
		file, err := os.Open(filepath.Join(b.data, s.name))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		n := 0
		for doc, err := range document.Read(ctx, s.name, file, document.Options{}) {
			if _, skipped := errors.AsType[*document.PartError](err); skipped {
				continue
			} else if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			if n++; n%s.every != 0 {
				continue
			}
			for _, p := range doc.Passages {
				if text := p.Content(); !seen[text] {
					if seen[text] = true; len(seen)%b.thin == 0 {
						texts = append(texts, text)
					}
				}
			}
		}
	}
	return texts, nil
}

// queryTexts pairs questions with their photos' captions, taking from the two
// sets in turn. It starts at their ends, since the part exact asks their starts.
func (b *bench) queryTexts() (pairs [][2]string, err error) {
	file, err := os.Open(filepath.Join(b.data, "questions", "vinvl-captions.jsonl"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	captions := map[string]string{}
	for lines := json.NewDecoder(file); lines.More(); {
		var line struct{ Image, Caption string }
		if err := lines.Decode(&line); err != nil {
			return nil, err
		}
		captions[filepath.Base(line.Image)] = line.Caption
	}
	var sets [2][]eval.Question
	for i, name := range []string{"fvqa-test.jsonl", "okvqa-test.jsonl"} {
		if sets[i], err = eval.Load(filepath.Join(b.data, "questions", name)); err != nil {
			return nil, err
		}
	}
	for i := range min(len(sets[0]), len(sets[1])) {
		for _, set := range sets {
			q := set[len(set)-1-i]
			pairs = append(pairs, [2]string{q.Question, captions[filepath.Base(q.Image)]})
		}
	}
	return pairs, nil
}
