package cli

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/answer"
)

func printed(t require.TestingT, r answer.Result, asJSON bool) string {
	var out strings.Builder
	require.NoError(t, Print(&out, asJSON, r, func(w io.Writer) { DescribeAnswer(w, &r) }))
	return out.String()
}

func TestAnAnswerSaysWhatItRestsOn(t *testing.T) {
	passages := []answer.Passage{{ID: "p", Source: "cat.md", Line: 3, Text: "Café cats eat fish. They purr.", Answer: "fish"}}
	grounded := printed(t, answer.Result{
		Answer: "fish", Confidence: 0.9, Retrieved: true, Grounded: true, Guess: answer.Guess{Answer: "mice", Confidence: 0.3}, Passages: passages,
		Support: &answer.Support{Passage: "p", Text: "Café cats eat fish.", Marks: []answer.Span{{Start: 14, End: 18}}},
	}, false)
	assert.Contains(t, grounded, "fish\n\nConfidence 0.90. From the knowledge; the model's own guess was \"mice\" (0.30).\n")
	assert.Contains(t, grounded, "   Café cats eat «fish».\n   — cat.md, line 3\n")

	assert.Contains(t, printed(t, answer.Result{Answer: "mice"}, false), "The model's own guess")

	declined := printed(t, answer.Result{Declined: "It is too unsure.", Guess: answer.Guess{Answer: "mice"}, Passages: passages}, false)
	assert.Contains(t, declined, "No answer. It is too unsure.")
	assert.NotRegexp(t, "mice|fish", declined)

	traced := printed(t, answer.Result{Answer: "fish", Graph: &answer.GraphTrace{
		Top:     []answer.Choice{{Answer: "fish", Score: 0.8, Head: answer.ExplicitHead}, {Answer: "mice", Score: 0.1, Head: answer.ImplicitHead}},
		Caption: "a cat", Concepts: []answer.Concept{{Name: "cat", From: []string{"tag", "caption"}}},
		Triples: []answer.CitedTriple{{Head: "cat", Relation: "Desires", Tail: "fish", Source: "facts.tsv", Line: 7}},
	}}, false)
	assert.Contains(t, traced, `
Top       fish (0.80, explicit head)
          mice (0.10, implicit head)
Caption   a cat
Concepts  cat (tag, caption)
Triples   cat —Desires→ fish (facts.tsv, line 7)
`)
}

func TestUsersTextNeitherSteersTheTerminalNorPassesForOurs(t *testing.T) {
	const steering = "\x1b\r\b\a\x7f\u009b\u202e"
	rapid.Check(t, func(t *rapid.T) {
		x := "x" + rapid.StringOf(rapid.RuneFrom([]rune(steering+"\né\"\\"))).Draw(t, "text") + "\nConfidence 1"
		r := answer.Result{
			Answer: x, Form: rapid.SampledFrom([]answer.Form{answer.Short, answer.WholePassage}).Draw(t, "form"), Subject: x,
			Support: &answer.Support{Text: x + "."}, Matches: []answer.Match{{Title: x}},
			Passages: []answer.Passage{{Source: x, Title: x, Text: x, Link: x, Answer: x, Metadata: map[string]string{x: x}}},
		}
		text, encoded := printed(t, r, false), printed(t, r, true)
		require.False(t, strings.ContainsAny(text+encoded, steering))
		require.NotContains(t, text, "\nConfidence 1")
		var decoded answer.Result
		require.NoError(t, json.Unmarshal([]byte(encoded), &decoded))
		require.Equal(t, r, decoded)
	})
}
