package openai

import (
	"cmp"
	"net/http"
	"time"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

// DefaultModel names the model of a server that has no name. Every server answers to it.
const DefaultModel = "unirvqa"

// Model is what a server answers with: its model and its knowledge together.
type Model struct {
	ID      string `json:"id"`
	Object  string `json:"object" enum:"model"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

// ModelList holds a server's one model.
type ModelList struct {
	Object string  `json:"object" enum:"list"`
	Data   []Model `json:"data"`
}

// NewModel describes the server of the given name, which may be empty.
func NewModel(name string, created time.Time) Model {
	return Model{ID: cmp.Or(name, DefaultModel), Object: "model", Created: created.Unix(), OwnedBy: "unirvqa"}
}

// List returns the list that holds m.
func (m Model) List() ModelList { return ModelList{Object: "list", Data: []Model{m}} }

// Check refuses the name of another model.
func (m Model) Check(name string) error {
	if name == m.ID || name == DefaultModel {
		return nil
	}
	return problem.New(http.StatusNotFound, "model: %.100q is not served here; use %q", name, m.ID).About("model", "model_not_found")
}
