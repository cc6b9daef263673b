package interfaces

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// Each client makes the same calls, and prints what its library made of the replies.
func TestOpenAIsOwnClients(t *testing.T) {
	t.Parallel()
	// It is a module apart, so that the versions that it needs do not become ours.
	goClient := filepath.Join(t.TempDir(), "goclient")
	run(t, nil, "go", "build", "-C", "goclient", "-buildvcs=false", "-gcflags=github.com/openai/...=-N -l", "-ldflags=-s -w", "-o", goClient)
	clients := map[string][]string{"Go": {goClient}, "Python": {sourcetest.Tool(t, "openai"), "client.py"}}

	e := newEngine(t)
	keys, err := access.FixedKeys(map[string][]byte{"test": []byte(apiKey)})
	require.NoError(t, err)
	photo, err := os.ReadFile(photoPath)
	require.NoError(t, err)
	ask := func(settings answer.Settings) *answer.Result {
		result, err := e.Answer(t.Context(), answer.Request{Image: photo, Question: "What does it eat?", Settings: settings})
		require.NoError(t, err)
		return result
	}
	guess, declined := ask(answer.Settings{Mode: answer.Never}).Answer, ask(answer.Settings{MinConfidence: 1}).Declined
	require.NotEmpty(t, guess)
	require.NotEmpty(t, declined)
	want, err := json.Marshal(map[string]any{
		"models":   []string{"zoo", "zoo"},
		"guess":    []string{guess, "stop", "r-1"},
		"followUp": guess,
		"cited":    []any{"fresh crayfish", "raccoon.md > Raccoon", "https://example.org/raccoon", 14, "🦝 It eats fresh crayfish."},
		"streamed": []any{"fresh crayfish", "stop", 2, "text/event-stream"},
		"refusals": []string{declined, declined},
		"errors": [][]any{
			{400, "n", "unsupported_value"},
			{400, "messages[0].content[1].image_url.url", "unsupported_value"},
			{404, "model", "model_not_found"},
			{401, "", "invalid_api_key"},
		},
	})
	require.NoError(t, err)

	for place, url := range map[string]string{"Local": serveLocally(t, e, keys), "Gateway": serveBehindGateway(t, e)} {
		for language, command := range clients {
			t.Run(place+language, func(t *testing.T) {
				require.JSONEq(t, string(want), string(run(t, nil, command[0], append(command[1:], url+"/v1", apiKey, photoPath)...)))
			})
		}
	}
}
