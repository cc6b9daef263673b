package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Release is a model, indexes that match it, and retrieval settings.
type Release struct {
	// ID is a digest of the rest. Answers carry it as "release".
	ID string `json:"id"`
	// Model addresses the bundle in the store.
	Model string `json:"model"`
	// ModelSize is in bytes. It sets the pods' default memory.
	ModelSize int64 `json:"modelSize"`
	// Generations has an index for each knowledge base.
	// +listType=atomic
	// +optional
	Generations []Generation `json:"generations,omitempty"`
	// Retrieval is the settings that the release answers with.
	Retrieval Retrieval `json:"retrieval"`
}

// Generation is one knowledge base's index in a release.
type Generation struct {
	// KnowledgeBase is the name of the KnowledgeBase.
	KnowledgeBase string `json:"knowledgeBase"`
	// Digest addresses the index in the store.
	Digest string `json:"digest"`
}

// PastRelease is a release that has served.
type PastRelease struct {
	Release `json:",inline"`
	// PromotedAt is when it began to serve.
	PromotedAt metav1.Time `json:"promotedAt"`
	// Score is the release's score at the gate, if it went through one.
	// +optional
	Score *float64 `json:"score,omitempty"`
	// ScoredOn is a digest of the questions and the metric.
	// +optional
	ScoredOn string `json:"scoredOn,omitempty"`
}

// Gate holds back a release that does badly on golden questions.
// +kubebuilder:validation:XValidation:rule="[has(self.inline), has(self.configMap), has(self.git), has(self.bucket), has(self.http), has(self.oci), has(self.volume)].exists_one(x, x)",message="set exactly one of inline, configMap, git, bucket, http, oci and volume"
type Gate struct {
	// Files holds the questions and their photos.
	Files `json:",inline"`
	// Questions is the path of the file of questions, in the format of `unirvqa eval`.
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)*$`
	// +kubebuilder:default="questions.jsonl"
	// +optional
	Questions string `json:"questions,omitempty"`
	// Metric is the score that is judged.
	// +kubebuilder:validation:Enum=exactMatch;vqaScore;tokenF1
	// +kubebuilder:default=exactMatch
	// +optional
	Metric string `json:"metric,omitempty"`
	// MinScore is the floor, as a share from 0 to 1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	// +optional
	MinScore float64 `json:"minScore,omitempty"`
	// MaxDrop is the most that the score may fall below the serving release's.
	// By default it may not fall.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	// +optional
	MaxDrop float64 `json:"maxDrop,omitempty"`
}

// Canary gives a new model a share of the traffic before it gets all of it.
type Canary struct {
	// Percent is the new model's share of requests. One pod takes them.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=50
	// +kubebuilder:default=10
	// +optional
	Percent int32 `json:"percent,omitempty"`
	// Duration is the least time that the canary runs.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s"
	// +kubebuilder:default="5m"
	// +optional
	Duration metav1.Duration `json:"duration,omitzero"`
	// MinRequests is the number of requests that a verdict needs.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +kubebuilder:default=20
	// +optional
	MinRequests int32 `json:"minRequests,omitempty"`
	// MaxErrorRate is the largest share of its requests that may fail, by default none. Callers'
	// mistakes are not counted.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	// +optional
	MaxErrorRate float64 `json:"maxErrorRate,omitempty"`
	// MaxLatencyRatio bounds its 95th percentile of latency over the serving release's.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=2
	// +optional
	MaxLatencyRatio float64 `json:"maxLatencyRatio,omitempty"`
}

// Trial records how a release has done in the checks before promotion.
type Trial struct {
	// Release is the release on trial.
	Release Release `json:"release"`
	// Gate is what the gate's Job measured.
	// +optional
	Gate *GateResult `json:"gate,omitempty"`
	// CanaryStartedAt is when the candidate first got traffic.
	// +optional
	CanaryStartedAt *metav1.Time `json:"canaryStartedAt,omitempty"`
	// Withdrawn says why the canary was stopped.
	// +optional
	Withdrawn string `json:"withdrawn,omitempty"`
	// Terms is a digest of the settings that the canary ran under. It runs
	// again when they change.
	// +optional
	Terms string `json:"terms,omitempty"`
}

// GateResult is what the gate's Job measured.
type GateResult struct {
	// ScoredOn is a digest of the questions and the metric.
	ScoredOn string `json:"scoredOn"`
	// Questions is the number of questions asked.
	Questions int64 `json:"questions"`
	// Score is the release's score.
	Score float64 `json:"score"`
	// ServingScore is the serving release's score on the same questions.
	// +optional
	ServingScore *float64 `json:"servingScore,omitempty"`
	// WorseCount is the number of questions that got worse, or with no serving release, that were
	// answered wrongly.
	// +optional
	WorseCount int64 `json:"worseCount,omitempty"`
	// Worse lists the first questions that got worse.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Worse []Regression `json:"worse,omitempty"`
}

// Regression is a golden question that a candidate does worse on.
type Regression struct {
	// ID is the question's id.
	// +optional
	ID string `json:"id,omitempty"`
	// Question is the question's text.
	Question string `json:"question"`
	// Was is the serving release's answer.
	// +optional
	Was string `json:"was,omitempty"`
	// Now is the candidate's answer.
	// +optional
	Now string `json:"now,omitempty"`
}

// ReleasesFor returns the releases that a pod of the given model should hold:
// at most two, the one that answers first.
func (s *EndpointStatus) ReleasesFor(model string) []*Release {
	var held []*Release
	for _, r := range []*Release{s.Serving, s.Previous, s.Candidate} {
		if r != nil && r.Model == model && len(held) < 2 && (len(held) == 0 || held[0].ID != r.ID) {
			held = append(held, r)
		}
	}
	return held
}
