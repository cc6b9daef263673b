package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "gocloud.dev/blob/s3blob"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// startS3 runs MinIO on loopback, and gives the URL of an empty bucket.
func startS3(t *testing.T) string {
	s3 := sourcetest.StartS3(t, sourcetest.Loopback)
	t.Setenv("AWS_ACCESS_KEY_ID", sourcetest.User)
	t.Setenv("AWS_SECRET_ACCESS_KEY", sourcetest.Password)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return "s3://" + s3.Bucket + "?region=us-east-1&use_path_style=true&prefix=team/&endpoint=" + s3.Endpoint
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
		require.NotContains(t, err.Error(), "knowledge", "a tenant learns nothing of the bucket")
	})
}
