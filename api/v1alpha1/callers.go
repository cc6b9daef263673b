package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Auth adds ways to call an Endpoint. A Kubernetes token whose RBAC allows
// "create" on endpoints/answer is always accepted.
type Auth struct {
	// APIKeySecretRef names a Secret in which every value is an API key, up to 1,000. It is read
	// every 15 s.
	// +optional
	APIKeySecretRef *Reference `json:"apiKeySecretRef,omitempty"`
	// +optional
	OIDC *OIDC `json:"oidc,omitempty"`
	// Anonymous lets in whoever can reach the gateway.
	// +optional
	Anonymous bool `json:"anonymous,omitempty"`
}

// OIDC accepts the tokens of one issuer.
type OIDC struct {
	// Issuer is the issuer's https URL, as its tokens give it.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^https://[^\s?#@]+$`
	Issuer string `json:"issuer"`
	// Audience is what a token must be meant for.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Audience string `json:"audience"`
	// RequiredClaims are claims that a token must have, each with the given value.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	RequiredClaims map[string]string `json:"requiredClaims,omitempty"`
}

// Traffic holds the limits that each gateway applies to one Endpoint.
type Traffic struct {
	// HoldTimeout is how long a request waits for a pod.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('10m')",message="must be a duration from 1s to 10m"
	// +kubebuilder:default="2m"
	// +optional
	HoldTimeout metav1.Duration `json:"holdTimeout,omitzero"`
	// MaxQueuedRequests bounds the number of held and running requests.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4096
	// +kubebuilder:default=256
	// +optional
	MaxQueuedRequests int32 `json:"maxQueuedRequests,omitempty"`
	// MaxQueuedBytes bounds the bodies of held and running requests.
	// +kubebuilder:validation:Minimum=1048576
	// +kubebuilder:validation:Maximum=1073741824
	// +kubebuilder:default=134217728
	// +optional
	MaxQueuedBytes int64 `json:"maxQueuedBytes,omitempty"`
	// CORSOrigins are the origins that may call from a browser. "*" stands for any.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=300
	// +kubebuilder:validation:items:Pattern=`^(\*|[a-z][a-z0-9+.-]*://[^\s/*]+)$`
	// +listType=set
	// +optional
	CORSOrigins []string `json:"corsOrigins,omitempty"`
	// RateLimit applies to each caller.
	// +optional
	RateLimit *RateLimit `json:"rateLimit,omitempty"`
}

// RateLimit is a token bucket.
type RateLimit struct {
	// RequestsPerMinute is the steady rate.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	RequestsPerMinute int32 `json:"requestsPerMinute"`
	// Burst is the number of requests that may come at once.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +kubebuilder:default=10
	// +optional
	Burst int32 `json:"burst,omitempty"`
}

// APIKey lets the gateway check a key without the right to read Secrets.
type APIKey struct {
	// Name is the key's name in its Secret.
	Name string `json:"name"`
	// Digest is keyed by the installation's secret, so a reader cannot test guesses.
	Digest string `json:"digest"`
}
