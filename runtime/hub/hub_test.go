package hub_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/hub"
	"unirvqa.io/unirvqa/runtime/hub/hubtest"
)

const (
	repo = "acme/tiny"
	// configDigest is what `git hash-object` gives for config.json's "{}\n".
	configDigest = "0967ef424bce6791893e9a57bb952f80fd536e93"
)

// fixture is a hub with one repository, and a client with an empty cache.
type fixture struct {
	*hub.Client
	hub      *hubtest.Hub
	dir      string
	weights  []byte
	file     hub.File // the weights
	progress strings.Builder

	requests, gets atomic.Int32
	// onGet, if set, handles each GET in the hub's place. The first has n = 1.
	onGet func(n int, w http.ResponseWriter, r *http.Request)
}

func setUp(t *testing.T, size int) *fixture {
	f := &fixture{dir: t.TempDir(), weights: make([]byte, size), file: hub.File{Repo: repo, Path: "model.safetensors"}}
	_, _ = rand.NewChaCha8([32]byte{}).Read(f.weights)
	write(t, filepath.Join(f.dir, f.file.Path), string(f.weights))
	write(t, filepath.Join(f.dir, "config.json"), "{}\n")
	f.hub = hubtest.Folders(map[string]string{repo: f.dir})
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		if r.Method == http.MethodGet {
			if n := f.gets.Add(1); f.onGet != nil {
				f.onGet(int(n), w, r)
				return
			}
		}
		f.hub.ServeHTTP(w, r)
	})
	clearEnvironment(t)
	t.Setenv("HF_ENDPOINT", endpoint+"/")
	t.Setenv("HF_HOME", t.TempDir())
	f.Client = hub.New(&f.progress)
	f.Backoff = time.Millisecond
	return f
}

func clearEnvironment(t *testing.T) {
	for _, name := range []string{"HF_ENDPOINT", "HF_TOKEN", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", t.TempDir())
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func write(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func (f *fixture) commit(t *testing.T) string {
	commit, err := f.hub.Commit(repo)
	require.NoError(t, err)
	return commit
}

func (f *fixture) cached(elem ...string) string {
	return filepath.Join(f.Cache, "models--acme--tiny", filepath.Join(elem...))
}

func (f *fixture) digest() string { return fmt.Sprintf("%x", sha256.Sum256(f.weights)) }

func (f *fixture) mustFetch(t *testing.T, file hub.File, want string) string {
	t.Helper()
	path, err := f.Fetch(t.Context(), file)
	require.NoError(t, err)
	require.True(t, read(t, path) == want, "the content is wrong")
	return path
}

func (f *fixture) mustFetchWeights(t *testing.T) string {
	t.Helper()
	return f.mustFetch(t, f.file, string(f.weights))
}

func TestCacheHasPythonsLayout(t *testing.T) {
	f := setUp(t, 1000)
	write(t, filepath.Join(f.dir, "sub dir", "50% #1?.json"), "{}\n")
	path := f.mustFetch(t, hub.File{Repo: repo, Path: "sub dir/50% #1?.json"}, "{}\n")
	assert.Equal(t, f.cached("snapshots", f.commit(t), "sub dir", "50% #1?.json"), path)
	target, err := os.Readlink(path)
	require.NoError(t, err)
	assert.Equal(t, "../../../blobs/"+configDigest, target)
	assert.Equal(t, f.commit(t), read(t, f.cached("refs", "main")))

	f.mustFetch(t, hub.File{Repo: repo, Path: "config.json"}, "{}\n")
	assert.EqualValues(t, 1, f.gets.Load(), "equal files share a blob")
	assert.Empty(t, f.progress.String(), "small files go unreported")
}

func TestCachedCommitNeedsNoNetwork(t *testing.T) {
	f := setUp(t, 1000)
	f.file.Revision = f.commit(t)
	absent := hub.File{Repo: repo, Revision: f.file.Revision, Path: "absent.json"}
	for range 2 {
		f.requests.Store(0)
		f.mustFetchWeights(t)
		_, err := f.Fetch(t.Context(), absent)
		assert.ErrorIs(t, err, fs.ErrNotExist)
		assert.ErrorContains(t, err, "absent.json of acme/tiny")
		commit, err := f.Commit(t.Context(), repo, f.file.Revision, "config.json")
		require.NoError(t, err)
		assert.Equal(t, f.file.Revision, commit)
	}
	assert.Zero(t, f.requests.Load())
}

func TestMovedBranchIsFollowedAndCommitIsNot(t *testing.T) {
	f := setUp(t, 10)
	config := hub.File{Repo: repo, Path: "config.json"}
	f.mustFetch(t, config, "{}\n")
	old, err := f.Commit(t.Context(), repo, "main", config.Path)
	require.NoError(t, err)

	write(t, filepath.Join(f.dir, config.Path), "[]\n")
	f.mustFetch(t, config, "[]\n")
	config.Revision = old
	f.mustFetch(t, config, "{}\n")
}

func TestOffline(t *testing.T) {
	f := setUp(t, 1000)
	f.mustFetchWeights(t)
	f.requests.Store(0)
	f.Offline = true
	f.mustFetchWeights(t)
	_, err := f.Fetch(t.Context(), hub.File{Repo: repo, Path: "config.json"})
	assert.ErrorContains(t, err, "HF_HUB_OFFLINE")
	assert.NotErrorIs(t, err, fs.ErrNotExist, "the hub may well have it")
	assert.Zero(t, f.requests.Load())
}

func TestPins(t *testing.T) {
	f := setUp(t, 1000)
	for path, content := range map[string]string{f.file.Path: string(f.weights), "config.json": "{}\n"} {
		right := hub.File{Repo: repo, Path: path, SHA256: fmt.Sprintf("%X", sha256.Sum256([]byte(content)))}
		wrong := hub.File{Repo: repo, Path: path, SHA256: strings.Repeat("0", 64)}
		for range 2 { // the second time it is cached
			_, err := f.Fetch(t.Context(), wrong)
			assert.ErrorIs(t, err, hub.ErrDigest, path)
			f.mustFetch(t, right, content)
		}
	}
	assert.EqualValues(t, 2, f.gets.Load())
}

func TestDamagedCacheHeals(t *testing.T) {
	f := setUp(t, 1000)
	f.file.Revision = f.commit(t)
	write(t, f.mustFetchWeights(t), "damaged")
	f.mustFetchWeights(t)
	require.NoError(t, os.Remove(f.cached("blobs", f.digest())))
	f.mustFetchWeights(t)
}

// The locks are on open files, so clients in one process contend as processes do.
func TestClientsSharingACacheDownloadOnce(t *testing.T) {
	f := setUp(t, 1<<20)
	var wg sync.WaitGroup
	for range 6 {
		wg.Go(func() {
			_, err := hub.New(nil).Fetch(t.Context(), f.file)
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	f.mustFetchWeights(t)
	assert.EqualValues(t, 1, f.gets.Load())
}

func TestNamesCannotLeaveTheCache(t *testing.T) {
	f := setUp(t, 10)
	for _, file := range []hub.File{
		{Repo: "../tiny", Path: "a"},
		{Repo: "a/b/c", Path: "a"},
		{Repo: "acme--tiny", Path: "a"},
		{Repo: "", Path: "a"},
		{Repo: repo, Revision: "../..", Path: "a"},
		{Repo: repo, Path: "../a"},
		{Repo: repo, Path: "/a"},
		{Repo: repo, Path: `..\a`},
		{Repo: repo, Path: ""},
		{Repo: repo, Path: "a", SHA256: "../a"},
	} {
		_, err := f.Fetch(t.Context(), file)
		assert.ErrorContains(t, err, " is not a ", "%+v", file)
	}
	assert.Zero(t, f.requests.Load())
}

func TestUnsoundRepliesAreRefused(t *testing.T) {
	f := setUp(t, 10)
	f.file.Revision = f.commit(t)
	for _, c := range []struct{ commit, etag, want string }{
		{"../..", f.digest(), "X-Repo-Commit"},
		{strings.Repeat("a", 40), f.digest(), "X-Repo-Commit"},
		{f.file.Revision, "../../a", "is no digest"},
	} {
		f.Endpoint = serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Repo-Commit", c.commit)
			w.Header().Set("ETag", c.etag)
			_, _ = w.Write(f.weights)
		})
		_, err := f.Fetch(t.Context(), f.file)
		assert.ErrorContains(t, err, c.want)
	}
	f.file.SHA256 = f.digest() // a pin makes up for a mirror's ETag
	f.mustFetchWeights(t)
}

// The hub answers for a large file with a redirect to its storage.
func TestTokenStaysWithTheHub(t *testing.T) {
	f := setUp(t, 1000)
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		assert.Equal(t, http.MethodGet, r.Method)
		_, _ = w.Write(f.weights)
	})
	commit := f.commit(t)
	f.Token = "secret"
	f.Endpoint = serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer secret", r.Header.Get("Authorization"))
		if r.URL.Path != "/renamed" {
			http.Redirect(w, r, "/renamed", http.StatusTemporaryRedirect)
			return
		}
		w.Header().Set("X-Repo-Commit", commit)
		w.Header().Set("X-Linked-Etag", `"`+f.digest()+`"`)
		http.Redirect(w, r, storage, http.StatusFound)
	})
	f.mustFetchWeights(t)
}

