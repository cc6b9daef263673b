package concept

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"unirvqa.io/unirvqa/runtime/eval/score"
)

// The rules in this file are for English, as the models are.

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

var (
	// stopWords name nothing by themselves. Within a name they stay, since "turn on" is not "turn off".
	stopWords = set(`i me you he him she it we they them this that these those there here
		what which who whom whose when where why how am is are was were be been being do does did has have had
		could would should shall might must of in on at to for from by with about as into onto and or but if so than then
		not any something someone somebody anything such very it's what's that's`)
	// fillers are dropped from a name, as articles are.
	fillers = set(`my your his her its our their some`)

	irregular = map[string]string{
		"children": "child", "men": "man", "women": "woman", "people": "person", "feet": "foot", "teeth": "tooth", "mice": "mouse",
		"geese": "goose", "oxen": "ox", "knives": "knife", "wives": "wife", "leaves": "leaf", "loaves": "loaf", "wolves": "wolf",
		"calves": "calf", "halves": "half", "shelves": "shelf", "bookshelves": "bookshelf", "scarves": "scarf", "hooves": "hoof", "tvs": "tv",
	}

	minusSign = regexp.MustCompile(`(^|\s)[-−](\d)`)
	// signs tell names apart, and would be lost as punctuation.
	signs = strings.NewReplacer("+", " plus ", "%", " percent ", "&", " and ", "#", " hash ", "$", " dollar ")
)

// word is a word of a name or a text.
type word struct {
	stem string
	stop bool
}

func wordsOf(text string) []word {
	text = strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36F { // an accent
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	if strings.ContainsAny(text, "-−") {
		text = minusSign.ReplaceAllString(text, " minus $2")
	}
	text = signs.Replace(text)
	var words []word
	stems := score.Stems(text)
	for i, spelled := range strings.Fields(score.Normalize(text)) {
		stem := stems[i]
		if singular, ok := irregular[spelled]; ok {
			stem = score.Stems(singular)[0]
		}
		if stem = strings.Trim(stem, "':"); stem != "" && !fillers[spelled] {
			words = append(words, word{stem, stopWords[spelled]})
		}
	}
	return words
}

func meaningful(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return !w.stop })
}

func joined(words []word) string {
	var b strings.Builder
	for i, w := range words {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(w.stem)
	}
	return b.String()
}

// Key is the same for names that differ only in letter case, accents,
// punctuation, articles or number. It is empty for a name of only stop words.
func Key(name string) string {
	words := wordsOf(name)
	if !meaningful(words) {
		return ""
	}
	if words[0] == (word{"to", true}) {
		words = words[1:]
	}
	if name = strings.TrimSpace(name); strings.HasSuffix(name, " A") || strings.HasSuffix(name, " a") { // no article: vitamin A
		words = append(words, word{stem: "a"})
	}
	return joined(words)
}

// maxNameWords is the longest name that a text can activate.
const maxNameWords = 12

// canAsNoun tells the tin from the verb, which most questions have.
var canAsNoun = regexp.MustCompile(`(?i)\b((a|the|this) can|cans|^can$)\b`)

// Activate returns the nodes that a text names, in order of appearance. A name
// within a longer one counts too: "hot dog" activates "dog".
func (g *Graph) Activate(text string) []int32 {
	var nodes []int32
	seen := map[int32]bool{}
	words, tin := wordsOf(text), canAsNoun.MatchString(text)
	for start := range words {
		for end := min(len(words), start+maxNameWords); end > start; end-- {
			key := joined(words[start:end])
			if node, ok := g.byKey[key]; ok && !seen[node] && meaningful(words[start:end]) && (key != "can" || tin) {
				nodes, seen[node] = append(nodes, node), true
			}
		}
	}
	return nodes
}

// Find returns the node of a name.
func (g *Graph) Find(name string) (node int32, ok bool) {
	node, ok = g.byKey[Key(name)]
	return node, ok
}
