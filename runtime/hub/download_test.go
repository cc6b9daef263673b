package hub_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/hub"
)

func offsetOf(r *http.Request) int {
	offset, _ := strconv.Atoi(strings.Trim(r.Header.Get("Range"), "bytes=-"))
	return offset
}

// sendPart promises the weights from offset on, and sends at most n bytes of them.
func (f *fixture) sendPart(w http.ResponseWriter, offset, n int) {
	size := len(f.weights)
	w.Header().Set("Content-Length", strconv.Itoa(size-offset))
	if offset > 0 {
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", offset, size-1, size))
		w.WriteHeader(http.StatusPartialContent)
	}
	_, _ = w.Write(f.weights[offset:min(size, offset+n)])
	w.(http.Flusher).Flush()
}

func TestTruncatedDownloadResumesWhileItGains(t *testing.T) {
	f := setUp(t, 2000)
	f.onGet = func(n int, w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, 100*(n-1), offsetOf(r))
		f.sendPart(w, offsetOf(r), 100)
	}
	f.mustFetchWeights(t)
	assert.EqualValues(t, 20, f.gets.Load())
	assert.Contains(t, f.progress.String(), "unexpected EOF")
}

func TestStalledDownloadTimesOutAndSaysWhy(t *testing.T) {
	for name, sent := range map[string]int{"before the reply": 0, "in the body": 100} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, 1000)
			f.Stall, f.Attempts = 100*time.Millisecond, 3
			f.onGet = func(_ int, w http.ResponseWriter, r *http.Request) {
				if sent > 0 {
					f.sendPart(w, 0, sent)
				}
				<-r.Context().Done()
			}
			_, err := f.Fetch(t.Context(), f.file)
			assert.ErrorContains(t, err, "gave up after 3 attempts: stalled")
		})
	}
}

func TestCorruptDownloadIsNeverKept(t *testing.T) {
	f := setUp(t, 1000)
	f.onGet = func(_ int, w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 1000)) }
	for _, file := range []hub.File{f.file, {Repo: repo, Path: "config.json"}} {
		_, err := f.Fetch(t.Context(), file)
		assert.ErrorIs(t, err, hub.ErrDigest)
	}
	assert.NoDirExists(t, f.cached("snapshots"))
	assert.NoFileExists(t, f.cached("blobs", f.digest()))
	assert.NoFileExists(t, f.cached("blobs", f.digest()+".incomplete"))
}

func TestWhatAnEarlierRunLeft(t *testing.T) {
	for name, c := range map[string]struct {
		left    func(weights []byte) []byte
		offsets []int
	}{
		"a start":     {func(w []byte) []byte { return w[:300] }, []int{300}},
		"all of it":   {func(w []byte) []byte { return w }, []int{1000}},
		"too much":    {func(w []byte) []byte { return slices.Concat(w, w) }, []int{2000, 0}},
		"wrong bytes": {func(w []byte) []byte { return w[700:] }, []int{300, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, 1000)
			write(t, f.cached("blobs", f.digest()+".incomplete"), string(c.left(f.weights)))
			f.onGet = func(n int, w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, c.offsets[n-1], offsetOf(r))
				f.hub.ServeHTTP(w, r)
			}
			f.mustFetchWeights(t)
			assert.EqualValues(t, len(c.offsets), f.gets.Load())
		})
	}
}

func TestAnyRunOfFaultsEndsInTheRightBytes(t *testing.T) {
	for seed := range uint64(20) {
		f := setUp(t, 5000)
		f.Attempts, f.Backoff = 10, 0
		f.onGet = func(n int, w http.ResponseWriter, r *http.Request) {
			rng := rand.New(rand.NewPCG(seed, uint64(n)))
			switch fault := rng.IntN(5); {
			case n >= f.Attempts:
				f.hub.ServeHTTP(w, r)
			case fault == 0:
				w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusBadGateway}[rng.IntN(2)])
			case fault == 1:
				panic(http.ErrAbortHandler)
			case fault == 2: // the range is ignored
				f.sendPart(w, 0, rng.IntN(5000))
			case fault == 3: // the wrong range is sent
				f.sendPart(w, rng.IntN(5000), 5000)
			default:
				f.sendPart(w, offsetOf(r), rng.IntN(3000))
			}
		}
		f.mustFetchWeights(t)
	}
}

func TestCancellingStopsADownload(t *testing.T) {
	f := setUp(t, 1000)
	ctx, cancel := context.WithCancel(t.Context())
	f.onGet = func(n int, w http.ResponseWriter, r *http.Request) {
		if n > 1 {
			f.hub.ServeHTTP(w, r)
			return
		}
		f.sendPart(w, 0, 100)
		cancel()
		<-r.Context().Done()
	}
	_, err := f.Fetch(ctx, f.file)
	assert.ErrorIs(t, err, context.Canceled)
	f.mustFetchWeights(t)
}

func TestErrorsDoNotQuoteSignedAddresses(t *testing.T) {
	f := setUp(t, 10)
	storage := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	f.onGet = func(_ int, w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, storage+"?signature=secret", http.StatusFound)
	}
	_, err := f.Fetch(t.Context(), f.file)
	require.ErrorContains(t, err, "gave up")
	assert.NotContains(t, err.Error()+f.progress.String(), "secret")
}

func TestLargeFileIsStreamedWithTerseProgress(t *testing.T) {
	const size = 32 << 20
	f := setUp(t, size)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := f.Fetch(t.Context(), f.file)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size/8))

	assert.Contains(t, f.progress.String(), "Downloading acme/tiny/model.safetensors: 100% of 34 MB\n")
	assert.NotContains(t, f.progress.String(), "\r")
	assert.Less(t, strings.Count(f.progress.String(), "\n"), 10)
}
