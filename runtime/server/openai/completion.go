package openai

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/answer/cite"
)

// StreamType is the media type of a streamed completion.
const StreamType = "text/event-stream"

// Heading is what a completion shares with each chunk of a stream.
type Heading struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	Model   string `json:"model"`
	Release string `json:"system_fingerprint" doc:"The release that answered."`
}

// Completion is an answer in OpenAI's shape.
type Completion struct {
	Heading
	Choices  []CompletionChoice `json:"choices"`
	Usage    Usage              `json:"usage"`
	Evidence *answer.Result     `json:"unirvqa" doc:"The reply that /v1/answer would give."`
}

// CompletionChoice is the one answer.
type CompletionChoice struct {
	Index        int     `json:"index"`
	Message      Message `json:"message"`
	Logprobs     any     `json:"logprobs"`
	FinishReason string  `json:"finish_reason" enum:"stop,length"`
}

// Message has content, or else a refusal.
type Message struct {
	Role        string       `json:"role" enum:"assistant"`
	Content     *string      `json:"content"`
	Refusal     *string      `json:"refusal"`
	Annotations []Annotation `json:"annotations"`
}

// Annotation cites a passage that the answer rests on.
type Annotation struct {
	Type     string   `json:"type" enum:"url_citation"`
	Citation Citation `json:"url_citation"`
}

// Citation spans the whole content, in code points.
type Citation struct {
	Start int    `json:"start_index"`
	End   int    `json:"end_index"`
	Title string `json:"title"`
	URL   string `json:"url" doc:"The passage's link, or else the path of its file."`
}

// Usage counts words, since each part of a model has tokens of its own.
type Usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

// word takes the space before it along, so that a text is its words joined.
var word = regexp.MustCompile(`\s*\S+(?:\s+$)?`)

// Reply returns the body that answers r with result, and its media type.
func (r *Request) Reply(model Model, result *answer.Result) (body []byte, mediaType string, err error) {
	c := r.complete(model, result)
	if r.stream {
		body, err = c.events(r.streamUsage)
		return body, StreamType, err
	}
	body, err = json.Marshal(c)
	return append(body, '\n'), "application/json", err
}

func (r *Request) complete(model Model, result *answer.Result) *Completion {
	choice := CompletionChoice{Message: Message{Role: "assistant", Annotations: []Annotation{}}, FinishReason: "stop"}
	text := result.Declined
	if text != "" {
		choice.Message.Refusal = &text
	} else {
		text, choice.FinishReason = r.cut(result.Answer)
		choice.Message.Content = &text
		choice.Message.Annotations = citations(result, utf8.RuneCountInString(text))
	}
	asked, said := len(word.FindAllString(r.Question, -1)), len(word.FindAllString(text, -1))
	return &Completion{
		ID: "chatcmpl-" + rand.Text(), Object: "chat.completion", Created: time.Now().Unix(), Model: model.ID, Release: result.Release,
		Choices:  []CompletionChoice{choice},
		Usage:    Usage{Prompt: asked, Completion: said, Total: asked + said},
		Evidence: result,
	}
}

// cut ends text at the first stop sequence, or after the most words.
func (r *Request) cut(text string) (kept, finishReason string) {
	end := len(text)
	for _, stop := range r.stops {
		if at := strings.Index(text, stop); at >= 0 && stop != "" {
			end = min(end, at)
		}
	}
	if words := word.FindAllString(text[:end], -1); r.maxWords > 0 && len(words) > r.maxWords {
		return strings.Join(words[:r.maxWords], ""), "length"
	}
	return text[:end], "stop"
}

// citations lists, each once, the places that an answer came from. A guess has none.
func citations(result *answer.Result, length int) []Annotation {
	var ids []string
	if result.Support != nil {
		ids = append(ids, result.Support.Passage)
	}
	if result.Graph != nil && result.Grounded {
		for _, triple := range result.Graph.Triples {
			ids = append(ids, triple.Passage)
		}
	}
	annotations := []Annotation{}
	for _, id := range ids {
		i := slices.IndexFunc(result.Passages, func(p answer.Passage) bool { return p.ID == id })
		if i < 0 {
			continue
		}
		p := result.Passages[i]
		a := Annotation{Type: "url_citation", Citation: Citation{
			End: length, Title: cite.Place(p), URL: cmp.Or(p.Link, (&url.URL{Path: p.Source}).String()),
		}}
		if !slices.Contains(annotations, a) {
			annotations = append(annotations, a)
		}
	}
	return annotations
}

type chunk struct {
	Heading
	Choices  []chunkChoice  `json:"choices"`
	Usage    *Usage         `json:"usage,omitempty"`
	Evidence *answer.Result `json:"unirvqa,omitempty"`
}

type chunkChoice struct {
	Index        int            `json:"index"`
	Delta        map[string]any `json:"delta"`
	FinishReason *string        `json:"finish_reason"`
}

// events writes a completion as server-sent events, a word to a chunk. The last
// reading can change an answer, so no word is known before all are.
func (c *Completion) events(withUsage bool) (stream []byte, err error) {
	heading, choice := c.Heading, c.Choices[0]
	heading.Object = "chat.completion.chunk"
	field, text := "content", choice.Message.Content
	if text == nil {
		field, text = "refusal", choice.Message.Refusal
	}
	deltas := []map[string]any{{"role": "assistant", field: ""}}
	for _, w := range word.FindAllString(*text, -1) {
		deltas = append(deltas, map[string]any{field: w})
	}
	if cited := choice.Message.Annotations; len(cited) > 0 {
		deltas = append(deltas, map[string]any{"annotations": cited})
	}
	var chunks []chunk
	for _, delta := range deltas {
		chunks = append(chunks, chunk{Heading: heading, Choices: []chunkChoice{{Delta: delta}}})
	}
	chunks = append(chunks, chunk{Heading: heading, Choices: []chunkChoice{{Delta: map[string]any{}, FinishReason: &choice.FinishReason}}, Evidence: c.Evidence})
	if withUsage {
		chunks = append(chunks, chunk{Heading: heading, Choices: []chunkChoice{}, Usage: &c.Usage})
	}
	for _, ch := range chunks {
		data, err := json.Marshal(ch)
		if err != nil {
			return nil, err
		}
		stream = fmt.Appendf(stream, "data: %s\n\n", data)
	}
	return append(stream, "data: [DONE]\n\n"...), nil
}
