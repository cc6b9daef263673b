package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Reference names an object in the same namespace.
type Reference struct {
	// Name is the object's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// Volume names a folder on a PersistentVolumeClaim in the same namespace.
type Volume struct {
	// ClaimName is the claim's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	ClaimName string `json:"claimName"`
	// Path is a folder below the volume's root.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('/') && !self.matches('(^|/)[.][.](/|$)')",message="must be relative, with no '..'"
	// +optional
	Path string `json:"path,omitempty"`
}

// Resources are a container's requests and limits.
type Resources struct {
	// Requests are as in a container.
	// +kubebuilder:validation:MaxProperties=8
	// +kubebuilder:validation:XValidation:rule="self.all(k, type(self[k]) == int || size(self[k]) <= 24 && !self[k].matches('[eE][^i]'))",message="write each amount in at most 24 characters, with no exponent"
	// +optional
	Requests corev1.ResourceList `json:"requests,omitempty"`
	// Limits are as in a container.
	// +kubebuilder:validation:MaxProperties=8
	// +kubebuilder:validation:XValidation:rule="self.all(k, type(self[k]) == int || size(self[k]) <= 24 && !self[k].matches('[eE][^i]'))",message="write each amount in at most 24 characters, with no exponent"
	// +optional
	Limits corev1.ResourceList `json:"limits,omitempty"`
}

// PodSettings say where a pod runs and with what.
type PodSettings struct {
	// Resources replace the defaults, which fit the model, resource by resource.
	// +optional
	Resources Resources `json:"resources,omitzero"`
	// NodeSelector is as in a pod.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations are as in a pod.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// ServiceAccountName is the pod's account. Its API token is never mounted.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// Image replaces the image that the operator was installed with.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +optional
	Image string `json:"image,omitempty"`
}

// Compute is the settings of a pod that runs a model.
type Compute struct {
	// GPUs is the number of nvidia.com/gpu that each pod takes. With any, the pod tolerates that
	// taint, runs the installation's gpuImage, and uses CUDA or fails.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=16
	// +optional
	GPUs int32 `json:"gpus,omitempty"`

	PodSettings `json:",inline"`
}
