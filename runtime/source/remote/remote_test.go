package remote_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/remote"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

type (
	files  = sourcetest.Files
	secret = sourcetest.Secret
)

// metadataServer answers whatever a cloud's library asks of its metadata server.
var metadataServer atomic.Pointer[http.HandlerFunc]

// TestMain hides the machine's own credentials, and points the clouds'
// libraries at a stand-in for their metadata servers.
func TestMain(m *testing.M) {
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handler := metadataServer.Load(); handler != nil {
			(*handler)(w, r)
			return
		}
		fmt.Fprintln(os.Stderr, "FAIL: a metadata server was asked for", r.URL)
		os.Exit(1)
	}))
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		prefix, _, _ := strings.Cut(name, "_")
		if slices.Contains([]string{"AWS", "AZURE", "GOOGLE", "SSH", "DOCKER", "XDG", "GIT"}, prefix) || strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("HOME", "/nonexistent")
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", standIn.URL)
	os.Setenv("GCE_METADATA_HOST", standIn.Listener.Addr().String())
	m.Run()
}

// options reach nothing but loopback, and retry at once.
func options(s secret) remote.Options {
	return remote.Options{Secret: s, Backoff: time.Millisecond,
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			if strings.HasSuffix(host, ".test") {
				return []netip.Addr{netip.MustParseAddr(sourcetest.Loopback)}, nil
			}
			return nil, errors.New("no such host in this test")
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if !strings.HasPrefix(address, sourcetest.Loopback+":") {
				return nil, errors.New("the test dials only loopback")
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
}

func parse(t testing.TB, arg string) source.Spec {
	t.Helper()
	spec, _, err := source.Parse(arg)
	require.NoError(t, err)
	return spec
}

func openSpec(t testing.TB, spec source.Spec, opts remote.Options) source.Source {
	t.Helper()
	opts.Scratch = t.TempDir()
	s, err := remote.Open(spec, opts)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, s.Close())
		left, _ := os.ReadDir(opts.Scratch)
		assert.Empty(t, left, "scratch files are left")
	})
	return s
}

func open(t testing.TB, arg string, s secret) source.Source {
	t.Helper()
	return openSpec(t, parse(t, arg), options(s))
}

func revision(t testing.TB, s source.Source) string {
	t.Helper()
	r, err := s.Revision(t.Context())
	require.NoError(t, err)
	return r
}

func list(t testing.TB, s source.Source) []source.File {
	t.Helper()
	listed, err := s.Files(t.Context())
	require.NoError(t, err)
	return listed
}

func read(t testing.TB, f source.File) (string, error) {
	r, err := f.Open(t.Context())
	if err != nil {
		return "", err
	}
	defer r.Close()
	content, err := io.ReadAll(r)
	return string(content), err
}

// contents reads all files. One that cannot be read is "! " and the reason.
func contents(t testing.TB, s source.Source) files {
	t.Helper()
	got, last := files{}, ""
	for _, f := range list(t, s) {
		require.Greater(t, f.Name, last, "files are sorted, and each is listed once")
		if last = f.Name; f.Err != nil {
			got[f.Name] = "! " + f.Err.Error()
			continue
		}
		content, err := read(t, f)
		require.NoError(t, err)
		require.NotEmpty(t, f.Version)
		got[f.Name] = content
	}
	return got
}

const lasting, passing = true, false

func requireFailure(t testing.TB, err error, permanent bool, text string) {
	t.Helper()
	require.ErrorIs(t, err, source.ErrUnavailable)
	require.ErrorContains(t, err, text)
	require.Equal(t, permanent, errors.Is(err, remote.ErrPermanent), "whether it is permanent: %v", err)
	for _, confidential := range []string{sourcetest.Password, sourcetest.Token, "hush"} {
		require.NotContains(t, err.Error(), confidential)
	}
}

func requireNoListing(t testing.TB, s source.Source, permanent bool, text string) {
	t.Helper()
	listed, err := s.Files(t.Context())
	requireFailure(t, err, permanent, text)
	require.Empty(t, listed)
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// with copies a Secret, and sets keys and values in turn. An empty value removes the key.
func with(s secret, pairs ...string) secret {
	changed := secret{}
	maps.Copy(changed, s)
	for pair := range slices.Chunk(pairs, 2) {
		if changed[pair[0]] = []byte(pair[1]); pair[1] == "" {
			delete(changed, pair[0])
		}
	}
	return changed
}

func TestDownloadCopiesASource(t *testing.T) {
	model := files{"config.json": "{}", "weights/a.bin": "abc", "empty": ""}
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "new", "model")
	sourcetest.Write(t, from, model)
	sourcetest.Write(t, from, files{"notes.md": "left out"})
	require.NoError(t, remote.Download(t.Context(), openSpec(t, source.Spec{Dir: from, Exclude: []string{"*.md"}}, options(nil)), to))
	assert.Equal(t, model, contents(t, open(t, to, nil)))

	require.NoError(t, os.Symlink(to, filepath.Join(from, "out")))
	assert.ErrorContains(t, remote.Download(t.Context(), open(t, from, nil), t.TempDir()), "reading out: a link that leaves")
	assert.ErrorContains(t, remote.Download(t.Context(), open(t, t.TempDir(), nil), to), "no files")
}

func TestReadSecretReadsAMountedOne(t *testing.T) {
	dir := t.TempDir()
	sourcetest.Write(t, dir, files{"..2027/password": "p", "..2027/.dockerconfigjson": "{}"})
	for link, target := range map[string]string{"..data": "..2027", "password": "..data/password", ".dockerconfigjson": "..data/.dockerconfigjson"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	got, err := remote.ReadSecret(dir)
	require.NoError(t, err)
	assert.Equal(t, with(nil, "password", "p", ".dockerconfigjson", "{}"), got)
	_, err = remote.ReadSecret(filepath.Join(dir, "typo"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestOpenRefusesWhatCannotWork(t *testing.T) {
	_, err := remote.Open(source.Spec{Git: &source.Git{URL: "file:///etc"}}, options(nil))
	assert.ErrorIs(t, err, remote.ErrPermanent)
	for text, s := range map[string]secret{"no PEM": with(nil, "ca.crt", "x"), "tls.crt but no tls.key": with(nil, "tls.crt", "x")} {
		_, err = remote.Open(parse(t, "https://a.test/a.md"), options(s))
		requireFailure(t, err, lasting, text)
	}
}
