package dataset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/eval"
)

// passagesOf takes texts of the form "DOCUMENT: text", and numbers them from 0.
func passagesOf(texts ...string) (passages []document.Passage) {
	for i, text := range texts {
		name, text, _ := strings.Cut(text, ": ")
		passages = append(passages, document.Passage{ID: fmt.Sprint(i), Document: name, Text: text})
	}
	return passages
}

func TestPositives(t *testing.T) {
	f := newFinder(passagesOf(
		"a: This category is for what they eat.", "a: Cats sleep.", "a: A cat can purr.",
		"b: The cream is on ice.", "b: Ice cream melts.", "c: What it is.", "c: What it can be.",
	))
	for want, q := range map[string]eval.Question{
		"2 1":   {Question: "What can purr?", Answers: []string{"cat", "Cat"}},
		"1 2":   {Question: "What sleeps?", Answers: []string{"cat"}},
		"4":     {Answers: []string{"ice cream", "the"}},
		"":      {Answers: []string{"dog"}},
		"3 4":   {Answers: []string{"it", "cream"}, Targets: []string{"cream"}},
		"6 0":   {Answers: []string{"cat"}, Relevant: []string{"6", "0", "6"}},
		"1":     {Answers: []string{"sleep", "melts"}, Relevant: []string{"a"}},
		"0 1 2": {Answers: []string{"dog"}, Relevant: []string{"a"}},
	} {
		got, err := f.positives(q)
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(got, " "))
	}
	_, err := f.positives(eval.Question{Relevant: []string{"z"}})
	assert.ErrorContains(t, err, `no passage, record or file "z"`)
}

func TestPositivesAreFoundWhereverAScanFindsThem(t *testing.T) {
	words := func(most int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"red", "fox", "den"}), 1, most), func(w []string) string { return strings.Join(w, " ") })
	}
	rapid.Check(t, func(t *rapid.T) {
		var texts []string
		wanted, answer := []string{}, words(3).Draw(t, "answer")
		for i, text := range rapid.SliceOfN(words(5), 1, 12).Draw(t, "texts") {
			if texts = append(texts, "d: "+text); strings.Contains(text, answer) {
				wanted = append(wanted, fmt.Sprint(i))
			}
		}
		got, err := newFinder(passagesOf(texts...)).positives(eval.Question{Question: words(2).Draw(t, "question"), Answers: []string{answer}})
		require.NoError(t, err)
		assert.Subset(t, wanted, got)
		assert.Len(t, got, min(len(wanted), MaxPositives))
	})
}

func TestVocabulary(t *testing.T) {
	assert.Equal(t, []string{"dog", "hot", "mustard", "hot dog"}, Vocabulary(passagesOf(
		"a: Hot dogs are sold with mustard, mustard and mustard in 1999.", "a: A hot-dog, mustard, in 1999", "a: The dog, mustard's foe, is hot. Zebra zebra.",
	)))
	assert.Empty(t, Vocabulary(passagesOf("a: it is 1999 and zebra zebra", "a: it is 1999")))
}
