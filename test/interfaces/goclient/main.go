// Command goclient calls a server with OpenAI's Go client: goclient BASE_URL KEY PHOTO.
package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	ctx := context.Background()
	client := openai.NewClient(option.WithBaseURL(os.Args[1]), option.WithAPIKey(os.Args[2]), option.WithMaxRetries(0))
	photo := "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(must(os.ReadFile(os.Args[3])))
	model := must(client.Models.List(ctx)).Data[0].ID

	chat := func(question, url string) openai.ChatCompletionNewParams {
		return openai.ChatCompletionNewParams{Model: model, Messages: []openai.ChatCompletionMessageParamUnion{
			openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
				openai.TextContentPart(question),
				openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: url}),
			}),
		}}
	}
	create := func(params openai.ChatCompletionNewParams, opts ...option.RequestOption) *openai.ChatCompletion {
		return must(client.Chat.Completions.New(ctx, params, opts...))
	}
	streamed := func(params openai.ChatCompletionNewParams, opts ...option.RequestOption) (whole openai.ChatCompletionAccumulator) {
		stream := client.Chat.Completions.NewStreaming(ctx, params, opts...)
		for stream.Next() {
			whole.AddChunk(stream.Current())
		}
		return must(whole, stream.Err())
	}
	failure := func(params openai.ChatCompletionNewParams, opts ...option.RequestOption) []any {
		_, err := client.Chat.Completions.New(ctx, params, opts...)
		if e, ok := errors.AsType[*openai.Error](err); ok {
			return []any{e.StatusCode, e.Param, e.Code}
		}
		return nil
	}

	never, strict := option.WithJSONSet("retrieval", "never"), option.WithJSONSet("minConfidence", 1)
	eating := chat("What does it eat?", photo)
	guess := create(eating, never)
	citing := chat("cited", photo)
	cited := create(citing)
	message := cited.Choices[0].Message
	citation := message.Annotations[0].URLCitation
	var evidence struct{ Support struct{ Text string } }
	must(0, json.Unmarshal([]byte(cited.JSON.ExtraFields["unirvqa"].Raw()), &evidence))
	followUp := chat("cited", photo)
	followUp.Messages = append(followUp.Messages, message.ToParam(), openai.UserMessage("What does it eat?"))
	citing.StreamOptions.IncludeUsage = openai.Bool(true)
	var reply *http.Response
	whole := streamed(citing, option.WithResponseInto(&reply))

	must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{
		"models":   []string{model, must(client.Models.Get(ctx, model)).ID},
		"guess":    []string{guess.Choices[0].Message.Content, guess.Choices[0].FinishReason, guess.SystemFingerprint},
		"followUp": create(followUp, never).Choices[0].Message.Content,
		"cited":    []any{message.Content, citation.Title, citation.URL, citation.EndIndex, evidence.Support.Text},
		"streamed": []any{whole.Choices[0].Message.Content, whole.Choices[0].FinishReason, whole.Usage.CompletionTokens, reply.Header.Get("Content-Type")},
		"refusals": []string{create(eating, strict).Choices[0].Message.Refusal, streamed(eating, strict).Choices[0].Message.Refusal},
		"errors": [][]any{
			failure(eating, option.WithJSONSet("n", 2)),
			failure(chat("Why?", "https://example.invalid/cat.jpg")),
			failure(eating, option.WithJSONSet("model", "gpt-4o")),
			failure(eating, option.WithAPIKey("wrong")),
		},
	}))
}
