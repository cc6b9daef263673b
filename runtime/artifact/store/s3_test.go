package store_test

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "gocloud.dev/blob/s3blob"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
)

// startS3 runs MinIO on loopback, and gives the URL of an empty bucket.
func startS3(t *testing.T) string {
	minio, err := exec.LookPath("minio")
	if err != nil {
		t.Skip("minio is not on PATH; `hack/cluster.sh install` fetches it and `make e2e` runs this test")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address, dir := listener.Addr().String(), t.TempDir()
	require.NoError(t, listener.Close())
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "data/artifacts"), 0o777))

	server := exec.CommandContext(t.Context(), minio, "server", "--quiet", "--address", address, filepath.Join(dir, "data"))
	server.Env = []string{"HOME=" + dir, "MINIO_ROOT_USER=tester", "MINIO_ROOT_PASSWORD=tester-key", "MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CI_CD=1"}
	server.Stdout, server.Stderr = t.Output(), t.Output()
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	require.Eventually(t, func() bool {
		resp, err := http.Get("http://" + address + "/minio/health/cluster")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	}, time.Minute, 100*time.Millisecond)

	t.Setenv("AWS_ACCESS_KEY_ID", "tester")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "tester-key")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return "s3://artifacts?region=us-east-1&use_path_style=true&prefix=team/&endpoint=http://" + address
}

func TestOnS3(t *testing.T) {
	url := startS3(t)
	storage, err := store.OpenBucket(t.Context(), url)
	require.NoError(t, err)
	require.NoError(t, storage.Check(t.Context()))
	s := storetest.StartWith(t, store.Options{Storage: storage, Grace: time.Nanosecond}, nil)
	checkAgainstModel(t, s, 40)

	t.Run("a file of several parts", func(t *testing.T) {
		big := bytes.Repeat([]byte("0123456789abcdefg"), 1<<20)
		wrong := artifact.Digest([]byte("another file"))
		token := storetest.Token(store.Caller{Namespace: "a", Job: "job"})
		require.Equal(t, 422, status(t, s, token, "PUT", "/self/blobs/"+wrong, string(big)))
		require.Equal(t, 404, status(t, s, token, "GET", "/self/blobs/"+wrong, ""))

		out := t.TempDir()
		require.NoError(t, s.Pod("a").Download(t.Context(), push(t, s.Job("a", "job"), files{"f": big}), out))
		got, err := os.ReadFile(filepath.Join(out, "f"))
		require.NoError(t, err)
		require.True(t, bytes.Equal(big, got))
	})
	t.Run("a wrong key", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
		storage, err := store.OpenBucket(t.Context(), url)
		require.NoError(t, err)
		require.ErrorContains(t, storage.Check(t.Context()), "SignatureDoesNotMatch")
		_, err = storetest.StartWith(t, store.Options{Storage: storage}, nil).Job("a", "job").PushFiles(t.Context(), files{"f": {1}})
		require.ErrorContains(t, err, "the store's volume or bucket failed")
		require.NotContains(t, err.Error(), "artifacts", "a tenant learns nothing of the bucket")
	})
}
