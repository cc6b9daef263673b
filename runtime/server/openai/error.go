package openai

import (
	"cmp"
	"net/http"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

// ErrorReply is the body that OpenAI's clients expect of an error.
type ErrorReply struct {
	Error ErrorDetail `json:"error"`
}

// ErrorDetail says what is wrong, and with which parameter.
type ErrorDetail struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    *string `json:"code"`
}

var statusCodes = map[int]string{
	http.StatusUnauthorized:    "invalid_api_key",
	http.StatusTooManyRequests: "rate_limit_exceeded",
}

// WriteError replies with err in OpenAI's shape.
func WriteError(w http.ResponseWriter, err error) {
	p := problem.From(err)
	param, code := p.Cause()
	detail := ErrorDetail{Message: p.Detail, Type: "invalid_request_error", Param: orNull(param), Code: orNull(cmp.Or(code, statusCodes[p.Status]))}
	if p.Status >= http.StatusInternalServerError {
		detail.Type = "server_error"
	}
	p.WriteAs(w, "application/json", ErrorReply{detail})
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
