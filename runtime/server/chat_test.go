package server

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/server/openai"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

const (
	imagePart = `{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}`
	textPart  = `{"type": "text", "text": "Why?"}`
)

func userSays(parts ...string) string {
	return `{"role": "user", "content": [` + strings.Join(parts, ", ") + `]}`
}

// chatOf takes the members that follow the messages, each with its comma.
func chatOf(more string, messages ...string) string {
	return `{"model": "unirvqa", "messages": [` + strings.Join(messages, ", ") + `]` + more + `}`
}

func chatWith(more string) string { return chatOf(", "+more, userSays(textPart, imagePart)) }

func requireOpenAIError(t *testing.T, w *httptest.ResponseRecorder, status int, param, message string) {
	t.Helper()
	require.Equal(t, status, w.Code, "%.500s", w.Body)
	require.Equal(t, jsonType, w.Header().Get("Content-Type"))
	var got openai.ErrorReply
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &got))
	require.Equal(t, param, *cmp.Or(got.Error.Param, new("")), got.Error.Message)
	require.Contains(t, got.Error.Message, param)
	require.Contains(t, got.Error.Message, message)
	require.Equal(t, status >= 500, got.Error.Type == "server_error")
}

func TestAChatGetsTheAnswerThatAFormGets(t *testing.T) {
	s, photo := newLocal(tinyEngine(t), nil), rocket(t)
	want := reply[answer.Result](t, s.do(postForm(AnswerPath, "image", photo, "question", "Why?", "topK", "2")))
	body := strings.Replace(chatWith(`"topK": 2`), "AAAA", base64.StdEncoding.EncodeToString(photo), 1)
	w := s.do(postJSON(ChatPath, body))
	got := reply[openai.Completion](t, w)
	want.Timings = got.Evidence.Timings
	require.Equal(t, want, *got.Evidence)
	require.Equal(t, want.Answer, *got.Choices[0].Message.Content)
	require.Equal(t, "r-1", got.Release)

	var faults huma.ValidateResult
	schema := openAPI().Paths[ChatPath].Post.Responses["200"].Content[jsonType].Schema
	huma.Validate(openAPI().Components.Schemas, schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, reply[any](t, w), &faults)
	require.Empty(t, faults.Errors)
	requireOpenAIError(t, s.do(postJSON(ChatPath, chatWith(`"n": 1`))), 415, "", "unreadable photo")
}

func TestWhatAChatAsks(t *testing.T) {
	const assistant = `{"role": "assistant", "content": "fish", "refusal": null, "annotations": [], "tool_calls": null}`
	other := strings.Replace(imagePart, "AAAA", `\/\/\/\/`, 1)
	plain := answer.Request{Image: []byte{0, 0, 0}, Question: "Why?", Settings: answer.Settings{Mode: answer.Adaptive, TopK: answer.DefaultTopK}}
	for body, change := range map[string]func(*answer.Request){
		chatOf("", userSays(imagePart, textPart)):                                         nil,
		"\ufeff " + chatOf("", userSays(textPart, imagePart)) + "\n":                      nil,
		chatOf("", `{"role": "system", "content": ""}`, userSays(textPart, imagePart)):    nil,
		chatOf("", userSays(imagePart), assistant, `{"content": "Why?", "role": "user"}`): nil,
		chatWith(`"temperature": 0, "top_p": 0.9, "seed": 7, "n": 1, "tools": [], "audio": null, "user": "u", "stop": null, "max_tokens": 300,
			"response_format": {"type": "text"}, "stream": false, "logprobs": false, "presence_penalty": 0.0`): nil,
		chatOf("", userSays(imagePart)):                                       func(r *answer.Request) { r.Question = "" },
		chatOf("", userSays(textPart, imagePart, textPart)):                   func(r *answer.Request) { r.Question = "Why?\nWhy?" },
		chatOf("", userSays(imagePart), assistant, userSays(other, textPart)): func(r *answer.Request) { r.Image = []byte{255, 255, 255} },
		chatWith(`"caption": "a pump", "groundedOnly": true, "filter": {"site": "north"}`): func(r *answer.Request) {
			r.Caption, r.Settings.GroundedOnly, r.Filter = "a pump", true, knowledge.Filter{"site": {"north"}}
		},
	} {
		want := plain
		if change != nil {
			change(&want)
		}
		_, got, err := parseChat(postJSON(ChatPath, body), openai.Model{ID: "zoo"}, answer.Settings{})
		require.NoError(t, err, body)
		require.Equal(t, want, got, body)
	}
}

