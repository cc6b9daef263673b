//go:build e2e

package e2e

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/hub/hubtest"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

const hubToken = "company-token"

// A company has hub.example.com and s3.example.com. Only its proxy knows those
// names, and only its own authority vouches for them.
type company struct {
	proxy, authority string
	s3               *sourcetest.S3
}

func startCompany(t *testing.T) *company {
	minio := sourcetest.StartS3(t, sourcetest.Loopback)
	s3URL, err := url.Parse(minio.Endpoint)
	require.NoError(t, err)
	hosts := http.NewServeMux()
	hosts.Handle("hub.example.com/", &hubtest.Hub{Repos: hubHandler.Repos, Token: hubToken})
	hosts.Handle("s3.example.com/", httputil.NewSingleHostReverseProxy(s3URL))
	inside := httptest.NewTLSServer(hosts) // on loopback, with a certificate for *.example.com
	t.Cleanup(inside.Close)

	proxy, err := serveToPods(tunnelTo(inside.Listener.Addr().String()))
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	return &company{proxy.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: inside.Certificate().Raw})), minio}
}

// tunnelTo is a proxy that joins every CONNECT to one address.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			http.Error(w, "only CONNECT is allowed", http.StatusForbidden)
			return
		}
		far, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
		_, _ = io.Copy(near, far)
	}
}

func (c *company) bucketHolds(t *testing.T, namespaceUID string) bool {
	listed, err := c.s3.Client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &c.s3.Bucket, Prefix: new("v1/" + namespaceUID)})
	require.NoError(t, err)
	return len(listed.Contents) > 0
}
