package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KnowledgeBaseSpec lists the sources to index.
type KnowledgeBaseSpec struct {
	// ModelRef names a model to index for before any Endpoint asks.
	// +optional
	ModelRef *Reference `json:"modelRef,omitempty"`
	// Interval is the time between checks of the sources and the stored
	// indexes. Edits to inline and ConfigMap sources are seen at once.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('10s')",message="must be a duration of at least 10s"
	// +kubebuilder:default="5m"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	Sources []Source `json:"sources"`
	// Build holds the settings of the build Job's pod.
	// +optional
	Build Compute `json:"build,omitzero"`
	// Suspend stops reconciliation. Built indexes stay in use.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// Source is a named set of files.
type Source struct {
	// Name leads the source of each passage, as in NAME/FILE.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	Files `json:",inline"`
}

// Files is one place to read files from.
// +kubebuilder:validation:XValidation:rule="has(self.inline) != has(self.configMap)",message="set exactly one of inline and configMap"
type Files struct {
	// Inline holds the files themselves.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +listType=map
	// +listMapKey=name
	// +optional
	Inline []InlineFile `json:"inline,omitempty"`
	// ConfigMap names a ConfigMap; each key of data and binaryData is a file.
	// +optional
	ConfigMap *Reference `json:"configMap,omitempty"`
}

// InlineFile is a text file written in the manifest.
type InlineFile struct {
	// Name is the file's name. Its extension gives the format, as in cat.md.
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`
	Name string `json:"name"`
	Text string `json:"text"`
}

// Index describes the newest generation built for one retriever.
type Index struct {
	Encoders `json:",inline"`
	// Generation addresses the index in the store.
	Generation string `json:"generation"`
	// Inputs is a digest of the sources that were read.
	Inputs    string `json:"inputs"`
	Documents int64  `json:"documents"`
	Passages  int64  `json:"passages"`
	// Encoded and Removed count the passages that the last build changed.
	Encoded int64 `json:"encoded"`
	Removed int64 `json:"removed"`
	// Provider is the execution provider that encoded.
	// +optional
	Provider string `json:"provider,omitempty"`
	// SkippedCount is the number of files left out; Skipped lists the first.
	// +optional
	SkippedCount int64 `json:"skippedCount,omitempty"`
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Skipped []Skipped   `json:"skipped,omitempty"`
	BuiltAt metav1.Time `json:"builtAt"`
}

// Skipped is a file that a build left out.
type Skipped struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// KnowledgeBaseStatus is the outcome of the builds.
type KnowledgeBaseStatus struct {
	Status `json:",inline"`
	// Inputs is a digest of the sources as last read. An index with the same
	// inputs is up to date.
	// +optional
	Inputs string `json:"inputs,omitempty"`
	// Indexes has an entry for each retriever in use.
	// +listType=atomic
	// +optional
	Indexes []Index `json:"indexes,omitempty"`
}

// IndexFor returns the index built with the given encoders, or nil.
func (s *KnowledgeBaseStatus) IndexFor(encoders Encoders) *Index {
	for i := range s.Indexes {
		if s.Indexes[i].Encoders == encoders {
			return &s.Indexes[i]
		}
	}
	return nil
}

// KnowledgeBase keeps an index of its sources for each model that uses it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=vqakb,categories=vqa
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name may have at most 63 characters"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Documents",type=integer,JSONPath=`.status.indexes[0].documents`
// +kubebuilder:printcolumn:name="Passages",type=integer,JSONPath=`.status.indexes[0].passages`
// +kubebuilder:printcolumn:name="Built",type=date,JSONPath=`.status.indexes[0].builtAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type KnowledgeBase struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec KnowledgeBaseSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status KnowledgeBaseStatus `json:"status,omitzero"`
}

// SharedStatus returns the part of the status that all kinds have.
func (k *KnowledgeBase) SharedStatus() *Status { return &k.Status.Status }

// Suspended reports whether reconciliation is stopped.
func (k *KnowledgeBase) Suspended() bool { return k.Spec.Suspend }

// KnowledgeBaseList is a list of knowledge bases.
// +kubebuilder:object:root=true
type KnowledgeBaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KnowledgeBase `json:"items"`
}
