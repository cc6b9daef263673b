# Code generated from charts/unirvqa by `go generate ./...`. DO NOT EDIT.
apiVersion: v1
kind: Namespace
metadata:
  name: unirvqa-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: endpoints.unirvqa.io
spec:
  group: unirvqa.io
  names:
    categories:
    - vqa
    kind: Endpoint
    listKind: EndpointList
    plural: endpoints
    shortNames:
    - vqaep
    singular: endpoint
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.readyReplicas
      name: Pods
      type: integer
    - jsonPath: .status.serving.id
      name: Release
      type: string
    - jsonPath: .status.conditions[?(@.type=="UpToDate")].status
      name: Up-to-date
      type: string
    - jsonPath: .status.conditions[?(@.type=="UpToDate")].reason
      name: Rollout
      type: string
    - jsonPath: .status.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Endpoint answers questions about photos from a model and knowledge
          bases.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: EndpointSpec says what to serve, to whom, and how changes
              are released.
            properties:
              auth:
                description: |-
                  Auth adds ways to call the Endpoint. A Kubernetes token whose RBAC allows "create" on
                  endpoints/answer is always accepted.
                properties:
                  anonymous:
                    description: Anonymous lets in whoever can reach the gateway.
                    type: boolean
                  apiKeySecretRef:
                    description: |-
                      APIKeySecretRef names a Secret in which every value is an API key, up to 1,000. It is read
                      every 15 s.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  oidc:
                    description: OIDC accepts the tokens of one issuer.
                    properties:
                      audience:
                        description: Audience is what a token must be meant for.
                        maxLength: 512
                        minLength: 1
                        type: string
                      issuer:
                        description: Issuer is the issuer's https URL, as its tokens
                          give it.
                        maxLength: 512
                        pattern: ^https://[^\s?#@]+$
                        type: string
                      requiredClaims:
                        additionalProperties:
                          type: string
                        description: RequiredClaims are claims that a token must have,
                          each with the given value.
                        maxProperties: 16
                        type: object
                    required:
                    - audience
                    - issuer
                    type: object
                type: object
              cache:
                description: |-
                  Cache keeps the model and indexes on a claim between starts. All the pods mount it, so
                  across nodes it must be ReadWriteMany.
                properties:
                  claimName:
                    description: ClaimName is the claim's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  path:
                    description: Path is a folder below the volume's root.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: must be relative, with no '..'
                      rule: '!self.startsWith(''/'') && !self.matches(''(^|/)[.][.](/|$)'')'
                required:
                - claimName
                type: object
              canary:
                description: Canary gives a new model a share of the traffic before
                  it gets all of it.
                properties:
                  duration:
                    default: 5m
                    description: Duration is the least time that the canary runs.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 1s
                      rule: duration(self) >= duration('1s')
                  maxErrorRate:
                    description: |-
                      MaxErrorRate is the largest share of its requests that may fail, by default none. Callers'
                      mistakes are not counted.
                    maximum: 1
                    minimum: 0
                    type: number
                  maxLatencyRatio:
                    default: 2
                    description: MaxLatencyRatio bounds its 95th percentile of latency
                      over the serving release's.
                    minimum: 1
                    type: number
                  minRequests:
                    default: 20
                    description: MinRequests is the number of requests that a verdict
                      needs.
                    format: int32
                    maximum: 1000000000
                    minimum: 1
                    type: integer
                  percent:
                    default: 10
                    description: Percent is the new model's share of requests. One
                      pod takes them.
                    format: int32
                    maximum: 50
                    minimum: 1
                    type: integer
                type: object
              gate:
                description: Gate holds back a release that does badly on golden questions.
                properties:
                  bucket:
                    description: BucketSource is a folder, or one object, of a bucket
                      or an Azure container.
                    properties:
                      bucketName:
                        description: BucketName is the bucket's or the container's
                          name.
                        maxLength: 222
                        pattern: ^\$?\w[\w.-]*$
                        type: string
                      endpoint:
                        description: Endpoint is a URL or a host. The default is the
                          provider's own.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be a URL or a host, with any credentials in
                            secretRef
                          rule: self.matches('^[^@?#]+$')
                      insecure:
                        description: Insecure reaches an endpoint that has no scheme
                          by plain HTTP.
                        type: boolean
                      prefix:
                        description: Prefix is the folder, or the object's key.
                        maxLength: 1024
                        type: string
                      provider:
                        default: generic
                        description: 'Provider is the kind of service: generic stands
                          for any S3 server.'
                        enum:
                        - generic
                        - aws
                        - gcp
                        - azure
                        type: string
                      region:
                        description: Region is the S3 region. By default it is found
                          out.
                        maxLength: 64
                        type: string
                      secretRef:
                        description: |-
                          SecretRef names a Secret with accesskey and secretkey, serviceaccount,
                          accountKey or sasKey.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      workloadIdentity:
                        description: |-
                          WorkloadIdentity uses the identity that the cloud gives the pod's service account. With
                          neither this nor secretRef, the bucket is read anonymously.
                        type: boolean
                    required:
                    - bucketName
                    type: object
                    x-kubernetes-validations:
                    - message: set at most one of secretRef and workloadIdentity
                      rule: '!has(self.secretRef) || !has(self.workloadIdentity) ||
                        !self.workloadIdentity'
                    - message: an Azure container needs an endpoint
                      rule: self.provider != 'azure' || has(self.endpoint)
                  configMap:
                    description: ConfigMap names a ConfigMap, which holds 1 MiB. Each
                      key of data and binaryData is a file.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  exclude:
                    description: Exclude leaves out the files that match.
                    items:
                      maxLength: 256
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  git:
                    description: GitSource is a repository at a branch, a tag, a commit,
                      or else its default branch.
                    properties:
                      branch:
                        description: Branch is the branch to follow.
                        maxLength: 256
                        type: string
                      commit:
                        description: Commit is a whole hash. Branch may say where
                          to look for it.
                        pattern: ^[0-9a-fA-F]{40}$
                        type: string
                      paths:
                        description: Paths narrows the repository. A plain name counts
                          from its root.
                        items:
                          maxLength: 256
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      secretRef:
                        description: |-
                          SecretRef names a Secret with username and password, bearerToken, or
                          identity and known_hosts.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      tag:
                        description: Tag is the tag to read.
                        maxLength: 256
                        type: string
                      url:
                        description: URL is the repository's address.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be https://, http://, ssh:// or USER@HOST:PATH,
                            with any credentials in secretRef
                          rule: self.matches('^(https?://[^/@]+(/|$)|ssh://([^/@:]+@)?[^/@]+/|[^/@:]+@[^/@:]+:)')
                    required:
                    - url
                    type: object
                    x-kubernetes-validations:
                    - message: a tag cannot be given with a branch or a commit
                      rule: '!has(self.tag) || !has(self.branch) && !has(self.commit)'
                  http:
                    description: HTTPSource is one file, or a tar or zip archive.
                    properties:
                      digest:
                        description: Digest pins the content, as in sha256:HEX.
                        pattern: ^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$
                        type: string
                      secretRef:
                        description: SecretRef names a Secret with username and password,
                          or bearerToken.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      url:
                        description: URL is the file's address.
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: must be https:// or http://, with any credentials
                            in secretRef
                          rule: self.matches('^https?://[^/@?#]+([/?#]|$)')
                    required:
                    - url
                    type: object
                  include:
                    description: Include keeps only the files that match. The patterns
                      are those of .gitignore.
                    items:
                      maxLength: 256
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  inline:
                    description: Inline holds the files themselves.
                    items:
                      description: InlineFile is a text file written in the manifest.
                      properties:
                        name:
                          description: Name is the file's name. Its extension gives
                            the format, as in cat.md.
                          maxLength: 200
                          pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*$
                          type: string
                        text:
                          description: Text is the file's content.
                          type: string
                      required:
                      - name
                      - text
                      type: object
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  maxDrop:
                    description: |-
                      MaxDrop is the most that the score may fall below the serving release's.
                      By default it may not fall.
                    maximum: 1
                    minimum: 0
                    type: number
                  metric:
                    default: exactMatch
                    description: Metric is the score that is judged.
                    enum:
                    - exactMatch
                    - vqaScore
                    - tokenF1
                    type: string
                  minScore:
                    description: MinScore is the floor, as a share from 0 to 1.
                    maximum: 1
                    minimum: 0
                    type: number
                  oci:
                    description: OCISource is an artifact in a registry, at a digest,
                      a tag, or else "latest".
                    properties:
                      digest:
                        description: Digest is an algorithm and a hash, as in sha256:HEX.
                        pattern: ^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$
                        type: string
                      insecure:
                        description: Insecure uses plain HTTP.
                        type: boolean
                      secretRef:
                        description: SecretRef names a Secret with .dockerconfigjson,
                          or username and password.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      tag:
                        description: Tag is the tag to follow.
                        pattern: ^\w[\w.-]{0,127}$
                        type: string
                      url:
                        description: URL is the artifact's address.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be oci://HOST/REPOSITORY, with the tag, digest
                            and credentials given apart
                          rule: self.matches('^oci://[^/@]+/[a-z0-9._/-]+$')
                    required:
                    - url
                    type: object
                  questions:
                    default: questions.jsonl
                    description: Questions is the path of the file of questions, in
                      the format of `unirvqa eval`.
                    maxLength: 200
                    pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)*$
                    type: string
                  volume:
                    description: Volume names a folder on a PersistentVolumeClaim
                      in the same namespace.
                    properties:
                      claimName:
                        description: ClaimName is the claim's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      path:
                        description: Path is a folder below the volume's root.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be relative, with no '..'
                          rule: '!self.startsWith(''/'') && !self.matches(''(^|/)[.][.](/|$)'')'
                    required:
                    - claimName
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one of inline, configMap, git, bucket, http,
                    oci and volume
                  rule: '[has(self.inline), has(self.configMap), has(self.git), has(self.bucket),
                    has(self.http), has(self.oci), has(self.volume)].exists_one(x,
                    x)'
              knowledgeBaseRefs:
                description: KnowledgeBaseRefs are searched together. With none, the
                  model guesses.
                items:
                  description: Reference names an object in the same namespace.
                  properties:
                    name:
                      description: Name is the object's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              modelRef:
                description: ModelRef names the UniRVQAModel that answers.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              pod:
                description: Pod holds the settings of the pods that serve, and of
                  the gate's Job.
                properties:
                  gpus:
                    description: |-
                      GPUs is the number of nvidia.com/gpu that each pod takes. With any, the pod tolerates that
                      taint, runs the installation's gpuImage, and uses CUDA or fails.
                    format: int32
                    maximum: 16
                    minimum: 0
                    type: integer
                  image:
                    description: Image replaces the image that the operator was installed
                      with.
                    maxLength: 512
                    pattern: ^\S+$
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector is as in a pod.
                    maxProperties: 32
                    type: object
                  resources:
                    description: Resources replace the defaults, which fit the model,
                      resource by resource.
                    properties:
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: Limits are as in a container.
                        maxProperties: 8
                        type: object
                        x-kubernetes-validations:
                        - message: write each amount in at most 24 characters, with
                            no exponent
                          rule: self.all(k, type(self[k]) == int || size(self[k])
                            <= 24 && !self[k].matches('[eE][^i]'))
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: Requests are as in a container.
                        maxProperties: 8
                        type: object
                        x-kubernetes-validations:
                        - message: write each amount in at most 24 characters, with
                            no exponent
                          rule: self.all(k, type(self[k]) == int || size(self[k])
                            <= 24 && !self[k].matches('[eE][^i]'))
                    type: object
                  serviceAccountName:
                    description: ServiceAccountName is the pod's account. Its API
                      token is never mounted.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  tolerations:
                    description: Tolerations are as in a pod.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              release:
                description: Release pins the Endpoint to a release that status.history
                  lists.
                maxLength: 80
                type: string
              retrieval:
                default: {}
                description: Retrieval says when and how much to retrieve, and when
                  to decline an answer.
                properties:
                  groundedOnly:
                    description: |-
                      GroundedOnly declines an answer that no passage gave. A request may turn
                      it on, and may not turn it off.
                    type: boolean
                  minConfidence:
                    description: |-
                      MinConfidence declines an answer of less confidence. A request may raise
                      it, and may not lower it.
                    maximum: 1
                    minimum: 0
                    type: number
                  mode:
                    default: Adaptive
                    description: |-
                      Mode says when to retrieve: Adaptive does so when the model is unsure of its guess. A
                      request may choose another mode.
                    enum:
                    - Adaptive
                    - Always
                    - Never
                    type: string
                  threshold:
                    description: |-
                      Threshold is the confidence at which Adaptive keeps a guess without
                      retrieving. The default is the model's own.
                    maximum: 1
                    minimum: 0
                    type: number
                  topK:
                    default: 5
                    description: TopK is the number of passages to retrieve.
                    format: int32
                    maximum: 50
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: groundedOnly with the mode Never could give no answer
                  rule: '!has(self.groundedOnly) || !self.groundedOnly || !has(self.mode)
                    || self.mode != ''Never'''
              scaling:
                default: {}
                description: Scaling bounds the number of pods, which itself lives
                  on the Deployment.
                properties:
                  autoscaler:
                    default: Builtin
                    description: |-
                      Autoscaler says who scales. External leaves all but waking from zero to an HPA or KEDA,
                      aimed at the Deployment that has the Endpoint's name.
                    enum:
                    - Builtin
                    - External
                    type: string
                  idleTimeout:
                    default: 5m
                    description: IdleTimeout is how long the last pod stays with no
                      request.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 1s
                      rule: duration(self) >= duration('1s')
                  maxReplicas:
                    default: 10
                    description: MaxReplicas is the most pods.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  minReplicas:
                    description: MinReplicas is the fewest pods. At 0, an idle Endpoint
                      has none.
                    format: int32
                    minimum: 0
                    type: integer
                  target:
                    default: 2
                    description: |-
                      Target is the number of held and running requests to aim at for each pod. A pod runs four at
                      once.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  window:
                    default: 1m
                    description: |-
                      Window is the time over which load is averaged. A tenth of it is the
                      panic window, which only scales up.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 6s to 1h
                      rule: duration(self) >= duration('6s') && duration(self) <=
                        duration('1h')
                type: object
                x-kubernetes-validations:
                - message: minReplicas may not exceed maxReplicas
                  rule: '!has(self.minReplicas) || self.minReplicas <= self.maxReplicas'
              suspend:
                description: |-
                  Suspend stops releases. The serving one goes on answering and scaling, and API keys still
                  follow their Secret.
                type: boolean
              traffic:
                default: {}
                description: Traffic holds the limits that each gateway applies to
                  one Endpoint.
                properties:
                  corsOrigins:
                    description: CORSOrigins are the origins that may call from a
                      browser. "*" stands for any.
                    items:
                      maxLength: 300
                      pattern: ^(\*|[a-z][a-z0-9+.-]*://[^\s/*]+)$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: set
                  holdTimeout:
                    default: 2m
                    description: HoldTimeout is how long a request waits for a pod.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 10m
                      rule: duration(self) >= duration('1s') && duration(self) <=
                        duration('10m')
                  maxQueuedBytes:
                    default: 134217728
                    description: MaxQueuedBytes bounds the bodies of held and running
                      requests.
                    format: int64
                    maximum: 1073741824
                    minimum: 1048576
                    type: integer
                  maxQueuedRequests:
                    default: 256
                    description: MaxQueuedRequests bounds the number of held and running
                      requests.
                    format: int32
                    maximum: 4096
                    minimum: 1
                    type: integer
                  rateLimit:
                    description: RateLimit applies to each caller.
                    properties:
                      burst:
                        default: 10
                        description: Burst is the number of requests that may come
                          at once.
                        format: int32
                        maximum: 1000000000
                        minimum: 1
                        type: integer
                      requestsPerMinute:
                        description: RequestsPerMinute is the steady rate.
                        format: int32
                        maximum: 1000000000
                        minimum: 1
                        type: integer
                    required:
                    - requestsPerMinute
                    type: object
                type: object
            required:
            - modelRef
            type: object
            x-kubernetes-validations:
            - message: retrieval.groundedOnly needs knowledgeBaseRefs
              rule: '!has(self.retrieval) || !has(self.retrieval.groundedOnly) ||
                !self.retrieval.groundedOnly || has(self.knowledgeBaseRefs) && size(self.knowledgeBaseRefs)
                > 0'
          status:
            default:
              observedGeneration: -1
            description: EndpointStatus names what the gateway serves.
            properties:
              apiKeys:
                description: APIKeys holds keyed digests of the accepted API keys.
                items:
                  description: APIKey lets the gateway check a key without the right
                    to read Secrets.
                  properties:
                    digest:
                      description: Digest is keyed by the installation's secret, so
                        a reader cannot test guesses.
                      type: string
                    name:
                      description: Name is the key's name in its Secret.
                      type: string
                  required:
                  - digest
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              canaryPercent:
                description: CanaryPercent is the share of requests that go to the
                  candidate.
                format: int32
                type: integer
              candidate:
                description: Candidate is the release that has passed the gate, and
                  is being opened or tried as a canary.
                properties:
                  generations:
                    description: Generations has an index for each knowledge base.
                    items:
                      description: Generation is one knowledge base's index in a release.
                      properties:
                        digest:
                          description: Digest addresses the index in the store.
                          type: string
                        knowledgeBase:
                          description: KnowledgeBase is the name of the KnowledgeBase.
                          type: string
                      required:
                      - digest
                      - knowledgeBase
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: ID is a digest of the rest. Answers carry it as "release".
                    type: string
                  model:
                    description: Model addresses the bundle in the store.
                    type: string
                  modelSize:
                    description: ModelSize is in bytes. It sets the pods' default
                      memory.
                    format: int64
                    type: integer
                  retrieval:
                    description: Retrieval is the settings that the release answers
                      with.
                    properties:
                      groundedOnly:
                        description: |-
                          GroundedOnly declines an answer that no passage gave. A request may turn
                          it on, and may not turn it off.
                        type: boolean
                      minConfidence:
                        description: |-
                          MinConfidence declines an answer of less confidence. A request may raise
                          it, and may not lower it.
                        maximum: 1
                        minimum: 0
                        type: number
                      mode:
                        default: Adaptive
                        description: |-
                          Mode says when to retrieve: Adaptive does so when the model is unsure of its guess. A
                          request may choose another mode.
                        enum:
                        - Adaptive
                        - Always
                        - Never
                        type: string
                      threshold:
                        description: |-
                          Threshold is the confidence at which Adaptive keeps a guess without
                          retrieving. The default is the model's own.
                        maximum: 1
                        minimum: 0
                        type: number
                      topK:
                        default: 5
                        description: TopK is the number of passages to retrieve.
                        format: int32
                        maximum: 50
                        minimum: 1
                        type: integer
                    type: object
                    x-kubernetes-validations:
                    - message: groundedOnly with the mode Never could give no answer
                      rule: '!has(self.groundedOnly) || !self.groundedOnly || !has(self.mode)
                        || self.mode != ''Never'''
                required:
                - id
                - model
                - modelSize
                - retrieval
                type: object
              conditions:
                description: Conditions are Ready, Reconciling and Stalled, as in
                  kstatus, and for an Endpoint UpToDate.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              history:
                description: History lists the releases that have served, newest first.
                items:
                  description: PastRelease is a release that has served.
                  properties:
                    generations:
                      description: Generations has an index for each knowledge base.
                      items:
                        description: Generation is one knowledge base's index in a
                          release.
                        properties:
                          digest:
                            description: Digest addresses the index in the store.
                            type: string
                          knowledgeBase:
                            description: KnowledgeBase is the name of the KnowledgeBase.
                            type: string
                        required:
                        - digest
                        - knowledgeBase
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    id:
                      description: ID is a digest of the rest. Answers carry it as
                        "release".
                      type: string
                    model:
                      description: Model addresses the bundle in the store.
                      type: string
                    modelSize:
                      description: ModelSize is in bytes. It sets the pods' default
                        memory.
                      format: int64
                      type: integer
                    promotedAt:
                      description: PromotedAt is when it began to serve.
                      format: date-time
                      type: string
                    retrieval:
                      description: Retrieval is the settings that the release answers
                        with.
                      properties:
                        groundedOnly:
                          description: |-
                            GroundedOnly declines an answer that no passage gave. A request may turn
                            it on, and may not turn it off.
                          type: boolean
                        minConfidence:
                          description: |-
                            MinConfidence declines an answer of less confidence. A request may raise
                            it, and may not lower it.
                          maximum: 1
                          minimum: 0
                          type: number
                        mode:
                          default: Adaptive
                          description: |-
                            Mode says when to retrieve: Adaptive does so when the model is unsure of its guess. A
                            request may choose another mode.
                          enum:
                          - Adaptive
                          - Always
                          - Never
                          type: string
                        threshold:
                          description: |-
                            Threshold is the confidence at which Adaptive keeps a guess without
                            retrieving. The default is the model's own.
                          maximum: 1
                          minimum: 0
                          type: number
                        topK:
                          default: 5
                          description: TopK is the number of passages to retrieve.
                          format: int32
                          maximum: 50
                          minimum: 1
                          type: integer
                      type: object
                      x-kubernetes-validations:
                      - message: groundedOnly with the mode Never could give no answer
                        rule: '!has(self.groundedOnly) || !self.groundedOnly || !has(self.mode)
                          || self.mode != ''Never'''
                    score:
                      description: Score is the release's score at the gate, if it
                        went through one.
                      type: number
                    scoredOn:
                      description: ScoredOn is a digest of the questions and the metric.
                      type: string
                  required:
                  - id
                  - model
                  - modelSize
                  - promotedAt
                  - retrieval
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the last value of the annotation
                  unirvqa.io/reconcile-requested-at that was acted on.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                type: integer
              previous:
                description: Previous is what the old pods answer from while a new
                  model rolls out.
                properties:
                  generations:
                    description: Generations has an index for each knowledge base.
                    items:
                      description: Generation is one knowledge base's index in a release.
                      properties:
                        digest:
                          description: Digest addresses the index in the store.
                          type: string
                        knowledgeBase:
                          description: KnowledgeBase is the name of the KnowledgeBase.
                          type: string
                      required:
                      - digest
                      - knowledgeBase
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: ID is a digest of the rest. Answers carry it as "release".
                    type: string
                  model:
                    description: Model addresses the bundle in the store.
                    type: string
                  modelSize:
                    description: ModelSize is in bytes. It sets the pods' default
                      memory.
                    format: int64
                    type: integer
                  retrieval:
                    description: Retrieval is the settings that the release answers
                      with.
                    properties:
                      groundedOnly:
                        description: |-
                          GroundedOnly declines an answer that no passage gave. A request may turn
                          it on, and may not turn it off.
                        type: boolean
                      minConfidence:
                        description: |-
                          MinConfidence declines an answer of less confidence. A request may raise
                          it, and may not lower it.
                        maximum: 1
                        minimum: 0
                        type: number
                      mode:
                        default: Adaptive
                        description: |-
                          Mode says when to retrieve: Adaptive does so when the model is unsure of its guess. A
                          request may choose another mode.
                        enum:
                        - Adaptive
                        - Always
                        - Never
                        type: string
                      threshold:
                        description: |-
                          Threshold is the confidence at which Adaptive keeps a guess without
                          retrieving. The default is the model's own.
                        maximum: 1
                        minimum: 0
                        type: number
                      topK:
                        default: 5
                        description: TopK is the number of passages to retrieve.
                        format: int32
                        maximum: 50
                        minimum: 1
                        type: integer
                    type: object
                    x-kubernetes-validations:
                    - message: groundedOnly with the mode Never could give no answer
                      rule: '!has(self.groundedOnly) || !self.groundedOnly || !has(self.mode)
                        || self.mode != ''Never'''
                required:
                - id
                - model
                - modelSize
                - retrieval
                type: object
              readyReplicas:
                description: ReadyReplicas is the number of pods that have their model
                  open.
                format: int32
                type: integer
              serving:
                description: Serving is the release that answers.
                properties:
                  generations:
                    description: Generations has an index for each knowledge base.
                    items:
                      description: Generation is one knowledge base's index in a release.
                      properties:
                        digest:
                          description: Digest addresses the index in the store.
                          type: string
                        knowledgeBase:
                          description: KnowledgeBase is the name of the KnowledgeBase.
                          type: string
                      required:
                      - digest
                      - knowledgeBase
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: ID is a digest of the rest. Answers carry it as "release".
                    type: string
                  model:
                    description: Model addresses the bundle in the store.
                    type: string
                  modelSize:
                    description: ModelSize is in bytes. It sets the pods' default
                      memory.
                    format: int64
                    type: integer
                  retrieval:
                    description: Retrieval is the settings that the release answers
                      with.
                    properties:
                      groundedOnly:
                        description: |-
                          GroundedOnly declines an answer that no passage gave. A request may turn
                          it on, and may not turn it off.
                        type: boolean
                      minConfidence:
                        description: |-
                          MinConfidence declines an answer of less confidence. A request may raise
                          it, and may not lower it.
                        maximum: 1
                        minimum: 0
                        type: number
                      mode:
                        default: Adaptive
                        description: |-
                          Mode says when to retrieve: Adaptive does so when the model is unsure of its guess. A
                          request may choose another mode.
                        enum:
                        - Adaptive
                        - Always
                        - Never
                        type: string
                      threshold:
                        description: |-
                          Threshold is the confidence at which Adaptive keeps a guess without
                          retrieving. The default is the model's own.
                        maximum: 1
                        minimum: 0
                        type: number
                      topK:
                        default: 5
                        description: TopK is the number of passages to retrieve.
                        format: int32
                        maximum: 50
                        minimum: 1
                        type: integer
                    type: object
                    x-kubernetes-validations:
                    - message: groundedOnly with the mode Never could give no answer
                      rule: '!has(self.groundedOnly) || !self.groundedOnly || !has(self.mode)
                        || self.mode != ''Never'''
                required:
                - id
                - model
                - modelSize
                - retrieval
                type: object
              trial:
                description: Trial records the checks on the newest release that is
                  not serving.
                properties:
                  canaryStartedAt:
                    description: CanaryStartedAt is when the candidate first got traffic.
                    format: date-time
                    type: string
                  gate:
                    description: Gate is what the gate's Job measured.
                    properties:
                      questions:
                        description: Questions is the number of questions asked.
                        format: int64
                        type: integer
                      score:
                        description: Score is the release's score.
                        type: number
                      scoredOn:
                        description: ScoredOn is a digest of the questions and the
                          metric.
                        type: string
                      servingScore:
                        description: ServingScore is the serving release's score on
                          the same questions.
                        type: number
                      worse:
                        description: Worse lists the first questions that got worse.
                        items:
                          description: Regression is a golden question that a candidate
                            does worse on.
                          properties:
                            id:
                              description: ID is the question's id.
                              type: string
                            now:
                              description: Now is the candidate's answer.
                              type: string
                            question:
                              description: Question is the question's text.
                              type: string
                            was:
                              description: Was is the serving release's answer.
                              type: string
                          required:
                          - question
                          type: object
                        maxItems: 20
                        type: array
                        x-kubernetes-list-type: atomic
                      worseCount:
                        description: |-
                          WorseCount is the number of questions that got worse, or with no serving release, that were
                          answered wrongly.
                        format: int64
                        type: integer
                    required:
                    - questions
                    - score
                    - scoredOn
                    type: object
                  release:
                    description: Release is the release on trial.
                    properties:
                      generations:
                        description: Generations has an index for each knowledge base.
                        items:
                          description: Generation is one knowledge base's index in
                            a release.
                          properties:
                            digest:
                              description: Digest addresses the index in the store.
                              type: string
                            knowledgeBase:
                              description: KnowledgeBase is the name of the KnowledgeBase.
                              type: string
                          required:
                          - digest
                          - knowledgeBase
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      id:
                        description: ID is a digest of the rest. Answers carry it
                          as "release".
                        type: string
                      model:
                        description: Model addresses the bundle in the store.
                        type: string
                      modelSize:
                        description: ModelSize is in bytes. It sets the pods' default
                          memory.
                        format: int64
                        type: integer
                      retrieval:
                        description: Retrieval is the settings that the release answers
                          with.
                        properties:
                          groundedOnly:
                            description: |-
                              GroundedOnly declines an answer that no passage gave. A request may turn
                              it on, and may not turn it off.
                            type: boolean
                          minConfidence:
                            description: |-
                              MinConfidence declines an answer of less confidence. A request may raise
                              it, and may not lower it.
                            maximum: 1
                            minimum: 0
                            type: number
                          mode:
                            default: Adaptive
                            description: |-
                              Mode says when to retrieve: Adaptive does so when the model is unsure of its guess. A
                              request may choose another mode.
                            enum:
                            - Adaptive
                            - Always
                            - Never
                            type: string
                          threshold:
                            description: |-
                              Threshold is the confidence at which Adaptive keeps a guess without
                              retrieving. The default is the model's own.
                            maximum: 1
                            minimum: 0
                            type: number
                          topK:
                            default: 5
                            description: TopK is the number of passages to retrieve.
                            format: int32
                            maximum: 50
                            minimum: 1
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: groundedOnly with the mode Never could give no
                            answer
                          rule: '!has(self.groundedOnly) || !self.groundedOnly ||
                            !has(self.mode) || self.mode != ''Never'''
                    required:
                    - id
                    - model
                    - modelSize
                    - retrieval
                    type: object
                  terms:
                    description: |-
                      Terms is a digest of the settings that the canary ran under. It runs
                      again when they change.
                    type: string
                  withdrawn:
                    description: Withdrawn says why the canary was stopped.
                    type: string
                required:
                - release
                type: object
              url:
                description: URL is the Endpoint's address on the gateway.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 63 characters
          rule: self.metadata.name.size() <= 63
        - message: the name may not end in -candidate, which is kept for the Deployment
            that tries a new model
          rule: '!self.metadata.name.endsWith(''-candidate'')'
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: knowledgebases.unirvqa.io
spec:
  group: unirvqa.io
  names:
    categories:
    - vqa
    kind: KnowledgeBase
    listKind: KnowledgeBaseList
    plural: knowledgebases
    shortNames:
    - vqakb
    singular: knowledgebase
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.indexes[0].documents
      name: Documents
      type: integer
    - jsonPath: .status.indexes[0].passages
      name: Passages
      type: integer
    - jsonPath: .status.indexes[0].builtAt
      name: Built
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: KnowledgeBase keeps an index of its sources for each model that
          uses it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: KnowledgeBaseSpec lists the sources to index.
            properties:
              build:
                description: Build holds the settings of the pods that check and build.
                properties:
                  gpus:
                    description: |-
                      GPUs is the number of nvidia.com/gpu that each pod takes. With any, the pod tolerates that
                      taint, runs the installation's gpuImage, and uses CUDA or fails.
                    format: int32
                    maximum: 16
                    minimum: 0
                    type: integer
                  image:
                    description: Image replaces the image that the operator was installed
                      with.
                    maxLength: 512
                    pattern: ^\S+$
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector is as in a pod.
                    maxProperties: 32
                    type: object
                  resources:
                    description: Resources replace the defaults, which fit the model,
                      resource by resource.
                    properties:
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: Limits are as in a container.
                        maxProperties: 8
                        type: object
                        x-kubernetes-validations:
                        - message: write each amount in at most 24 characters, with
                            no exponent
                          rule: self.all(k, type(self[k]) == int || size(self[k])
                            <= 24 && !self[k].matches('[eE][^i]'))
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: Requests are as in a container.
                        maxProperties: 8
                        type: object
                        x-kubernetes-validations:
                        - message: write each amount in at most 24 characters, with
                            no exponent
                          rule: self.all(k, type(self[k]) == int || size(self[k])
                            <= 24 && !self[k].matches('[eE][^i]'))
                    type: object
                  serviceAccountName:
                    description: ServiceAccountName is the pod's account. Its API
                      token is never mounted.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  shards:
                    description: |-
                      Shards is the number of pods that share the encoding of a large change.
                      None waits for another, so there may be fewer GPUs than shards.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  tolerations:
                    description: Tolerations are as in a pod.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              interval:
                default: 5m
                description: |-
                  Interval is the time between checks of the sources and the stored
                  indexes. Inline, ConfigMap and Flux sources are watched.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 10s
                  rule: duration(self) >= duration('10s')
              modelRef:
                description: |-
                  ModelRef names a model to index for before any Endpoint asks. Endpoints' models are indexed
                  for anyway.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              sources:
                description: Sources are where the knowledge comes from.
                items:
                  description: Source is a named set of files, and how to read them.
                  properties:
                    allowEmpty:
                      description: AllowEmpty lets a source that had knowledge have
                        none.
                      type: boolean
                    bucket:
                      description: BucketSource is a folder, or one object, of a bucket
                        or an Azure container.
                      properties:
                        bucketName:
                          description: BucketName is the bucket's or the container's
                            name.
                          maxLength: 222
                          pattern: ^\$?\w[\w.-]*$
                          type: string
                        endpoint:
                          description: Endpoint is a URL or a host. The default is
                            the provider's own.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL or a host, with any credentials
                              in secretRef
                            rule: self.matches('^[^@?#]+$')
                        insecure:
                          description: Insecure reaches an endpoint that has no scheme
                            by plain HTTP.
                          type: boolean
                        prefix:
                          description: Prefix is the folder, or the object's key.
                          maxLength: 1024
                          type: string
                        provider:
                          default: generic
                          description: 'Provider is the kind of service: generic stands
                            for any S3 server.'
                          enum:
                          - generic
                          - aws
                          - gcp
                          - azure
                          type: string
                        region:
                          description: Region is the S3 region. By default it is found
                            out.
                          maxLength: 64
                          type: string
                        secretRef:
                          description: |-
                            SecretRef names a Secret with accesskey and secretkey, serviceaccount,
                            accountKey or sasKey.
                          properties:
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        workloadIdentity:
                          description: |-
                            WorkloadIdentity uses the identity that the cloud gives the pod's service account. With
                            neither this nor secretRef, the bucket is read anonymously.
                          type: boolean
                      required:
                      - bucketName
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of secretRef and workloadIdentity
                        rule: '!has(self.secretRef) || !has(self.workloadIdentity)
                          || !self.workloadIdentity'
                      - message: an Azure container needs an endpoint
                        rule: self.provider != 'azure' || has(self.endpoint)
                    configMap:
                      description: ConfigMap names a ConfigMap, which holds 1 MiB.
                        Each key of data and binaryData is a file.
                      properties:
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    exclude:
                      description: Exclude leaves out the files that match.
                      items:
                        maxLength: 256
                        minLength: 1
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    flux:
                      description: FluxSource names a source of Flux in the same namespace.
                        Its artifact is read.
                      properties:
                        kind:
                          description: Kind is the kind of the Flux source.
                          enum:
                          - GitRepository
                          - OCIRepository
                          - Bucket
                          - ExternalArtifact
                          type: string
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    git:
                      description: GitSource is a repository at a branch, a tag, a
                        commit, or else its default branch.
                      properties:
                        branch:
                          description: Branch is the branch to follow.
                          maxLength: 256
                          type: string
                        commit:
                          description: Commit is a whole hash. Branch may say where
                            to look for it.
                          pattern: ^[0-9a-fA-F]{40}$
                          type: string
                        paths:
                          description: Paths narrows the repository. A plain name
                            counts from its root.
                          items:
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        secretRef:
                          description: |-
                            SecretRef names a Secret with username and password, bearerToken, or
                            identity and known_hosts.
                          properties:
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        tag:
                          description: Tag is the tag to read.
                          maxLength: 256
                          type: string
                        url:
                          description: URL is the repository's address.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be https://, http://, ssh:// or USER@HOST:PATH,
                              with any credentials in secretRef
                            rule: self.matches('^(https?://[^/@]+(/|$)|ssh://([^/@:]+@)?[^/@]+/|[^/@:]+@[^/@:]+:)')
                      required:
                      - url
                      type: object
                      x-kubernetes-validations:
                      - message: a tag cannot be given with a branch or a commit
                        rule: '!has(self.tag) || !has(self.branch) && !has(self.commit)'
                    http:
                      description: HTTPSource is one file, or a tar or zip archive.
                      properties:
                        digest:
                          description: Digest pins the content, as in sha256:HEX.
                          pattern: ^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$
                          type: string
                        secretRef:
                          description: SecretRef names a Secret with username and
                            password, or bearerToken.
                          properties:
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        url:
                          description: URL is the file's address.
                          maxLength: 2048
                          type: string
                          x-kubernetes-validations:
                          - message: must be https:// or http://, with any credentials
                              in secretRef
                            rule: self.matches('^https?://[^/@?#]+([/?#]|$)')
                      required:
                      - url
                      type: object
                    include:
                      description: Include keeps only the files that match. The patterns
                        are those of .gitignore.
                      items:
                        maxLength: 256
                        minLength: 1
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    inline:
                      description: Inline holds the files themselves.
                      items:
                        description: InlineFile is a text file written in the manifest.
                        properties:
                          name:
                            description: Name is the file's name. Its extension gives
                              the format, as in cat.md.
                            maxLength: 200
                            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*$
                            type: string
                          text:
                            description: Text is the file's content.
                            type: string
                        required:
                        - name
                        - text
                        type: object
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    link:
                      description: |-
                        Link is a template for each passage's URL. It may hold {path}, {revision},
                        {id}, {page}, {line} and {row}.
                      maxLength: 2048
                      type: string
                    metadata:
                      additionalProperties:
                        type: string
                      description: Metadata is given to every passage, for requests
                        to filter on.
                      maxProperties: 32
                      type: object
                    name:
                      description: Name leads the source of each passage, as in NAME/FILE.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    oci:
                      description: OCISource is an artifact in a registry, at a digest,
                        a tag, or else "latest".
                      properties:
                        digest:
                          description: Digest is an algorithm and a hash, as in sha256:HEX.
                          pattern: ^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$
                          type: string
                        insecure:
                          description: Insecure uses plain HTTP.
                          type: boolean
                        secretRef:
                          description: SecretRef names a Secret with .dockerconfigjson,
                            or username and password.
                          properties:
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        tag:
                          description: Tag is the tag to follow.
                          pattern: ^\w[\w.-]{0,127}$
                          type: string
                        url:
                          description: URL is the artifact's address.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be oci://HOST/REPOSITORY, with the tag,
                              digest and credentials given apart
                            rule: self.matches('^oci://[^/@]+/[a-z0-9._/-]+$')
                      required:
                      - url
                      type: object
                    tables:
                      description: |-
                        Tables maps the columns of tables and the fields of JSON records, by their names. Once any
                        column is named, the others are never stored.
                      items:
                        description: |-
                          Table maps columns, which it names by their headers. If it names any column,
                          those that it leaves out are never stored.
                        properties:
                          files:
                            description: Files are the files that it applies to. None
                              means all.
                            items:
                              maxLength: 256
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          id:
                            description: ID is the column of ids.
                            type: string
                          metadata:
                            description: Metadata lists the columns that requests
                              may filter on.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          pictures:
                            description: Pictures lists the columns that name pictures.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          sheet:
                            description: Sheet is the one sheet of a workbook to read.
                            type: string
                          text:
                            description: Text lists the columns that are read as text.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          title:
                            description: Title is the column of titles.
                            type: string
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    volume:
                      description: Volume names a folder on a PersistentVolumeClaim
                        in the same namespace.
                      properties:
                        claimName:
                          description: ClaimName is the claim's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        path:
                          description: Path is a folder below the volume's root.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be relative, with no '..'
                            rule: '!self.startsWith(''/'') && !self.matches(''(^|/)[.][.](/|$)'')'
                      required:
                      - claimName
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of inline, configMap, git, bucket, http,
                      oci, volume and flux
                    rule: '[has(self.inline), has(self.configMap), has(self.git),
                      has(self.bucket), has(self.http), has(self.oci), has(self.volume),
                      has(self.flux)].exists_one(x, x)'
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              suspend:
                description: Suspend stops checks and builds. The last indexes stay
                  in use.
                type: boolean
            required:
            - sources
            type: object
          status:
            default:
              observedGeneration: -1
            description: KnowledgeBaseStatus is the outcome of the checks and builds.
            properties:
              builds:
                description: Builds has an entry for each index that is behind.
                items:
                  description: Build is an index on its way.
                  properties:
                    checkpoint:
                      description: Checkpoint addresses the work so far in the store.
                        The next Job resumes from it.
                      type: string
                    done:
                      description: Done is how far it was in that stage, summed over
                        the shards that have started.
                      format: int64
                      type: integer
                    linker:
                      description: Linker is the digest of what links a photo to titles,
                        if the model has that.
                      type: string
                    parts:
                      description: Parts address what each shard has added to the
                        checkpoint.
                      items:
                        type: string
                      maxItems: 100
                      type: array
                      x-kubernetes-list-type: atomic
                    retriever:
                      description: Retriever is the digest of what encodes passages.
                      type: string
                    sharded:
                      description: Sharded is set once the sources are read, if shards
                        do the encoding.
                      properties:
                        encoded:
                          description: Encoded says that all shards are done.
                          type: boolean
                        inputs:
                          description: Inputs is handed on to the index.
                          type: string
                        provider:
                          description: Provider is handed on to the index.
                          type: string
                        read:
                          description: Read is handed on to the index.
                          type: string
                        shards:
                          description: Shards is the number of shards.
                          format: int32
                          type: integer
                        terms:
                          description: Terms is a digest of the spec that the build
                            began under.
                          type: string
                      required:
                      - inputs
                      - provider
                      - shards
                      - terms
                      type: object
                    stage:
                      description: Stage is what the Job last said it was doing.
                      type: string
                    total:
                      description: Total is the size of that stage.
                      format: int64
                      type: integer
                  required:
                  - retriever
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              check:
                description: Check is the last time that a Job asked the sources for
                  their revisions.
                properties:
                  request:
                    description: Request is the value of lastHandledReconcileAt then.
                    type: string
                  round:
                    description: |-
                      Round rises when a check calls for a build, although it saw the same
                      revisions as the check before.
                    format: int64
                    type: integer
                  terms:
                    description: Terms is a digest of the sources that were asked.
                    type: string
                  time:
                    description: Time is when they were asked.
                    format: date-time
                    type: string
                required:
                - terms
                - time
                type: object
              conditions:
                description: Conditions are Ready, Reconciling and Stalled, as in
                  kstatus, and for an Endpoint UpToDate.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              indexes:
                description: Indexes has an entry for each retriever in use, that
                  of modelRef first.
                items:
                  description: Index describes the newest generation built for one
                    retriever.
                  properties:
                    base:
                      description: |-
                        Base is where the next build starts: the same knowledge, with the last
                        build's record of the files.
                      type: string
                    builtAt:
                      description: BuiltAt is when it was last built.
                      format: date-time
                      type: string
                    documents:
                      description: Documents is the number of files and records that
                        it holds.
                      format: int64
                      type: integer
                    encoded:
                      description: Encoded is the number of passages that the last
                        build encoded.
                      format: int64
                      type: integer
                    generation:
                      description: Generation addresses the index in the store.
                      type: string
                    id:
                      description: |-
                        ID is a digest of the knowledge in it. A build that keeps the ID keeps
                        the Generation too, and so makes no new release.
                      type: string
                    inputs:
                      description: Inputs is the value of status.inputs that the index
                        is up to date with.
                      type: string
                    linker:
                      description: Linker is the digest of what links a photo to titles,
                        if the model has that.
                      type: string
                    passages:
                      description: Passages is the number of its passages.
                      format: int64
                      type: integer
                    pictures:
                      description: Pictures is the number of its pictures.
                      format: int64
                      type: integer
                    provider:
                      description: Provider is the execution provider that encoded.
                      type: string
                    read:
                      description: Read is a digest of the sources at the revisions
                        that the build read.
                      type: string
                    removed:
                      description: Removed is the number of passages that the last
                        build removed.
                      format: int64
                      type: integer
                    retriever:
                      description: Retriever is the digest of what encodes passages.
                      type: string
                    size:
                      description: Size is in bytes.
                      format: int64
                      type: integer
                    skipped:
                      description: Skipped lists the first files, pages and rows left
                        out.
                      items:
                        description: Skipped is a file, or a part of one, that a build
                          left out.
                        properties:
                          reason:
                            description: Reason says why it was left out.
                            type: string
                          source:
                            description: Source names the file.
                            type: string
                        required:
                        - reason
                        - source
                        type: object
                      maxItems: 20
                      type: array
                      x-kubernetes-list-type: atomic
                    skippedCount:
                      description: SkippedCount is the number of files, pages and
                        rows left out.
                      format: int64
                      type: integer
                    sources:
                      description: Sources has an entry for each source.
                      items:
                        description: IndexedSource is what an index holds of one source.
                        properties:
                          documents:
                            description: Documents is the number of its documents.
                            format: int64
                            type: integer
                          files:
                            description: Files is the number of its files.
                            format: int64
                            type: integer
                          name:
                            description: Name is the source's name.
                            type: string
                          passages:
                            description: Passages is the number of its passages.
                            format: int64
                            type: integer
                          revision:
                            description: Revision is the one that the build read.
                            type: string
                        required:
                        - documents
                        - files
                        - name
                        - passages
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - builtAt
                  - documents
                  - encoded
                  - generation
                  - inputs
                  - passages
                  - removed
                  - retriever
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              inputs:
                description: |-
                  Inputs is a digest of the sources as last seen. An index with the same
                  inputs is up to date.
                type: string
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the last value of the annotation
                  unirvqa.io/reconcile-requested-at that was acted on.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                type: integer
              sources:
                description: Sources has each source as it was last seen.
                items:
                  description: SourceStatus is a source as it was last seen.
                  properties:
                    error:
                      description: Error says why it could not be read.
                      type: string
                    name:
                      description: Name is the source's name.
                      type: string
                    passages:
                      description: Passages is what the last build found in it.
                      format: int64
                      type: integer
                    revision:
                      description: Revision is its commit or digest, or empty if it
                        cannot tell.
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: unirvqamodels.unirvqa.io
spec:
  group: unirvqa.io
  names:
    categories:
    - vqa
    kind: UniRVQAModel
    listKind: UniRVQAModelList
    plural: unirvqamodels
    shortNames:
    - vqamodel
    singular: unirvqamodel
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.bundle.architecture
      name: Architecture
      type: string
    - jsonPath: .status.bundle.precision
      name: Precision
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: UniRVQAModel imports checkpoints and converts them to a bundle.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: UniRVQAModelSpec says where a model's checkpoints come from.
            properties:
              import:
                description: Import holds the settings of the import Job's pod.
                properties:
                  image:
                    description: Image replaces the image that the operator was installed
                      with.
                    maxLength: 512
                    pattern: ^\S+$
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector is as in a pod.
                    maxProperties: 32
                    type: object
                  resources:
                    description: Resources replace the defaults, which fit the model,
                      resource by resource.
                    properties:
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: Limits are as in a container.
                        maxProperties: 8
                        type: object
                        x-kubernetes-validations:
                        - message: write each amount in at most 24 characters, with
                            no exponent
                          rule: self.all(k, type(self[k]) == int || size(self[k])
                            <= 24 && !self[k].matches('[eE][^i]'))
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: Requests are as in a container.
                        maxProperties: 8
                        type: object
                        x-kubernetes-validations:
                        - message: write each amount in at most 24 characters, with
                            no exponent
                          rule: self.all(k, type(self[k]) == int || size(self[k])
                            <= 24 && !self[k].matches('[eE][^i]'))
                    type: object
                  serviceAccountName:
                    description: ServiceAccountName is the pod's account. Its API
                      token is never mounted.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  tolerations:
                    description: Tolerations are as in a pod.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              parts:
                description: Parts replace checkpoints of the preset by others of
                  the same family.
                properties:
                  guesser:
                    description: Guesser is a BLIP checkpoint for visual questions.
                    properties:
                      repo:
                        description: Repo is OWNER/NAME.
                        maxLength: 200
                        pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)?$
                        type: string
                      revision:
                        default: main
                        description: Revision is a branch, tag or commit. It is resolved
                          at import.
                        maxLength: 200
                        minLength: 1
                        type: string
                    required:
                    - repo
                    type: object
                  linker:
                    description: Linker is a SigLIP checkpoint, which matches a photo
                      to titles and pictures.
                    properties:
                      repo:
                        description: Repo is OWNER/NAME.
                        maxLength: 200
                        pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)?$
                        type: string
                      revision:
                        default: main
                        description: Revision is a branch, tag or commit. It is resolved
                          at import.
                        maxLength: 200
                        minLength: 1
                        type: string
                    required:
                    - repo
                    type: object
                  reader:
                    description: Reader is a T5 checkpoint, which answers from passages.
                    properties:
                      repo:
                        description: Repo is OWNER/NAME.
                        maxLength: 200
                        pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)?$
                        type: string
                      revision:
                        default: main
                        description: Revision is a branch, tag or commit. It is resolved
                          at import.
                        maxLength: 200
                        minLength: 1
                        type: string
                    required:
                    - repo
                    type: object
                  retriever:
                    description: Retriever is a ColBERT checkpoint. Another one has
                      the knowledge indexed again.
                    properties:
                      repo:
                        description: Repo is OWNER/NAME.
                        maxLength: 200
                        pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)?$
                        type: string
                      revision:
                        default: main
                        description: Revision is a branch, tag or commit. It is resolved
                          at import.
                        maxLength: 200
                        minLength: 1
                        type: string
                    required:
                    - repo
                    type: object
                type: object
              precision:
                default: int8
                description: 'Precision is that of the converted weights: int8 is
                  smaller, and faster on CPUs.'
                enum:
                - int8
                - fp32
                type: string
              preset:
                description: Preset names a set of public checkpoints at pinned commits.
                enum:
                - base
                type: string
              source:
                description: |-
                  Source holds unirvqa.json and the checkpoints that it names. A bucket, an artifact or a
                  volume may hold a finished bundle instead. It is read once, at import.
                properties:
                  bucket:
                    description: BucketSource is a folder, or one object, of a bucket
                      or an Azure container.
                    properties:
                      bucketName:
                        description: BucketName is the bucket's or the container's
                          name.
                        maxLength: 222
                        pattern: ^\$?\w[\w.-]*$
                        type: string
                      endpoint:
                        description: Endpoint is a URL or a host. The default is the
                          provider's own.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be a URL or a host, with any credentials in
                            secretRef
                          rule: self.matches('^[^@?#]+$')
                      insecure:
                        description: Insecure reaches an endpoint that has no scheme
                          by plain HTTP.
                        type: boolean
                      prefix:
                        description: Prefix is the folder, or the object's key.
                        maxLength: 1024
                        type: string
                      provider:
                        default: generic
                        description: 'Provider is the kind of service: generic stands
                          for any S3 server.'
                        enum:
                        - generic
                        - aws
                        - gcp
                        - azure
                        type: string
                      region:
                        description: Region is the S3 region. By default it is found
                          out.
                        maxLength: 64
                        type: string
                      secretRef:
                        description: |-
                          SecretRef names a Secret with accesskey and secretkey, serviceaccount,
                          accountKey or sasKey.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      workloadIdentity:
                        description: |-
                          WorkloadIdentity uses the identity that the cloud gives the pod's service account. With
                          neither this nor secretRef, the bucket is read anonymously.
                        type: boolean
                    required:
                    - bucketName
                    type: object
                    x-kubernetes-validations:
                    - message: set at most one of secretRef and workloadIdentity
                      rule: '!has(self.secretRef) || !has(self.workloadIdentity) ||
                        !self.workloadIdentity'
                    - message: an Azure container needs an endpoint
                      rule: self.provider != 'azure' || has(self.endpoint)
                  huggingFace:
                    description: HuggingFaceSource is a repository on the hub, or
                      on its mirror.
                    properties:
                      repo:
                        description: Repo is OWNER/NAME.
                        maxLength: 200
                        pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)?$
                        type: string
                      revision:
                        default: main
                        description: Revision is a branch, tag or commit. It is resolved
                          at import.
                        maxLength: 200
                        minLength: 1
                        type: string
                      secretRef:
                        description: SecretRef names a Secret whose key "token" is
                          the hub's access token.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - repo
                    type: object
                  oci:
                    description: OCISource is an artifact in a registry, at a digest,
                      a tag, or else "latest".
                    properties:
                      digest:
                        description: Digest is an algorithm and a hash, as in sha256:HEX.
                        pattern: ^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$
                        type: string
                      insecure:
                        description: Insecure uses plain HTTP.
                        type: boolean
                      secretRef:
                        description: SecretRef names a Secret with .dockerconfigjson,
                          or username and password.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      tag:
                        description: Tag is the tag to follow.
                        pattern: ^\w[\w.-]{0,127}$
                        type: string
                      url:
                        description: URL is the artifact's address.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be oci://HOST/REPOSITORY, with the tag, digest
                            and credentials given apart
                          rule: self.matches('^oci://[^/@]+/[a-z0-9._/-]+$')
                    required:
                    - url
                    type: object
                  volume:
                    description: Volume names a folder on a PersistentVolumeClaim.
                      Only the import Job mounts it.
                    properties:
                      claimName:
                        description: ClaimName is the claim's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      path:
                        description: Path is a folder below the volume's root.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be relative, with no '..'
                          rule: '!self.startsWith(''/'') && !self.matches(''(^|/)[.][.](/|$)'')'
                    required:
                    - claimName
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one of huggingFace, bucket, oci and volume
                  rule: '[has(self.huggingFace), has(self.bucket), has(self.oci),
                    has(self.volume)].exists_one(x, x)'
              suspend:
                description: Suspend stops imports. The last bundle stays in use.
                type: boolean
            type: object
            x-kubernetes-validations:
            - message: set exactly one of preset and source
              rule: has(self.preset) != has(self.source)
            - message: parts go with a preset; a source names its parts in unirvqa.json
              rule: '!has(self.parts) || has(self.preset)'
          status:
            default:
              observedGeneration: -1
            description: UniRVQAModelStatus is the outcome of the import.
            properties:
              bundle:
                description: Bundle is the last successful import.
                properties:
                  architecture:
                    description: Architecture is the model's architecture.
                    type: string
                  digest:
                    description: Digest addresses the bundle in the store.
                    type: string
                  importedAt:
                    description: ImportedAt is when it was imported.
                    format: date-time
                    type: string
                  inputs:
                    description: Inputs is a digest of what the import was asked for.
                    type: string
                  linker:
                    description: Linker is the digest of what links a photo to titles,
                      if the model has that.
                    type: string
                  precision:
                    description: Precision is that of its weights.
                    type: string
                  retriever:
                    description: Retriever is the digest of what encodes passages.
                    type: string
                  revision:
                    description: Revision is that of the bucket or the OCI artifact
                      that was read.
                    type: string
                  size:
                    description: Size is in bytes.
                    format: int64
                    type: integer
                required:
                - architecture
                - digest
                - importedAt
                - inputs
                - precision
                - retriever
                - size
                type: object
              conditions:
                description: Conditions are Ready, Reconciling and Stalled, as in
                  kstatus, and for an Endpoint UpToDate.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the last value of the annotation
                  unirvqa.io/reconcile-requested-at that was acted on.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
