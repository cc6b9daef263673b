package server

import (
	"cmp"
	"fmt"
	"net/http"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

// The tags of these two types name the fields of forms and of JSON, and
// describe them in the OpenAPI document.

type answerRequest struct {
	Image     photoFile `json:"image" doc:"The photo: JPEG, PNG, WebP or GIF."`
	Question  string    `json:"question" minLength:"1"`
	Retrieval string    `json:"retrieval,omitempty" enum:"adaptive,always,never" doc:"When to search the knowledge. The default is the server's."`
	TopK      *int      `json:"topK,omitempty" minimum:"1" doc:"How many passages to retrieve."`
	Threshold *float64  `json:"threshold,omitempty" minimum:"0" maximum:"1" doc:"The confidence at which adaptive retrieval keeps a guess."`
	Subject   string    `json:"subject,omitempty" doc:"What the photo shows: an id, a title or a value of metadata."`
	Filter    filter    `json:"filter,omitempty"`
}

type searchRequest struct {
	Query   string    `json:"query" minLength:"1"`
	Image   photoFile `json:"image,omitempty" doc:"A photo. What it shows is added to the query."`
	K       *int      `json:"k,omitempty" minimum:"1" doc:"How many passages to return."`
	Exact   bool      `json:"exact,omitempty" doc:"Score every passage."`
	Subject string    `json:"subject,omitempty" doc:"What the query is about: an id, a title or a value of metadata."`
	Filter  filter    `json:"filter,omitempty"`
}

// parseAnswer reads a question, with defaults for the settings that it leaves out.
func parseAnswer(r *http.Request, defaults answer.Settings) (answer.Request, error) {
	var in answerRequest
	if err := decodeBody(r, &in); err != nil {
		return answer.Request{}, err
	}
	if err := answer.CheckText("question", in.Question); err != nil {
		return answer.Request{}, err
	}
	if len(in.Image) == 0 {
		return answer.Request{}, invalid("the image is missing or empty; with curl, add -F image=@photo.jpg")
	}
	settings := defaults
	if in.Retrieval != "" {
		settings.Mode = answer.Mode(in.Retrieval)
	}
	if in.Threshold != nil {
		settings.Threshold = in.Threshold
	}
	var err error
	if settings.TopK, err = count("topK", in.TopK, settings.TopK, answer.MaxTopK); err != nil {
		return answer.Request{}, err
	}
	settings, err = settings.Resolved()
	scope := answer.Scope{Subject: in.Subject, Filter: knowledge.Filter(in.Filter)}
	return answer.Request{Image: in.Image, Question: in.Question, Settings: settings, Scope: scope}, cmp.Or(err, scope.Check())
}

func parseSearch(r *http.Request) (answer.SearchRequest, error) {
	var in searchRequest
	if err := decodeBody(r, &in); err != nil {
		return answer.SearchRequest{}, err
	}
	if err := answer.CheckText("query", in.Query); err != nil {
		return answer.SearchRequest{}, err
	}
	k, err := count("k", in.K, answer.DefaultSearchK, answer.MaxSearchK)
	scope := answer.Scope{Subject: in.Subject, Filter: knowledge.Filter(in.Filter)}
	return answer.SearchRequest{Query: in.Query, Image: in.Image, K: k, Exact: in.Exact, Scope: scope}, cmp.Or(err, scope.Check())
}

// count checks a number of passages. Unlike in Settings, an explicit 0 is a mistake.
func count(name string, given *int, otherwise, most int) (int, error) {
	if given == nil {
		return otherwise, nil
	}
	if *given < 1 || *given > most {
		return 0, invalid("%s is %d; use 1 to %d", name, *given, most)
	}
	return *given, nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", answer.ErrInvalid, fmt.Sprintf(format, args...))
}
