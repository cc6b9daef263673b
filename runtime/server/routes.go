package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

// The API's paths.
const (
	AnswerPath     = "/v1/answer"
	SearchPath     = "/v1/search"
	ChatPath       = "/v1/chat/completions"
	ModelsPath     = "/v1/models"
	ModelPath      = ModelsPath + "/{model}"
	PlaygroundPath = "/"
	HealthPath     = "/healthz"
	ReadyPath      = "/readyz"
	MetricsPath    = "/metrics"
	OpenAPIPath    = "/openapi.json"
)

var methods = map[string]string{
	AnswerPath:     http.MethodPost,
	SearchPath:     http.MethodPost,
	ChatPath:       http.MethodPost,
	ModelsPath:     http.MethodGet,
	ModelPath:      http.MethodGet,
	PlaygroundPath: http.MethodGet,
	HealthPath:     http.MethodGet,
	ReadyPath:      http.MethodGet,
	MetricsPath:    http.MethodGet,
	OpenAPIPath:    http.MethodGet,
}

const jsonType = "application/json"

// Route returns the one of the API's paths that path is, and otherwise "other",
// so that callers cannot put text in logs or labels.
func Route(path string) string {
	switch {
	case methods[path] != "":
		return path
	case strings.HasPrefix(path, ModelsPath+"/"):
		return ModelPath
	}
	return "other"
}

// IsQuestion reports whether path gives an answer.
func IsQuestion(path string) bool { return path == AnswerPath || path == ChatPath }

// NeedsEngine reports whether path gives an answer or searches.
func NeedsEngine(path string) bool { return methods[path] == http.MethodPost }

// CheckRoute returns a problem unless the API has path and r uses its method.
func CheckRoute(w http.ResponseWriter, r *http.Request, path string) error {
	method := methods[Route(path)]
	if method == "" {
		return problem.New(http.StatusNotFound, "there is no such path as %.60q; questions go by POST to %s or %s, and %s lists the rest",
			path, AnswerPath, ChatPath, OpenAPIPath)
	}
	return problem.CheckMethod(w, r, method)
}

// WriteOK is the reply to a probe that passes.
func WriteOK(w http.ResponseWriter) error {
	return WriteJSON(w, map[string]string{"status": "ok"})
}

// WriteJSON replies with v. After an error nothing has been written.
func WriteJSON(w http.ResponseWriter, v any) error {
	reply, err := jsonContent(v)
	if err == nil {
		reply.write(w)
	}
	return err
}

// content is a whole reply.
type content struct {
	mediaType string
	body      []byte
}

func jsonContent(v any) (content, error) {
	body, err := json.Marshal(v)
	if err != nil {
		return content{}, fmt.Errorf("encoding the reply: %w", err)
	}
	return content{jsonType, append(body, '\n')}, nil
}

func (c content) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", c.mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(c.body)))
	_, _ = w.Write(c.body) // fails only if the caller has gone
}
