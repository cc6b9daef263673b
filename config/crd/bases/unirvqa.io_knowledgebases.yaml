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