# The operator acts on what an object names. Whoever writes the object must have those rights already.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: unirvqa-references}
spec:
  failurePolicy: Fail
  # The defaults are spelt out, or a GitOps tool would see them as drift.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [unirvqa.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [unirvqamodels, knowledgebases, endpoints]
        scope: "*"
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: places
      expression: >-
        object.spec.?sources.orValue([]) + ['source', 'gate'].filter(f, f in object.spec).map(f, object.spec[f])
    - name: needsPods
      expression: >-
        ['import', 'build', 'pod'].exists(f, f in object.spec &&
        ('serviceAccountName' in object.spec[f] || 'image' in object.spec[f])) ||
        has(object.spec.cache) ||
        object.spec.?auth.?apiKeySecretRef.hasValue() ||
        variables.places.exists(p, has(p.volume) || p.?bucket.?workloadIdentity.orValue(false) == true ||
        ['huggingFace', 'git', 'bucket', 'http', 'oci'].exists(k, k in p && 'secretRef' in p[k]))
    - name: configMaps
      expression: variables.places.filter(p, has(p.configMap)).map(p, string(p.configMap.name))
    - name: readsAll
      expression: authorizer.group('').resource('configmaps').namespace(request.namespace).check('get').allowed()
    - name: flux
      expression: variables.places.filter(p, has(p.flux)).map(p, p.flux)
    - name: fluxResources
      expression: >-
        {'GitRepository': 'gitrepositories', 'OCIRepository': 'ocirepositories', 'Bucket': 'buckets', 'ExternalArtifact': 'externalartifacts'}
  validations:
    - expression: >-
        !variables.needsPods || authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      message: naming a Secret, ServiceAccount, claim, image or workload identity takes the right to create pods in the namespace
      reason: Forbidden
    - expression: size(variables.configMaps) <= 8 || variables.readsAll
      message: naming more than 8 ConfigMaps takes the right to get every ConfigMap in the namespace
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 8 ||
        authorizer.group('source.toolkit.fluxcd.io').resource('*').namespace(request.namespace).check('get').allowed()
      message: naming more than 8 Flux sources takes the right to get every resource of source.toolkit.fluxcd.io in the namespace
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 0 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[0]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[0] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 0 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[0].kind])
        .namespace(request.namespace).name(variables.flux[0].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[0].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 1 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[1]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[1] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 1 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[1].kind])
        .namespace(request.namespace).name(variables.flux[1].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[1].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 2 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[2]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[2] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 2 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[2].kind])
        .namespace(request.namespace).name(variables.flux[2].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[2].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 3 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[3]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[3] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 3 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[3].kind])
        .namespace(request.namespace).name(variables.flux[3].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[3].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 4 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[4]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[4] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 4 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[4].kind])
        .namespace(request.namespace).name(variables.flux[4].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[4].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 5 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[5]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[5] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 5 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[5].kind])
        .namespace(request.namespace).name(variables.flux[5].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[5].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 6 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[6]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[6] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 6 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[6].kind])
        .namespace(request.namespace).name(variables.flux[6].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[6].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 7 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[7]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[7] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 7 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[7].kind])
        .namespace(request.namespace).name(variables.flux[7].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[7].name) + ' takes the right to get it'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: unirvqa-references}
