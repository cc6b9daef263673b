package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

// The API's paths.
const (
	AnswerPath  = "/v1/answer"
	SearchPath  = "/v1/search"
	HealthPath  = "/healthz"
	ReadyPath   = "/readyz"
	MetricsPath = "/metrics"
	OpenAPIPath = "/openapi.json"
)

var methods = map[string]string{
	AnswerPath:  http.MethodPost,
	SearchPath:  http.MethodPost,
	HealthPath:  http.MethodGet,
	ReadyPath:   http.MethodGet,
	MetricsPath: http.MethodGet,
	OpenAPIPath: http.MethodGet,
}

// Route returns path if it is one of the API's, and otherwise "other", so that
// callers cannot put text in logs or labels.
func Route(path string) string {
	if methods[path] == "" {
		return "other"
	}
	return path
}

// CheckRoute returns a problem unless the API has path and r uses its method.
func CheckRoute(w http.ResponseWriter, r *http.Request, path string) error {
	method := methods[path]
	if method == "" {
		return problem.New(http.StatusNotFound, "there is no such path; questions go by POST to %s, and %s lists the rest", AnswerPath, OpenAPIPath)
	}
	return problem.CheckMethod(w, r, method)
}

// WriteOK is the reply to a probe that passes.
func WriteOK(w http.ResponseWriter) error {
	return WriteJSON(w, map[string]string{"status": "ok"})
}

// WriteJSON replies with v. After an error nothing has been written.
func WriteJSON(w http.ResponseWriter, v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return fmt.Errorf("encoding the reply: %w", err)
	}
	body = append(body, '\n')
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // fails only if the caller has gone
	return nil
}
