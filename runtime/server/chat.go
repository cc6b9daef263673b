package server

import (
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/observe"
	"unirvqa.io/unirvqa/runtime/server/openai"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// openAIPrefixes begin the paths that only OpenAI's clients call, served or not.
var openAIPrefixes = []string{"/v1/chat/", ModelsPath, "/v1/completions", "/v1/responses", "/v1/embeddings"}

// ChooseErrors makes x write errors in the shape that the callers of path expect.
func ChooseErrors(x *observe.Exchange, path string) {
	if slices.ContainsFunc(openAIPrefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
		x.WriteError = openai.WriteError
	}
}

// WriteModels replies to ModelsPath, or to the path of one model.
func WriteModels(w http.ResponseWriter, path string, model openai.Model) error {
	name, one := strings.CutPrefix(path, ModelsPath+"/")
	if !one {
		return WriteJSON(w, model.List())
	}
	if err := model.Check(name); err != nil {
		return err
	}
	return WriteJSON(w, model)
}

func (s *Server) chat(r *http.Request, lease Lease) (content, error) {
	model := s.model(r)
	chat, req, err := parseChat(r, model, lease.Settings)
	if err != nil {
		return content{}, err
	}
	result, err := s.ask(r.Context(), lease, req)
	if err != nil {
		return content{}, err
	}
	body, mediaType, err := chat.Reply(model, result)
	return content{mediaType, body}, err
}

// parseChat reads a chat as the question that /v1/answer would take.
func parseChat(r *http.Request, model openai.Model, defaults answer.Settings) (chat *openai.Request, req answer.Request, err error) {
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != jsonType {
		return nil, req, problem.New(http.StatusUnsupportedMediaType, "the Content-Type must be application/json (curl --json)")
	}
	body, err := limitBody(r)
	if err != nil {
		return nil, req, err
	}
	data, err := readJSON(body)
	if err != nil {
		return nil, req, err
	}
	var in answerRequest
	if chat, err = openai.Parse(data, slices.Collect(maps.Keys(fieldsOf(&in.AnswerOptions)))); err != nil {
		return nil, req, err
	}
	if err := model.Check(chat.Model); err != nil {
		return nil, req, err
	}
	if in.Image.UnmarshalText(chat.Image) != nil || len(in.Image) == 0 {
		return nil, req, problem.New(http.StatusBadRequest, "%s: the data is not a photo's bytes in base64", chat.ImageParam).About(chat.ImageParam, "invalid_base64")
	}
	if err := decodeJSON(chat.Extra, &in.AnswerOptions); err != nil {
		return nil, req, err
	}
	in.Question = chat.Question
	req, err = in.request(defaults)
	return chat, req, err
}
