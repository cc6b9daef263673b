package remote_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// provider is a bucket on a server, for the tests that every kind of bucket must pass.
type provider struct {
	bucket   string // as on the command line
	endpoint string
	secret   secret
	put      func(objects files, encoding string)
	// pageSize is how many keys fill a page, and pageToken the parameter that asks for the next.
	pageSize  int
	pageToken string
}

func (p provider) spec(t *testing.T, prefix string) source.Spec {
	return parse(t, p.bucket+"/"+prefix+"?endpoint="+p.endpoint)
}

func (p provider) open(t *testing.T, prefix string) source.Source {
	return openSpec(t, p.spec(t, prefix), options(p.secret))
}

// through puts a handler between the source and the server.
func (p provider) through(t *testing.T, handler func(w http.ResponseWriter, r *http.Request, server http.Handler)) provider {
	u, err := url.Parse(p.endpoint)
	require.NoError(t, err)
	server := &httputil.ReverseProxy{Transport: &http.Transport{DisableCompression: true},
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = u.Scheme, u.Host }}
	p.endpoint = serve(t, func(w http.ResponseWriter, r *http.Request) { handler(w, r, server) }) + u.Path
	return p
}

func isListing(r *http.Request) bool { return r.URL.Query().Has("prefix") }

func testBucket(t *testing.T, p provider) {
	t.Run("a prefix is a folder, or one object", func(t *testing.T) {
		p.put(files{"docs/a.md": "a", "docs/größe +&%20?#.md": "odd", "docs/sub/empty.txt": "", "docs/.hidden/x.md": "x", "docs-old/b.md": "b"}, "")
		p.put(files{"docs/packed.md": gzipped("packed")}, "gzip")
		want := files{"a.md": "a", "größe +&%20?#.md": "odd", "sub/empty.txt": "", "packed.md": "packed"}
		assert.Equal(t, want, contents(t, p.open(t, "docs")))
		assert.Equal(t, want, contents(t, p.open(t, "docs/")))
		assert.Equal(t, files{"a.md": "a"}, contents(t, p.open(t, "docs/a.md")))
		assert.Empty(t, contents(t, p.open(t, "doc")))
		absent := p
		absent.bucket += "-absent"
		requireNoListing(t, absent.open(t, ""), lasting, "404")
	})

	t.Run("the revision follows the kept objects, and reads none", func(t *testing.T) {
		listOnly := p.through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			assert.Equal(t, "rev/", r.FormValue("prefix"))
			server.ServeHTTP(w, r)
		})
		current := func() string {
			spec := listOnly.spec(t, "rev")
			spec.Exclude = []string{"*.log"}
			return revision(t, openSpec(t, spec, options(p.secret)))
		}
		p.put(files{"rev/a.md": "1"}, "")
		first := current()
		p.put(files{"rev/run.log": "x", "revenue.md": "x"}, "")
		assert.Equal(t, first, current())
		p.put(files{"rev/a.md": "2"}, "")
		assert.NotEqual(t, first, current())
	})

	t.Run("an overwritten object is never mixed in", func(t *testing.T) { // fault O9
		careless := p.through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			relay(w, r, server, map[bool]func([]byte) []byte{false: cutTo(4)}[isListing(r)])
			if !isListing(r) {
				p.put(files{"moving/a.md": "new new new"}, "")
			}
		})
		p.put(files{"moving/a.md": "old old old"}, "")
		before, during := list(t, p.open(t, "moving"))[0], list(t, careless.open(t, "moving"))[0]
		for _, f := range []source.File{during, before} {
			_, err := read(t, f)
			requireFailure(t, err, passing, "reading a.md: changed while")
			assert.ErrorIs(t, err, source.ErrChanged)
		}
		assert.Equal(t, files{"a.md": "new new new"}, contents(t, p.open(t, "moving")))
	})

	t.Run("a damaged download is resumed or repeated", func(t *testing.T) { // fault O8
		content := noise(1, 3000)
		p.put(files{"damaged/a.bin": content}, "")
		damaged := func(damage func([]byte) []byte) source.Source {
			return p.through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				relay(w, r, server, map[bool]func([]byte) []byte{false: damage}[isListing(r)])
			}).open(t, "damaged")
		}
		assert.Equal(t, files{"a.bin": content}, contents(t, damaged(cutTo(500))))
		_, err := read(t, list(t, damaged(func(b []byte) []byte { b[0] ^= 1; return b }))[0])
		requireFailure(t, err, passing, "the download is corrupt")
	})

	t.Run("a listing is paged, and is whole or fails", func(t *testing.T) { // fault O13
		many := files{}
		for i := range p.pageSize + 5 {
			many[fmt.Sprintf("many/%05d.md", i)] = "x"
		}
		p.put(many, "")
		var failures atomic.Int64
		second := func(fail func(http.ResponseWriter, *http.Request, http.Handler)) source.Source {
			return p.through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				assert.Equal(t, "many/", r.FormValue("prefix"))
				if r.FormValue(p.pageToken) != "" && failures.Add(-1) >= 0 {
					fail(w, r, server)
				} else {
					server.ServeHTTP(w, r)
				}
			}).open(t, "many")
		}
		for _, fail := range []func(http.ResponseWriter, *http.Request, http.Handler){
			func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				w.WriteHeader(http.StatusInternalServerError)
			},
			func(http.ResponseWriter, *http.Request, http.Handler) {},
			func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				fmt.Fprint(w, "<html><p>Back soon</p></html>")
			},
			func(w http.ResponseWriter, r *http.Request, server http.Handler) { relay(w, r, server, cutTo(500)) },
		} {
			failures.Store(99)
			requireNoListing(t, second(fail), passing, "listing page 2: gave up")
			failures.Store(1)
			assert.Len(t, list(t, second(fail)), len(many))
		}
	})
}

