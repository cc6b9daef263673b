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
