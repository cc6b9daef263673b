package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KnowledgeBaseSpec lists the sources to index.
type KnowledgeBaseSpec struct {
	// ModelRef names a model to index for before any Endpoint asks. Endpoints' models are indexed
	// for anyway.
	// +optional
	ModelRef *Reference `json:"modelRef,omitempty"`
	// Interval is the time between checks of the sources and the stored
	// indexes. Inline, ConfigMap and Flux sources are watched.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('10s')",message="must be a duration of at least 10s"
	// +kubebuilder:default="5m"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`
	// Sources are where the knowledge comes from.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	Sources []Source `json:"sources"`
	// Build holds the settings of the pods that check and build.
	// +optional
	Build BuildSettings `json:"build,omitzero"`
	// Suspend stops checks and builds. The last indexes stay in use.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// BuildSettings say where builds run.
type BuildSettings struct {
	// Shards is the number of pods that share the encoding of a large change.
	// None waits for another, so there may be fewer GPUs than shards.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	Shards int32 `json:"shards,omitempty"`

	Compute `json:",inline"`
}

// Index describes the newest generation built for one retriever.
type Index struct {
	Encoders `json:",inline"`
	// Generation addresses the index in the store.
	Generation string `json:"generation"`
	// ID is a digest of the knowledge in it. A build that keeps the ID keeps
	// the Generation too, and so makes no new release.
	// +optional
	ID string `json:"id,omitempty"`
	// Base is where the next build starts: the same knowledge, with the last
	// build's record of the files.
	// +optional
	Base string `json:"base,omitempty"`
	// Inputs is the value of status.inputs that the index is up to date with.
	Inputs string `json:"inputs"`
	// Read is a digest of the sources at the revisions that the build read.
	// +optional
	Read string `json:"read,omitempty"`
	// Sources has an entry for each source.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Sources []IndexedSource `json:"sources,omitempty"`
	// Documents is the number of files and records that it holds.
	Documents int64 `json:"documents"`
	// Passages is the number of its passages.
	Passages int64 `json:"passages"`
	// Pictures is the number of its pictures.
	// +optional
	Pictures int64 `json:"pictures,omitempty"`
	// Size is in bytes.
	// +optional
	Size int64 `json:"size,omitempty"`
	// Encoded is the number of passages that the last build encoded.
	Encoded int64 `json:"encoded"`
	// Removed is the number of passages that the last build removed.
	Removed int64 `json:"removed"`
	// Provider is the execution provider that encoded.
	// +optional
	Provider string `json:"provider,omitempty"`
	// SkippedCount is the number of files, pages and rows left out.
	// +optional
	SkippedCount int64 `json:"skippedCount,omitempty"`
	// Skipped lists the first files, pages and rows left out.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Skipped []Skipped `json:"skipped,omitempty"`
	// BuiltAt is when it was last built.
	BuiltAt metav1.Time `json:"builtAt"`
}

// IndexedSource is what an index holds of one source.
type IndexedSource struct {
	// Name is the source's name.
	Name string `json:"name"`
	// Revision is the one that the build read.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Files is the number of its files.
	Files int64 `json:"files"`
	// Documents is the number of its documents.
	Documents int64 `json:"documents"`
	// Passages is the number of its passages.
	Passages int64 `json:"passages"`
}

// Skipped is a file, or a part of one, that a build left out.
type Skipped struct {
	// Source names the file.
	Source string `json:"source"`
	// Reason says why it was left out.
	Reason string `json:"reason"`
}

// Check is the last time that a Job asked the sources for their revisions.
type Check struct {
	// Time is when they were asked.
	Time metav1.MicroTime `json:"time"`
	// Terms is a digest of the sources that were asked.
	Terms string `json:"terms"`
	// Request is the value of lastHandledReconcileAt then.
	// +optional
	Request string `json:"request,omitempty"`
	// Round rises when a check calls for a build, although it saw the same
	// revisions as the check before.
	// +optional
	Round int64 `json:"round,omitempty"`
}

// SourceStatus is a source as it was last seen.
type SourceStatus struct {
	// Name is the source's name.
	Name string `json:"name"`
	// Revision is its commit or digest, or empty if it cannot tell.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Passages is what the last build found in it.
	// +optional
	Passages int64 `json:"passages,omitempty"`
	// Error says why it could not be read.
	// +optional
	Error string `json:"error,omitempty"`
}

// Build is an index on its way.
type Build struct {
	Encoders `json:",inline"`
	// Stage is what the Job last said it was doing.
	// +optional
	Stage string `json:"stage,omitempty"`
	// Done is how far it was in that stage, summed over the shards that have started.
	// +optional
	Done int64 `json:"done,omitempty"`
	// Total is the size of that stage.
	// +optional
	Total int64 `json:"total,omitempty"`
	// Checkpoint addresses the work so far in the store. The next Job resumes from it.
	// +optional
	Checkpoint string `json:"checkpoint,omitempty"`
	// Parts address what each shard has added to the checkpoint.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Parts []string `json:"parts,omitempty"`
	// Sharded is set once the sources are read, if shards do the encoding.
	// +optional
	Sharded *ShardedBuild `json:"sharded,omitempty"`
}

// ShardedBuild is what the later Jobs of a build take over from the first.
type ShardedBuild struct {
	// Shards is the number of shards.
	Shards int32 `json:"shards"`
	// Encoded says that all shards are done.
	// +optional
	Encoded bool `json:"encoded,omitempty"`
	// Terms is a digest of the spec that the build began under.
	Terms string `json:"terms"`
	// Inputs is handed on to the index.
	Inputs string `json:"inputs"`
	// Read is handed on to the index.
	// +optional
	Read string `json:"read,omitempty"`
	// Provider is handed on to the index.
	Provider string `json:"provider"`
}

// KnowledgeBaseStatus is the outcome of the checks and builds.
type KnowledgeBaseStatus struct {
	Status `json:",inline"`
	// Inputs is a digest of the sources as last seen. An index with the same
	// inputs is up to date.
	// +optional
	Inputs string `json:"inputs,omitempty"`
	// Sources has each source as it was last seen.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Sources []SourceStatus `json:"sources,omitempty"`
	// +optional
	Check *Check `json:"check,omitempty"`
	// Builds has an entry for each index that is behind.
	// +listType=atomic
	// +optional
	Builds []Build `json:"builds,omitempty"`
	// Indexes has an entry for each retriever in use, that of modelRef first.
	// +listType=atomic
	// +optional
	Indexes []Index `json:"indexes,omitempty"`
}

// Trees lists what the store must keep for the knowledge base.
func (s *KnowledgeBaseStatus) Trees() []string {
	var trees []string
	for _, x := range s.Indexes {
		trees = append(trees, x.Generation, x.Base)
	}
	for _, b := range s.Builds {
		trees = append(append(trees, b.Checkpoint), b.Parts...)
	}
	slices.Sort(trees)
	return slices.DeleteFunc(slices.Compact(trees), func(tree string) bool { return tree == "" })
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
