package tokenizer

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// SigLIP's tokenizer.json only approximates the tokenizer that the model was
// trained with, and that transformers runs: it keeps "/", "<" and ">", and maps
// characters by grapheme. Its steps are recognized, and the original is followed.

const sigLIPPunctuation = `[!"\#\$%\&'\(\)\*\+,\-\.:;=\?@\[\\\]\^_` + "`" + `\{\|\}\~]`

var sigLIPSteps = []string{"Lowercase", "Replace" + sigLIPPunctuation, `Replace\s+`, "Strip", "Precompiled", "Replace {2,}"}

func isSigLIP(steps []*component) bool {
	return slices.EqualFunc(steps, sigLIPSteps, func(c *component, want string) bool {
		return c.Type+c.Pattern.Regex == want
	})
}

func newSigLIPNormalizer(steps []*component) (normalizer, error) {
	m, err := parseCharsmap(steps[slices.Index(sigLIPSteps, "Precompiled")].Charsmap)
	if err != nil {
		return nil, err
	}
	return func(text string) string {
		// A Caser has state, so each call makes its own.
		text = strings.Map(canonical, cases.Lower(language.Und).String(text))
		return m.byLongestMatch(strings.Join(strings.Fields(text), " "))
	}, nil
}

func canonical(r rune) rune {
	switch {
	case isASCIIPunctuation(r):
		return -1
	case 0x1C <= r && r <= 0x1F, r == '▁': // Python counts ASCII's separators as white space
		return ' '
	}
	return r
}
