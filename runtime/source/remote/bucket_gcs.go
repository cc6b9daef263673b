package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const gcsScope = "https://www.googleapis.com/auth/devstorage.read_only"

// gcsStore speaks Google Cloud Storage's JSON API.
type gcsStore struct {
	*session
	objects string // the URL of the bucket's objects
	tokens  oauth2.TokenSource
}

func newGCS(ctx context.Context, b *bucket) (store, error) {
	endpoint, _ := b.Address() // the spec was checked
	endpoint = cmp.Or(endpoint, &url.URL{Scheme: "https", Host: "storage.googleapis.com"})
	tokens, err := googleTokens(context.WithoutCancel(ctx), b) // they are renewed after this call
	b.anonymous = tokens == nil
	return &gcsStore{b.session, strings.TrimSuffix(endpoint.String(), "/") + "/storage/v1/b/" + b.BucketName + "/o", tokens}, err
}

func googleTokens(ctx context.Context, b *bucket) (oauth2.TokenSource, error) {
	// Other kinds of credential file can name local files and programs, so a Secret may hold only a key.
	if key := b.Secret["serviceaccount"]; len(key) > 0 {
		account, err := google.JWTConfigFromJSON(key, gcsScope)
		if err != nil {
			return nil, permanentf("reading serviceaccount: %w", err)
		}
		// The guard would refuse it anyway, but the library drops the reason's type.
		if u, err := url.Parse(account.TokenURL); err == nil {
			if err := b.refusal(ctx, u.Hostname()); err != nil {
				return nil, err
			}
		}
		return account.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, b.client)), nil
	}
	// With neither file, the library would go on to the metadata server.
	home, _ := os.UserHomeDir()
	hasFile := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS") != "" || exists(filepath.Join(home, ".config/gcloud/application_default_credentials.json"))
	if !b.WorkloadIdentity && (!b.Ambient || !hasFile) {
		return nil, nil
	}
	found, err := google.FindDefaultCredentials(context.WithValue(ctx, oauth2.HTTPClient, b.identityClient()), gcsScope)
	if err != nil {
		return nil, err
	}
	return found.TokenSource, nil
}

func (g *gcsStore) request(ctx context.Context, address string, headers ...string) (*http.Response, error) {
	if g.tokens != nil {
		token, err := g.tokens.Token()
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			err = newStatusError(refusal.Response, refusal.ErrorCode)
		}
		if hasStatus(err, http.StatusNotFound, http.StatusPreconditionFailed) { // which say nothing of the object
			return nil, permanentf("getting a token: %v", err)
		} else if err != nil {
			return nil, fmt.Errorf("getting a token: %w", err)
		}
		headers = append(headers, "Authorization", "Bearer "+token.AccessToken)
	}
	return g.send(ctx, http.MethodGet, address, nil, headers...)
}

func (g *gcsStore) page(ctx context.Context, prefix, token string) ([]item, string, error) {
	query := url.Values{"prefix": {prefix}, "maxResults": {"1000"}, "fields": {"kind,nextPageToken,items(name,size,generation,md5Hash,crc32c,contentEncoding)"}}
	if token != "" {
		query.Set("pageToken", token)
	}
	resp, err := g.request(ctx, g.objects+"?"+query.Encode())
	if err != nil {
		return nil, "", err
	}
	defer resp.Body.Close()
	var page struct {
		Kind, NextPageToken string
		Items               []struct {
			Name, Generation, MD5Hash, CRC32C, ContentEncoding string
			Size                                               int64 `json:",string"`
		}
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxPage)).Decode(&page); err != nil {
		return nil, "", err
	}
	if page.Kind != "storage#objects" {
		return nil, "", errNoListing
	}
	items := make([]item, len(page.Items))
	for i, o := range page.Items {
		items[i] = item{key: o.Name, size: o.Size, condition: o.Generation, gzipped: o.ContentEncoding == "gzip",
			digest: cmp.Or(fromBase64("md5", o.MD5Hash), fromBase64("crc32c", o.CRC32C))}
		// A composite object has no MD5, and a CRC is too short for a version.
		items[i].version = cmp.Or(o.MD5Hash, o.Generation)
	}
	return items, page.NextPageToken, nil
}

func (g *gcsStore) get(ctx context.Context, it item, _ *object, offset int64) (io.ReadCloser, int64, error) {
	query := url.Values{"alt": {"media"}, "ifGenerationMatch": {it.condition}}
	encoding := "identity"
	if it.gzipped {
		encoding = "gzip" // or the server inflates it, and the size and digest are of no use
	}
	resp, err := g.request(ctx, g.objects+"/"+url.PathEscape(it.key)+"?"+query.Encode(), "Range", rangeFrom(offset), "Accept-Encoding", encoding)
	if err == nil {
		err = sameVersion(resp.Body, it.condition, resp.Header.Get("X-Goog-Generation"))
	}
	return bodyOf(resp, err)
}
