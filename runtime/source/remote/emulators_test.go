//go:build emulators

package remote_test

import (
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

func TestOnFakeGCS(t *testing.T) {
	bin := sourcetest.Tool(t, "emulators")
	endpoint := "http://" + sourcetest.Serve(t, sourcetest.Loopback, func(address string) *exec.Cmd {
		host, port, _ := net.SplitHostPort(address)
		return exec.Command(bin+"/fake-gcs-server", "-scheme=http", "-backend=memory", "-log-level=error", "-host="+host, "-port="+port)
	}, sourcetest.Listening)
	post := func(path, content string) {
		resp, err := http.Post(endpoint+path, "application/json", strings.NewReader(content))
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		require.Equal(t, http.StatusOK, resp.StatusCode)
	}
	post("/storage/v1/b", `{"name": "knowledge"}`)
	testBucket(t, provider{bucket: "gs://knowledge", endpoint: endpoint, pageSize: 1000, pageToken: "pageToken", put: func(objects files, encoding string) {
		for key, content := range objects {
			post("/upload/storage/v1/b/knowledge/o?uploadType=media&contentEncoding="+encoding+"&name="+url.QueryEscape(key), content)
		}
	}})
}

func TestOnAzurite(t *testing.T) {
	const key = "a2V5IG9mIHRoZSB0ZXN0"
	bin := sourcetest.Tool(t, "emulators")
	t.Setenv("AZURITE_ACCOUNTS", "tester:"+key)
	endpoint := "http://" + sourcetest.Serve(t, sourcetest.Loopback, func(address string) *exec.Cmd {
		host, port, _ := net.SplitHostPort(address)
		return exec.Command(bin+"/azurite-blob", "--silent", "--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--blobHost", host, "--blobPort", port)
	}, sourcetest.Listening) + "/tester"
	credential, err := container.NewSharedKeyCredential("tester", key)
	require.NoError(t, err)
	client, err := container.NewClientWithSharedKeyCredential(endpoint+"/knowledge", credential, nil)
	require.NoError(t, err)
	_, err = client.Create(t.Context(), nil)
	require.NoError(t, err)
	p := provider{bucket: "azblob://knowledge", endpoint: endpoint, secret: with(nil, "accountKey", key), pageSize: 5000, pageToken: "marker"}
	p.put = func(objects files, encoding string) {
		for name, content := range objects {
			_, err := client.NewBlockBlobClient(name).UploadBuffer(t.Context(), []byte(content), &blockblob.UploadBufferOptions{HTTPHeaders: &blob.HTTPHeaders{BlobContentEncoding: &encoding}})
			require.NoError(t, err)
		}
	}
	testBucket(t, p)

	signed, err := client.GetSASURL(sas.ContainerPermissions{Read: true, List: true}, time.Now().Add(time.Hour), nil)
	require.NoError(t, err)
	_, signature, _ := strings.Cut(signed, "?")
	p.secret = with(nil, "sasKey", signature)
	assert.Equal(t, files{"a.md": "a"}, contents(t, p.open(t, "docs/a.md")))
	p.secret = with(nil, "accountKey", "d3Jvbmc=")
	requireNoListing(t, p.open(t, "docs"), lasting, "403")
}
