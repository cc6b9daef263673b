package store_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
)

type files = map[string][]byte

func filled(b byte, size int) []byte { return bytes.Repeat([]byte{b}, size) }

func push(t *testing.T, c *artifact.Client, content files) string {
	t.Helper()
	digest, err := c.PushFiles(t.Context(), content)
	require.NoError(t, err)
	return digest
}

func missing(t *testing.T, c *artifact.Client, trees ...string) []string {
	t.Helper()
	lost, err := c.Missing(t.Context(), trees...)
	require.NoError(t, err)
	return lost
}

func status(t *testing.T, s *storetest.Store, token, method, path, body string) int {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+"/v1/namespaces"+path, strings.NewReader(body))
	require.NoError(t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	return resp.StatusCode
}

func TestWhoMayDoWhat(t *testing.T) {
	s := storetest.Start(t)
	tree := push(t, s.Job("a", "job"), files{"f": []byte("text")})
	list, _ := artifact.TreeOf(files{"f": []byte("text")})
	blob := artifact.Digest([]byte("text"))
	tokens := []string{"", "junk"}
	for _, caller := range []store.Caller{{Namespace: "b", Job: "job"}, {Namespace: "a"}, {Namespace: "a", Job: "job"}, {Manager: true}} {
		tokens = append(tokens, storetest.Token(caller))
	}
	for _, c := range []struct {
		method, path, body string
		want               [6]int // no token, junk, another namespace's Job, pod, Job, manager
	}{
		{"GET", "/a/blobs/" + blob, "", [6]int{401, 401, 403, 200, 200, 200}},
		{"GET", "/a/trees/" + tree, "", [6]int{401, 401, 403, 200, 200, 200}},
		{"GET", "/self/blobs/" + blob, "", [6]int{401, 401, 404, 200, 200, 400}},
		{"GET", "/self/trees/" + tree, "", [6]int{401, 401, 404, 200, 200, 400}},
		{"GET", "/self/blobs/..%2F..%2Fa%2Fblobs%2F" + artifact.Hex(blob), "", [6]int{401, 401, 400, 400, 400, 400}},
		{"POST", "/a/blobs/" + blob + "/verify", "", [6]int{401, 401, 403, 200, 200, 200}},
		{"PUT", "/a/blobs/" + blob, "text", [6]int{401, 401, 403, 403, 200, 200}},
		{"PUT", "/a/blobs/" + blob, "other", [6]int{401, 401, 403, 403, 422, 422}},
		{"PUT", "/a/trees/" + tree, string(list.Encode()), [6]int{401, 401, 403, 403, 200, 200}},
		{"PUT", "/a/trees/" + blob, "text", [6]int{401, 401, 403, 403, 400, 400}},
		{"PUT", "/a/jobs/job/result", "{}", [6]int{401, 401, 403, 403, 200, 403}},
		{"PUT", "/a/jobs/other/result", "{}", [6]int{401, 401, 403, 403, 403, 403}},
		{"PUT", "/a/jobs/self/" + artifact.Hex(tree), "{}", [6]int{401, 401, 403, 403, 400, 400}},
		{"GET", "/a/jobs/job/result", "", [6]int{401, 401, 403, 403, 200, 200}},
		{"GET", "/a/jobs/other/result", "", [6]int{401, 401, 403, 403, 403, 404}},
		{"PUT", "/a/jobs/self/checkpoint-99", "{}", [6]int{401, 401, 403, 403, 200, 400}},
		{"PUT", "/a/jobs/self/checkpoint-100", "{}", [6]int{401, 401, 403, 403, 400, 400}},
		{"DELETE", "/a/jobs/other/trees/" + tree, "", [6]int{401, 401, 403, 403, 403, 403}},
		{"DELETE", "/a/jobs/job/trees/" + tree, "", [6]int{401, 401, 403, 403, 200, 403}},
		{"POST", "/a/missing", "{}", [6]int{401, 401, 403, 403, 403, 200}},
		{"POST", "/a/collect", "{}", [6]int{401, 401, 403, 403, 403, 200}},
		{"GET", "", "", [6]int{401, 401, 403, 403, 403, 200}},
		{"DELETE", "/a", "", [6]int{401, 401, 403, 403, 403, 200}},
	} {
		var got [6]int
		for i, token := range tokens {
			got[i] = status(t, s, token, c.method, c.path, c.body)
		}
		require.Equal(t, c.want, got, "%s %s", c.method, c.path)
	}
}

