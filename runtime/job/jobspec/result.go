package jobspec

import (
	"errors"
	"fmt"
	"strings"

	"unirvqa.io/unirvqa/runtime/artifact"
)

// Caps that let a Result go straight into a status.
const (
	MaxListed       = 20
	MaxMessageBytes = 1024
	MaxTextBytes    = 256
)

// Progress is how far a running Job is.
type Progress struct {
	// Stage is "fetching", "converting", "encoding", "asking" or "storing".
	Stage string `json:"stage"`
	// Done and Total count passages or questions. Total is zero if unknown.
	Done  int `json:"done,omitempty"`
	Total int `json:"total,omitempty"`
}

// Result is a Job's last word. Exactly one of its pointers is set. A pod that
// retries the Job replaces it.
type Result struct {
	Format  int           `json:"format"`
	Failure *Failure      `json:"failure,omitempty"`
	Import  *ImportResult `json:"import,omitempty"`
	Build   *BuildResult  `json:"build,omitempty"`
	Gate    *GateResult   `json:"gate,omitempty"`
}

// Reasons for a failure, fit for a condition.
const (
	ReasonInvalidSpec     = "InvalidSpec"
	ReasonGPUUnavailable  = "GPUUnavailable"
	ReasonArtifactMissing = "ArtifactMissing" // the store has lost an input: rebuild that first
	ReasonQuotaExceeded   = "QuotaExceeded"
	ReasonStoreFailed     = "StoreFailed"
	ReasonImportFailed    = "ImportFailed"
	ReasonBuildFailed     = "BuildFailed"
	ReasonGateError       = "GateError" // the questions could not be asked
)

// Failure says why a Job gave nothing.
type Failure struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Permanent says that running the same spec again will not help.
	Permanent bool `json:"permanent,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// ImportResult describes a stored bundle.
type ImportResult struct {
	Tree  string `json:"tree"`
	Bytes int64  `json:"bytes"`
	// Digest is the bundle's own, as `unirvqa model inspect` prints it.
	Digest       string `json:"digest"`
	Architecture string `json:"architecture"`
	Precision    string `json:"precision"`
	// Retriever and Linker are the digests that an index must match. Linker is
	// empty if the model has none.
	Retriever string `json:"retriever"`
	Linker    string `json:"linker,omitempty"`
}

// BuildResult describes a stored generation. If nothing changed, Tree is the
// spec's Previous.
type BuildResult struct {
	Tree       string `json:"tree"`
	Bytes      int64  `json:"bytes"`
	Generation string `json:"generation"`
	Retriever  string `json:"retriever"`
	// Provider is the execution provider that encoded.
	Provider  string `json:"provider"`
	Documents int    `json:"documents"`
	Passages  int    `json:"passages"`
	Encoded   int    `json:"encoded"`
	Removed   int    `json:"removed"`
	// Skipped lists the first of SkippedCount files that gave no passages.
	Skipped      []Skipped `json:"skipped,omitempty"`
	SkippedCount int       `json:"skippedCount,omitempty"`
}

// Skipped is a file that was left out.
type Skipped struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// GateResult compares two releases on the same questions.
type GateResult struct {
	Questions int     `json:"questions"`
	Candidate Scores  `json:"candidate"`
	Baseline  *Scores `json:"baseline,omitempty"`
	// Worse lists the first of WorseCount questions that the candidate answers
	// worse than the baseline, or with no baseline, wrongly.
	Worse      []Regression `json:"worse,omitempty"`
	WorseCount int          `json:"worseCount,omitempty"`
}

// Scores are shares from 0 to 1, as `unirvqa eval` gives them.
type Scores struct {
	ExactMatch float64 `json:"exactMatch"`
	VQAScore   float64 `json:"vqaScore"`
	TokenF1    float64 `json:"tokenF1"`
}

// Regression is a question that got worse.
type Regression struct {
	ID       string `json:"id"`
	Question string `json:"question"`
	Was      string `json:"was,omitempty"` // the baseline's answer
	Now      string `json:"now"`
}

// Accept checks a result that a Job of the given kind wrote, and cuts its lists
// and texts to the caps. A Job runs in a tenant's namespace, so the manager
// calls this before it believes a word.
func (r *Result) Accept(kind string) error {
	if r.Format != Format {
		return fmt.Errorf("the Job's result has format %d, and this version of UniRVQA reads format %d", r.Format, Format)
	}
	if !one(r.Failure != nil, r.Import != nil, r.Build != nil, r.Gate != nil) {
		return errors.New("the Job's result does not hold exactly one outcome")
	}
	switch {
	case r.Failure != nil:
		return r.Failure.accept()
	case r.Import != nil && kind == "import":
		m := r.Import
		clip(MaxTextBytes, &m.Digest, &m.Architecture, &m.Precision, &m.Retriever, &m.Linker)
		return checkStored(m.Tree, m.Retriever, m.Bytes)
	case r.Build != nil && kind == "build":
		return r.Build.accept()
	case r.Gate != nil && kind == "gate":
		return r.Gate.accept()
	}
	return fmt.Errorf("the Job's result is not that of a %s", kind)
}

func (f *Failure) accept() error {
	clip(MaxMessageBytes, &f.Message)
	switch f.Reason {
	case ReasonInvalidSpec, ReasonGPUUnavailable, ReasonArtifactMissing, ReasonQuotaExceeded,
		ReasonStoreFailed, ReasonImportFailed, ReasonBuildFailed, ReasonGateError:
		return nil
	}
	return fmt.Errorf("the Job failed for the unknown reason %.40q: %s", f.Reason, f.Message)
}

func (b *BuildResult) accept() error {
	clip(MaxTextBytes, &b.Generation, &b.Retriever, &b.Provider)
	b.Skipped = b.Skipped[:min(len(b.Skipped), MaxListed)]
	for i := range b.Skipped {
		clip(MaxTextBytes, &b.Skipped[i].Source, &b.Skipped[i].Reason)
	}
	if min(b.Documents, b.Passages, b.Encoded, b.Removed, b.SkippedCount) < 0 {
		return errors.New("the Job's result has a negative count")
	}
	return checkStored(b.Tree, b.Retriever, b.Bytes)
}

func (g *GateResult) accept() error {
	g.Worse = g.Worse[:min(len(g.Worse), MaxListed)]
	for i := range g.Worse {
		w := &g.Worse[i]
		clip(MaxTextBytes, &w.ID, &w.Question, &w.Was, &w.Now)
	}
	if g.Questions < 1 || g.WorseCount < 0 {
		return errors.New("the gate's result counts no questions")
	}
	for _, s := range []*Scores{&g.Candidate, g.Baseline} {
		if s != nil && (min(s.ExactMatch, s.VQAScore, s.TokenF1) < 0 || max(s.ExactMatch, s.VQAScore, s.TokenF1) > 1) {
			return errors.New("the gate's result has a score outside 0 to 1")
		}
	}
	return nil
}

func checkStored(tree, retriever string, size int64) error {
	if retriever == "" || size < 0 {
		return errors.New("the Job's result lacks a retriever or a size")
	}
	if err := artifact.CheckDigest(tree); err != nil {
		return fmt.Errorf("the Job's result: %w", err)
	}
	return nil
}

// clip drops the middle of a long text, since an error ends with its cause.
func clip(limit int, texts ...*string) {
	const gap = "..."
	for _, s := range texts {
		if len(*s) > limit {
			keep := (limit - len(gap)) / 2
			*s = strings.ToValidUTF8((*s)[:keep]+gap+(*s)[len(*s)-keep:], "")
		}
	}
}
