package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	digests "github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"unirvqa.io/unirvqa/runtime/source"
)

const (
	maxManifest   = 16 << 20
	manifestTypes = oci.MediaTypeImageManifest + "," + oci.MediaTypeImageIndex +
		",application/vnd.docker.distribution.manifest.v2+json,application/vnd.docker.distribution.manifest.list.v2+json"
	// unpackAnnotation is how oras marks a folder.
	unpackAnnotation = "io.deis.oras.content.unpack"
)

// registry is an OCI source. Once it is pinned, it is read by digest alone.
type registry struct {
	*session
	source.OCI
	base       url.URL // of the repository's API
	repository string
	login      *auth.Client
	anonymous  bool
}

func (r *registry) connect(ctx context.Context) error {
	u, _ := url.Parse(r.URL) // the spec was checked
	r.repository = u.Path[1:]
	r.base = url.URL{Scheme: "https", Host: u.Host}
	if u.Host == "docker.io" {
		r.base.Host = "registry-1.docker.io"
		if !strings.Contains(r.repository, "/") {
			r.repository = "library/" + r.repository
		}
	}
	if r.Insecure {
		r.base.Scheme = "http"
	}
	r.base.Path = "/v2/" + r.repository
	credential, err := r.credential(ctx)
	if err != nil {
		return permanentf("reading the registry's credentials: %w", err)
	}
	r.anonymous = credential == auth.EmptyCredential
	client := *r.client
	client.Transport = noClearLogin{client.Transport, r.base.Hostname()}
	r.login = &auth.Client{Client: &client, Cache: auth.NewCache(), Credential: auth.StaticCredential(r.base.Host, credential)}
	return nil
}

func (r *registry) credential(ctx context.Context) (auth.Credential, error) {
	var store credentials.Store
	hasPassword, err := r.secrets("username", "password")
	switch config := r.Secret[".dockerconfigjson"]; {
	case len(config) > 0: // its "auths" alone: a Secret may name no helper program
		if store, err = credentials.NewMemoryStoreFromDockerConfig(config); err != nil {
			err = errors.New(".dockerconfigjson is malformed") // the library quotes what it decoded
		}
	case hasPassword || err != nil:
		return auth.Credential{Username: r.secret("username"), Password: r.secret("password")}, err
	case r.Ambient:
		store, err = credentials.NewStoreFromDocker(credentials.StoreOptions{})
	default:
		return auth.EmptyCredential, nil
	}
	if err != nil {
		return auth.EmptyCredential, err
	}
	hosts := []string{r.base.Host}
	if r.base.Host == "registry-1.docker.io" {
		hosts = append(hosts, "https://index.docker.io/v1/", "index.docker.io", "docker.io")
	}
	for _, host := range hosts {
		if credential, err := store.Get(ctx, host); err != nil || credential != auth.EmptyCredential {
			return credential, err
		}
	}
	return auth.EmptyCredential, nil
}

// noClearLogin keeps a registry from sending the login on to another host without TLS.
type noClearLogin struct {
	http.RoundTripper
	host string
}

func (n noClearLogin) RoundTrip(req *http.Request) (*http.Response, error) {
	hasLogin := req.Header.Get("Authorization") != "" || req.Method == http.MethodPost
	if hasLogin && req.URL.Scheme != "https" && !strings.EqualFold(req.URL.Hostname(), n.host) {
		return nil, permanentf("refused to send credentials to %s without TLS", req.URL.Host)
	}
	return n.RoundTripper.RoundTrip(req)
}

func (r *registry) request(ctx context.Context, method, path string, headers ...string) (*http.Response, error) {
	ctx = auth.WithScopes(ctx, auth.ScopeRepository(r.repository, auth.ActionPull))
	req, err := newRequest(ctx, method, r.base.String()+path, nil, headers...)
	if err != nil {
		return nil, err
	}
	resp, err := accepted(r.login.Do(req))
	if refusal, ok := errors.AsType[*errcode.ErrorResponse](err); ok { // by the service that gives tokens
		err = &statusError{host: refusal.URL.Host, status: refusal.StatusCode}
	} else if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		err = &statusError{host: r.base.Host, status: http.StatusUnauthorized}
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		err = permanentf("%w; ask for insecure if that is meant", err)
	}
	return resp, withKeys(err, r.anonymous, ".dockerconfigjson with an entry for "+r.base.Host+", or username and password")
}

