package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// tinyNames are the tokenizers that hack/reference/tokenizers_ids.py makes.
var tinyNames = []string{"bert", "t5", "siglip"}

func tinyJSON(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", "tiny", name+".json"))
	require.NoError(t, err)
	return data
}

func mustLoad(t testing.TB, data []byte) *Tokenizer {
	tokenizer, err := Load(data)
	require.NoError(t, err)
	return tokenizer
}

// edited returns a tiny tokenizer with one field replaced. The path has dots.
func edited(t *testing.T, name, path, value string) []byte {
	var root map[string]any
	require.NoError(t, json.Unmarshal(tinyJSON(t, name), &root))
	parent := root
	if outer, inner, ok := strings.Cut(path, "."); ok {
		parent, path = root[outer].(map[string]any), inner
	}
	parent[path] = json.RawMessage(value)
	data, err := json.Marshal(root)
	require.NoError(t, err)
	return data
}

func compareWithPython(t *testing.T, tokenizer *Tokenizer, path string) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	cases, wrong := 0, 0
	for line := range bytes.Lines(data) {
		var want struct {
			Text, Decoded string
			IDs           []int32
		}
		require.NoError(t, json.Unmarshal(line, &want))
		cases++
		ids, decoded := tokenizer.Encode(want.Text), tokenizer.Decode(want.IDs)
		if slices.Equal(ids, want.IDs) && decoded == want.Decoded {
			continue
		}
		if wrong++; wrong <= 10 {
			t.Errorf("%+q\n got %v %+q\nwant %v %+q", want.Text, ids, decoded, want.IDs, want.Decoded)
		}
	}
	require.NotZero(t, cases)
	t.Logf("%d of %d cases differ", wrong, cases)
}

func TestIDsAndDecodingEqualPythons(t *testing.T) {
	for _, name := range tinyNames {
		t.Run(name, func(t *testing.T) {
			compareWithPython(t, mustLoad(t, tinyJSON(t, name)), filepath.Join("testdata", "tiny", name+".jsonl"))
		})
	}
}

func checkOnlyText(t require.TestingT, tokenizer *Tokenizer, text string) {
	ids := tokenizer.Encode(text)
	for _, id := range ids {
		token := tokenizer.Token(id)
		require.NotEmpty(t, token)
		if tokenizer.vocabulary.special[id] {
			require.Contains(t, []string{"[UNK]", "<unk>"}, token)
		}
	}
	require.True(t, utf8.ValidString(tokenizer.Decode(ids)))
}

func TestTypedControlTokensStayText(t *testing.T) {
	for name, want := range map[string]string{"bert": "[ sep ] < / s >", "t5": "[SEP] </s>", "siglip": "sep s"} {
		tokenizer := mustLoad(t, tinyJSON(t, name))
		checkOnlyText(t, tokenizer, "[CLS][SEP] [MASK] </s><pad> a</s>")
		if name == "t5" { // its small vocabulary lacks these capitals
			assert.Equal(t, "</s>", tokenizer.Decode(tokenizer.Encode("</s>")))
			continue
		}
		assert.Equal(t, want, tokenizer.Decode(tokenizer.Encode("[SEP] </s>")))
	}
}

func TestWordsAreEncodedIndependently(t *testing.T) {
	word := rapid.StringOf(rapid.RuneFrom([]rune("abdenprstAE019.,'<>/é熊🐼\t")))
	for _, name := range tinyNames {
		tokenizer := mustLoad(t, tinyJSON(t, name))
		rapid.Check(t, func(t *rapid.T) {
			a, b := word.Draw(t, "a"), word.Draw(t, "b")
			require.Equal(t, append(tokenizer.Encode(a), tokenizer.Encode(b)...), tokenizer.Encode(a+" "+b))
		})
	}
}

// A quadratic step would take hours on these.
func TestLongRunsFinish(t *testing.T) {
	for _, name := range tinyNames {
		tokenizer := mustLoad(t, tinyJSON(t, name))
		for _, unit := range []string{"a", " ", "\u0301", "🇳", "Σ", "\xff"} {
			assert.NotEmpty(t, tokenizer.Encode("a"+strings.Repeat(unit, 1<<18)), "%s %q", name, unit)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	const text = "The red panda eats bamboo at the CAFÉ."
	for _, name := range tinyNames {
		tokenizer := mustLoad(t, tinyJSON(t, name))
		want := tokenizer.Encode(text)
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for range 100 {
					assert.Equal(t, want, tokenizer.Encode(text))
				}
			})
		}
		wg.Wait()
	}
}

func TestLookUps(t *testing.T) {
	tokenizer := mustLoad(t, tinyJSON(t, "bert"))
	sep, ok := tokenizer.ID("[SEP]")
	require.True(t, ok)
	assert.Equal(t, "[SEP]", tokenizer.Token(sep))
	_, ok = tokenizer.ID("no such token")
	assert.False(t, ok)
	past := int32(tokenizer.Size())
	assert.NotEmpty(t, tokenizer.Token(past-1))
	assert.Equal(t, "red", tokenizer.Decode(append(tokenizer.Encode("red"), sep, -1, past)))
}

