package bundle

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Unified is what a jointly trained model has beside the parts that it shares
// with a composed one. Its Retriever names its one encoder, its Guesser only an
// image tower, and its Reader the graphs from the encoder's states to an answer.
type Unified struct {
	Training
	// Embedding is the graph of the token table, which encoder and decoder share.
	Embedding string `json:"embedding"`
	// QFormer is set if the image vectors depend on the question, which Instruction
	// tokenizes for it. The tower then gives features, and otherwise image vectors.
	QFormer     string `json:"qformer,omitempty"`
	Instruction Part   `json:"instruction,omitzero"`
	// Lexicon is the file of the words that a photo may be said to show.
	Lexicon string `json:"lexicon,omitempty"`
}

// Training is how the trainer used a model, and so how it must be used.
type Training struct {
	Layouts   Layouts `json:"layouts"`
	MaxTokens Limits  `json:"maxTokens"`
	// Lowercase applies to the fields of a layout, and not to its own text.
	Lowercase bool `json:"lowercase"`
	// Words is the number of the lexicon's words in {shows}.
	Words int `json:"words"`
	Beams int `json:"beams"`
	// Correct and Incorrect are the ids of the tokens of reflection.
	Correct   int32 `json:"correct"`
	Incorrect int32 `json:"incorrect"`
	// Threshold is the chance of Correct at which a guess is kept, by default.
	Threshold float64 `json:"threshold"`
	Seed      int64   `json:"seed"`
}

// Layouts are the encoder's inputs: texts with fields in braces. Each field, and
// each text between two, is tokenized by itself.
type Layouts struct {
	// Query gives both the guess and the query's vectors.
	Query   string `json:"query"`
	Passage string `json:"passage"`
	Read    string `json:"read"`
	Reflect string `json:"reflect"`
}

// The fields of a layout. FieldImage stands for the image vectors.
const (
	FieldImage    = "{image}"
	FieldShows    = "{shows}"
	FieldQuestion = "{question}"
	FieldPassage  = "{passage}"
	FieldAnswer   = "{answer}"
)

// Fields matches each field of a layout.
var Fields = regexp.MustCompile(`\{\w+\}`)

// Limits gives the tokens that each field is cut to. Answer also bounds what the decoder writes.
type Limits struct {
	Question int `json:"question"`
	Shows    int `json:"shows"`
	Passage  int `json:"passage"`
	Answer   int `json:"answer"`
}

// Limits on a Training.
const (
	maxBeams       = 16
	maxFieldTokens = 2048
	maxLayoutBytes = 1024
)

// Check says what is wrong with the settings.
func (t *Training) Check() error {
	limits := []int{t.MaxTokens.Question, t.MaxTokens.Shows, t.MaxTokens.Passage, t.MaxTokens.Answer}
	switch {
	case slices.Min(limits) < 1 || slices.Max(limits) > maxFieldTokens:
		return fmt.Errorf("maxTokens needs question, shows, passage and answer, each from 1 to %d", maxFieldTokens)
	case t.Beams < 1 || t.Beams > maxBeams:
		return fmt.Errorf("beams is %d; use 1 to %d", t.Beams, maxBeams)
	case t.Words < 0:
		return fmt.Errorf("words is %d; use 0 or more", t.Words)
	case t.Correct < 0 || t.Incorrect < 0 || t.Correct == t.Incorrect:
		return errors.New("correct and incorrect must be the ids of two tokens")
	case t.Threshold < 0 || t.Threshold > 1:
		return fmt.Errorf("threshold is %v; use 0 to 1", t.Threshold)
	}
	l := t.Layouts
	return errors.Join(
		checkLayout("query", l.Query, FieldQuestion, FieldImage, FieldShows),
		checkLayout("passage", l.Passage, FieldPassage),
		checkLayout("read", l.Read, FieldPassage, FieldQuestion, FieldImage, FieldShows),
		checkLayout("reflect", l.Reflect, FieldAnswer, FieldQuestion, FieldImage, FieldShows),
	)
}

// checkLayout wants the first of the allowed fields, and none twice.
func checkLayout(name, layout string, allowed ...string) error {
	if len(layout) > maxLayoutBytes {
		return fmt.Errorf("the layout %s has over %d bytes", name, maxLayoutBytes)
	}
	fields := Fields.FindAllString(layout, -1)
	for i, field := range fields {
		if !slices.Contains(allowed, field) || slices.Contains(fields[:i], field) {
			return fmt.Errorf("the layout %s has %s; it may have each of %v once", name, field, allowed)
		}
	}
	if !slices.Contains(fields, allowed[0]) {
		return fmt.Errorf("the layout %s lacks %s", name, allowed[0])
	}
	return nil
}
