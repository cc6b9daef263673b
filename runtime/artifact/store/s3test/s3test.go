// Package s3test runs a real S3 server, MinIO, for a test.
package s3test

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The server's one account.
const (
	User = "tester"
	Key  = "tester-key"
)

// Start serves the empty bucket "artifacts" on loopback until the test ends. It
// returns the server's URL, and the folder that holds the bucket's keys.
func Start(t *testing.T) (url, bucket string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address, dir := listener.Addr().String(), t.TempDir()
	require.NoError(t, listener.Close())
	bucket = filepath.Join(dir, "data", "artifacts")
	require.NoError(t, os.MkdirAll(bucket, 0o777))

	server := exec.Command("minio", "server", "--quiet", "--address", address, filepath.Dir(bucket))
	server.Env = []string{"HOME=" + dir, "MINIO_ROOT_USER=" + User, "MINIO_ROOT_PASSWORD=" + Key, "MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CI_CD=1"}
	server.Stdout, server.Stderr = t.Output(), t.Output()
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	url = "http://" + address
	require.Eventually(t, func() bool {
		resp, err := http.Get(url + "/minio/health/cluster")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	}, time.Minute, 100*time.Millisecond)
	return url, bucket
}
