package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Spec says where a source lies. Exactly one kind is set. It holds no credential.
type Spec struct {
	Git     *Git     `json:"git,omitempty"`
	Bucket  *Bucket  `json:"bucket,omitempty"`
	HTTP    *HTTP    `json:"http,omitempty"`
	OCI     *OCI     `json:"oci,omitempty"`
	Archive *Archive `json:"archive,omitempty"`
	Dir     string   `json:"dir,omitempty"`

	// A file is kept if it matches Include, or that is empty, and not Exclude. See [Match].
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// Git is a repository at a branch, a tag, a commit, or else its default branch.
type Git struct {
	// URL is https://, http://, ssh:// or USER@HOST:PATH.
	URL    string `json:"url"`
	Branch string `json:"branch,omitempty"`
	Tag    string `json:"tag,omitempty"`
	// Commit is a whole hash. Branch may say where to look for it.
	Commit string `json:"commit,omitempty"`
	// Paths narrows the repository as Include does, but a plain name counts from its root.
	Paths []string `json:"paths,omitempty"`
}

// The providers of buckets, by Flux's names.
const (
	Generic = "generic" // any S3 server; the default
	AWS     = "aws"
	GCP     = "gcp"
	Azure   = "azure"
)

// Bucket is a folder, or one object, of a bucket or an Azure container.
type Bucket struct {
	Provider   string `json:"provider,omitempty"`
	BucketName string `json:"bucketName"`
	Prefix     string `json:"prefix,omitempty"`
	// Endpoint is a URL, or a host. Azure needs one; the others default to the cloud's.
	Endpoint string `json:"endpoint,omitempty"`
	// Insecure reaches an Endpoint that has no scheme by plain HTTP.
	Insecure bool   `json:"insecure,omitempty"`
	Region   string `json:"region,omitempty"`
	// WorkloadIdentity uses the identity that the cloud gives the pod or machine.
	WorkloadIdentity bool `json:"workloadIdentity,omitempty"`
}

// HTTP is one file, or a tar or zip archive.
type HTTP struct {
	URL string `json:"url"`
	// Digest, such as sha256:HEX, pins the content.
	Digest string `json:"digest,omitempty"`
}

// OCI is an artifact in a registry, at a digest, a tag, or else "latest".
type OCI struct {
	// URL is oci://HOST/REPOSITORY.
	URL    string `json:"url"`
	Tag    string `json:"tag,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Insecure uses plain HTTP.
	Insecure bool `json:"insecure,omitempty"`
}

// Archive is the artifact of a Flux source, as its status gives it.
type Archive struct {
	URL      string `json:"url"`
	Digest   string `json:"digest"`
	Revision string `json:"revision,omitempty"`
}

var (
	commitPattern = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)
	digestPattern = regexp.MustCompile(`^(sha256:[0-9a-f]+|sha384:[0-9a-f]+|sha512:[0-9a-f]+)$`)
	wordPattern   = regexp.MustCompile(`^\w[\w.-]*$`)
	scpPattern    = regexp.MustCompile(`^(\w[\w.-]*)@(\w[\w.-]*):(.+)$`)
	imagePattern  = regexp.MustCompile(`^(/[a-z0-9]+([._-]+[a-z0-9]+)*)+$`)
)

// Check says what is wrong with the spec. It contacts nothing.
func (s Spec) Check() error {
	var kinds []error
	if s.Git != nil {
		kinds = append(kinds, s.Git.check())
	}
	if s.Bucket != nil {
		kinds = append(kinds, s.Bucket.check())
	}
	if s.HTTP != nil {
		kinds = append(kinds, checkDownload(s.HTTP.URL, s.HTTP.Digest))
	}
	if s.OCI != nil {
		kinds = append(kinds, s.OCI.check())
	}
	if s.Archive != nil {
		kinds = append(kinds, checkDownload(s.Archive.URL, cmp.Or(s.Archive.Digest, "none")))
	}
	if s.Dir != "" {
		kinds = append(kinds, nil)
	}
	if len(kinds) != 1 {
		return fmt.Errorf("a source is of exactly one kind, and this one has %d", len(kinds))
	}
	return cmp.Or(kinds[0], CheckPatterns(s.Include), CheckPatterns(s.Exclude))
}

// parseURL never quotes raw, which may hold a password or a signature.
func parseURL(raw string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil {
		return nil, errors.New("the URL is malformed")
	}
	if _, password := u.User.Password(); password || u.User != nil && u.Scheme != "ssh" {
		return nil, errors.New("the URL holds credentials; give them in a Secret, or with --credentials")
	}
	if !slices.Contains(schemes, u.Scheme) {
		return nil, fmt.Errorf("the URL must begin with %s://", strings.Join(schemes, ":// or "))
	}
	if u.Hostname() == "" {
		return nil, errors.New("the URL names no host")
	}
	return u, nil
}

// Address gives the URL, with USER@HOST:PATH as ssh:// and a path that may be relative.
func (g Git) Address() (*url.URL, error) {
	if m := scpPattern.FindStringSubmatch(g.URL); m != nil {
		return &url.URL{Scheme: "ssh", User: url.User(m[1]), Host: m[2], Path: m[3]}, nil
	}
	return parseURL(g.URL, "https", "http", "ssh")
}

func (g Git) check() error {
	u, err := g.Address()
	switch {
	case err != nil:
		return err
	case u.RawQuery != "" || u.Fragment != "":
		return errors.New("a repository's URL has no ? or #")
	case strings.HasPrefix(u.Path, "-") || u.Path == "" && u.Scheme != "https" && u.Scheme != "http":
		return errors.New("the URL names no repository")
	case g.Tag != "" && (g.Branch != "" || g.Commit != ""):
		return errors.New("a tag cannot be given with a branch or a commit")
	case g.Commit != "" && !commitPattern.MatchString(g.Commit):
		return fmt.Errorf("commit %q is not a whole hash of 40 digits", g.Commit)
	}
	return CheckPatterns(g.Paths)
}

// Address gives the endpoint, or nil for the provider's own.
func (b Bucket) Address() (*url.URL, error) {
	switch {
	case b.Endpoint == "":
		return nil, nil
	case strings.Contains(b.Endpoint, "://"):
		return parseURL(b.Endpoint, "https", "http")
	case b.Insecure:
		return parseURL("http://"+b.Endpoint, "http")
	}
	return parseURL("https://"+b.Endpoint, "https")
}

func (b Bucket) scheme() string {
	return map[string]string{"": "s3", Generic: "s3", AWS: "s3", GCP: "gs", Azure: "azblob"}[b.Provider]
}

func (b Bucket) check() error {
	u, err := b.Address()
	switch {
	case err != nil:
		return fmt.Errorf("the endpoint: %w", err)
	case b.scheme() == "":
		return fmt.Errorf("provider %q is none of generic, aws, gcp and azure", b.Provider)
	case !wordPattern.MatchString(strings.TrimPrefix(b.BucketName, "$")): // Azure has $web
		return fmt.Errorf("%q is not a bucket's name", b.BucketName)
	case b.Region != "" && !wordPattern.MatchString(b.Region):
		return fmt.Errorf("%q is not a region", b.Region)
	case u == nil && b.Provider == Azure:
		return errors.New("an Azure container needs an endpoint, such as https://ACCOUNT.blob.core.windows.net")
	case u != nil && (u.RawQuery != "" || u.Fragment != ""):
		return errors.New("an endpoint has no ? or #; give a signature as sasKey, in a Secret or with --credentials")
	}
	return nil
}

func checkDownload(address, digest string) error {
	_, err := parseURL(address, "https", "http")
	return cmp.Or(err, checkDigest(digest))
}

func checkDigest(digest string) error {
	algorithm, hex, _ := strings.Cut(digest, ":")
	if digest != "" && (!digestPattern.MatchString(digest) || algorithm != fmt.Sprint("sha", 4*len(hex))) {
		return fmt.Errorf("digest %q is not sha256:, sha384: or sha512: and a whole hash in lower case", digest)
	}
	return nil
}

func (o OCI) check() error {
	u, err := parseURL(o.URL, "oci")
	switch {
	case err != nil:
		return err
	case !imagePattern.MatchString(u.Path) || u.RawQuery != "" || u.Fragment != "":
		return errors.New("the URL must be oci://HOST/REPOSITORY in lower case, with the tag or digest given apart")
	case o.Tag != "" && !wordPattern.MatchString(o.Tag):
		return fmt.Errorf("%q is not a tag", o.Tag)
	}
	return checkDigest(o.Digest)
}
