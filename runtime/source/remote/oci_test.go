package remote_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"oras.land/oras-go/v2"

	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

func TestOnARegistry(t *testing.T) {
	r := sourcetest.StartRegistry(t, sourcetest.Loopback)
	want := files{"a.md": "a", "guides/b.md": "b"}
	digest := r.Push("latest", want)
	stored := func(content string) string {
		return filepath.Join(r.Dir, "docker/registry/v2/blobs/sha256", sha(content)[:2], sha(content), "data")
	}

	t.Run("files and archives, by tag or digest", func(t *testing.T) {
		r.PushArchive("flux", want)
		r.Tag("folder", r.Layer(oci.MediaTypeImageLayer, []byte("a"), map[string]string{oci.AnnotationTitle: "a.md"}),
			r.Layer(oci.MediaTypeImageLayerGzip, sourcetest.TarGz(t, files{"guides/b.md": "b"}), map[string]string{oci.AnnotationTitle: "guides", "io.deis.oras.content.unpack": "true"}))
		for _, ref := range []string{"", ":latest", "@" + digest, ":ignored@" + digest, ":flux", ":folder"} {
			assert.Equal(t, want, contents(t, open(t, r.URL+ref, r.Secret)), ref)
		}
		spec := parse(t, r.URL)
		spec.Exclude = []string{"guides"}
		assert.Equal(t, files{"a.md": "a"}, contents(t, openSpec(t, spec, options(r.Secret))))
		requireNoListing(t, open(t, r.URL+":nope", r.Secret), lasting, "looking up tag nope")
		r.Push("out", files{"../a.md": "a"})
		requireNoListing(t, open(t, r.URL+":out", r.Secret), lasting, "leaves the source's root")
	})

	t.Run("an index", func(t *testing.T) {
		manifest, err := r.Repository.Resolve(t.Context(), digest)
		require.NoError(t, err)
		for tag, manifests := range map[string][]oci.Descriptor{"one": {manifest}, "two": {manifest, manifest}} {
			index, err := json.Marshal(map[string]any{"schemaVersion": 2, "mediaType": oci.MediaTypeImageIndex, "manifests": manifests})
			require.NoError(t, err)
			_, err = oras.TagBytes(t.Context(), r.Repository, oci.MediaTypeImageIndex, index, tag)
			require.NoError(t, err)
		}
		assert.Equal(t, want, contents(t, open(t, r.URL+":one", r.Secret)))
		requireNoListing(t, open(t, r.URL+":two", r.Secret), lasting, "an index of 2 manifests")
	})

	t.Run("a moved tag never changes a pinned source", func(t *testing.T) { // fault O9
		first := r.Push("stable", files{"a.md": "old"})
		s := open(t, r.URL+":stable", r.Secret)
		require.Equal(t, first, revision(t, s))
		second := r.Push("stable", files{"a.md": "new"})
		assert.Equal(t, files{"a.md": "old"}, contents(t, s))
		assert.Equal(t, second, revision(t, open(t, r.URL+":stable", r.Secret)))
	})

	t.Run("a layer is fetched when it is opened, and checked", func(t *testing.T) { // fault O8
		r.Push("rot", files{"a.md": "sound"})
		f := list(t, open(t, r.URL+":rot", r.Secret))[0]
		require.NoError(t, os.WriteFile(stored("sound"), []byte("rusty"), 0o666))
		_, err := read(t, f)
		requireFailure(t, err, passing, "reading a.md: gave up after 4 attempts: the download is corrupt")
		r.Push("big", files{"big.bin": big})
		requireStreamed(t, open(t, r.URL+":big", r.Secret), big)
	})

	t.Run("credentials", func(t *testing.T) {
		anonymous := with(r.Secret, ".dockerconfigjson", "")
		assert.Equal(t, digest, revision(t, open(t, r.URL, with(anonymous, "username", sourcetest.User, "password", sourcetest.Password))))
		requireNoListing(t, open(t, r.URL, with(anonymous, "username", sourcetest.User, "password", "hush")), lasting, "check the credentials")
		requireNoListing(t, open(t, r.URL, with(anonymous, ".dockerconfigjson", `{"auths": {"a": {"auth": "aHVzaA=="}}}`)), lasting, "malformed")
		requireNoListing(t, open(t, r.URL, with(anonymous, ".dockerconfigjson", `{"credsStore": "program"}`)), lasting, "no credentials were found")
		t.Setenv("DOCKER_CONFIG", sourcetest.SecretDir(t, secret{"config.json": r.Secret[".dockerconfigjson"]}))
		requireNoListing(t, open(t, r.URL, anonymous), lasting, "no credentials were found")
		own := options(anonymous)
		own.Ambient = true
		assert.Equal(t, digest, revision(t, openSpec(t, parse(t, r.URL), own)))
	})
}

// The public registries give tokens, which the Distribution server leaves to another service.
func TestARegistryThatGivesTokens(t *testing.T) {
	const manifest = `{"layers": []}`
	var realm atomic.Value
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case r.URL.Path == "/token" && password == sourcetest.Password && r.FormValue("scope") == "repository:a/b:pull":
			assert.True(t, strings.HasPrefix(r.Host, sourcetest.Loopback))
			fmt.Fprintf(w, `{"token": %q}`, sourcetest.Token)
		case r.Header.Get("Authorization") == "Bearer "+sourcetest.Token:
			fmt.Fprint(w, manifest) // with no Docker-Content-Digest
		default:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="s"`, realm.Load()))
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	arg, login := "oci"+url[4:]+"/a/b?insecure=true", with(nil, "username", sourcetest.User, "password", sourcetest.Password)
	realm.Store(url)
	assert.Equal(t, "sha256:"+sha(manifest), revision(t, open(t, arg, login)))
	requireNoListing(t, open(t, arg, with(login, "password", "hush")), lasting, "401")
	requireNoListing(t, open(t, strings.Replace(arg, "?", "@sha256:"+sha("other")+"?", 1), login), passing, "it is corrupt")
	requireNoListing(t, open(t, strings.TrimSuffix(arg, "?insecure=true"), login), lasting, "ask for insecure")
	realm.Store("http://192.0.2.1")
	requireNoListing(t, open(t, arg, login), lasting, "refused to send credentials to 192.0.2.1")
}
