package v1alpha1

// Source is a named set of files, and how to read them.
// +kubebuilder:validation:XValidation:rule="[has(self.inline), has(self.configMap), has(self.git), has(self.bucket), has(self.http), has(self.oci), has(self.volume), has(self.flux)].exists_one(x, x)",message="set exactly one of inline, configMap, git, bucket, http, oci, volume and flux"
type Source struct {
	// Name leads the source of each passage, as in NAME/FILE.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	Files `json:",inline"`
	// +optional
	Flux *FluxSource `json:"flux,omitempty"`

	// Link is a template for each passage's URL. It may hold {path}, {revision},
	// {id}, {page}, {line} and {row}.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Link string `json:"link,omitempty"`
	// Tables maps the columns of tables and the fields of JSON records, by their names. Once any
	// column is named, the others are never stored.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Tables []Table `json:"tables,omitempty"`
	// Metadata is given to every passage, for requests to filter on.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Metadata map[string]string `json:"metadata,omitempty"`
	// AllowEmpty lets a source that had knowledge have none.
	// +optional
	AllowEmpty bool `json:"allowEmpty,omitempty"`
}

// Files is one place to read files from.
type Files struct {
	// Inline holds the files themselves.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +listType=map
	// +listMapKey=name
	// +optional
	Inline []InlineFile `json:"inline,omitempty"`
	// ConfigMap names a ConfigMap, which holds 1 MiB. Each key of data and binaryData is a file.
	// +optional
	ConfigMap *Reference `json:"configMap,omitempty"`
	// +optional
	Git *GitSource `json:"git,omitempty"`
	// +optional
	Bucket *BucketSource `json:"bucket,omitempty"`
	// +optional
	HTTP *HTTPSource `json:"http,omitempty"`
	// +optional
	OCI *OCISource `json:"oci,omitempty"`
	// +optional
	Volume *Volume `json:"volume,omitempty"`

	// Include keeps only the files that match. The patterns are those of .gitignore.
	// +optional
	Include Patterns `json:"include,omitempty"`
	// Exclude leaves out the files that match.
	// +optional
	Exclude Patterns `json:"exclude,omitempty"`
}

// Patterns match paths within a source.
// +kubebuilder:validation:MaxItems=64
// +kubebuilder:validation:items:MinLength=1
// +kubebuilder:validation:items:MaxLength=256
// +listType=atomic
type Patterns []string

// InlineFile is a text file written in the manifest.
type InlineFile struct {
	// Name is the file's name. Its extension gives the format, as in cat.md.
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`
	Name string `json:"name"`
	// Text is the file's content.
	Text string `json:"text"`
}

// GitSource is a repository at a branch, a tag, a commit, or else its default branch.
// +kubebuilder:validation:XValidation:rule="!has(self.tag) || !has(self.branch) && !has(self.commit)",message="a tag cannot be given with a branch or a commit"
type GitSource struct {
	// URL is the repository's address.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https?://[^/@]+(/|$)|ssh://([^/@:]+@)?[^/@]+/|[^/@:]+@[^/@:]+:)')",message="must be https://, http://, ssh:// or USER@HOST:PATH, with any credentials in secretRef"
	URL string `json:"url"`
	// Branch is the branch to follow.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Branch string `json:"branch,omitempty"`
	// Tag is the tag to read.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Tag string `json:"tag,omitempty"`
	// Commit is a whole hash. Branch may say where to look for it.
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{40}$`
	// +optional
	Commit string `json:"commit,omitempty"`
	// Paths narrows the repository. A plain name counts from its root.
	// +optional
	Paths Patterns `json:"paths,omitempty"`
	// SecretRef names a Secret with username and password, bearerToken, or
	// identity and known_hosts.
	// +optional
	SecretRef *Reference `json:"secretRef,omitempty"`
}

