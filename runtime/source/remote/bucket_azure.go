package remote

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"golang.org/x/oauth2"
)

const azureVersion = "2021-12-02"

// azureStore speaks Azure Blob Storage's REST API, with one of key, signature and tokens, or none.
type azureStore struct {
	*session
	container url.URL
	account   string
	key       []byte
	signature url.Values
	tokens    oauth2.TokenSource
}

func newAzure(b *bucket) (store, error) {
	endpoint, _ := b.Address() // the spec was checked
	path := strings.TrimSuffix(endpoint.Path, "/")
	subdomain, _, _ := strings.Cut(endpoint.Hostname(), ".")
	a := &azureStore{session: b.session, account: cmp.Or(strings.TrimPrefix(path, "/"), subdomain)} // an emulator has it in the path
	a.container = url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host, Path: path + "/" + b.BucketName}

	key, signature := b.secret("accountKey"), b.secret("sasKey")
	if key+signature+b.secret("clientSecret") == "" && b.Ambient && !b.WorkloadIdentity {
		key, signature = os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("AZURE_STORAGE_SAS_TOKEN")
	}
	var err error
	switch {
	case key != "":
		if a.key, err = base64.StdEncoding.DecodeString(key); err != nil {
			return nil, permanentf("accountKey is not base64")
		}
	case signature != "":
		if a.signature, err = url.ParseQuery(strings.TrimPrefix(signature, "?")); err != nil {
			return nil, permanentf("sasKey is not the query of a URL")
		}
	default:
		identity, err := azureIdentity(b)
		if err != nil {
			return nil, permanent{err}
		}
		if b.anonymous = identity == nil; !b.anonymous {
			a.tokens = oauth2.ReuseTokenSource(nil, azureTokens{identity, b.Stall})
		}
	}
	return a, nil
}

func azureIdentity(b *bucket) (azcore.TokenCredential, error) {
	own := azcore.ClientOptions{Transport: b.identityClient()}
	hasPrincipal, err := b.secrets("tenantId", "clientId", "clientSecret")
	switch {
	case err != nil:
		return nil, err
	case hasPrincipal:
		options := &azidentity.ClientSecretCredentialOptions{Transport: b.client}
		return azidentity.NewClientSecretCredential(b.secret("tenantId"), b.secret("clientId"), b.secret("clientSecret"), options)
	case b.WorkloadIdentity && os.Getenv("AZURE_FEDERATED_TOKEN_FILE") != "":
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{ClientOptions: own})
	case b.WorkloadIdentity:
		return azidentity.NewManagedIdentityCredential(&azidentity.ManagedIdentityCredentialOptions{ClientOptions: own})
	case b.Ambient && os.Getenv("AZURE_CLIENT_SECRET") != "":
		return azidentity.NewEnvironmentCredential(&azidentity.EnvironmentCredentialOptions{ClientOptions: own})
	case b.Ambient && azureLogin():
		return azidentity.NewAzureCLICredential(nil)
	}
	return nil, nil
}

// azureLogin reports whether `az login` has been run.
func azureLogin() bool {
	home, _ := os.UserHomeDir()
	_, err := exec.LookPath("az")
	return err == nil && exists(cmp.Or(os.Getenv("AZURE_CONFIG_DIR"), home+"/.azure")+"/azureProfile.json")
}

// azureTokens lets oauth2 keep a token, which not every credential does.
type azureTokens struct {
	identity azcore.TokenCredential
	timeout  time.Duration
}

func (a azureTokens) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), a.timeout)
	defer cancel()
	token, err := a.identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{"https://storage.azure.com/.default"}})
	if refusal, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && refusal.RawResponse != nil && refusal.RawResponse.StatusCode < http.StatusTooManyRequests {
		err = permanent{err}
	}
	return &oauth2.Token{AccessToken: token.Token, Expiry: token.ExpiresOn}, err
}

func (a *azureStore) request(ctx context.Context, path string, query url.Values, etag, byteRange string) (*http.Response, error) {
	maps.Copy(query, a.signature)
	address := a.container
	address.Path, address.RawQuery = address.Path+path, strings.ReplaceAll(query.Encode(), "+", "%20")
	date := time.Now().UTC().Format(http.TimeFormat)
	var authorization string
	if a.tokens != nil {
		token, err := a.tokens.Token()
		if err != nil {
			return nil, fmt.Errorf("getting a token: %w", err)
		}
		authorization = "Bearer " + token.AccessToken
	} else if a.key != nil {
		// Shared Key signs eleven standard headers in a fixed order, the x-ms ones, and the resource.
		mac := hmac.New(sha256.New, a.key)
		fmt.Fprintf(mac, "GET\n\n\n\n\n\n\n\n%s\n\n\n%s\nx-ms-date:%s\nx-ms-version:%s\n/%s%s", etag, byteRange, date, azureVersion, a.account, address.EscapedPath())
		for _, name := range slices.Sorted(maps.Keys(query)) {
			fmt.Fprintf(mac, "\n%s:%s", name, query.Get(name))
		}
		authorization = "SharedKey " + a.account + ":" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return a.send(ctx, http.MethodGet, address.String(), nil,
		"Authorization", authorization, "If-Match", etag, "Range", byteRange, "X-Ms-Date", date, "X-Ms-Version", azureVersion)
}

type azurePage struct {
	XMLName    xml.Name `xml:"EnumerationResults"`
	NextMarker string
	Blobs      []struct {
		Name struct {
			Text    string `xml:",chardata"`
			Encoded bool   `xml:",attr"`
		}
		ETag     string `xml:"Properties>Etag"`
		Size     int64  `xml:"Properties>Content-Length"`
		MD5      string `xml:"Properties>Content-MD5"`
		Encoding string `xml:"Properties>Content-Encoding"`
		IsFolder string `xml:"Metadata>hdi_isfolder"`
	} `xml:"Blobs>Blob"`
}

func (a *azureStore) page(ctx context.Context, prefix, token string) ([]item, string, error) {
	query := url.Values{"restype": {"container"}, "comp": {"list"}, "include": {"metadata"}, "prefix": {prefix}, "marker": {token}}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	resp, err := a.request(ctx, "", query, "", "")
	if err != nil {
		return nil, "", err
	}
	defer resp.Body.Close()
	var page azurePage
	if err := xml.NewDecoder(io.LimitReader(resp.Body, maxPage)).Decode(&page); err != nil {
		return nil, "", fmt.Errorf("reading the listing: %w", err)
	}
	var items []item
	for _, blob := range page.Blobs {
		it := item{key: blob.Name.Text, size: blob.Size, condition: strings.Trim(blob.ETag, `"`), digest: fromBase64("md5", blob.MD5), gzipped: blob.Encoding == "gzip"}
		if blob.Name.Encoded {
			if it.key, err = url.PathUnescape(it.key); err != nil {
				return nil, "", err
			}
		}
		if blob.IsFolder != "true" { // as a hierarchical namespace lists them
			items = append(items, it)
		}
	}
	return items, page.NextMarker, nil
}

func (a *azureStore) get(ctx context.Context, it item, _ *object, offset int64) (io.ReadCloser, int64, error) {
	resp, err := a.request(ctx, "/"+it.key, url.Values{}, `"`+it.condition+`"`, rangeFrom(offset))
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.code == "BlobArchived" {
		err = errArchived
	} else if err == nil {
		err = sameVersion(resp.Body, it.condition, resp.Header.Get("ETag"))
	}
	return bodyOf(resp, err)
}