spec:
  policyName: unirvqa-references
  validationActions: [Deny]
---
# Rights in the namespaces that the operator serves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-manager}
rules:
  - {apiGroups: [unirvqa.io], resources: [unirvqamodels, knowledgebases, endpoints], verbs: [list, watch]}
  - {apiGroups: [unirvqa.io], resources: [unirvqamodels/status, knowledgebases/status, endpoints/status], verbs: [update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories, ocirepositories, buckets, externalartifacts], verbs: [get, list, watch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-gateway}
rules:
  - {apiGroups: [unirvqa.io], resources: [endpoints], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments/scale], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-store}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
# Rights to what has no namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-manager-cluster}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-gateway-cluster}
rules:
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-store-cluster}
rules:
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
# Rights in the operator's own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: unirvqa-manager-own, namespace: unirvqa-system}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [unirvqa-signing-key], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [unirvqa-manager], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: unirvqa-gateway-own, namespace: unirvqa-system}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [unirvqa-signing-key], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [unirvqa-gateway], verbs: [get, update]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unirvqa-manager
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: manager
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-manager-cluster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-manager-cluster}
subjects:
  - {kind: ServiceAccount, name: unirvqa-manager, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-manager}
subjects:
  - {kind: ServiceAccount, name: unirvqa-manager, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: unirvqa-manager-own, namespace: unirvqa-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unirvqa-manager-own}
