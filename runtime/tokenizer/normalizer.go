package tokenizer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// normalizer rewrites text before it is cut. It takes and gives valid UTF-8.
type normalizer func(string) string

func newNormalizer(c *component) (normalizer, error) {
	steps := c.steps()
	if isSigLIP(steps) {
		return newSigLIPNormalizer(steps)
	}
	chain := make([]normalizer, len(steps))
	for i, step := range steps {
		var err error
		if chain[i], err = newStep(step); err != nil {
			return nil, err
		}
	}
	return func(text string) string {
		for _, step := range chain {
			text = step(text)
		}
		return text
	}, nil
}

func newStep(c *component) (normalizer, error) {
	switch c.Type {
	case "BertNormalizer":
		return c.normalizeBERT, nil
	case "Lowercase":
		return lower, nil
	case "NFC":
		return norm.NFC.String, nil
	case "NFD":
		return norm.NFD.String, nil
	case "NFKC":
		return norm.NFKC.String, nil
	case "NFKD":
		return norm.NFKD.String, nil
	case "Strip":
		return c.strip, nil
	case "Replace":
		return newReplace(c)
	case "Precompiled":
		m, err := parseCharsmap(c.Charsmap)
		if err != nil {
			return nil, err
		}
		return m.byGrapheme, nil
	}
	return nil, unsupported("normalizer", c.Type)
}

// patterns translates the regular expressions that tokenizers are known to
// use. Others are refused: Go's syntax would give some another meaning.
var patterns = map[string]string{
	` {2,}`: ` {2,}`,
	`\s+`:   `[\t-\r\x{85}\pZ]+`,
}

func newReplace(c *component) (normalizer, error) {
	if c.Pattern.String != "" {
		return strings.NewReplacer(c.Pattern.String, c.Content).Replace, nil
	}
	pattern, ok := patterns[c.Pattern.Regex]
	if !ok {
		return nil, unsupported("Replace with pattern", c.Pattern.Regex)
	}
	re := regexp.MustCompile(pattern)
	return func(text string) string { return re.ReplaceAllLiteralString(text, c.Content) }, nil
}

func (c *component) strip(text string) string {
	if c.StripLeft {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if c.StripRight {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

// lower maps each character by itself. Only İ becomes two.
func lower(text string) string {
	return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307"))
}

func (c *component) normalizeBERT(text string) string {
	out := make([]byte, 0, len(text))
	for _, r := range text {
		switch {
		case ' ' <= r && r <= '~':
			out = append(out, byte(r))
		case c.CleanText && isNoise(r):
		case c.CleanText && unicode.IsSpace(r):
			out = append(out, ' ')
		case c.ChineseChars && isChinese(r):
			out = append(utf8.AppendRune(append(out, ' '), r), ' ')
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	text = string(out)
	if c.StripAccents == nil && c.Lowercase || c.StripAccents != nil && *c.StripAccents {
		text = strings.Map(dropAccent, norm.NFD.String(text))
	}
	if c.Lowercase {
		text = lower(text)
	}
	return text
}

// unicode8 holds the characters that have a category in the tables of Hugging
// Face's tokenizers library.
var unicode8 = rangetable.Assigned("8.0.0")

// recategorized holds the categories in Unicode 8 that have changed since.
var recategorized = map[rune]*unicode.RangeTable{
	0x166D: unicode.P, 0x1734: unicode.Mn, 0x1885: unicode.Lo, 0x1886: unicode.Lo, 0xA9BD: unicode.Mc, 0x111C9: unicode.P,
}

func inCategory(r rune, categories ...*unicode.RangeTable) bool {
	if category, ok := recategorized[r]; ok {
		return slices.Contains(categories, category)
	}
	return unicode.In(r, categories...) && unicode.Is(unicode8, r)
}

func isNoise(r rune) bool {
	if r == '\t' || r == '\n' || r == '\r' {
		return false
	}
	return r == utf8.RuneError || inCategory(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func dropAccent(r rune) rune {
	if r >= utf8.RuneSelf && inCategory(r, unicode.Mn) {
		return -1
	}
	return r
}

// chinese holds the blocks of ideographs that BERT reads one to a word.
var chinese = [][2]rune{
	{0x3400, 0x4DBF}, {0x4E00, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x2A6DF},
	{0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F},
}

func isChinese(r rune) bool {
	return slices.ContainsFunc(chinese, func(block [2]rune) bool { return block[0] <= r && r <= block[1] })
}
