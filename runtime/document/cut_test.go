package document

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// prose returns paragraphs of sentences of invented words.
func prose(r *rand.Rand, paragraphs, sentences int) []string {
	out := make([]string, paragraphs)
	for i := range out {
		var b strings.Builder
		for range 1 + r.IntN(sentences) {
			b.WriteString("The")
			for range 4 + r.IntN(25) {
				fmt.Fprintf(&b, " %s", strings.Repeat(string(rune('a'+r.IntN(26))), 2+r.IntN(6)))
			}
			b.WriteString(". ")
		}
		out[i] = b.String()
	}
	return out
}

func squeezed(s string) string { return strings.Join(strings.FieldsFunc(s, isBlank), "") }

// checkCut holds cut to its limits, and to losing nothing.
func checkCut(t *testing.T, text string) []string {
	t.Helper()
	passages := cut(text)
	for _, p := range passages {
		if p == "" || len(p) > maxSize || len(strings.Fields(p)) > 150 {
			t.Fatalf("a passage has %d bytes and %d words: %q", len(p), len(strings.Fields(p)), p)
		}
	}
	if squeezed(strings.Join(passages, "")) != squeezed(text) {
		t.Fatalf("the passages do not add up to %.200q", text)
	}
	return passages
}

func TestProseIsCutAtSentencesIntoAbout80Words(t *testing.T) {
	text := strings.Join(prose(rand.New(rand.NewPCG(1, 1)), 300, 10), "\n\n")
	passages := checkCut(t, text)
	for _, p := range passages {
		if !strings.HasPrefix(p, "The ") || !strings.HasSuffix(p, ".") {
			t.Fatalf("cut inside a sentence: %q", p)
		}
	}
	if mean := len(strings.Fields(text)) / len(passages); mean < 65 || mean > 95 {
		t.Fatalf("passages average %d words", mean)
	}
}

func TestAnEditNearTheTopLeavesTheRest(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 2))
		gap := []string{"\n\n", "\n", ""}[seed%3]
		paragraphs := prose(r, 150, 1+int(seed%5)*2)
		before := cut(strings.Join(paragraphs, gap))
		after := cut(strings.Join(slices.Insert(paragraphs, 1, prose(r, 1, 2)...), gap))
		if fresh := slices.DeleteFunc(after, func(p string) bool { return slices.Contains(before, p) }); len(fresh) > 4 {
			t.Errorf("seed %d: %d of %d passages are new", seed, len(fresh), len(before))
		}
	}
}

func TestTextWithNoGoodPlaceToCutStaysWithinTheLimits(t *testing.T) {
	for _, unit := range []string{"a ", "x", "é", "Same again. ", "1.5, ", "熊猫吃竹子", "熊猫吃竹子。", "Line\n", ". "} {
		if n := len(checkCut(t, strings.Repeat(unit, 20_000))); n > 20_000*len(unit)/50 {
			t.Errorf("%q gave %d passages", unit, n)
		}
	}
}

func TestSentenceEnds(t *testing.T) {
	for word, want := range map[string]bool{
		"end.": true, `said."`: true, "why?": true, "1865.": true, "(sic).": true, "。": true,
		"Dr.": false, "S.": false, "U.S.": false, "(e.g.": false, "word": false, `"`: false,
	} {
		if endsSentence(word) != want {
			t.Errorf("endsSentence(%q) is not %v", word, want)
		}
	}
}
