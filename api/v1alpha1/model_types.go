package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// UniRVQAModelSpec says where a model's checkpoints come from.
// +kubebuilder:validation:XValidation:rule="has(self.preset) != has(self.source)",message="set exactly one of preset and source"
// +kubebuilder:validation:XValidation:rule="!has(self.parts) || has(self.preset)",message="parts go with a preset; a source names its parts in unirvqa.json"
type UniRVQAModelSpec struct {
	// Preset names a set of public checkpoints at pinned commits.
	// +kubebuilder:validation:Enum=base
	// +optional
	Preset string `json:"preset,omitempty"`
	// Parts replace checkpoints of the preset by others of the same family.
	// +optional
	Parts *Parts `json:"parts,omitempty"`
	// Source holds unirvqa.json and the checkpoints that it names. A bucket, an artifact or a
	// volume may hold a finished bundle instead. It is read once, at import.
	// +optional
	Source *ModelSource `json:"source,omitempty"`
	// Precision is that of the converted weights: int8 is smaller, and faster on CPUs.
	// +kubebuilder:validation:Enum=int8;fp32
	// +kubebuilder:default=int8
	// +optional
	Precision string `json:"precision,omitempty"`
	// Import holds the settings of the import Job's pod.
	// +optional
	Import PodSettings `json:"import,omitzero"`
	// Suspend stops imports. The last bundle stays in use.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// ModelSource is one place to import from.
// +kubebuilder:validation:XValidation:rule="[has(self.huggingFace), has(self.bucket), has(self.oci), has(self.volume)].exists_one(x, x)",message="set exactly one of huggingFace, bucket, oci and volume"
type ModelSource struct {
	// +optional
	HuggingFace *HuggingFaceSource `json:"huggingFace,omitempty"`
	// +optional
	Bucket *BucketSource `json:"bucket,omitempty"`
	// +optional
	OCI *OCISource `json:"oci,omitempty"`
	// Volume names a folder on a PersistentVolumeClaim. Only the import Job mounts it.
	// +optional
	Volume *Volume `json:"volume,omitempty"`
}

// HuggingFaceSource is a repository on the hub, or on its mirror.
type HuggingFaceSource struct {
	Checkpoint `json:",inline"`

	// SecretRef names a Secret whose key "token" is the hub's access token.
	// +optional
	SecretRef *Reference `json:"secretRef,omitempty"`
}

// Checkpoint is a repository on the hub at one revision.
type Checkpoint struct {
	// Repo is OWNER/NAME.
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)?$`
	Repo string `json:"repo"`
	// Revision is a branch, tag or commit. It is resolved at import.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:default=main
	// +optional
	Revision string `json:"revision,omitempty"`
}

// Parts are the checkpoints of a composed model.
type Parts struct {
	// Retriever is a ColBERT checkpoint. Another one has the knowledge indexed again.
	// +optional
	Retriever *Checkpoint `json:"retriever,omitempty"`
	// Linker is a SigLIP checkpoint, which matches a photo to titles and pictures.
	// +optional
	Linker *Checkpoint `json:"linker,omitempty"`
	// Guesser is a BLIP checkpoint for visual questions.
	// +optional
	Guesser *Checkpoint `json:"guesser,omitempty"`
	// Reader is a T5 checkpoint, which answers from passages.
	// +optional
	Reader *Checkpoint `json:"reader,omitempty"`
}

// Encoders identifies the parts of a model that an index depends on.
type Encoders struct {
	// Retriever is the digest of what encodes passages.
	Retriever string `json:"retriever"`
	// Linker is the digest of what links a photo to titles, if the model has that.
	// +optional
	Linker string `json:"linker,omitempty"`
}

// Bundle describes an imported model.
type Bundle struct {
	// Digest addresses the bundle in the store.
	Digest string `json:"digest"`

	Encoders `json:",inline"`

	// Architecture is the model's architecture.
	Architecture string `json:"architecture"`
	// Precision is that of its weights.
	Precision string `json:"precision"`
	// Size is in bytes.
	Size int64 `json:"size"`
	// Revision is that of the bucket or the OCI artifact that was read.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Inputs is a digest of what the import was asked for.
	Inputs string `json:"inputs"`
	// ImportedAt is when it was imported.
	ImportedAt metav1.Time `json:"importedAt"`
}

// UniRVQAModelStatus is the outcome of the import.
type UniRVQAModelStatus struct {
	Status `json:",inline"`
	// Bundle is the last successful import.
	// +optional
	Bundle *Bundle `json:"bundle,omitempty"`
}

// UniRVQAModel imports checkpoints and converts them to a bundle.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=vqamodel,categories=vqa
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name may have at most 63 characters"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Architecture",type=string,JSONPath=`.status.bundle.architecture`
// +kubebuilder:printcolumn:name="Precision",type=string,JSONPath=`.status.bundle.precision`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type UniRVQAModel struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec UniRVQAModelSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status UniRVQAModelStatus `json:"status,omitzero"`
}

// SharedStatus returns the part of the status that all kinds have.
func (m *UniRVQAModel) SharedStatus() *Status { return &m.Status.Status }

// Suspended reports whether reconciliation is stopped.
func (m *UniRVQAModel) Suspended() bool { return m.Spec.Suspend }

// UniRVQAModelList is a list of models.
// +kubebuilder:object:root=true
type UniRVQAModelList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []UniRVQAModel `json:"items"`
}
