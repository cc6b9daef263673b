package remote_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// The emulators check no tokens, so these tests use stand-ins.

// tokenBucket lists a.md to whoever has the token.
func tokenBucket(listing string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+sourcetest.Token && r.FormValue("sig") != "hush+" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, listing)
	}
}

func giveToken(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, sourcetest.Token)
}

func TestGCSCredentials(t *testing.T) {
	arg := "gs://b?endpoint=" + serve(t, tokenBucket(`{"kind": "storage#objects", "items": [{"name": "a.md", "size": "1", "generation": "7"}]}`))
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	account := func(kind, tokenURL string) secret {
		text, err := json.Marshal(map[string]string{"type": kind, "client_email": "a@example.org", "token_uri": tokenURL,
			"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))})
		require.NoError(t, err)
		return secret{"serviceaccount": text}
	}
	good := account("service_account", serve(t, giveToken))
	assert.Len(t, list(t, open(t, arg, good)), 1)
	requireNoListing(t, open(t, arg, account("external_account", "")), lasting, "reading serviceaccount")
	requireNoListing(t, open(t, arg, account("service_account", serve(t, tokenBucket("")))), lasting, "getting a token")
	requireNoListing(t, openSpec(t, parse(t, arg), guarded(t, account("service_account", "http://169.254.169.254/token"))), lasting, "refused")

	var asked atomic.Int64
	standInForMetadata(t, func(w http.ResponseWriter, r *http.Request) { asked.Add(1); giveToken(w, r) })
	own := options(nil)
	own.Ambient = true
	requireNoListing(t, openSpec(t, parse(t, arg), own), lasting, "no credentials were found: give serviceaccount")
	assert.Zero(t, asked.Load())
	assert.Len(t, list(t, open(t, arg+"&workloadIdentity=true", nil)), 1)

	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", sourcetest.SecretDir(t, good)+"/serviceaccount")
	requireNoListing(t, open(t, arg, nil), lasting, "no credentials")
	assert.Len(t, list(t, openSpec(t, parse(t, arg), own)), 1)
}

func TestAzureCredentials(t *testing.T) {
	arg := "azblob://c?endpoint=" + serve(t, tokenBucket(`<EnumerationResults><Blobs>
		<Blob><Name Encoded="true">a%20b.md</Name><Properties><Etag>0x1</Etag></Properties></Blob>
		<Blob><Name>folder</Name><Metadata><hdi_isfolder>true</hdi_isfolder></Metadata></Blob></Blobs><NextMarker/></EnumerationResults>`))
	listed := list(t, open(t, arg, with(nil, "sasKey", "?sv=1&sig=hush%2B")))
	require.Len(t, listed, 1)
	assert.Equal(t, "a b.md", listed[0].Name)
	requireNoListing(t, open(t, arg, with(nil, "sasKey", "sig=hush")), lasting, "check the credentials")
	requireNoListing(t, open(t, arg, with(nil, "accountKey", "hush!")), lasting, "not base64")

	t.Setenv("AZURE_STORAGE_SAS_TOKEN", "sig=hush%2B")
	requireNoListing(t, open(t, arg, nil), lasting, "no credentials were found: give accountKey")
	own := options(nil)
	own.Ambient = true
	assert.Len(t, list(t, openSpec(t, parse(t, arg), own)), 1)

	// The library takes the tenant "adfs" on trust, and asks Microsoft about any other.
	login, ca := sourcetest.HTTPS(t, sourcetest.Loopback, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if base := "https://" + r.Host + "/adfs"; strings.HasSuffix(r.URL.Path, "openid-configuration") {
			fmt.Fprintf(w, `{"token_endpoint": "%s/token", "authorization_endpoint": "%[1]s/authorize", "issuer": %[1]q}`, base)
		} else if r.FormValue("client_secret") == sourcetest.Password {
			giveToken(w, r)
		} else {
			http.Error(w, `{"error": "invalid_client"}`, http.StatusUnauthorized)
		}
	}))
	t.Setenv("AZURE_AUTHORITY_HOST", login.URL)
	trust := with(nil, "ca.crt", string(ca))
	principal := with(trust, "tenantId", "adfs", "clientId", "c", "clientSecret", sourcetest.Password)
	assert.Len(t, list(t, open(t, arg, principal)), 1)
	requireNoListing(t, open(t, arg, with(principal, "clientSecret", "hush")), lasting, "getting a token")
}