subjects:
  - {kind: ServiceAccount, name: unirvqa-manager, namespace: unirvqa-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unirvqa-gateway
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: gateway
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-gateway-cluster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-gateway-cluster}
subjects:
  - {kind: ServiceAccount, name: unirvqa-gateway, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-gateway}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-gateway}
subjects:
  - {kind: ServiceAccount, name: unirvqa-gateway, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: unirvqa-gateway-own, namespace: unirvqa-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unirvqa-gateway-own}
subjects:
  - {kind: ServiceAccount, name: unirvqa-gateway, namespace: unirvqa-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unirvqa-store
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: store
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-store-cluster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-store-cluster}
subjects:
  - {kind: ServiceAccount, name: unirvqa-store, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-store}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-store}
subjects:
  - {kind: ServiceAccount, name: unirvqa-store, namespace: unirvqa-system}
---
# Roles for users. They join the cluster's own view, edit and admin roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unirvqa-viewer
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [unirvqa.io], resources: [unirvqamodels, knowledgebases, endpoints], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unirvqa-editor
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - apiGroups: [unirvqa.io]
    resources: [unirvqamodels, knowledgebases, endpoints]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unirvqa-caller
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {apiGroups: [unirvqa.io], resources: [endpoints/answer], verbs: [create]}
---
# No pod runs as this. `kubectl unirvqa` calls with its token for an administrator whose kubeconfig has none.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unirvqa-caller
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: caller
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-caller-account}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-caller}
subjects:
  - {kind: ServiceAccount, name: unirvqa-caller, namespace: unirvqa-system}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: unirvqa-settings
  namespace: unirvqa-system
