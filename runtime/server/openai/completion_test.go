package openai

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
)

func TestLimitsCutAnAnswer(t *testing.T) {
	for _, c := range []struct {
		r            Request
		want, reason string
	}{
		{Request{}, "at dusk, by the stream", "stop"},
		{Request{maxWords: 5}, "at dusk, by the stream", "stop"},
		{Request{maxWords: 2}, "at dusk,", "length"},
		{Request{stops: []string{"the", "", ","}}, "at dusk", "stop"},
		{Request{stops: []string{"the"}, maxWords: 1}, "at", "length"},
	} {
		choice := c.r.complete(Model{}, &answer.Result{Answer: "at dusk, by the stream"}).Choices[0]
		require.Equal(t, []string{c.want, c.reason}, []string{*choice.Message.Content, choice.FinishReason})
	}
}

func TestOnlyWhatGaveTheAnswerIsCited(t *testing.T) {
	result := &answer.Result{Answer: "crème", Passages: []answer.Passage{
		{ID: "a", Source: "notes/my cat#2.md"}, {ID: "b", Source: "b.md", Title: "Cat", Link: "https://example.org/b"}, {ID: "c", Source: "c.md"},
	}}
	cited := func() (all []Citation) {
		for _, a := range new(Request).complete(Model{}, result).Choices[0].Message.Annotations {
			all = append(all, a.Citation)
		}
		return all
	}
	require.Empty(t, cited())
	result.Grounded, result.Support = true, &answer.Support{Passage: "b"}
	result.Graph = &answer.GraphTrace{Triples: []answer.CitedTriple{{Passage: "b"}, {Passage: "a"}}}
	require.Equal(t, []Citation{
		{End: 5, Title: "b.md > Cat", URL: "https://example.org/b"}, {End: 5, Title: "notes/my cat#2.md", URL: "notes/my%20cat%232.md"},
	}, cited())
	result.Declined = "Not sure enough."
	require.Empty(t, cited())
}

func TestAStreamAddsUpToTheAnswerWhateverItHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "é", "🦝", " ", "\t", "\n\n", "\r", "data: [DONE]", "\u2028", `"`}
	for range 300 {
		text := "x"
		for range random.IntN(12) {
			if piece := pieces[random.IntN(len(pieces))]; random.IntN(2) == 0 {
				text += piece
			} else {
				text = piece + text
			}
		}
		body, mediaType, err := (&Request{stream: true}).Reply(Model{}, &answer.Result{Answer: text})
		require.NoError(t, err)
		require.Equal(t, StreamType, mediaType)
		events, ended := strings.CutSuffix(string(body), "\n\ndata: [DONE]\n\n")
		require.True(t, ended)
		var joined string
		for event := range strings.SplitSeq(events, "\n\n") {
			require.False(t, strings.ContainsAny(event, "\r\n"))
			var c chunk
			require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(event, "data: ")), &c))
			part, _ := c.Choices[0].Delta["content"].(string)
			joined += part
		}
		require.Equal(t, text, joined)
	}
}
