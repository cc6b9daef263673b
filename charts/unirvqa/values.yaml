# The image built from the Dockerfile. The operator, its Jobs and its pods all run it.
image: localhost/unirvqa:dev
# The image for pods and Jobs that have GPUs: the Dockerfile's cuda target.
gpuImage: ""
imagePullPolicy: IfNotPresent
# Names of Secrets. Each must exist in the operator's namespace and in every namespace that it serves.
imagePullSecrets: []

# The namespaces that the operator works in and has rights in. Empty means all.
namespaces: []

# For every pod and Job.
labels: {}
annotations: {}
proxy:
  http: ""
  https: ""
  # Added to the cluster's own names and the API server's address.
  noProxy: ""
# PEM certificates to trust besides the public ones.
caBundle: ""
# A mirror of the Hugging Face hub.
hubMirror: ""
# An OpenTelemetry collector for traces.
otlpEndpoint: ""
# The group of pods that write to a claim. Set it to 0 where the cluster assigns one, as OpenShift does.
fsGroup: 65532

# For the manager, the gateway and the store.
nodeSelector: {}
tolerations: []

manager:
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

gateway:
  replicas: 1
  # The address that status.url starts with. The default is the Service's.
  url: ""
  # A kubernetes.io/tls Secret in the operator's namespace. With one, the Service's port is 443.
  tlsSecret: ""
  # CIDRs of the proxies whose X-Forwarded-For is believed.
  trustedProxies: []
  serviceType: ClusterIP
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

store:
  # With neither a claim nor a bucket, the store keeps its files in an emptyDir.
  claimName: ""
  # An s3://, gs:// or azblob:// URL.
  bucket: ""
  # A Secret whose entries become the store's environment, and files in /etc/unirvqa-bucket.
  credentialsSecret: ""
  serviceAccountAnnotations: {}
  # For each namespace.
  quota: 50Gi
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
