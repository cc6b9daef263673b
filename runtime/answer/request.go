package answer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

// ErrInvalid marks a request that the caller must change. Errors about the
// photo wrap the sentinels of package photo instead.
var ErrInvalid = errors.New("invalid request")

// Limits on a request.
const (
	MaxQuestionBytes = 1024
	MaxTopK          = 50
	MaxSearchK       = 1000
	MaxFilterValues  = 1000
)

// Defaults for what a request leaves unset.
const (
	DefaultTopK    = 5
	DefaultSearchK = 10
)

// Mode says when to retrieve.
type Mode string

// The retrieval modes.
const (
	Adaptive Mode = "adaptive" // when the model is unsure of its guess
	Always   Mode = "always"
	Never    Mode = "never"
)

// ParseMode reads a mode in any letter case. The empty string is Adaptive.
func ParseMode(s string) (Mode, error) {
	switch m := Mode(strings.ToLower(s)); m {
	case "":
		return Adaptive, nil
	case Adaptive, Always, Never:
		return m, nil
	}
	return "", fmt.Errorf("%w: retrieval mode %q is not adaptive, always or never", ErrInvalid, s)
}

// Settings steer retrieval. The zero value gives the defaults.
type Settings struct {
	Mode Mode `json:"mode,omitempty"`
	// TopK is the number of passages to retrieve.
	TopK int `json:"topK,omitempty"`
	// Threshold is the confidence at which Adaptive keeps a guess without
	// retrieving. Nil takes the model's own.
	Threshold *float64 `json:"threshold,omitempty"`
	// MinConfidence declines an answer of less confidence.
	MinConfidence float64 `json:"minConfidence,omitempty"`
	// GroundedOnly declines an answer that no passage gave.
	GroundedOnly bool `json:"groundedOnly,omitempty"`
}

// Resolved checks s and fills in the mode and the number of passages.
func (s Settings) Resolved() (Settings, error) {
	var err error
	if s.Mode, err = ParseMode(string(s.Mode)); err != nil {
		return s, err
	}
	if s.TopK == 0 {
		s.TopK = DefaultTopK
	}
	if s.TopK < 1 || s.TopK > MaxTopK {
		return s, fmt.Errorf("%w: topK is %d; use 1 to %d", ErrInvalid, s.TopK, MaxTopK)
	}
	if t := s.Threshold; t != nil && !(*t >= 0 && *t <= 1) {
		return s, fmt.Errorf("%w: threshold is %v; use 0 to 1", ErrInvalid, *t)
	}
	if !(s.MinConfidence >= 0 && s.MinConfidence <= 1) {
		return s, fmt.Errorf("%w: minConfidence is %v; use 0 to 1", ErrInvalid, s.MinConfidence)
	}
	if s.GroundedOnly && s.Mode == Never {
		return s, fmt.Errorf("%w: groundedOnly with the retrieval mode never could give no answer", ErrInvalid)
	}
	return s, nil
}

// Request is one question about one photo.
type Request struct {
	// Image holds the photo's file as it was saved.
	Image []byte
	// Question may be empty, which asks for the record of what the photo shows.
	Question string
	// Caption describes the photo, in place of the model's own words for it.
	Caption  string
	Settings Settings
	// Exact scores every passage, if it retrieves.
	Exact bool
	Scope
}

// CheckWords refuses a question, caption, subject or filter that is past the limits.
func (r Request) CheckWords() error {
	optional := func(what, text string) error {
		if strings.TrimSpace(text) == "" {
			return nil
		}
		return CheckText(what, text)
	}
	return cmp.Or(optional("question", r.Question), optional("caption", r.Caption), r.Check())
}

// Scope narrows what a request is about.
type Scope struct {
	// Subject names what the photo shows, in place of matching it.
	Subject string
	Filter  knowledge.Filter
}

// Check refuses a subject or a filter that is past the limits, or says nothing.
func (s Scope) Check() error {
	values := 0
	for key, wanted := range s.Filter {
		if strings.TrimSpace(key) == "" || len(wanted) == 0 {
			return fmt.Errorf("%w: each key of a filter needs a name and a value", ErrInvalid)
		}
		if slices.ContainsFunc(wanted, func(value string) bool { return len(key)+len(value) > 2*MaxQuestionBytes }) {
			return fmt.Errorf("%w: a key and a value of a filter may have %d bytes", ErrInvalid, 2*MaxQuestionBytes)
		}
		values += len(wanted)
	}
	if values > MaxFilterValues {
		return fmt.Errorf("%w: the filter has %d values; the limit is %d", ErrInvalid, values, MaxFilterValues)
	}
	if s.Subject == "" {
		return nil
	}
	return CheckText("subject", s.Subject)
}

// ParseFilter reads terms of the form KEY=VALUE. A key that is repeated takes any of its values.
func ParseFilter(terms ...string) (knowledge.Filter, error) {
	filter := knowledge.Filter{}
	for _, term := range terms {
		key, value, ok := strings.Cut(term, "=")
		if !ok {
			return nil, fmt.Errorf("%w: the filter %.60q is not KEY=VALUE", ErrInvalid, term)
		}
		filter[key] = append(filter[key], value)
	}
	return filter, nil
}

// SearchRequest asks for passages and no answer.
type SearchRequest struct {
	Query string
	// Image is optional: what it shows is added to the query.
	Image []byte
	K     int
	// Exact scores every passage.
	Exact bool
	Scope
}

// CheckText refuses a question or query that is blank, too long or not UTF-8.
// The error calls it what.
func CheckText(what, text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("%w: the %s is empty", ErrInvalid, what)
	case len(text) > MaxQuestionBytes:
		return fmt.Errorf("%w: the %s has %d bytes; the limit is %d", ErrInvalid, what, len(text), MaxQuestionBytes)
	case !utf8.ValidString(text):
		return fmt.Errorf("%w: the %s is not UTF-8", ErrInvalid, what)
	}
	return nil
}
