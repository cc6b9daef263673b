package sourcetest

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// S3 is one bucket on MinIO.
type S3 struct {
	// Endpoint is a plain HTTP URL.
	Endpoint, Bucket string
	Secret           Secret
	Client           *s3.Client

	t testing.TB
}

// StartS3 serves the empty bucket "knowledge".
func StartS3(t testing.TB, ip string) *S3 {
	minio, dir := Tool(t, "minio"), t.TempDir()
	address := Serve(t, ip, func(address string) *exec.Cmd {
		server := exec.Command(minio, "server", "--quiet", "--address", address, dir+"/data")
		server.Env = []string{"HOME=" + dir, "MINIO_ROOT_USER=" + User, "MINIO_ROOT_PASSWORD=" + Password,
			"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CI_CD=1"}
		return server
	}, func(address string) bool {
		resp, err := http.Get("http://" + address + "/minio/health/cluster")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	s := &S3{Endpoint: "http://" + address, Bucket: "knowledge", Secret: Secret{"accesskey": []byte(User), "secretkey": []byte(Password)}, t: t}
	s.Client = s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: &s.Endpoint, UsePathStyle: true, RetryMaxAttempts: 10,
		Credentials: credentials.NewStaticCredentialsProvider(User, Password, "")})
	_, err := s.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &s.Bucket})
	require.NoError(t, err)
	return s
}

// URL gives a prefix as the command line takes it.
func (s *S3) URL(prefix string) string {
	return "s3://" + s.Bucket + "/" + prefix + "?endpoint=" + s.Endpoint
}

// Put writes objects.
func (s *S3) Put(objects Files) {
	var group errgroup.Group
	group.SetLimit(8)
	for key, content := range objects {
		group.Go(func() error {
			_, err := s.Client.PutObject(s.t.Context(), &s3.PutObjectInput{Bucket: &s.Bucket, Key: &key, Body: strings.NewReader(content)})
			return err
		})
	}
	require.NoError(s.t, group.Wait())
}

// Delete removes an object.
func (s *S3) Delete(key string) {
	_, err := s.Client.DeleteObject(s.t.Context(), &s3.DeleteObjectInput{Bucket: &s.Bucket, Key: aws.String(key)})
	require.NoError(s.t, err)
}
