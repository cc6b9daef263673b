package dataset

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/eval/score"
)

// VocabularySize is the most words that a photo is compared with.
const VocabularySize = 1000

// stopWords name nothing that a photo could show. They are English, as the models are.
var stopWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`about above after again against all also although always among an and another any are around as at
		be because been before being belong belongs below between both but by called can cannot category could did do does doing don done down during each either
		etc even ever every few find for found from further generally get go had has have having he her here him his how however if in include includes into is isn it its
		just kind known least less like likely made make many may me might more most much must my near need neither never no nor not now of off often on once one only onto or
		other our out over own part per probably rather related same several shall she should since so some someone something sometimes somewhere still such
		than that the their them then there these they thing things this those though through to too type typically under until up upon us use used uses using usually very
		want was way we well were what when where whether which while who whom whose why will with within without would yet you your`) {
		words[word] = true
	}
	return words
}()

// wordOrMark parts a text into words and the marks that a phrase does not cross.
var wordOrMark = regexp.MustCompile(`[\pL\pN]+|[^\pL\pN\s-]`)

func nameable(word string) bool {
	return len(word) > 1 && !stopWords[word] && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == ""
}

// Vocabulary lists the words and phrases of two words that are in the most
// passages, and in two at least. A plural counts as its singular.
func Vocabulary(passages []document.Passage) []string {
	type term struct {
		spelling       string
		passages, last int
	}
	terms := map[string]*term{}
	for i, p := range passages {
		count := func(spelling string) {
			stem := strings.Join(score.Stems(spelling), " ")
			t := terms[stem]
			if t == nil {
				t = &term{spelling: strings.Clone(spelling), last: -1}
				terms[stem] = t
			}
			if len(spelling) < len(t.spelling) {
				t.spelling = strings.Clone(spelling)
			}
			if t.last != i {
				t.passages, t.last = t.passages+1, i
			}
		}
		words := wordOrMark.FindAllString(strings.ToLower(p.Content()), -1)
		for j, word := range words {
			if !nameable(word) {
				continue
			}
			if count(word); j > 0 && nameable(words[j-1]) {
				count(words[j-1] + " " + word)
			}
		}
	}
	maps.DeleteFunc(terms, func(_ string, t *term) bool { return t.passages < 2 })
	ranked := slices.SortedFunc(maps.Values(terms), func(a, b *term) int {
		return cmp.Or(cmp.Compare(b.passages, a.passages), cmp.Compare(a.spelling, b.spelling))
	})
	vocabulary := make([]string, min(len(ranked), VocabularySize))
	for i := range vocabulary {
		vocabulary[i] = ranked[i].spelling
	}
	return vocabulary
}
