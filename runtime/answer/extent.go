package answer

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"unirvqa.io/unirvqa/runtime/eval/score"
)

// extent is a part of a text, in bytes.
type extent struct{ start, end int }

func (x extent) of(text string) string { return text[x.start:x.end] }

func (x extent) holds(inner extent) bool { return x.start <= inner.start && inner.end <= x.end }

// span counts code points, from the start of outer.
func (x extent) span(text string, outer extent) Span {
	start := utf8.RuneCountInString(text[outer.start:x.start])
	return Span{start, start + utf8.RuneCountInString(x.of(text))}
}

// term is a word or a number of a text.
type term struct {
	extent
	stem string
}

var termPattern = regexp.MustCompile(`\d+([.,]\d+)*|[\p{L}\p{M}]+(['’]\p{L}+)?`)

// terms leaves out articles, unless the text has nothing else, as in "vitamin? A".
func terms(text string) []term {
	var all, articles []term
	for _, at := range termPattern.FindAllStringIndex(text, -1) {
		t := term{extent: extent{at[0], at[1]}}
		if t.stem = strings.Join(score.Stems(t.of(text)), ","); t.stem != "" {
			all = append(all, t)
		} else {
			articles = append(articles, term{t.extent, strings.ToLower(t.of(text))})
		}
	}
	if all == nil {
		return articles
	}
	return all
}

var wordSoFar = regexp.MustCompile(`([\p{L}\d]|\p{L}[-_])$`)

// locate gives the places where text has the words of phrase. The "100" of
// "AX-100" counts only if there is no other.
func locate(text, phrase string) []extent {
	var whole, partial []extent
	have, wanted := terms(text), terms(phrase)
	for i := 0; len(wanted) > 0 && i+len(wanted) <= len(have); i++ {
		if !slices.EqualFunc(have[i:i+len(wanted)], wanted, func(a, b term) bool { return a.stem == b.stem }) {
			continue
		}
		if x := (extent{have[i].start, have[i+len(wanted)-1].end}); wordSoFar.MatchString(lastBytes(text[:x.start])) {
			partial = append(partial, x)
		} else {
			whole = append(whole, x)
		}
	}
	if whole == nil {
		return partial
	}
	return whole
}

// lastBytes spares a pattern that ends in $ from reading a long text.
func lastBytes(text string) string { return text[max(0, len(text)-16):] }

var wordPattern = regexp.MustCompile(`[\p{L}\p{M}\d]+([.,]\d+|['’]\p{L}+)*`)

// shared gives the words of text that are among the stems.
func shared(text string, stems []string) (spans []Span) {
	if len(stems) == 0 {
		return nil
	}
	for _, at := range wordPattern.FindAllStringIndex(text, -1) {
		if x := (extent{at[0], at[1]}); slices.Contains(stems, key(x.of(text))) {
			spans = append(spans, x.span(text, extent{}))
		}
	}
	return spans
}
