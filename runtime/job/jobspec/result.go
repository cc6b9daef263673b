package jobspec

// Caps that let a Result go straight into a status.
const (
	MaxListed       = 20
	MaxSources      = 64
	MaxMessageBytes = 1024
	MaxTextBytes    = 256
)

// Progress is how far a running Job is.
type Progress struct {
	// Stage is a word such as "fetching", "encoding" or "storing".
	Stage string `json:"stage"`
	// Done and Total count files, passages or questions. Total is zero if unknown.
	Done  int `json:"done,omitempty"`
	Total int `json:"total,omitempty"`
}

// Checkpoint names the work that a build has kept so far.
type Checkpoint struct {
	Tree string `json:"tree"`
}

// Result is a Job's last word. Exactly one of its pointers is set. A pod that
// retries the Job replaces it.
type Result struct {
	Format  int           `json:"format"`
	Failure *Failure      `json:"failure,omitempty"`
	Import  *ImportResult `json:"import,omitempty"`
	Check   *CheckResult  `json:"check,omitempty"`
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
	ReasonSourceFailed    = "SourceFailed"
	ReasonEmptySource     = "EmptySource"
	ReasonDoesNotFit      = "DoesNotFit" // in the pod's memory or on its disk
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
	// Revision is that of the source, if the spec had From.
	Revision string `json:"revision,omitempty"`
}

// CheckResult has an answer from each source.
type CheckResult struct {
	Sources []Checked `json:"sources"`
}

// Checked is a source's revision, which may be empty, or why it gave none.
type Checked struct {
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"`
	Error    string `json:"error,omitempty"`
}

// BuildResult describes a stored generation, or the work toward one.
type BuildResult struct {
	Tree  string `json:"tree"`
	Bytes int64  `json:"bytes"`
	// Shards, if set, says that Tree is unfinished, and awaits that many shards.
	Shards int `json:"shards,omitempty"`
	// Generation is equal for equal knowledge, even where Tree is not.
	Generation string `json:"generation"`
	// Read is what Identify gives for the revisions that were read.
	Read      string    `json:"read,omitempty"`
	Sources   []Indexed `json:"sources,omitempty"`
	Retriever string    `json:"retriever"`
	// Provider is the execution provider that encoded.
	Provider  string `json:"provider"`
	Documents int    `json:"documents"`
	Passages  int    `json:"passages"`
	Pictures  int    `json:"pictures,omitempty"`
	Encoded   int    `json:"encoded"`
	Removed   int    `json:"removed"`
	// Skipped lists the first of SkippedCount files that gave no passages.
	Skipped      []Skipped `json:"skipped,omitempty"`
	SkippedCount int       `json:"skippedCount,omitempty"`
}

// Indexed is what a generation holds of one source.
type Indexed struct {
	Name      string `json:"name"`
	Revision  string `json:"revision,omitempty"`
	Files     int    `json:"files"`
	Documents int    `json:"documents"`
	Passages  int    `json:"passages"`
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
