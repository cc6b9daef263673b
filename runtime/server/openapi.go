package server

import (
	"maps"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/openai"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// WriteOpenAPI replies with the API's description.
func WriteOpenAPI(w http.ResponseWriter) error { return WriteJSON(w, openAPI()) }

// openAPI takes its schemas from the types that the server reads and writes,
// so the two cannot drift apart.
var openAPI = sync.OnceValue(func() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	content := func(mediaType string, of any) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(reflect.TypeOf(of), true, "")}}
	}
	operation := func(id, summary string, reply map[string]*huma.MediaType) *huma.Operation {
		return &huma.Operation{OperationID: id, Summary: summary, Responses: map[string]*huma.Response{
			"200":     {Description: "OK", Content: reply},
			"default": {Description: "An RFC 9457 problem. With 429 or 503, wait for Retry-After.", Content: content(problem.ContentType, problem.Problem{})},
		}}
	}
	ask := operation("answer", "Answer a question about a photo", content(jsonType, answer.Result{}))
	ask.RequestBody = requestBody(schemas, answerRequest{}, "topK", answer.MaxTopK)
	find := operation("search", "Find passages", content(jsonType, answer.SearchResult{}))
	find.RequestBody = requestBody(schemas, searchRequest{}, "k", answer.MaxSearchK)

	inOpenAIShape := func(id, summary string, reply any) *huma.Operation {
		o := operation(id, summary, content(jsonType, reply))
		o.Responses["default"] = &huma.Response{Description: "An error in OpenAI's shape.", Content: content(jsonType, openai.ErrorReply{})}
		return o
	}
	chat := inOpenAIShape("chat", "Answer as OpenAI's chat completions do", openai.Completion{})
	chat.RequestBody = chatBody(ask.RequestBody.Content[jsonType].Schema)
	chat.Responses["200"].Content[openai.StreamType] = &huma.MediaType{Schema: &huma.Schema{Type: "string"}}
	model := inOpenAIShape("model", "Describe the model", openai.Model{})
	model.Parameters = []*huma.Param{{Name: "model", In: "path", Required: true, Schema: &huma.Schema{Type: "string"}}}

	paths := map[string]*huma.PathItem{
		AnswerPath:     {Post: ask},
		SearchPath:     {Post: find},
		ChatPath:       {Post: chat},
		ModelsPath:     {Get: inOpenAIShape("models", "List the one model", openai.ModelList{})},
		ModelPath:      {Get: model},
		PlaygroundPath: {Get: operation("playground", "Open a page on which to ask", nil)},
		HealthPath:     {Get: operation("health", "Check that the server runs", nil)},
		ReadyPath:      {Get: operation("ready", "Check that a question can be answered", nil)},
		MetricsPath:    {Get: operation("metrics", "Read Prometheus metrics", nil)},
		OpenAPIPath:    {Get: operation("openapi", "Read this document", nil)},
	}
	for _, reply := range schemas.Map() {
		reply.AdditionalProperties = true // later versions add fields
	}
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "UniRVQA", Version: "1"},
		// Relative to this document, so it is also right under a gateway's prefix.
		Servers:  []*huma.Server{{URL: "."}},
		Paths:    paths,
		Security: []map[string][]string{{"bearer": {}}, {}},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}},
		},
	}
})

// requestBody describes a request as JSON and as a form, which differ only in
// how they carry the photo and the filter.
func requestBody(schemas huma.Registry, request any, countField string, most float64) *huma.RequestBody {
	asJSON := huma.SchemaFromType(schemas, reflect.TypeOf(request))
	asJSON.Properties[countField].Maximum = &most
	about := asJSON.Properties["image"].Description
	asJSON.Properties["image"] = &huma.Schema{Type: "string", ContentEncoding: "base64", Description: about}

	text := &huma.Schema{Type: "string"}
	asJSON.Properties["filter"] = &huma.Schema{
		Type: "object", AdditionalProperties: &huma.Schema{OneOf: []*huma.Schema{text, {Type: "array", Items: text}}},
		Description: "Keep to the passages that have, for each key of metadata, one of its values.",
	}

	asForm := *asJSON
	asForm.Properties = maps.Clone(asJSON.Properties)
	asForm.Properties["image"] = &huma.Schema{Type: "string", Format: "binary", Description: about}
	asForm.Properties["filter"] = &huma.Schema{Type: "array", Items: text, Description: "KEY=VALUE. A key that is repeated takes any of its values."}
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		jsonType:              {Schema: asJSON},
		"multipart/form-data": {Schema: &asForm},
	}}
}

// chatBody describes a chat: the main fields of OpenAI's, and a question's options.
func chatBody(question *huma.Schema) *huma.RequestBody {
	fields := map[string]*huma.Schema{
		"model":  {Type: "string", Examples: []any{openai.DefaultModel}},
		"stream": {Type: "boolean"},
		"messages": {
			Type: "array", Items: &huma.Schema{Type: "object"},
			Description: "As OpenAI has them. The last has the question, and the newest image_url part has the photo, as a data URL.",
		},
	}
	for name := range fieldsOf(new(AnswerOptions)) {
		fields[name] = question.Properties[name]
	}
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{jsonType: {Schema: &huma.Schema{
		Type: "object", Properties: fields, Required: []string{"model", "messages"},
		Description: "Any other parameter of OpenAI's is honoured, or refused by name.",
	}}}}
}
