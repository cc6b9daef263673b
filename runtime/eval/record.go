package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"unirvqa.io/unirvqa/runtime/answer"
)

// Record is a report, with all that is needed to repeat its run.
type Record struct {
	*Report
	Format Format `json:"format"`
	// Unscored counts the questions that the benchmark leaves out.
	Unscored int `json:"unscored,omitempty"`
	Digests  struct {
		Questions string `json:"questions"`
		Model     string `json:"model,omitempty"`
		Retriever string `json:"retriever,omitempty"`
		Index     string `json:"index,omitempty"`
		Program   string `json:"program,omitempty"`
	} `json:"digests"`
	// Settings have the threshold that was in use, even if it is the model's own.
	Settings answer.Settings `json:"settings,omitzero"`
	// Seed is that of the model's training. Nothing in an evaluation is drawn at random.
	Seed      *int64 `json:"seed"`
	Release   string `json:"release,omitempty"`
	Precision string `json:"precision,omitempty"`
	Provider  string `json:"provider,omitempty"`
	Kernel    string `json:"kernel,omitempty"`
}

// ReadRecord reads a run that was saved with its rows.
func ReadRecord(path string) (*Record, error) {
	data, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("reading the run: %w", err)
	}
	r := &Record{Report: new(Report)}
	if err = json.Unmarshal(data, r); err == nil && (len(r.Rows) == 0 || slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Result == nil })) {
		err = errors.New("it lacks each question's result")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a run that `eval --save` wrote: %w", path, err)
	}
	return r, nil
}

// Condition is one thing that a run's results depend on. Value is empty if it does not apply.
type Condition struct{ Name, Value string }

// Conditions lists them, in the same order for any run.
func (r *Record) Conditions() []Condition {
	s, seed, threshold := r.Settings, "", ""
	if r.Seed != nil {
		seed = strconv.FormatInt(*r.Seed, 10)
	}
	if s.Threshold != nil {
		threshold = fmt.Sprint(*s.Threshold)
	}
	return []Condition{
		{"retrieval", string(s.Mode)}, {"top-k", ifSet(s.TopK)}, {"threshold", threshold},
		{"min-confidence", ifSet(s.MinConfidence)}, {"grounded-only", ifSet(s.GroundedOnly)},
		{"precision", r.Precision}, {"provider", r.Provider}, {"kernel", r.Kernel},
		{"model", r.Digests.Model}, {"index", r.Digests.Index}, {"question set", r.Digests.Questions},
		{"program", r.Digests.Program}, {"training seed", seed},
	}
}

func ifSet[T comparable](value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprint(value)
}

// Figure is a score under the name that people know it by. Value is nil if the run has none.
type Figure struct {
	Name  string
	Value *float64
}

// Figures lists the scores, in the same order for any run.
func (r *Report) Figures() []Figure {
	return []Figure{
		{"exact match", &r.ExactMatch}, {"top 3", r.Top3}, {"VQA score", &r.VQAScore}, {"official VQA score", &r.VQAOfficial}, {"token F1", &r.TokenF1},
		{"PRR", &r.PRR}, {"PRR@5", r.PRRAt5}, {"PRR@10", r.PRRAt10},
		{"retrieval rate", &r.RetrievalRate}, {"declined", &r.Declined}, {"calibration error", r.CalibrationError},
	}
}
