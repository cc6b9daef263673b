package remote_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"unirvqa.io/unirvqa/runtime/source/remote"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// Nothing here reaches a network: the dialer is a fake that connects only to
// this test's own servers, and the resolver is a table.
func guarded(t *testing.T, s secret) remote.Options {
	opts := options(s)
	lookup, dial := opts.Lookup, opts.Dial
	opts.Lookup = func(ctx context.Context, host string) ([]netip.Addr, error) {
		if host == "mixed.test" {
			return []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("::ffff:169.254.169.254")}, nil
		}
		return lookup(ctx, host)
	}
	opts.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		assert.True(t, strings.HasPrefix(address, sourcetest.Loopback+":"), "the guard passed %s", address)
		return dial(ctx, network, address)
	}
	return opts
}

var refusedHosts = []string{
	"169.254.169.254", "169.254.170.2", "100.100.100.200", "168.63.129.16", "192.0.0.192",
	"[fe80::1]", "[fe80::1%25eth0]", "[fd00:ec2::254]", "[fd20:ce::254]",
	"[::ffff:169.254.169.254]", "[::169.254.169.254]", "[64:ff9b::a9fe:a9fe]", "[2002:a9fe:a9fe::]",
	"2852039166", "0xa9fea9fe", "0251.0376.0251.0376", "169.254.169.254.", "Metadata.Google.Internal.", "mixed.test",
}

func TestNoKindReachesAMetadataAddress(t *testing.T) {
	ssh := sourcetest.StartGit(t, sourcetest.Loopback).SSHSecret
	for _, host := range refusedHosts {
		for _, form := range []string{"http://%s/a.md", "https://%s/a.git", "ssh://git@%s/a.git", "oci://%s/a/b:c",
			"s3://b?endpoint=http://%s", "gs://b?endpoint=http://%s", "azblob://b?endpoint=http://%s"} {
			if strings.Contains(host, "%") && strings.HasPrefix(form, "s3") {
				continue // the SDK takes no zone
			}
			requireNoListing(t, openSpec(t, parse(t, fmt.Sprintf(form, host)), guarded(t, ssh)), lasting, "refused")
		}
	}
}

func TestNoRedirectReachesAMetadataAddress(t *testing.T) {
	for _, host := range refusedHosts {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+host+"/?signature=hush", http.StatusTemporaryRedirect)
		})
		for _, arg := range []string{url + "/a.md", url + "/a.git", "s3://b?endpoint=" + url, "oci" + url[4:] + "/a?insecure=true"} {
			requireNoListing(t, openSpec(t, parse(t, arg), guarded(t, nil)), lasting, "refused")
		}
	}
}

func TestPrivateAndPublicAddressesPass(t *testing.T) {
	for _, host := range []string{"10.0.0.1", "192.0.2.1", "[fd00:1::1]", "[64:ff9b::c000:201]", "[::1]"} {
		opts := options(nil)
		opts.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
			return nil, errors.New("dialled " + address)
		}
		requireNoListing(t, openSpec(t, parse(t, "http://"+host+"/a.md"), opts), passing, "dialled "+host+":80")
	}
}

func TestANameIsCheckedEachTimeItIsDialled(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") })
	var lookups atomic.Int64
	opts := guarded(t, nil)
	opts.Lookup = func(context.Context, string) ([]netip.Addr, error) {
		if lookups.Add(1) == 1 {
			return []netip.Addr{netip.MustParseAddr(sourcetest.Loopback)}, nil
		}
		return []netip.Addr{netip.MustParseAddr("169.254.169.254")}, nil
	}
	s := openSpec(t, parse(t, strings.Replace(url, sourcetest.Loopback, "rebound.test", 1)+"/a.md"), opts)
	revision(t, s)
	requireNoListing(t, s, lasting, "refused rebound.test")
}

func TestAProxyIsNotAskedForAMetadataAddress(t *testing.T) {
	t.Setenv("HTTP_PROXY", serve(t, func(w http.ResponseWriter, r *http.Request) { // it forwards nothing
		assert.Equal(t, "known-to-the-proxy.example", r.Host)
		fmt.Fprint(w, "text")
	}))
	for _, host := range refusedHosts {
		requireNoListing(t, openSpec(t, parse(t, "http://"+host+"/a.md"), guarded(t, nil)), lasting, "refused")
	}
	assert.Equal(t, files{"a.md": "text"}, contents(t, open(t, "http://known-to-the-proxy.example/a.md", nil)))
}

func TestCredentialsFollowARedirectOnlyToTheSameServer(t *testing.T) {
	var named string
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Header.Get("Authorization"), r.Referer())
	}
	named = strings.Replace(serve(t, echo), sourcetest.Loopback, "files.test", 1)
	otherPort := strings.Replace(serve(t, echo), sourcetest.Loopback, "files.test", 1)
	token := with(nil, "bearerToken", sourcetest.Token)
	for to, want := range map[string]string{
		"/moved":  "Bearer " + sourcetest.Token,
		otherPort: "",
		strings.Replace(named, "files", "cdn.files", 1): "",
		otherPort + "?to=" + named:                      "",
	} {
		assert.Equal(t, files{"a.txt": want}, contents(t, open(t, named+"/a.txt?signature=hush&to="+to, token)), to)
	}
	secure, ca := sourcetest.HTTPS(t, sourcetest.Loopback, http.HandlerFunc(echo))
	requireNoListing(t, open(t, secure.URL+"/a.txt?to="+named, with(token, "ca.crt", string(ca))), lasting, "refused a redirect from https to http")
	requireNoListing(t, open(t, named+"/a.txt?to=file:///etc/passwd", nil), lasting, "refused a redirect from http to file")
}

func TestAClientCertificate(t *testing.T) {
	cert, key := sourcetest.Certificate(t, sourcetest.Loopback)
	server, ca := sourcetest.HTTPS(t, sourcetest.Loopback, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, len(r.TLS.PeerCertificates))
	}))
	assert.Equal(t, files{"a.txt": "1"}, contents(t, open(t, server.URL+"/a.txt", secret{"ca.crt": ca, "tls.crt": cert, "tls.key": key})))
}

func TestAServersWordsAreOneLineWithNoSecret(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		line := "ERR bad\n\x1b[2Jtoken " + r.Header.Get("Authorization") + " at https://a.test/b?signature=hush"
		fmt.Fprintf(w, "%04x%s", len(line)+4, line)
	})
	requireNoListing(t, open(t, url+"/a.git", with(nil, "bearerToken", sourcetest.Token)), lasting, "bad [2Jtoken Bearer *** at https://a.test/b")
}