func TestOnS3(t *testing.T) {
	server := sourcetest.StartS3(t, sourcetest.Loopback)
	p := provider{bucket: "s3://" + server.Bucket, endpoint: server.Endpoint, secret: server.Secret, pageSize: 1000, pageToken: "continuation-token"}
	p.put = func(objects files, encoding string) {
		if encoding == "" {
			server.Put(objects)
			return
		}
		for key, content := range objects {
			_, err := server.Client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &server.Bucket, Key: &key, Body: strings.NewReader(content), ContentEncoding: &encoding})
			require.NoError(t, err)
		}
	}
	testBucket(t, p)

	t.Run("a large object is streamed", func(t *testing.T) {
		server.Put(files{"large/big.bin": big, "large/folder/": ""})
		requireStreamed(t, p.open(t, "large"), big)
	})

	server.Put(files{"auth/a.md": "a"})
	want := files{"a.md": "a"}
	as := func(ambient, identity bool) source.Source {
		spec, opts := p.spec(t, "auth"), options(nil)
		opts.Ambient, spec.Bucket.WorkloadIdentity = ambient, identity
		return openSpec(t, spec, opts)
	}
	t.Run("wrong keys", func(t *testing.T) {
		requireNoListing(t, open(t, server.URL("auth"), with(p.secret, "secretkey", "hush")), lasting, "403 Forbidden (SignatureDoesNotMatch); check")
		requireNoListing(t, open(t, server.URL("auth"), with(p.secret, "secretkey", "")), lasting, "accesskey but no secretkey")
	})
	t.Run("the process's own keys are used only if allowed", func(t *testing.T) {
		t.Setenv("AWS_ACCESS_KEY_ID", sourcetest.User)
		t.Setenv("AWS_SECRET_ACCESS_KEY", sourcetest.Password)
		requireNoListing(t, as(false, false), lasting, "no credentials were found: give accesskey")
		assert.Equal(t, want, contents(t, as(true, false)))
	})
	t.Run("the machine's identity is used only if asked for", func(t *testing.T) {
		var asked atomic.Int64
		standInForMetadata(t, func(w http.ResponseWriter, r *http.Request) {
			asked.Add(1)
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
			if strings.HasSuffix(r.URL.Path, "/role") {
				fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`,
					sourcetest.User, sourcetest.Password, time.Now().Add(time.Hour).Format(time.RFC3339))
			} else {
				fmt.Fprint(w, "role")
			}
		})
		requireNoListing(t, as(false, false), lasting, "no credentials")
		requireNoListing(t, as(true, false), lasting, "no credentials")
		assert.Zero(t, asked.Load())
		assert.Equal(t, want, contents(t, as(false, true)))
	})
	t.Run("a pod's projected token is used only if asked for", func(t *testing.T) {
		t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", sourcetest.SecretDir(t, with(nil, "token", sourcetest.Token))+"/token")
		t.Setenv("AWS_ROLE_ARN", "arn:aws:iam::1:role/reader")
		t.Setenv("AWS_ENDPOINT_URL_STS", serve(t, func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, sourcetest.Token, r.FormValue("WebIdentityToken"))
			fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
				<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken></SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
				</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, sourcetest.User, sourcetest.Password)
		}))
		requireNoListing(t, as(false, false), lasting, "no credentials")
		assert.Equal(t, want, contents(t, as(false, true)))
	})
	t.Run("a public bucket", func(t *testing.T) {
		_, err := server.Client.PutBucketPolicy(t.Context(), &s3.PutBucketPolicyInput{Bucket: &server.Bucket, Policy: aws.String(`{"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Principal": "*", "Action": ["s3:ListBucket", "s3:GetObject"], "Resource": ["arn:aws:s3:::knowledge", "arn:aws:s3:::knowledge/*"]}]}`)})
		require.NoError(t, err)
		assert.Equal(t, want, contents(t, as(false, false)))
		assert.Equal(t, want, contents(t, as(true, false)))
	})
}

func standInForMetadata(t *testing.T, handler http.HandlerFunc) {
	metadataServer.Store(&handler)
	t.Cleanup(func() { metadataServer.Store(nil) })
}

// These are replies of Amazon's own S3, or of a broken server, that MinIO never gives.
func TestOtherS3Replies(t *testing.T) {
	page := func(rest string) string { return "<ListBucketResult>" + rest + "</ListBucketResult>" }
	for text, reply := range map[string]string{
		"no way to go on":     page("<IsTruncated>true</IsTruncated>"),
		"the same page again": page("<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>"),
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) })
		requireNoListing(t, open(t, "s3://b?endpoint="+url, nil), passing, text)
	}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(http.StatusMovedPermanently)
		case isListing(r):
			fmt.Fprint(w, page(`<IsTruncated>false</IsTruncated><Contents><Key>../out.md</Key></Contents><Contents><Key>cold.md</Key><ETag>"1"</ETag></Contents>`))
		default:
			http.Error(w, "<Error><Code>InvalidObjectState</Code></Error>", http.StatusForbidden)
		}
	})
	listed := list(t, open(t, "s3://b?endpoint="+url, with(nil, "accesskey", "a", "secretkey", "hush")))
	require.Len(t, listed, 2)
	assert.ErrorContains(t, listed[0].Err, `".."`)
	_, err := read(t, listed[1])
	assert.ErrorContains(t, err, "archive tier")
	assert.NotErrorIs(t, err, source.ErrUnavailable)
}