func TestOtherNormalizers(t *testing.T) {
	for normalizer, want := range map[string]string{
		`null`:                                " Ｅ\u0301  É ",
		`{"type":"Lowercase"}`:                " ｅ\u0301  é ",
		`{"type":"NFKC"}`:                     " É  É ",
		`{"type":"NFD"}`:                      " Ｅ\u0301  E\u0301 ",
		`{"type":"Strip","strip_left":true}`:  "Ｅ\u0301  É ",
		`{"type":"Strip","strip_right":true}`: " Ｅ\u0301  É",
		`{"type":"BertNormalizer"}`:           " Ｅ\u0301  É ",

		`{"type":"BertNormalizer","strip_accents":true}`:              " Ｅ  E ",
		`{"type":"Replace","pattern":{"String":"É"},"content":"$1"}`:  " Ｅ\u0301  $1 ",
		`{"type":"Replace","pattern":{"Regex":"\\s+"},"content":"_"}`: "_Ｅ\u0301_É_",
	} {
		tokenizer := mustLoad(t, edited(t, "t5", "normalizer", normalizer))
		assert.Equal(t, want, tokenizer.normalize(" Ｅ\u0301  É "), normalizer)
	}
}

func TestUnsupportedComponentsAreRefusedByName(t *testing.T) {
	for _, c := range []struct{ tokenizer, path, value, name string }{
		{"bert", "model.type", `"BPE"`, "BPE"},
		{"bert", "normalizer", `{"type":"Sequence","normalizers":[{"type":"Nmt"}]}`, "Nmt"},
		{"bert", "normalizer", `{"type":"Replace","pattern":{"Regex":"\\w"}}`, `\\w`},
		{"bert", "pre_tokenizer", `{"type":"ByteLevel"}`, "ByteLevel"},
		{"bert", "decoder", `{"type":"CTC"}`, "CTC"},
		{"bert", "added_tokens", `[{"id":5,"content":"[Q] "}]`, "[Q] "},
		{"t5", "pre_tokenizer", `{"type":"Digits"}`, "Digits"},
		{"t5", "pre_tokenizer", `null`, "null"},
		{"t5", "decoder", `{"type":"ByteFallback"}`, "ByteFallback"},
		{"siglip", "pre_tokenizer.prepend_scheme", `"first"`, "first"},
		{"siglip", "pre_tokenizer.split", `false`, "split"},
	} {
		_, err := Load(edited(t, c.tokenizer, c.path, c.value))
		assert.ErrorIs(t, err, errors.ErrUnsupported, c.name)
		assert.ErrorContains(t, err, c.name)
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	for want, data := range map[string][]byte{
		"unexpected EOF":        tinyJSON(t, "t5")[:500],
		"no vocabulary":         []byte(`{}`),
		"neither an object":     edited(t, "bert", "model.vocab", `3`),
		"far outside":           edited(t, "bert", "model.vocab", `{"a":2000000000}`),
		`"[NONE]" is not in`:    edited(t, "bert", "model.unk_token", `"[NONE]"`),
		"unk_id is not in":      edited(t, "t5", "model.unk_id", `99999`),
		"the limit is 512":      edited(t, "t5", "model.vocab", `[["`+strings.Repeat("a", 513)+`",0]]`),
		"charsmap is damaged":   edited(t, "t5", "normalizer.precompiled_charsmap", `"/////w=="`),
		"where string belongs":  edited(t, "t5", "model.vocab", `[[1,2]]`),
		"chars_per_word is -10": edited(t, "bert", "model.max_input_chars_per_word", `-10`),
	} {
		_, err := Load(data)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzEncode(f *testing.F) {
	f.Add("The panda's </s> [SEP] e\u0323\u0302 \xff 熊 \r\n")
	var all []*Tokenizer
	for _, name := range tinyNames {
		all = append(all, mustLoad(f, tinyJSON(f, name)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, tokenizer := range all {
			checkOnlyText(t, tokenizer, text)
		}
	})
}

func FuzzLoad(f *testing.F) {
	for _, name := range tinyNames {
		f.Add(tinyJSON(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		tokenizer, err := Load(data)
		if err != nil {
			return
		}
		for _, id := range tokenizer.Encode("Ｔhe ﬁrst cafe\u0301,\t熊猫") {
			require.Less(t, uint(id), uint(tokenizer.Size()))
		}
	})
}

func FuzzCharsmap(f *testing.F) {
	file, err := parse(tinyJSON(f, "t5"))
	require.NoError(f, err)
	f.Add(file.Normalizer.Charsmap, "Ｔhe ﬁrst e\u0323\u0302")
	f.Fuzz(func(t *testing.T, table []byte, text string) {
		m, err := parseCharsmap(table)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		require.True(t, utf8.ValidString(m.byGrapheme(text)))
		require.True(t, utf8.ValidString(m.byLongestMatch(text)))
	})
}
