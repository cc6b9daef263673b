package server

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

// The tags of these types name the fields of forms and of JSON, and
// describe them in the OpenAPI document.

type answerRequest struct {
	Image    photoFile `json:"image" doc:"The photo: JPEG, PNG, WebP, GIF, TIFF or BMP."`
	Question string    `json:"question,omitempty" doc:"With none, the answer is the record of what the photo shows."`
	AnswerOptions
}

// AnswerOptions are what a caller may add to a photo and a question.
type AnswerOptions struct {
	Caption       string   `json:"caption,omitempty" doc:"Describes the photo, in place of the model's own words for it."`
	Retrieval     string   `json:"retrieval,omitempty" enum:"adaptive,always,never" doc:"When to search the knowledge. The default is the server's."`
	TopK          *int     `json:"topK,omitempty" minimum:"1" doc:"How many passages to retrieve."`
	Threshold     *float64 `json:"threshold,omitempty" minimum:"0" maximum:"1" doc:"The confidence at which adaptive retrieval keeps a guess."`
	MinConfidence *float64 `json:"minConfidence,omitempty" minimum:"0" maximum:"1" doc:"Decline an answer of less confidence. It may not be below the server's."`
	GroundedOnly  *bool    `json:"groundedOnly,omitempty" doc:"Decline an answer that no passage gave. It may not be false if the server's is true."`
	Subject       string   `json:"subject,omitempty" doc:"What the photo shows: an id, a title or a value of metadata."`
	Filter        filter   `json:"filter,omitempty"`
}

type searchRequest struct {
	Query   string    `json:"query" minLength:"1"`
	Image   photoFile `json:"image,omitempty" doc:"A photo. What it shows is added to the query."`
	K       *int      `json:"k,omitempty" minimum:"1" doc:"How many passages to return."`
	Exact   *bool     `json:"exact,omitempty" doc:"Score every passage."`
	Subject string    `json:"subject,omitempty" doc:"What the query is about: an id, a title or a value of metadata."`
	Filter  filter    `json:"filter,omitempty"`
}

// parseAnswer reads a question, with defaults for the settings that it leaves out.
func parseAnswer(r *http.Request, defaults answer.Settings) (answer.Request, error) {
	var in answerRequest
	if err := decodeBody(r, &in); err != nil {
		return answer.Request{}, err
	}
	if len(in.Image) == 0 {
		return answer.Request{}, invalid("the image is missing or empty; with curl, add -F image=@photo.jpg")
	}
	return in.request(defaults)
}

func (in *answerRequest) request(defaults answer.Settings) (answer.Request, error) {
	settings, err := in.settings(defaults)
	req := answer.Request{
		Image: in.Image, Question: strings.TrimSpace(in.Question), Caption: strings.TrimSpace(in.Caption), Settings: settings,
		Subject: in.Subject, Filter: knowledge.Filter(in.Filter),
	}
	return req, cmp.Or(req.CheckWords(), err)
}

// settings lays the options over the server's settings. What the server
// declines, no caller can have.
func (o *AnswerOptions) settings(server answer.Settings) (s answer.Settings, err error) {
	s = server
	s.Mode = cmp.Or(answer.Mode(o.Retrieval), s.Mode)
	s.Threshold = cmp.Or(o.Threshold, s.Threshold)
	s.MinConfidence = *cmp.Or(o.MinConfidence, &s.MinConfidence)
	s.GroundedOnly = *cmp.Or(o.GroundedOnly, &s.GroundedOnly)
	if s.TopK, err = count("topK", o.TopK, s.TopK, answer.MaxTopK); err != nil {
		return s, err
	}
	switch s, err = s.Resolved(); {
	case err != nil:
	case s.MinConfidence < server.MinConfidence:
		err = invalid("minConfidence is %v, below this server's %v; a request may only raise it", s.MinConfidence, server.MinConfidence)
	case server.GroundedOnly && !s.GroundedOnly:
		err = invalid("groundedOnly is on for this server, and a request may not turn it off")
	}
	return s, err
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
	return answer.SearchRequest{Query: in.Query, Image: in.Image, K: k, Exact: in.Exact != nil && *in.Exact, Scope: scope}, cmp.Or(err, scope.Check())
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
