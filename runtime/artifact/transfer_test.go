package artifact_test

import (
	"bytes"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
)

type files = map[string][]byte

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func readFolder(t *testing.T, dir string) files {
	t.Helper()
	got := files{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	return got
}

// onBlobs runs a store whose blob requests of one method go through fault,
// which is told how many came before.
func onBlobs(t *testing.T, method string, fault func(n int, next http.Handler, w http.ResponseWriter, r *http.Request)) (*storetest.Store, *atomic.Int32) {
	count := new(atomic.Int32)
	return storetest.StartWith(t, store.Options{}, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == method && strings.Contains(r.URL.Path, "/blobs/") {
				fault(int(count.Add(1))-1, next, w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}), count
}

func faultless(_ int, next http.Handler, w http.ResponseWriter, r *http.Request) {
	next.ServeHTTP(w, r)
}

// relay answers as next does, with the body that edit makes of next's.
func relay(next http.Handler, w http.ResponseWriter, r *http.Request, edit func([]byte) []byte) {
	reply := httptest.NewRecorder()
	next.ServeHTTP(reply, r)
	w.Header().Set("Content-Length", reply.Header().Get("Content-Length"))
	w.WriteHeader(reply.Code)
	_, _ = w.Write(edit(reply.Body.Bytes()))
	w.(http.Flusher).Flush()
}

func push(t *testing.T, s *storetest.Store, content files) string {
	t.Helper()
	digest, err := s.Job("ns", "job").PushFiles(t.Context(), content)
	require.NoError(t, err)
	return digest
}

func TestPushSendsOnlyWhatTheStoreLacks(t *testing.T) {
	s, puts := onBlobs(t, http.MethodPut, faultless)
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "sub"), 0o777))
	content := files{"a": noise(1, 5000), "sub/copy of a": noise(1, 5000), "empty": {}, "sub/é": noise(2, 10)}
	for _, wantPuts := range []int32{3, 4} {
		for name, data := range content {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
		}
		tree, err := s.Job("ns", "job").Push(t.Context(), dir)
		require.NoError(t, err)
		require.Equal(t, wantPuts, puts.Load())

		out := t.TempDir()
		require.NoError(t, s.Pod("ns").Download(t.Context(), tree.Digest(), out))
		require.Equal(t, content, readFolder(t, out))
		content["sub/é"] = noise(3, 10)
	}
}

func TestPushRefusesASymlink(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(dir, "link")))
	_, err := storetest.Start(t).Job("ns", "job").Push(t.Context(), dir)
	require.ErrorContains(t, err, "link is not a regular file")
}

func TestDownloadSurvivesFaults(t *testing.T) {
	content := files{"f": noise(1, 100_000)}
	type fault = func(int, http.Handler, http.ResponseWriter, *http.Request)
	once := func(edit func(*http.Request, []byte) []byte) fault {
		return func(n int, next http.Handler, w http.ResponseWriter, r *http.Request) {
			relay(next, w, r, func(b []byte) []byte {
				if n > 0 {
					return b
				}
				return edit(r, b)
			})
		}
	}
	for name, c := range map[string]struct {
		fault    fault
		requests int32
	}{
		"a flipped bit": {once(func(_ *http.Request, b []byte) []byte { b[500] ^= 1; return b }), 2},
		"a stall":       {once(func(r *http.Request, b []byte) []byte { <-r.Context().Done(); return nil }), 2},
		// More cuts than attempts: only resuming can finish.
		"a cut every 25,000 bytes": {func(_ int, next http.Handler, w http.ResponseWriter, r *http.Request) {
			relay(next, w, r, func(b []byte) []byte { return b[:25_000] })
		}, 4},
		"a cut, and no ranges": {func(n int, next http.Handler, w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Range")
			once(func(_ *http.Request, b []byte) []byte { return b[:25_000] })(n, next, w, r)
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, gets := onBlobs(t, http.MethodGet, c.fault)
			client, err := artifact.New(artifact.Options{URL: s.URL, TokenFile: s.TokenFile(store.Caller{Namespace: "ns"}), Attempts: 2, Stall: 2 * time.Second})
			require.NoError(t, err)
			out := t.TempDir()
			require.NoError(t, client.Download(t.Context(), push(t, s, content), out))
			require.Equal(t, content, readFolder(t, out))
			require.Equal(t, c.requests, gets.Load())
		})
	}
}

func TestDownloadThatKeepsFailingSaysWhy(t *testing.T) {
	for why, edit := range map[string]func(*http.Request, []byte) []byte{
		"do not match their digest": func(_ *http.Request, b []byte) []byte { return bytes.ToUpper(b) },
		"moved no bytes for":        func(r *http.Request, _ []byte) []byte { <-r.Context().Done(); return nil },
		"unexpected EOF":            func(*http.Request, []byte) []byte { return nil },
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			s, _ := onBlobs(t, http.MethodGet, func(_ int, next http.Handler, w http.ResponseWriter, r *http.Request) {
				relay(next, w, r, func(b []byte) []byte { return edit(r, b) })
			})
			client, err := artifact.New(artifact.Options{URL: s.URL, TokenFile: s.TokenFile(store.Caller{Namespace: "ns"}), Attempts: 1, Stall: 2 * time.Second})
			require.NoError(t, err)
			out := t.TempDir()
			err = client.Download(t.Context(), push(t, s, files{"weights": []byte("abc")}), out)
			require.ErrorContains(t, err, "fetching weights")
			require.ErrorContains(t, err, why)
			require.Empty(t, readFolder(t, out))
		})
	}
}

func TestUploadDamagedOnTheWayIsSentAgain(t *testing.T) {
	s, puts := onBlobs(t, http.MethodPut, func(n int, next http.Handler, w http.ResponseWriter, r *http.Request) {
		if n == 0 {
			data, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(bytes.ToUpper(data)))
		}
		next.ServeHTTP(w, r)
	})
	content, out := files{"f": []byte("abc")}, t.TempDir()
	require.NoError(t, s.Pod("ns").Download(t.Context(), push(t, s, content), out))
	require.Equal(t, content, readFolder(t, out))
	require.EqualValues(t, 2, puts.Load())
}

func TestTransfersDoNotHoldAFileInMemory(t *testing.T) {
	const size = 64 << 20
	s, dir, out := storetest.Start(t), t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "big"), nil, 0o666))
	require.NoError(t, os.Truncate(filepath.Join(dir, "big"), size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	tree, err := s.Job("ns", "job").Push(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, s.Pod("ns").Download(t.Context(), tree.Digest(), out))
	runtime.ReadMemStats(&after)
	require.EqualValues(t, size, tree.Size())
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size/8), "client and server together")
}

func TestClientReadsARotatedToken(t *testing.T) {
	s := storetest.Start(t)
	digest, path := push(t, s, files{"f": {1}}), filepath.Join(t.TempDir(), "token")
	client, err := artifact.New(artifact.Options{URL: s.URL, TokenFile: path, Attempts: 1})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("expired"), 0o600))
	require.ErrorIs(t, client.Download(t.Context(), digest, t.TempDir()), artifact.ErrDenied)
	require.NoError(t, os.WriteFile(path, []byte(storetest.Token(store.Caller{Namespace: "ns"})+"\n"), 0o600))
	require.NoError(t, client.Download(t.Context(), digest, t.TempDir()))
}
