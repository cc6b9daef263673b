package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EndpointSpec says what to serve, to whom, and how changes are released.
// +kubebuilder:validation:XValidation:rule="!has(self.retrieval) || !has(self.retrieval.groundedOnly) || !self.retrieval.groundedOnly || has(self.knowledgeBaseRefs) && size(self.knowledgeBaseRefs) > 0",message="retrieval.groundedOnly needs knowledgeBaseRefs"
type EndpointSpec struct {
	// ModelRef names the UniRVQAModel that answers.
	ModelRef Reference `json:"modelRef"`
	// KnowledgeBaseRefs are searched together. With none, the model guesses.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	KnowledgeBaseRefs []Reference `json:"knowledgeBaseRefs,omitempty"`
	// +kubebuilder:default={}
	// +optional
	Retrieval Retrieval `json:"retrieval,omitzero"`
	// +kubebuilder:default={}
	// +optional
	Scaling Scaling `json:"scaling,omitzero"`
	// Auth adds ways to call the Endpoint. A Kubernetes token whose RBAC allows "create" on
	// endpoints/answer is always accepted.
	// +optional
	Auth Auth `json:"auth,omitzero"`
	// +kubebuilder:default={}
	// +optional
	Traffic Traffic `json:"traffic,omitzero"`
	// Pod holds the settings of the pods that serve, and of the gate's Job.
	// +optional
	Pod Compute `json:"pod,omitzero"`
	// Cache keeps the model and indexes on a claim between starts. All the pods mount it, so
	// across nodes it must be ReadWriteMany.
	// +optional
	Cache *Volume `json:"cache,omitempty"`
	// +optional
	Gate *Gate `json:"gate,omitempty"`
	// +optional
	Canary *Canary `json:"canary,omitempty"`
	// Release pins the Endpoint to a release that status.history lists.
	// +kubebuilder:validation:MaxLength=80
	// +optional
	Release string `json:"release,omitempty"`
	// Suspend stops releases. The serving one goes on answering and scaling, and API keys still
	// follow their Secret.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// Retrieval says when and how much to retrieve, and when to decline an answer.
// +kubebuilder:validation:XValidation:rule="!has(self.groundedOnly) || !self.groundedOnly || !has(self.mode) || self.mode != 'Never'",message="groundedOnly with the mode Never could give no answer"
type Retrieval struct {
	// Mode says when to retrieve: Adaptive does so when the model is unsure of its guess. A
	// request may choose another mode.
	// +kubebuilder:validation:Enum=Adaptive;Always;Never
	// +kubebuilder:default=Adaptive
	// +optional
	Mode string `json:"mode,omitempty"`
	// TopK is the number of passages to retrieve.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=50
	// +kubebuilder:default=5
	// +optional
	TopK int32 `json:"topK,omitempty"`
	// Threshold is the confidence at which Adaptive keeps a guess without
	// retrieving. The default is the model's own.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	// +optional
	Threshold *float64 `json:"threshold,omitempty"`
	// MinConfidence declines an answer of less confidence. A request may raise
	// it, and may not lower it.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	// +optional
	MinConfidence float64 `json:"minConfidence,omitempty"`
	// GroundedOnly declines an answer that no passage gave. A request may turn
	// it on, and may not turn it off.
	// +optional
	GroundedOnly bool `json:"groundedOnly,omitempty"`
}

// Who sets the number of pods.
const (
	AutoscalerBuiltin  = "Builtin"
	AutoscalerExternal = "External"
)

// Scaling bounds the number of pods, which itself lives on the Deployment.
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || self.minReplicas <= self.maxReplicas",message="minReplicas may not exceed maxReplicas"
type Scaling struct {
	// MinReplicas is the fewest pods. At 0, an idle Endpoint has none.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReplicas int32 `json:"minReplicas,omitempty"`
	// MaxReplicas is the most pods.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +kubebuilder:default=10
	// +optional
	MaxReplicas int32 `json:"maxReplicas,omitempty"`
	// Target is the number of held and running requests to aim at for each pod. A pod runs four at
	// once.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +kubebuilder:default=2
	// +optional
	Target int32 `json:"target,omitempty"`
	// IdleTimeout is how long the last pod stays with no request.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s"
	// +kubebuilder:default="5m"
	// +optional
	IdleTimeout metav1.Duration `json:"idleTimeout,omitzero"`
	// Window is the time over which load is averaged. A tenth of it is the
	// panic window, which only scales up.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('6s') && duration(self) <= duration('1h')",message="must be a duration from 6s to 1h"
	// +kubebuilder:default="1m"
	// +optional
	Window metav1.Duration `json:"window,omitzero"`
	// Autoscaler says who scales. External leaves all but waking from zero to an HPA or KEDA,
	// aimed at the Deployment that has the Endpoint's name.
	// +kubebuilder:validation:Enum=Builtin;External
	// +kubebuilder:default=Builtin
	// +optional
	Autoscaler string `json:"autoscaler,omitempty"`
}

// EndpointStatus names what the gateway serves.
type EndpointStatus struct {
	Status `json:",inline"`
	// URL is the Endpoint's address on the gateway.
	// +optional
	URL string `json:"url,omitempty"`
	// ReadyReplicas is the number of pods that have their model open.
	// +optional
	ReadyReplicas *int32 `json:"readyReplicas,omitempty"`
	// Serving is the release that answers.
	// +optional
	Serving *Release `json:"serving,omitempty"`
	// Candidate is the release that has passed the gate, and is being opened or tried as a canary.
	// +optional
	Candidate *Release `json:"candidate,omitempty"`
	// Previous is what the old pods answer from while a new model rolls out.
	// +optional
	Previous *Release `json:"previous,omitempty"`
	// CanaryPercent is the share of requests that go to the candidate.
	// +optional
	CanaryPercent int32 `json:"canaryPercent,omitempty"`
	// Trial records the checks on the newest release that is not serving.
	// +optional
	Trial *Trial `json:"trial,omitempty"`
	// History lists the releases that have served, newest first.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	History []PastRelease `json:"history,omitempty"`
	// APIKeys holds keyed digests of the accepted API keys.
	// +listType=atomic
	// +optional
	APIKeys []APIKey `json:"apiKeys,omitempty"`
}

// Endpoint answers questions about photos from a model and knowledge bases.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=vqaep,categories=vqa
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name may have at most 63 characters"
// +kubebuilder:validation:XValidation:rule="!self.metadata.name.endsWith('-candidate')",message="the name may not end in -candidate, which is kept for the Deployment that tries a new model"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Pods",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.status.serving.id`
// +kubebuilder:printcolumn:name="Up-to-date",type=string,JSONPath=`.status.conditions[?(@.type=="UpToDate")].status`
// +kubebuilder:printcolumn:name="Rollout",type=string,JSONPath=`.status.conditions[?(@.type=="UpToDate")].reason`
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.status.url`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Endpoint struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec EndpointSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status EndpointStatus `json:"status,omitzero"`
}

// SharedStatus returns the part of the status that all kinds have.
func (e *Endpoint) SharedStatus() *Status { return &e.Status.Status }

// Suspended reports whether reconciliation is stopped.
func (e *Endpoint) Suspended() bool { return e.Spec.Suspend }

// EndpointList is a list of Endpoints.
// +kubebuilder:object:root=true
type EndpointList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Endpoint `json:"items"`
}
