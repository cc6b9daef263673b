// Package release defines what an Endpoint serves: a model, indexes that match
// it, and retrieval settings. A release never changes, and its name follows
// from its content, so whoever is handed one can check it against its name.
//
// The document is small. It lives in the Endpoint's status and not in the
// store, so a pod with a warm cache opens a release without the store.
package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
)

// The versions of the document. New writes the earliest that can hold a release,
// so that an upgrade renames none.
const (
	plainFormat = 1
	// decliningFormat has settings that decline answers. A pod of a version that
	// would drop them, and guess, refuses the document.
	decliningFormat = 2
)

// Limits on a release.
const (
	MaxIndexes = 64
	MaxBytes   = 64 << 10
)

// Release is the document. Build one with New or Parse.
type Release struct {
	Format int `json:"format"`
	// Model is the tree of a bundle.
	Model string `json:"model"`
	// Indexes are sorted by name.
	Indexes  []Index         `json:"indexes,omitempty"`
	Settings answer.Settings `json:"settings"`
}

// Index is one generation of a knowledge base.
type Index struct {
	// Name is the KnowledgeBase's.
	Name string `json:"name"`
	// Tree is the folder that knowledge.Open reads.
	Tree string `json:"tree"`
}

// New makes a release. Neither the order of indexes nor spelling out a default
// setting changes its name.
func New(model string, indexes []Index, settings answer.Settings) (Release, error) {
	settings, err := settings.Resolved()
	if err != nil {
		return Release{}, err
	}
	r := Release{Format: plainFormat, Model: model, Settings: settings}
	if settings.MinConfidence > 0 || settings.GroundedOnly {
		r.Format = decliningFormat
	}
	r.Indexes = append(r.Indexes, indexes...)
	slices.SortFunc(r.Indexes, func(a, b Index) int { return strings.Compare(a.Name, b.Name) })
	return r, r.Check()
}

// Parse reads and checks a document.
func Parse(data []byte) (Release, error) {
	if len(data) > MaxBytes {
		return Release{}, fmt.Errorf("the release has %d bytes; the limit is %d", len(data), MaxBytes)
	}
	var r Release
	if err := json.Unmarshal(data, &r); err != nil {
		return Release{}, fmt.Errorf("reading a release: %w", err)
	}
	return r, r.Check()
}

// Check refuses a release that no pod could open. Call it on one that was
// decoded as part of another document.
func (r Release) Check() error {
	if r.Format < plainFormat || r.Format > decliningFormat {
		return fmt.Errorf("the release has format %d, and this version of UniRVQA reads formats %d to %d", r.Format, plainFormat, decliningFormat)
	}
	if err := artifact.CheckDigest(r.Model); err != nil {
		return fmt.Errorf("the release's model: %w", err)
	}
	if len(r.Indexes) > MaxIndexes {
		return fmt.Errorf("the release has %d indexes; the limit is %d", len(r.Indexes), MaxIndexes)
	}
	for i, x := range r.Indexes {
		if x.Name == "" {
			return errors.New("an index of the release has no name")
		}
		if i > 0 && r.Indexes[i-1].Name >= x.Name {
			return fmt.Errorf("the release lists index %q twice or out of order", x.Name)
		}
		if err := artifact.CheckDigest(x.Tree); err != nil {
			return fmt.Errorf("the release's index %q: %w", x.Name, err)
		}
	}
	_, err := r.Settings.Resolved()
	return err
}

// Encode gives the document of a checked release.
func (r Release) Encode() []byte {
	data, _ := json.Marshal(r) // only NaN fails to encode, and Check refuses it
	return data
}

// Name is "r-" and 16 hex digits. It is a valid label value, and YAML never
// reads it as a number.
func (r Release) Name() string { return "r-" + artifact.Hex(artifact.Digest(r.Encode()))[:16] }

// Trees lists what the store must hold for the release, the model first.
func (r Release) Trees() []string {
	trees := []string{r.Model}
	for _, x := range r.Indexes {
		trees = append(trees, x.Tree)
	}
	return trees
}