// manifest reads a tag or a digest, and gives its digest.
func (r *registry) manifest(ctx context.Context, reference string) (content []byte, digest string, err error) {
	err = r.retry(ctx, func() error {
		resp, err := r.request(ctx, http.MethodGet, "/manifests/"+reference, "Accept", manifestTypes)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		var text strings.Builder
		algorithm, _, pinned := strings.Cut(reference, ":")
		if !pinned {
			algorithm = "sha256"
		}
		digest, err = digestOf(algorithm, io.TeeReader(http.MaxBytesReader(nil, resp.Body, maxManifest), &text))
		if is[*http.MaxBytesError](err) {
			return permanentf("it is over the limit of %d MiB", maxManifest>>20)
		} else if err == nil && pinned && digest != reference {
			err = fmt.Errorf("it is corrupt: its digest is %s", digest)
		}
		content = []byte(text.String())
		return err
	})
	if err != nil {
		return nil, "", fmt.Errorf("reading the manifest of %s: %w", reference, err)
	}
	return content, digest, nil
}

func (r *registry) pin(ctx context.Context) (string, error) {
	if err := r.connect(ctx); err != nil || r.Digest != "" {
		return r.keep.mark(r.Digest), err
	}
	// HEAD, since registries count a GET against a quota.
	tag, digest := cmp.Or(r.Tag, "latest"), ""
	err := r.retry(ctx, func() error {
		resp, err := r.request(ctx, http.MethodHead, "/manifests/"+tag, "Accept", manifestTypes)
		if err != nil {
			return err
		}
		digest = resp.Header.Get("Docker-Content-Digest")
		return resp.Body.Close()
	})
	if err != nil {
		return "", fmt.Errorf("looking up tag %s: %w", tag, err)
	}
	if digests.Digest(digest).Validate() != nil {
		_, digest, err = r.manifest(ctx, tag)
	}
	r.Digest = digest
	return r.keep.mark(digest), err
}

// layers follows an index that has one manifest.
func (r *registry) layers(ctx context.Context, digest string, depth int) ([]oci.Descriptor, error) {
	content, _, err := r.manifest(ctx, digest)
	if err != nil {
		return nil, err
	}
	var m struct{ Layers, Manifests []oci.Descriptor }
	if err := json.Unmarshal(content, &m); err != nil {
		return nil, permanentf("reading the manifest: %w", err)
	}
	var real []oci.Descriptor
	for _, d := range append(m.Layers, m.Manifests...) {
		if err := d.Digest.Validate(); err != nil || d.Size < 0 {
			return nil, permanentf("the manifest has a malformed digest or size")
		}
		if d.Annotations["vnd.docker.reference.type"] != "attestation-manifest" {
			real = append(real, d)
		}
	}
	switch {
	case len(m.Manifests) == 0:
		return real, nil
	case len(real) == 1 && depth == 0:
		return r.layers(ctx, real[0].Digest.String(), 1)
	}
	return nil, permanentf("it is an index of %d manifests; give the digest of one", len(real))
}

func (r *registry) blob(layer oci.Descriptor) *object {
	get := func(ctx context.Context, offset int64) (io.ReadCloser, int64, error) {
		return bodyOf(r.request(ctx, http.MethodGet, "/blobs/"+layer.Digest.String(), "Range", rangeFrom(offset)))
	}
	return &object{size: layer.Size, digest: layer.Digest.String(), get: get}
}

// packed tells an archive from a file. oras gives a plain file a title, and the type of a plain tar.
func packed(layer oci.Descriptor) bool {
	title, kind := layer.Annotations[oci.AnnotationTitle], layer.MediaType
	compressedTar := strings.Contains(kind, "tar+") || strings.Contains(kind, "tar.")
	return layer.Annotations[unpackAnnotation] == "true" || compressedTar || source.IsArchive(title) || title == "" && strings.HasSuffix(kind, "tar")
}

func (r *registry) list(ctx context.Context) ([]source.File, error) {
	layers, err := r.layers(ctx, r.Digest, 0)
	if err != nil {
		return nil, err
	}
	t, err := r.newTree()
	if err != nil {
		return nil, err
	}
	for i, layer := range layers {
		title := layer.Annotations[oci.AnnotationTitle]
		switch {
		case packed(layer):
			err = r.fetchArchive(ctx, t, r.blob(layer))
		case title != "":
			err = r.addFile(t, title, layer)
		case layer.MediaType != oci.MediaTypeEmptyJSON:
			t.entries[fmt.Sprint("layer ", i+1)] = entry{fault: fmt.Errorf("it has no title, and its type %.100q is no tar", layer.MediaType)}
		}
		if err != nil {
			return nil, fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	return t.files()
}

// addFile adds a layer that is downloaded only if it is opened.
func (r *registry) addFile(t *tree, title string, layer oci.Descriptor) error {
	name, err := t.admit(title)
	if err == nil && name != "." && t.keep.file(name) {
		open := func(ctx context.Context) (io.ReadCloser, error) { return r.open(ctx, name, r.blob(layer)) }
		t.entries[name] = entry{size: layer.Size, version: layer.Digest.String(), open: open}
	}
	return err
}
