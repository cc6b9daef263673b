//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/openai"
)

// call sends fields as JSON, or with none a GET, and requires the status.
func (n *tenant) call(path string, fields map[string]any, wantStatus int) string {
	n.t.Helper()
	method, body := http.MethodGet, []byte(nil)
	if fields != nil {
		var err error
		method = http.MethodPost
		body, err = json.Marshal(fields)
		require.NoError(n.t, err)
	}
	status, reply, err := send(method, n.url()+path, n.token, body)
	require.NoError(n.t, err)
	require.Equal(n.t, wantStatus, status, "%s", reply)
	return string(reply)
}

func parsed[T any](t *testing.T, reply string) (v T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(reply), &v))
	return v
}

func TestInterfacesThroughTheGateway(t *testing.T) {
	t.Parallel()
	const key = "chat-0123456789abcdef"
	n := serveTiny(t)
	n.kubectl("create", "secret", "generic", "keys", "--from-literal=chat="+key)
	n.patch("vqaep/zoo", "{auth: {apiKeySecretRef: {name: keys}}}")
	stranger := *n
	stranger.token, n.token = "", key
	eventually(t, "the key works", func() error {
		_, err := n.ask()
		return err
	})
	plain, processes := n.answer(), n.processes()

	require.Contains(t, stranger.call("", nil, http.StatusOK), "<title>UniRVQA playground</title>")
	require.Contains(t, stranger.call("/v1/models", nil, http.StatusUnauthorized), `"code":"invalid_api_key"`)
	require.Equal(t, "zoo", parsed[openai.ModelList](t, n.call("/v1/models", nil, http.StatusOK)).Data[0].ID)

	chat := func(status int, more map[string]any) string {
		fields := map[string]any{"model": "zoo", "messages": []any{map[string]any{"role": "user", "content": []any{
			map[string]any{"type": "text", "text": question},
			map[string]any{"type": "image_url", "image_url": map[string]any{"url": "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(n.photo)}},
		}}}}
		maps.Copy(fields, more)
		return n.call("/v1/chat/completions", fields, status)
	}
	completion := parsed[openai.Completion](t, chat(http.StatusOK, nil))
	require.Equal(t, []string{plain.Answer, plain.Release}, []string{*completion.Choices[0].Message.Content, completion.Release})
	require.Equal(t, "mice", food(completion.Evidence))
	require.True(t, strings.HasSuffix(chat(http.StatusOK, map[string]any{"stream": true}), "\n\ndata: [DONE]\n\n"))
	require.Contains(t, chat(http.StatusBadRequest, map[string]any{"n": 2}), `"param":"n"`)

	record := parsed[answer.Result](t, n.call("/v1/answer", map[string]any{"image": n.photo, "subject": "Cat", "caption": "a cat"}, http.StatusOK))
	require.Equal(t, answer.Record, record.Form)
	require.Contains(t, record.Answer, "Cats eat mice.")

	n.patch("vqaep/zoo", "{retrieval: {minConfidence: 1, groundedOnly: true}}")
	n.waitFor("vqaep/zoo", v1alpha1.ConditionUpToDate, v1alpha1.ReasonSucceeded)
	declined := n.waitForAnswer("it declines", func(r *answer.Result) bool { return r.Declined != "" })
	require.Empty(t, declined.Answer)
	require.NotEqual(t, plain.Release, declined.Release)
	require.Equal(t, processes, n.processes(), "settings replace no pod")
	require.Equal(t, &declined.Declined, parsed[openai.Completion](t, chat(http.StatusOK, nil)).Choices[0].Message.Refusal)
	for name, looser := range map[string]any{"minConfidence": 0.5, "groundedOnly": false} {
		require.Contains(t, n.call("/v1/answer", map[string]any{"image": n.photo, name: looser}, http.StatusBadRequest), name)
		require.Contains(t, chat(http.StatusBadRequest, map[string]any{name: looser}), name)
	}

	n.patch("vqaep/zoo", fmt.Sprintf("{release: %s}", plain.Release))
	n.waitForAnswer("the earlier release answers", func(r *answer.Result) bool { return r.Release == plain.Release && r.Declined == "" })
}
