// Package lexicon names what a photo shows, with words that were taken from the
// knowledge and put in the space of a photo's vector.
package lexicon

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/vector"
)

// File is the name of a lexicon in a folder.
const File = "words.jsonl"

// Entry is a word or phrase, with its unit vector.
type Entry struct {
	Word   string    `json:"word"`
	Vector []float32 `json:"vector"`
}

// Lexicon is a list of entries whose vectors have one width.
type Lexicon []Entry

// Read reads a JSON Lines file of entries.
func Read(path string) (Lexicon, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var l Lexicon
	for d := json.NewDecoder(bufio.NewReader(f)); d.More(); {
		var e Entry
		if err := d.Decode(&e); err != nil {
			return nil, fmt.Errorf("%s, word %d: %w", path, len(l)+1, err)
		}
		if l = append(l, e); e.Word == "" || len(e.Vector) == 0 || len(e.Vector) != len(l[0].Vector) {
			return nil, fmt.Errorf(`%s, word %d: it needs a "word", and a "vector" as long as the others`, path, len(l))
		}
	}
	return l, nil
}

// Check says whether the words' vectors have that width.
func (l Lexicon) Check(width int) error {
	if len(l) > 0 && len(l[0].Vector) != width {
		return fmt.Errorf("the vectors of the words have %d values and a photo's has %d: another model made them", len(l[0].Vector), width)
	}
	return nil
}

// Lacking gives those names that are no entry's concept.
func (l Lexicon) Lacking(names []string) []string {
	has := map[string]bool{}
	for _, e := range l {
		has[concept.Key(e.Word)] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return has[concept.Key(name)] })
}

// Nearest gives the count words that fit a photo's unit vector best, best first.
func (l Lexicon) Nearest(photo []float32, count int) ([]string, error) {
	if err := l.Check(len(photo)); err != nil {
		return nil, err
	}
	cosines, order := make([]float32, len(l)), make([]int, len(l))
	for i, e := range l {
		order[i], cosines[i] = i, vector.Dot(e.Vector, photo)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cosines[b], cosines[a]) })
	words := make([]string, min(count, len(l)))
	for i := range words {
		words[i] = l[order[i]].Word
	}
	return words, nil
}
