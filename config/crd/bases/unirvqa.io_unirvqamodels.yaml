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
