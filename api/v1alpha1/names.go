package v1alpha1

// Labels and annotations on what the operator makes.
const (
	// ManagedByLabel has the value ManagedBy on every Deployment, Job and pod.
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedBy      = "unirvqa"
	// EndpointLabel names the Endpoint of a Deployment or of a pod that serves.
	EndpointLabel = "unirvqa.io/endpoint"
	// TrackLabel tells an Endpoint's two Deployments apart.
	TrackLabel     = "unirvqa.io/track"
	TrackServing   = "serving"
	TrackCandidate = "candidate"
	// JobLabel is "import", "check", "build" or "gate" on a Job and its pods, and
	// OwnerLabel names the object that the Job works for.
	JobLabel   = "unirvqa.io/job"
	OwnerLabel = "unirvqa.io/owner"
	// ModelAnnotation holds the digest of the model that a pod opens.
	ModelAnnotation = "unirvqa.io/model"
)

// ReconcileAnnotation asks for a reconciliation now, and for another try at
// whatever has failed. Any new value will do.
const ReconcileAnnotation = "unirvqa.io/reconcile-requested-at"

// CandidateSuffix follows an Endpoint's name in the name of the Deployment
// that tries a new model.
const CandidateSuffix = "-candidate"

// PodPort is where an Endpoint's pods listen.
const PodPort = 8080

// A Kubernetes caller needs QueryVerb on this subresource of an Endpoint.
const (
	QuerySubresource = "answer"
	QueryVerb        = "create"
)