data:
  settings.yaml: |
    annotations: {}
    caBundle: ""
    fsGroup: 65532
    gpuImage: ""
    hubMirror: ""
    imagePullPolicy: IfNotPresent
    imagePullSecrets: []
    labels: {}
    otlpEndpoint: ""
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unirvqa-manager
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: manager
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: unirvqa
      app.kubernetes.io/component: manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: unirvqa
        app.kubernetes.io/component: manager
      annotations:
        unirvqa.io/settings: "af5c2e69257f7c1f"
    spec:
      serviceAccountName: unirvqa-manager
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: manager
          image: "localhost/unirvqa:dev"
          imagePullPolicy: IfNotPresent
          command: [/usr/local/bin/manager]
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          volumeMounts:
            - {name: settings, mountPath: /etc/unirvqa, readOnly: true}
            - {name: store-token, mountPath: /var/run/secrets/unirvqa.io/store, readOnly: true}
          args:
            - controllers
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          readinessProbe: {httpGet: {path: /readyz, port: probes}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: probes}, timeoutSeconds: 5, failureThreshold: 6}
      volumes:
        - name: settings
          configMap:
            name: unirvqa-settings
        - name: store-token
          projected:
            sources:
              - serviceAccountToken: {audience: store.unirvqa.io, path: token, expirationSeconds: 3600}
