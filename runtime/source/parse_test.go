package source

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var hash40, hash64 = strings.Repeat("a", 40), strings.Repeat("b", 64)

var addresses = []struct {
	arg        string
	want       Spec
	name, link string
}{
	{"https://example.org/zoo.git", Spec{Git: &Git{URL: "https://example.org/zoo.git"}}, "zoo", ""},
	{"git+https://example.org/_git/zoo#team/a", Spec{Git: &Git{URL: "https://example.org/_git/zoo", Branch: "team/a"}}, "zoo", ""},
	{"https://github.com/acme/zoo", Spec{Git: &Git{URL: "https://github.com/acme/zoo"}}, "zoo", "https://github.com/acme/zoo/blob/HEAD/{path}#L{line}"},
	{"git@gitlab.com:acme/a/zoo.git#tag=v1+2", Spec{Git: &Git{URL: "git@gitlab.com:acme/a/zoo.git", Tag: "v1+2"}}, "zoo", "https://gitlab.com/acme/a/zoo/-/blob/v1+2/{path}#L{line}"},
	{"ssh://git@example.org:2222/zoo#branch=a&commit=" + hash40, Spec{Git: &Git{URL: "ssh://git@example.org:2222/zoo", Branch: "a", Commit: hash40}}, "zoo", ""},
	{"s3://manuals", Spec{Bucket: &Bucket{Provider: Generic, BucketName: "manuals"}}, "manuals", ""},
	{"S3://b/100% done/#1/?endpoint=http://minio:9000&region=eu-west-1", Spec{Bucket: &Bucket{Provider: Generic, BucketName: "b", Prefix: "100% done/#1/", Endpoint: "http://minio:9000", Region: "eu-west-1"}}, "#1", ""},
	{"gs://b/docs?workloadIdentity=true", Spec{Bucket: &Bucket{Provider: GCP, BucketName: "b", Prefix: "docs", WorkloadIdentity: true}}, "docs", ""},
	{"azblob://c?endpoint=acme.blob.core.windows.net", Spec{Bucket: &Bucket{Provider: Azure, BucketName: "c", Endpoint: "acme.blob.core.windows.net"}}, "c", ""},
	{"oci://localhost:5000/team/zoo:v1?insecure=true", Spec{OCI: &OCI{URL: "oci://localhost:5000/team/zoo", Tag: "v1", Insecure: true}}, "zoo", ""},
	{"oci://example.org/zoo@sha256:" + hash64, Spec{OCI: &OCI{URL: "oci://example.org/zoo", Digest: "sha256:" + hash64}}, "zoo", ""},
	{"https://example.org/a {id}.pdf#page=2", Spec{HTTP: &HTTP{URL: "https://example.org/a {id}.pdf"}}, "a {id}", "https://example.org/a%20%7Bid%7D.pdf#page={page}"},
	{"https://example.org/", Spec{HTTP: &HTTP{URL: "https://example.org/"}}, "example.org", "https://example.org/"},
	{"https://example.org/a.md?sig=hush", Spec{HTTP: &HTTP{URL: "https://example.org/a.md?sig=hush"}}, "a", ""},
	{"https://github.com/acme/zoo/archive/main.tar.gz#sha256=" + hash64, Spec{HTTP: &HTTP{URL: "https://github.com/acme/zoo/archive/main.tar.gz", Digest: "sha256:" + hash64}}, "main", ""},
}

func TestParse(t *testing.T) {
	for _, c := range addresses {
		spec, isRemote, err := Parse(c.arg)
		require.NoError(t, err, c.arg)
		assert.True(t, isRemote)
		assert.Equal(t, c.want, spec)
		assert.Equal(t, c.name, spec.DefaultName())
		assert.Equal(t, c.link, spec.DefaultLink())
		assert.NotContains(t, spec.String(), "hush")
	}
	for _, path := range []string{"docs", "./a@b:c", "/srv/zoo.git", "notes: 2027", `C://docs`, "me@home.md"} {
		spec, isRemote, err := Parse(path)
		require.NoError(t, err)
		assert.False(t, isRemote, path)
		assert.Equal(t, Spec{Dir: path}, spec)
	}
}

func TestBadAddressesAreRefusedAndNotQuoted(t *testing.T) {
	for arg, text := range map[string]string{
		"https://me:hush@example.org/a.git":     "holds credentials",
		"https://hush@example.org/a.md":         "holds credentials",
		"ssh://git:hush@example.org/a":          "holds credentials",
		"oci://me:hush@example.org/a":           "holds credentials",
		"s3://me:hush@b/docs":                   "--credentials",
		"s3://b?secretkey=hush":                 "unknown option; there are endpoint, region, workloadIdentity",
		"azblob://c?endpoint=a.test?sig=hush":   "sasKey",
		"https://me:hush%zz@example.org/":       "malformed",
		"file:///etc/passwd":                    "by its path",
		"git+file:///srv/a.git":                 "by its path",
		"ftp://example.org/a":                   "unknown kind",
		"https:///a.md":                         "no host",
		"git@example.org:--upload-pack=x":       "no repository",
		"https://a.test/a.git#commit=abc123":    "whole hash",
		"https://a.test/a.git#tag=a&branch=b":   "a tag cannot",
		"https://a.test/a.git#tag=":             "tag has no value",
		"https://a.test/a.zip#sha256=" + hash40: "whole hash",
		"azblob://c":                            "needs an endpoint",
		"gs://":                                 "not a bucket's name",
		"oci://a.test/../b":                     "oci://HOST/REPOSITORY",
		"oci://a.test/b:../c":                   "not a tag",
		"oci://a.test/b?insecure=yes":           "true or false",
	} {
		_, isRemote, err := Parse(arg)
		require.ErrorContains(t, err, text, arg)
		assert.True(t, isRemote)
		assert.NotContains(t, err.Error(), "hush")
	}
}

func TestCheck(t *testing.T) {
	for text, spec := range map[string]Spec{
		"has 0":                 {},
		"has 2":                 {Dir: "a", HTTP: &HTTP{URL: "https://a.test"}},
		"must begin with https": {Git: &Git{URL: "/var/run/secrets"}},
		"none of generic":       {Bucket: &Bucket{Provider: "ftp", BucketName: "b"}},
		"digest":                {Archive: &Archive{URL: "http://a.test/a.tar.gz"}},
		"malformed":             {Dir: "a", Include: []string{"[a"}},
		"with exclude":          {Dir: "a", Include: []string{"!a"}},
		"pairs of braces":       {Dir: "a", Exclude: []string{strings.Repeat("{a,b}", 30)}},
		"leaves the source":     {Git: &Git{URL: "https://a.test/a", Paths: []string{"../b"}}},
	} {
		assert.ErrorContains(t, spec.Check(), text)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range addresses {
		f.Add(c.arg)
	}
	f.Fuzz(func(t *testing.T, arg string) {
		spec, isRemote, err := Parse(arg)
		if err != nil || !isRemote {
			return
		}
		name := spec.DefaultName()
		require.True(t, name != "" && name[0] != '.' && !strings.Contains(name, "/") && utf8.ValidString(name), "%q", name)
		require.NotContains(t, spec.String()+spec.DefaultLink(), "?")
		if utf8.ValidString(arg) { // a Job gets its spec as JSON
			text, err := json.Marshal(spec)
			require.NoError(t, err)
			var again Spec
			require.NoError(t, json.Unmarshal(text, &again))
			require.Equal(t, spec, again)
		}
	})
}
