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
                description: Build holds the settings of the build Job's pod.
                properties:
                  gpus:
                    description: |-
                      GPUs is the number of nvidia.com/gpu that each pod takes. With any, the
                      model runs on CUDA.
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
                        description: ResourceList is a set of (resource name, quantity)
                          pairs.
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
                        description: ResourceList is a set of (resource name, quantity)
                          pairs.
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
                  indexes. Edits to inline and ConfigMap sources are seen at once.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 10s
                  rule: duration(self) >= duration('10s')
              modelRef:
                description: ModelRef names a model to index for before any Endpoint
                  asks.
                properties:
                  name:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              sources:
                items:
                  description: Source is a named set of files.
                  properties:
                    configMap:
                      description: ConfigMap names a ConfigMap; each key of data and
                        binaryData is a file.
                      properties:
                        name:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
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
                    name:
                      description: Name leads the source of each passage, as in NAME/FILE.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of inline and configMap
                    rule: has(self.inline) != has(self.configMap)
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              suspend:
                description: Suspend stops reconciliation. Built indexes stay in use.
                type: boolean
            required:
            - sources
            type: object
          status:
            default:
              observedGeneration: -1
            description: KnowledgeBaseStatus is the outcome of the builds.
            properties:
              conditions:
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
                description: Indexes has an entry for each retriever in use.
                items:
                  description: Index describes the newest generation built for one
                    retriever.
                  properties:
                    builtAt:
                      format: date-time
                      type: string
                    documents:
                      format: int64
                      type: integer
                    encoded:
                      description: Encoded and Removed count the passages that the
                        last build changed.
                      format: int64
                      type: integer
                    generation:
                      description: Generation addresses the index in the store.
                      type: string
                    inputs:
                      description: Inputs is a digest of the sources that were read.
                      type: string
                    linker:
                      description: Linker is the digest of what links a photo to titles,
                        if the model has that.
                      type: string
                    passages:
                      format: int64
                      type: integer
                    provider:
                      description: Provider is the execution provider that encoded.
                      type: string
                    removed:
                      format: int64
                      type: integer
                    retriever:
                      description: Retriever is the digest of what encodes passages.
                      type: string
                    skipped:
                      items:
                        description: Skipped is a file that a build left out.
                        properties:
                          reason:
                            type: string
                          source:
                            type: string
                        required:
                        - reason
                        - source
                        type: object
                      maxItems: 20
                      type: array
                      x-kubernetes-list-type: atomic
                    skippedCount:
                      description: SkippedCount is the number of files left out; Skipped
                        lists the first.
                      format: int64
                      type: integer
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
                  Inputs is a digest of the sources as last read. An index with the same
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
