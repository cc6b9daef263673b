package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/eval/score"
)

// MaxPositives bounds the positives that are found by their answer.
const MaxPositives = 5

// finder gives questions their positives. It is safe for concurrent use.
type finder struct {
	passages []document.Passage
	// named has the passages under each id, of a passage or of a document.
	named map[string][]int32
	words func() *concordance
}

func newFinder(passages []document.Passage) *finder {
	f := &finder{passages, map[string][]int32{}, sync.OnceValue(func() *concordance { return newConcordance(passages) })}
	for i, p := range passages {
		for _, name := range slices.Compact([]string{p.ID, p.Document}) {
			f.named[name] = append(f.named[name], int32(i))
		}
	}
	return f
}

// positives gives the ids of the passages that a question calls relevant, or else
// of some that contain an answer. Of a document's passages, those that contain an
// answer are taken, if any do.
func (f *finder) positives(q eval.Question) ([]string, error) {
	answers := q.Answers
	if q.Targets != nil {
		answers = q.Targets
	}
	var found []int32
	for _, name := range q.Relevant {
		named := f.named[name]
		if named == nil {
			return nil, fmt.Errorf("the knowledge has no passage, record or file %q, which it calls relevant", name)
		}
		if len(named) > 1 {
			if answering := f.words().best(q.Question, answers, named); len(answering) > 0 {
				named = answering
			}
		}
		found = append(found, named...)
	}
	if q.Relevant == nil {
		found = f.words().best(q.Question, answers, nil)
	}
	ids := []string{}
	for _, n := range found {
		if id := f.passages[n].ID; !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// concordance has each passage as numbered stems, and each stem's passages in order.
type concordance struct {
	numbers map[string]int32
	texts   [][]int32
	holders [][]int32
}

func newConcordance(passages []document.Passage) *concordance {
	// Number 0 is for the stems that no passage has.
	c := &concordance{map[string]int32{}, make([][]int32, len(passages)), make([][]int32, 1)}
	for i, p := range passages {
		for _, stem := range score.Stems(p.Content()) {
			n := c.numbers[stem]
			if n == 0 {
				n = int32(len(c.holders))
				c.numbers[stem], c.holders = n, append(c.holders, nil)
			}
			if have := c.holders[n]; len(have) == 0 || have[len(have)-1] != int32(i) {
				c.holders[n] = append(have, int32(i))
			}
			c.texts[i] = append(c.texts[i], n)
		}
	}
	return c
}

func (c *concordance) numbered(text string) (numbers []int32) {
	for _, stem := range score.Stems(text) {
		numbers = append(numbers, c.numbers[stem])
	}
	return numbers
}

// best ranks the passages that have an answer's words, side by side, by the
// question's words that they have. A rare word counts for more. If among is set, it
// lists in order the only passages to look at.
func (c *concordance) best(question string, answers []string, among []int32) []int32 {
	var found []int32
	for _, a := range slices.Compact(slices.Sorted(slices.Values(answers))) {
		phrase := c.numbered(a)
		if len(phrase) == 0 {
			continue
		}
		candidates := among
		if among == nil {
			candidates = c.holders[slices.MinFunc(phrase, func(a, b int32) int { return len(c.holders[a]) - len(c.holders[b]) })]
		}
		for _, n := range candidates {
			if contains(c.texts[n], phrase) {
				found = append(found, n)
			}
		}
	}
	slices.Sort(found)
	found = slices.Compact(found)

	type scored struct {
		passage int32
		overlap float64
	}
	ranked, asked := make([]scored, len(found)), slices.Compact(slices.Sorted(slices.Values(c.numbered(question))))
	for i, n := range found {
		ranked[i].passage = n
		for _, stem := range asked {
			if _, has := slices.BinarySearch(c.holders[stem], n); has {
				ranked[i].overlap += math.Log1p(float64(len(c.texts)) / float64(len(c.holders[stem])))
			}
		}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return cmp.Compare(b.overlap, a.overlap) })
	found = found[:min(len(found), MaxPositives)]
	for i := range found {
		found[i] = ranked[i].passage
	}
	return found
}

func contains(text, phrase []int32) bool {
	for i := range len(text) - len(phrase) + 1 {
		if text[i] == phrase[0] && slices.Equal(text[i:i+len(phrase)], phrase) {
			return true
		}
	}
	return false
}
