package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types. Ready, Reconciling and Stalled follow kstatus: the last two
// are present only while they are true.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
	// ConditionUpToDate is false on an Endpoint that serves something other
	// than the newest model, knowledge and settings.
	ConditionUpToDate = "UpToDate"
)

// Reasons for conditions and events.
const (
	ReasonSucceeded        = "Succeeded"
	ReasonSuspended        = "Suspended"
	ReasonRetrying         = "Retrying"
	ReasonMissingReference = "MissingReference"
	ReasonInvalidReference = "InvalidReference"
	ReasonInvalidSource    = "InvalidSource"
	ReasonWaiting          = "WaitingForDependency"
	ReasonDependencyFailed = "DependencyFailed"
	ReasonNameTaken        = "NameTaken"
	ReasonNoGateway        = "GatewayUnavailable"
	ReasonStoreUnavailable = "StoreUnavailable"
	ReasonArtifactLost     = "ArtifactLost"

	ReasonImporting = "Importing"
	ReasonChecking  = "Checking"
	ReasonIndexing  = "Indexing"
	ReasonUnused    = "Unused"
	ReasonJobFailed = "JobFailed"

	ReasonServing      = "Serving"
	ReasonIdle         = "Idle"
	ReasonStarting     = "Starting"
	ReasonRollingOut   = "RollingOut"
	ReasonGating       = "Gating"
	ReasonGateFailed   = "GateFailed"
	ReasonOpening      = "Opening"
	ReasonOpenFailed   = "OpenFailed"
	ReasonCanary       = "Canary"
	ReasonCanaryFailed = "CanaryFailed"
	ReasonPromoted     = "Promoted"
	ReasonPinned       = "Pinned"
	ReasonUnknownPin   = "UnknownRelease"

	ReasonUnschedulable = "Unschedulable"
	ReasonOutOfMemory   = "OutOfMemory"
	ReasonCrashLoop     = "CrashLoop"
	ReasonCannotStart   = "CannotStart"
)

// Status is the part of a status that the three kinds share.
type Status struct {
	// ObservedGeneration is the generation that the conditions describe.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// LastHandledReconcileAt is the last value of the annotation
	// unirvqa.io/reconcile-requested-at that was acted on.
	// +optional
	LastHandledReconcileAt string `json:"lastHandledReconcileAt,omitempty"`
	// Conditions are Ready, Reconciling and Stalled, as in kstatus, and for an Endpoint UpToDate.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
