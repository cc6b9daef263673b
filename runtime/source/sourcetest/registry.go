package sourcetest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// Registry is the Distribution project's server, with TLS, a login and one repository.
type Registry struct {
	// URL is oci://HOST/team/zoo.
	URL    string
	Secret Secret
	// Dir holds the server's storage.
	Dir        string
	Repository *remote.Repository

	t testing.TB
}

const registryConfig = `version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: data}}
auth: {htpasswd: {realm: test, path: htpasswd}}
http: {addr: %q, secret: s, tls: {certificate: tls.crt, key: tls.key}}
`

// StartRegistry serves a repository that has no artifact yet.
func StartRegistry(t testing.TB, ip string) *Registry {
	program, dir := Tool(t, "registry"), t.TempDir()
	cert, key := Certificate(t, ip)
	hash, err := bcrypt.GenerateFromPassword([]byte(Password), bcrypt.MinCost)
	require.NoError(t, err)
	address := Serve(t, ip, func(address string) *exec.Cmd {
		Write(t, dir, Files{"tls.crt": string(cert), "tls.key": string(key), "htpasswd": User + ":" + string(hash), "config.yml": fmt.Sprintf(registryConfig, address)})
		server := exec.Command(program, "serve", "config.yml")
		server.Dir, server.Env = dir, []string{"OTEL_TRACES_EXPORTER=none"}
		return server
	}, Listening)

	login := base64.StdEncoding.EncodeToString([]byte(User + ":" + Password))
	r := &Registry{URL: "oci://" + address + "/team/zoo", Dir: dir + "/data", t: t,
		Secret: Secret{"ca.crt": cert, ".dockerconfigjson": fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, address, login)}}
	r.Repository, err = remote.NewRepository(address + "/team/zoo")
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	r.Repository.Client = &auth.Client{
		Client:     &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
		Cache:      auth.NewCache(),
		Credential: auth.StaticCredential(address, auth.Credential{Username: User, Password: Password}),
	}
	return r
}

// Layer uploads a blob.
func (r *Registry) Layer(mediaType string, content []byte, annotations map[string]string) oci.Descriptor {
	layer, err := oras.PushBytes(r.t.Context(), r.Repository, mediaType, content)
	require.NoError(r.t, err)
	layer.Annotations = annotations
	return layer
}

// Tag publishes layers, and gives the digest.
func (r *Registry) Tag(tag string, layers ...oci.Descriptor) string {
	manifest, err := oras.PackManifest(r.t.Context(), r.Repository, oras.PackManifestVersion1_1, "application/vnd.unknown.artifact.v1", oras.PackManifestOptions{Layers: layers})
	require.NoError(r.t, err)
	require.NoError(r.t, r.Repository.Tag(r.t.Context(), manifest, tag))
	return manifest.Digest.String()
}

// Push publishes a layer for each file, as `oras push` does.
func (r *Registry) Push(tag string, files Files) string {
	var layers []oci.Descriptor
	for _, name := range slices.Sorted(maps.Keys(files)) {
		layers = append(layers, r.Layer(oci.MediaTypeImageLayer, []byte(files[name]), map[string]string{oci.AnnotationTitle: name}))
	}
	return r.Tag(tag, layers...)
}

// PushArchive publishes one tar.gz layer, as `flux push artifact` does.
func (r *Registry) PushArchive(tag string, files Files) string {
	return r.Tag(tag, r.Layer("application/vnd.cncf.flux.content.v1.tar+gzip", TarGz(r.t, files), nil))
}