---
apiVersion: v1
kind: Service
metadata:
  name: unirvqa-store
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: store
spec:
  selector:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: store
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unirvqa-store
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: store
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: unirvqa
      app.kubernetes.io/component: store
  template:
    metadata:
      labels:
        app.kubernetes.io/name: unirvqa
        app.kubernetes.io/component: store
      annotations:
        unirvqa.io/settings: "af5c2e69257f7c1f"
    spec:
      serviceAccountName: unirvqa-store
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: store
          image: "localhost/unirvqa:dev"
          imagePullPolicy: IfNotPresent
          command: [/usr/local/bin/manager]
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 128Mi
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          volumeMounts:
            - {name: settings, mountPath: /etc/unirvqa, readOnly: true}
            - {name: data, mountPath: /var/lib/unirvqa}
          args:
            - store
            - --manager-account=$(POD_NAMESPACE):unirvqa-manager
            - --quota=50Gi
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 8081}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
      volumes:
        - name: settings
          configMap:
            name: unirvqa-settings
        - name: data
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: unirvqa-gateway
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: gateway
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: gateway
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unirvqa-gateway
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: gateway
spec:
  replicas: 1
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: unirvqa
      app.kubernetes.io/component: gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: unirvqa
        app.kubernetes.io/component: gateway
      annotations:
        unirvqa.io/settings: "af5c2e69257f7c1f"
    spec:
      serviceAccountName: unirvqa-gateway
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 150
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: unirvqa
              app.kubernetes.io/component: gateway
      containers:
        - name: gateway
          image: "localhost/unirvqa:dev"
          imagePullPolicy: IfNotPresent
          command: [/usr/local/bin/manager]
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 128Mi
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          volumeMounts:
            - {name: settings, mountPath: /etc/unirvqa, readOnly: true}
          args:
            - gateway
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 8081}
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 300}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
      volumes:
        - name: settings
          configMap:
            name: unirvqa-settings
