package remote_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/remote"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

func sha(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// tagged serves content with a strong ETag, ranges and conditions.
func tagged(content string) http.HandlerFunc {
	etag := strconv.Quote(sha(content))
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", etag)
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
}

func cutTo(n int) func([]byte) []byte { return func(b []byte) []byte { return b[:min(n, len(b))] } }

func TestAWebFilesRevision(t *testing.T) {
	hourAgo := time.Now().Add(-time.Hour)
	for name, c := range map[string]struct {
		header func(content string) (name, value string)
		tells  bool
	}{
		"ETag":      {func(c string) (string, string) { return "ETag", `"` + c + `"` }, true},
		"weak ETag": {func(c string) (string, string) { return "ETag", `W/"` + c + `"` }, true},
		"date": {func(c string) (string, string) {
			return "Last-Modified", hourAgo.Add(time.Duration(c[0]) * time.Second).UTC().Format(http.TimeFormat)
		}, true},
		"the date of now": {func(string) (string, string) {
			return "Last-Modified", time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)
		}, false},
		"nothing": {func(string) (string, string) { return "Server", "plain" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			var content atomic.Value
			var gets atomic.Int64
			content.Store("one")
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					gets.Add(1)
				}
				w.Header().Set(c.header(content.Load().(string)))
				http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content.Load().(string)))
			}) + "/a.md"
			first, again := open(t, url, nil), open(t, url, nil)
			require.Equal(t, revision(t, first), revision(t, again))
			assert.Zero(t, gets.Load(), "a check downloads nothing")
			assert.Equal(t, files{"a.md": "one"}, contents(t, first))
			assert.Equal(t, list(t, first)[0].Version, list(t, again)[0].Version)

			content.Store("two")
			changed := open(t, url, nil)
			assert.Equal(t, c.tells, revision(t, changed) != "")
			assert.Equal(t, c.tells, revision(t, changed) != revision(t, first))
			assert.NotEqual(t, list(t, first)[0].Version, list(t, changed)[0].Version)
		})
	}
}

func TestASignedURLRefusesHEAD(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.FormValue("signature") != "hush" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		tagged("text")(w, r)
	})
	s := open(t, url+"/a.md?signature=hush", nil)
	assert.NotEmpty(t, revision(t, s))
	assert.Equal(t, files{"a.md": "text"}, contents(t, s))
	requireNoListing(t, open(t, url+"/a.md?signature=hush2", nil), lasting, "403")
}

func TestADownloadsName(t *testing.T) {
	for _, c := range []struct{ path, kind, disposition, want string }{
		{"/docs/My%20Manual.PDF?v=2", "application/octet-stream", "", "My Manual.PDF"},
		{"/README.md", "text/plain; charset=utf-8", "", "README.md"},
		{"/", "text/html", "", "index.html"},
		{"/page.php", "text/html", "", "page.php.html"},
		{"/paper/2504.04065", "application/pdf", "", "2504.04065.pdf"},
		{"/report.docx", "application/zip", "", "report.docx"},
		{"/export", "text/csv", `attachment; filename="..\\..\\stock.csv"`, "stock.csv"},
		{"/export", "text/csv", `attachment; filename*=UTF-8''gr%C3%B6%C3%9Fe`, "größe.csv"},
		{"/parts.csv", "text/html", "", "parts.csv"},
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.kind)
			w.Header().Set("Content-Disposition", c.disposition)
			fmt.Fprint(w, "text")
		})
		assert.Equal(t, files{c.want: "text"}, contents(t, open(t, url+c.path, nil)))
	}
	login := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!DOCTYPE html><p>Sign in") })
	requireNoListing(t, open(t, login+"/guide.md", nil), lasting, "a web page in place of guide.md")
	encoded := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		fmt.Fprint(w, gzipped("text"))
	})
	assert.Equal(t, files{"a.md": "text"}, contents(t, open(t, encoded+"/a.md", nil)))
}

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content)
	w.Close()
	return out.String()
}

func TestAFluxArtifact(t *testing.T) {
	archive := string(sourcetest.TarGz(t, files{"guides/a.md": "a", "kustomization.yaml": "k"}))
	var requests atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { requests.Add(1); tagged(archive)(w, r) })
	artifact := func(digest string) source.Source {
		return openSpec(t, source.Spec{Include: []string{"guides"}, Archive: &source.Archive{URL: url + "/latest", Digest: "sha256:" + digest, Revision: "main@sha1:abc"}}, options(nil))
	}
	s, rebuilt := artifact(sha(archive)), artifact(sha("other"))
	assert.Equal(t, "main@sha1:abc", source.Upstream(revision(t, s)))
	assert.NotEqual(t, revision(t, s), revision(t, rebuilt))
	assert.Zero(t, requests.Load())
	assert.Equal(t, files{"guides/a.md": "a"}, contents(t, s))
	requireNoListing(t, rebuilt, passing, "corrupt: its digest is sha256:"+sha(archive))
}