// BucketSource is a folder, or one object, of a bucket or an Azure container.
// +kubebuilder:validation:XValidation:rule="!has(self.secretRef) || !has(self.workloadIdentity) || !self.workloadIdentity",message="set at most one of secretRef and workloadIdentity"
// +kubebuilder:validation:XValidation:rule="self.provider != 'azure' || has(self.endpoint)",message="an Azure container needs an endpoint"
type BucketSource struct {
	// Provider is the kind of service: generic stands for any S3 server.
	// +kubebuilder:validation:Enum=generic;aws;gcp;azure
	// +kubebuilder:default=generic
	// +optional
	Provider string `json:"provider,omitempty"`
	// BucketName is the bucket's or the container's name.
	// +kubebuilder:validation:MaxLength=222
	// +kubebuilder:validation:Pattern=`^\$?\w[\w.-]*$`
	BucketName string `json:"bucketName"`
	// Prefix is the folder, or the object's key.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Prefix string `json:"prefix,omitempty"`
	// Endpoint is a URL or a host. The default is the provider's own.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^@?#]+$')",message="must be a URL or a host, with any credentials in secretRef"
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// Insecure reaches an endpoint that has no scheme by plain HTTP.
	// +optional
	Insecure bool `json:"insecure,omitempty"`
	// Region is the S3 region. By default it is found out.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Region string `json:"region,omitempty"`
	// SecretRef names a Secret with accesskey and secretkey, serviceaccount,
	// accountKey or sasKey.
	// +optional
	SecretRef *Reference `json:"secretRef,omitempty"`
	// WorkloadIdentity uses the identity that the cloud gives the pod's service account. With
	// neither this nor secretRef, the bucket is read anonymously.
	// +optional
	WorkloadIdentity bool `json:"workloadIdentity,omitempty"`
}

// HTTPSource is one file, or a tar or zip archive.
type HTTPSource struct {
	// URL is the file's address.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?#]+([/?#]|$)')",message="must be https:// or http://, with any credentials in secretRef"
	URL string `json:"url"`
	// Digest pins the content, as in sha256:HEX.
	// +optional
	Digest Digest `json:"digest,omitempty"`
	// SecretRef names a Secret with username and password, or bearerToken.
	// +optional
	SecretRef *Reference `json:"secretRef,omitempty"`
}

// OCISource is an artifact in a registry, at a digest, a tag, or else "latest".
type OCISource struct {
	// URL is the artifact's address.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^oci://[^/@]+/[a-z0-9._/-]+$')",message="must be oci://HOST/REPOSITORY, with the tag, digest and credentials given apart"
	URL string `json:"url"`
	// Tag is the tag to follow.
	// +kubebuilder:validation:Pattern=`^\w[\w.-]{0,127}$`
	// +optional
	Tag string `json:"tag,omitempty"`
	// +optional
	Digest Digest `json:"digest,omitempty"`
	// Insecure uses plain HTTP.
	// +optional
	Insecure bool `json:"insecure,omitempty"`
	// SecretRef names a Secret with .dockerconfigjson, or username and password.
	// +optional
	SecretRef *Reference `json:"secretRef,omitempty"`
}

// Digest is an algorithm and a hash, as in sha256:HEX.
// +kubebuilder:validation:Pattern=`^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$`
type Digest string

// FluxSource names a source of Flux in the same namespace. Its artifact is read.
type FluxSource struct {
	// Kind is the kind of the Flux source.
	// +kubebuilder:validation:Enum=GitRepository;OCIRepository;Bucket;ExternalArtifact
	Kind string `json:"kind"`

	Reference `json:",inline"`
}

// Table maps columns, which it names by their headers. If it names any column,
// those that it leaves out are never stored.
type Table struct {
	// Files are the files that it applies to. None means all.
	// +optional
	Files Patterns `json:"files,omitempty"`
	// Sheet is the one sheet of a workbook to read.
	// +optional
	Sheet string `json:"sheet,omitempty"`
	// ID is the column of ids.
	// +optional
	ID string `json:"id,omitempty"`
	// Title is the column of titles.
	// +optional
	Title string `json:"title,omitempty"`
	// Text lists the columns that are read as text.
	// +listType=atomic
	// +optional
	Text []string `json:"text,omitempty"`
	// Pictures lists the columns that name pictures.
	// +listType=atomic
	// +optional
	Pictures []string `json:"pictures,omitempty"`
	// Metadata lists the columns that requests may filter on.
	// +listType=atomic
	// +optional
	Metadata []string `json:"metadata,omitempty"`
}