func TestWhatAChatCannotHaveIsRefusedByName(t *testing.T) {
	s, question := newLocal(instant, nil), userSays(textPart, imagePart)
	image := func(members string) string {
		return chatOf("", userSays(`{"type": "image_url", "image_url": `+members+`}`))
	}
	for _, c := range []struct{ param, message, body string }{
		{"n", "one answer", chatWith(`"n": 2`)},
		{"temperature", "not sampled", chatWith(`"temperature": 0.7`)},
		{"tools", "no tools", chatWith(`"tools": [{"type": "function", "function": {"name": "f"}}]`)},
		{"tool_choice", "no tools", chatWith(`"tool_choice": "required"`)},
		{"response_format", "plain text", chatWith(`"response_format": {"type": "json_object"}`)},
		{"logprobs", "confidence", chatWith(`"logprobs": true`)},
		{"store", "stores no", chatWith(`"store": true`)},
		{"web_search_options", "does not support", chatWith(`"web_search_options": {}`)},
		{"top_k", "does not support", chatWith(`"top_k": 3`)},
		{"stream", "true or false", chatWith(`"stream": "yes"`)},
		{"stream_options.include_obfuscation", "not padded", chatWith(`"stream_options": {"include_obfuscation": true}`)},
		{"max_tokens", "1 or more", chatWith(`"max_tokens": 0`)},
		{"stop", "limit is 4", chatWith(`"stop": ["a", "b", "c", "d", "e"]`)},
		{"stop", "list of strings", chatWith(`"stop": 7`)},
		{"model", "name one", `{"messages": []}`},
		{"messages", "image_url", `{"model": "unirvqa"}`},
		{"messages", "no image_url part", chatOf("")},
		{"messages", "no image_url part", chatOf("", `{"role": "user", "content": "Hello"}`)},
		{"messages", "limit is 1000", chatOf("", strings.Repeat(`{},`, 1000)+question)},
		{"messages[0]", "an object", chatOf("", `"Why?"`)},
		{"messages[0].role", "no system message", chatOf("", `{"role": "system", "content": "Answer in French."}`, question)},
		{"messages[0].role", `"tool" is not`, chatOf("", `{"role": "tool", "content": "7"}`, question)},
		{"messages[1].role", "must be the user's", chatOf("", question, `{"role": "assistant", "content": "Because"}`)},
		{"messages[0].content", "list of parts", chatOf("", `{"role": "user"}`)},
		{"messages[0].content[1].type", "input_audio", chatOf("", userSays(imagePart, `{"type": "input_audio", "input_audio": {}}`))},
		{"messages[0].content[1].image_url", "one photo", chatOf("", userSays(imagePart, imagePart))},
		{"messages[0].content[0].image_url", "an object", image(`"data:image/png;base64,AAAA"`)},
		{"messages[0].content[0].image_url.url", "a string", image(`{}`)},
		{"messages[0].content[0].image_url.url", "fetches no URL", image(`{"url": "https://example.invalid/cat.jpg"}`)},
		{"messages[0].content[0].image_url.url", "in base64", image(`{"url": "data:image/png;base64,!"}`)},
		{"messages[0].content[0].image_url.detail", "one low resolution", image(`{"url": "data:;base64,AAAA", "detail": "high"}`)},
		{"", "topK is 0", chatWith(`"topK": 0`)},
		{"", "minConfidence must be a number", chatWith(`"minConfidence": "high"`)},
		{"", "question has 2000 bytes", chatOf("", userSays(imagePart, `{"type": "text", "text": "`+strings.Repeat("a", 2000)+`"}`))},
		{"", "duplicate", chatWith(`"n": 2, "n": 1`)},
		{"", "not JSON", `{"model": `},
		{"", "JSON object", `[]`},
	} {
		t.Run(c.param, func(t *testing.T) { requireOpenAIError(t, s.do(postJSON(ChatPath, c.body)), 400, c.param, c.message) })
	}
	requireOpenAIError(t, s.do(postJSON(ChatPath, strings.Replace(chatOf("", question), "unirvqa", "gpt-4o", 1))), 404, "model", `use "unirvqa"`)
	requireOpenAIError(t, s.do(postForm(ChatPath, "model", "unirvqa")), 415, "", "application/json")
	requireOpenAIError(t, s.do(postJSON("/v1/responses", `{}`)), 404, "", `"/v1/responses"; questions go by POST to`)
	broken := newLocal(funcEngine(func(context.Context) error { return errors.New("damaged index") }), nil)
	requireOpenAIError(t, broken.do(postJSON(ChatPath, chatWith(`"stream": true`))), 500, "", "damaged index")
}

func TestAChatTakesMemoryInProportionToItsSize(t *testing.T) {
	crowd := strings.Repeat(`{},`, 2<<20) + "{}"
	for _, body := range []string{
		chatOf("", crowd), chatOf("", userSays(crowd)), chatWith(`"tools": [` + crowd + `]`), chatWith(`"filter": {"a": [` + crowd + `]}`),
		strings.Replace(chatWith(`"n": 1`), "AAAA", strings.Repeat("A", len(crowd)), 1),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, _ = parseChat(postJSON(ChatPath, body), openai.Model{}, answer.Settings{})
		runtime.ReadMemStats(&after)
		require.Less(t, int(after.TotalAlloc-before.TotalAlloc), 8*len(body), "%.200s", body)
	}
}

func FuzzChat(f *testing.F) {
	f.Add(chatWith(`"stream": true, "stream_options": {"include_usage": true}, "stop": "x", "max_tokens": 1, "topK": 2`))
	f.Add(chatOf("", `{"role": "system", "content": " "}`, userSays(imagePart), `{"role": "assistant"}`, `{"role": "user", "content": "?"}`))
	f.Fuzz(func(t *testing.T, body string) {
		chat, req, err := parseChat(postJSON(ChatPath, body), openai.Model{}, answer.Settings{})
		if err != nil {
			require.Contains(t, []int{http.StatusBadRequest, http.StatusNotFound}, problem.From(blame(err)).Status, "%v", err)
			return
		}
		require.NotEmpty(t, req.Image)
		_, _, err = chat.Reply(openai.Model{}, &answer.Result{Answer: fmt.Sprint(req.Question, " and so on")})
		require.NoError(t, err)
	})
}