// Fault O8.
func TestADownloadThatAlwaysFailsSaysWhy(t *testing.T) {
	content := noise(1, 5000)
	for text, get := range map[string]http.HandlerFunc{
		"stalled: nothing arrived for": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"broke off after 100 bytes: stalled": func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Range")
			relay(w, r, tagged(content), cutTo(100))
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
		"broke off after 0 bytes: unexpected EOF": func(w http.ResponseWriter, r *http.Request) { relay(w, r, tagged(content), cutTo(0)) },
		"the download is corrupt":                 tagged(noise(2, 5000)),
		"503 Service Unavailable":                 func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
	} {
		t.Run(text, func(t *testing.T) {
			var log strings.Builder
			opts := options(nil)
			if opts.Log = &log; strings.Contains(text, "stalled") {
				t.Parallel()
				opts.Stall = 400 * time.Millisecond
			}
			s := openSpec(t, parse(t, serve(t, get)+"/a.bin?signature=hush#sha256="+sha(content)), opts)
			requireNoListing(t, s, passing, "gave up after 4 attempts")
			assert.Contains(t, log.String(), text)
			assert.NotContains(t, log.String(), "hush")
		})
	}
}

func TestATruncatedDownloadResumesWhileItGains(t *testing.T) {
	content := noise(1, 2000)
	var sent atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent.Add(int64(len(relay(w, r, tagged(content), cutTo(100)))))
	})
	assert.Equal(t, files{"a.bin": content}, contents(t, open(t, url+"/a.bin", nil)))
	assert.EqualValues(t, len(content), sent.Load())
}

func TestAnyRunOfFaultsEndsInTheRightBytes(t *testing.T) {
	content := noise(1, 5000)
	for seed := range uint64(60) {
		var requests atomic.Uint64
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			n := requests.Add(1)
			rng := rand.New(rand.NewPCG(seed, n))
			switch fault := rng.IntN(7); {
			case n > 2:
				tagged(content)(w, r)
			case fault == 0:
				w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusBadGateway}[rng.IntN(2)])
			case fault == 1:
				panic(http.ErrAbortHandler)
			case fault == 2:
				r.Header.Del("Range")
				relay(w, r, tagged(content), cutTo(rng.IntN(5000)))
			case fault == 3:
				r.Header.Set("Range", fmt.Sprintf("bytes=%d-", rng.IntN(5000)))
				tagged(content)(w, r)
			case fault == 4:
				tagged(noise(2, rng.IntN(9000)))(w, r)
			default:
				relay(w, r, tagged(content), cutTo(rng.IntN(3000)))
			}
		})
		require.Equal(t, files{"a.bin": content}, contents(t, open(t, url+"/a.bin#sha256="+sha(content), nil)), "seed %d", seed)
	}
}

// Fault O9.
func TestAFileOverwrittenInMidDownloadIsNeverMixed(t *testing.T) {
	for name, c := range map[string]struct{ honoursConditions, hasETag bool }{"412": {true, true}, "ignored": {false, true}, "no validator": {}} {
		var gets atomic.Int64
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			content, edit := "old old old", cutTo(4)
			if r.Method == http.MethodGet && gets.Add(1) > 1 {
				content, edit = "new new new", nil
			}
			if !c.honoursConditions {
				r.Header.Del("If-Match")
			}
			relay(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if tagged(content)(w, r); !c.hasETag {
					w.Header().Del("ETag")
				}
			}), edit)
		})
		if s := open(t, url+"/a.txt", nil); c.hasETag {
			_, err := s.Files(t.Context())
			assert.ErrorIs(t, err, source.ErrChanged, name)
		} else {
			assert.Equal(t, files{"a.txt": "new new new"}, contents(t, s))
		}
	}
}

func TestCancellingStopsADownload(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	_, err := open(t, url+"/a.md", nil).Files(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

// requireStreamed downloads a source of one file, with far less memory than that.
func requireStreamed(t *testing.T, s source.Source, content string) {
	dir := t.TempDir()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, remote.Download(t.Context(), s, dir))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(content)/4))
	assert.Equal(t, sha(content), sha(contents(t, open(t, dir, nil))["big.bin"]))
}

var big = strings.Repeat("0123456789abcdef", 2<<20)

// Fault O8.
func TestALargeFileIsStreamed(t *testing.T) {
	requireStreamed(t, open(t, serve(t, tagged(big))+"/big.bin", nil), big)
	requireStreamed(t, open(t, serve(t, tagged(string(sourcetest.TarGz(t, files{"big.bin": big}))))+"/a.tgz", nil), big)
	g := sourcetest.StartGit(t, sourcetest.Loopback)
	g.Commit(files{"big.bin": big})
	requireStreamed(t, open(t, g.URL, g.Secret), big)
}