func TestPrivateRepositoryAsksForAToken(t *testing.T) {
	f := setUp(t, 10)
	f.hub.Token = "secret"
	_, err := f.Fetch(t.Context(), f.file)
	assert.ErrorContains(t, err, "HF_TOKEN")
	assert.EqualValues(t, 1, f.requests.Load())
	f.Token = "secret"
	f.mustFetchWeights(t)
}

func TestEnvironment(t *testing.T) {
	clearEnvironment(t)
	home := os.Getenv("HOME")
	c := hub.New(nil)
	assert.Equal(t, "https://huggingface.co", c.Endpoint)
	assert.Equal(t, filepath.Join(home, ".cache", "huggingface", "hub"), c.Cache)
	assert.False(t, c.Offline)

	write(t, filepath.Join(home, "models", "token"), "saved\n")
	t.Setenv("HF_HOME", "~/models")
	c = hub.New(nil)
	assert.Equal(t, filepath.Join(home, "models", "hub"), c.Cache)
	assert.Equal(t, "saved", c.Token)

	t.Setenv("HF_TOKEN", "given\n")
	t.Setenv("HF_HUB_CACHE", "elsewhere")
	t.Setenv("HF_HUB_OFFLINE", "TRUE")
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "7")
	c = hub.New(nil)
	assert.Equal(t, []any{"given", "elsewhere", true, 7 * time.Second}, []any{c.Token, c.Cache, c.Offline, c.Stall})
}

func TestACacheServesAsAHub(t *testing.T) {
	f := setUp(t, 1000)
	f.mustFetchWeights(t)
	f.Endpoint, f.Cache = serve(t, hubtest.Cache(f.Cache).ServeHTTP), t.TempDir()
	assert.Equal(t, f.cached("snapshots", f.commit(t), f.file.Path), f.mustFetchWeights(t))

	write(t, filepath.Join(filepath.Dir(f.dir), "outside"), "private")
	reply := httptest.NewRecorder()
	f.hub.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/acme/tiny/resolve/main/..%2Foutside", nil))
	assert.Equal(t, http.StatusNotFound, reply.Code)
}