func TestATreeCannotBorrowAnotherNamespacesFile(t *testing.T) {
	s, content := storetest.Start(t), files{"f": []byte("private")}
	digest := push(t, s.Job("a", "job"), content)
	list, _ := artifact.TreeOf(content)
	require.Equal(t, 200, status(t, s, storetest.Token(store.Caller{Namespace: "b", Job: "job"}), "PUT", "/self/trees/"+digest, string(list.Encode())))
	require.ErrorIs(t, s.Pod("b").Download(t.Context(), digest, t.TempDir()), artifact.ErrNotFound)
	require.Equal(t, []string{digest}, missing(t, s.Manager().In("b"), digest))
}

func TestQuota(t *testing.T) {
	registry := prometheus.NewRegistry()
	s := storetest.StartWith(t, store.Options{Quota: 100 << 10, Grace: time.Nanosecond, Metrics: registry}, nil)
	job, second := s.Job("a", "job"), files{"f": filled(2, 60<<10)}
	push(t, job, files{"f": filled(1, 60<<10)})

	_, err := job.PushFiles(t.Context(), second)
	require.ErrorIs(t, err, artifact.ErrQuota)
	require.ErrorContains(t, err, "quota of 100 KiB")
	require.Equal(t, 507, status(t, s, storetest.Token(store.Caller{Namespace: "a", Job: "job"}), "PUT", "/self/blobs/"+artifact.Digest(second["f"]), string(second["f"])))
	require.NoError(t, testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP unirvqa_store_used_bytes Bytes counted against a namespace's quota.
# TYPE unirvqa_store_used_bytes gauge
unirvqa_store_used_bytes{namespace_uid="a"} 69632
`), "unirvqa_store_used_bytes"))

	push(t, job, files{"f": filled(1, 60<<10)}) // what is there costs nothing
	push(t, s.Job("b", "job"), second)          // nor does another namespace
	require.NoError(t, job.WriteRecord(t.Context(), artifact.Result, "over quota"))

	_, err = s.Manager().In("a").Collect(t.Context(), artifact.Roots{})
	require.NoError(t, err)
	push(t, job, second)
}

func TestOversizedRecordIsRefused(t *testing.T) {
	err := storetest.Start(t).Job("a", "job").WriteRecord(t.Context(), artifact.Result, strings.Repeat("x", artifact.MaxRecordBytes))
	require.ErrorContains(t, err, "over the limit")
}

func TestRottedObjectsAreDroppedAndPushedAgain(t *testing.T) {
	for _, kind := range []string{"blobs", "trees"} {
		s, content := storetest.Start(t), files{"f": []byte("text")}
		digest := push(t, s.Job("a", "job"), content)
		stored, _ := filepath.Glob(filepath.Join(s.Dir, "v1/a", kind, "*"))
		require.Len(t, stored, 1)
		require.NoError(t, os.WriteFile(stored[0], []byte("tExt"), 0o666))

		require.ErrorIs(t, s.Pod("a").Download(t.Context(), digest, t.TempDir()), artifact.ErrNotFound)
		require.Equal(t, []string{digest}, missing(t, s.Manager().In("a"), digest))
		push(t, s.Job("a", "job"), content)
		require.NoError(t, s.Pod("a").Download(t.Context(), digest, t.TempDir()))
	}
}

func TestStalledUploadIsCutAndLeavesNothing(t *testing.T) {
	s := storetest.StartWith(t, store.Options{Stall: 200 * time.Millisecond}, nil)
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "PUT /v1/namespaces/self/blobs/%s HTTP/1.1\r\nHost: store\r\nAuthorization: Bearer %s\r\nContent-Length: 4\r\n\r\nte",
		artifact.Digest([]byte("text")), storetest.Token(store.Caller{Namespace: "a", Job: "job"}))
	require.NoError(t, err)
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
	reply, err := io.ReadAll(conn)
	require.NoError(t, err)
	require.Contains(t, string(reply), "408 Request Timeout")
	left, _ := filepath.Glob(filepath.Join(s.Dir, "v1/a/blobs/*"))
	require.Empty(t, left)
}
