package job

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
	"unirvqa.io/unirvqa/test/filler"
)

// traffic is what has passed through a store.
type traffic struct {
	mu sync.Mutex
	// blobs has the digests that each method has named.
	blobs map[string][]string
	// after, if set, is called when a request has been served.
	after func(*http.Request)
}

func newWatchedManager(t *testing.T) (manager, *traffic) {
	seen := &traffic{blobs: map[string][]string{}}
	return manager{t, storetest.StartWith(t, store.Options{Grace: time.Nanosecond}, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(w, r)
			seen.mu.Lock()
			defer seen.mu.Unlock()
			if strings.Contains(r.URL.Path, "/blobs/") {
				seen.blobs[r.Method] = append(seen.blobs[r.Method], path.Base(r.URL.Path))
			}
			if seen.after != nil {
				seen.after(r)
			}
		})
	})}, seen
}

// take gives the traffic so far, and sets after.
func (seen *traffic) take(after func(*http.Request)) map[string][]string {
	seen.mu.Lock()
	defer seen.mu.Unlock()
	blobs := seen.blobs
	seen.blobs, seen.after = map[string][]string{}, after
	return blobs
}

// among gives the names and the bytes of those of a tree's files that digests has.
func (m manager) among(tree string, digests []string) (names []string, size int64) {
	files, err := m.Pod("ns").Checkout(m.t.Context(), m.t.TempDir(), tree)
	require.NoError(m.t, err)
	for _, f := range files.Files() {
		for _, digest := range digests {
			if f.Digest == digest {
				names, size = append(names, f.Path), size+f.Size
			}
		}
	}
	return names, size
}

func TestLargeBuild(t *testing.T) {
	m, seen := newWatchedManager(t)
	model, notes := m.ok(importTiny).Import.Tree, filler.Files(filler.Sharded)
	spec := m.build(model, "", notes)
	whole := m.ok(spec).Build

	t.Run("an edit moves a small part of the index and of the model", func(t *testing.T) {
		edited := filler.Files(filler.Sharded)
		edited["cat.txt"] = "Cats eat mice."
		edit := m.build(model, whole.Tree, edited)
		seen.take(nil)
		next := m.ok(edit).Build
		moved := seen.take(nil)
		require.Equal(t, 1, next.Encoded)
		_, fetched := m.among(whole.Tree, moved[http.MethodGet])
		_, pushed := m.among(next.Tree, moved[http.MethodPut])
		require.Less(t, fetched, whole.Bytes/5)
		require.Less(t, pushed, whole.Bytes/100)
		require.Positive(t, pushed)
		parts, _ := m.among(model, moved[http.MethodGet])
		require.Contains(t, parts, "retriever.weights")
		require.NotRegexp(t, `(reader|guesser|vision)\S*\.weights`, parts)

		same := m.ok(m.build(model, next.Tree, edited)).Build
		require.Equal(t, next.Tree, same.Tree)
		parts, _ = m.among(model, seen.take(nil)[http.MethodGet])
		require.Equal(t, []string{bundle.ManifestFile}, parts)
	})

	t.Run("shards give what one builder does", func(t *testing.T) {
		work := *spec.Build
		work.Shards = 2
		begun := m.ok(jobspec.Spec{Build: &work}).Build
		require.Equal(t, 2, begun.Shards)
		work = jobspec.Build{Step: jobspec.StepEncode, Model: model, Checkpoint: begun.Tree, Shards: 2}
		for shard := range work.Shards {
			work.Parts = append(work.Parts, m.runAs("shards", Pod{Shard: shard}, jobspec.Spec{Build: &work}).Build.Tree)
			require.NotEqual(t, begun.Tree, work.Parts[shard])
		}
		work.Step = jobspec.StepFinish
		got := m.ok(jobspec.Spec{Build: &work}).Build
		require.Equal(t, []any{whole.Generation, whole.Encoded, whole.Sources}, []any{got.Generation, got.Encoded, got.Sources})
		require.Equal(t, whole.Read, begun.Read)
	})

	t.Run("it fails early where it cannot fit", func(t *testing.T) {
		for limit, pod := range map[string]Pod{"limits.memory": {Memory: 1 << 20}, "ephemeral-storage": {Disk: 1 << 20}} {
			failure := m.runAs(strings.ReplaceAll(limit, ".", ""), pod, spec).Failure
			require.Equal(t, []any{jobspec.ReasonDoesNotFit, true}, []any{failure.Reason, failure.Permanent})
			require.Regexp(t, `needs.* [\d.]+ [MG]iB.*`+limit, failure.Message)
		}
	})

	t.Run("a stopped pod's work outlasts a collection, and is not done again", func(t *testing.T) {
		ctx, evict := context.WithCancel(t.Context())
		defer evict()
		checkpoints := 0
		seen.take(func(r *http.Request) {
			if r.Method == http.MethodPut && path.Base(r.URL.Path) == string(artifact.Checkpoint) {
				if checkpoints++; checkpoints == 3 {
					evict()
				}
			}
		})
		require.ErrorIs(t, Run(ctx, "build", spec.Encode(), Options{Store: m.Job("ns", "stopped"), Dir: t.TempDir(), Log: io.Discard}), context.Canceled)
		seen.take(nil)
		roots := artifact.Roots{Trees: spec.Trees(), Jobs: []string{"stopped"}}
		_, err := m.Manager().In("ns").Collect(t.Context(), roots)
		require.NoError(t, err)

		resumed := m.runAs("stopped", Pod{}, spec).Build
		require.LessOrEqual(t, resumed.Encoded, whole.Encoded-3*256)
		require.Equal(t, whole.Passages, resumed.Passages)

		_, err = m.Manager().In("ns").Collect(t.Context(), roots)
		require.NoError(t, err)
		trees, _ := filepath.Glob(filepath.Join(m.Dir, "v1", "ns", "trees", "*"))
		require.Len(t, trees, len(roots.Trees)+1, "of the Job's checkpoints, only the last is kept")
	})
}

func TestCheckGivesEachSourceItsOwnSecretAndFetchesNothing(t *testing.T) {
	var mu sync.Mutex
	authorized := map[string]string{}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if authorized[r.URL.Path] = r.Header.Get("Authorization"); r.URL.Path == "/gone.txt" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("ETag", `"1"`)
	}))
	defer web.Close()
	secret := sourcetest.SecretDir(t, sourcetest.Secret{"bearerToken": []byte("opensesame")})
	at := func(name, secretDir string) jobspec.Source {
		return jobspec.Source{Name: name, SecretDir: secretDir, From: source.Spec{HTTP: &source.HTTP{URL: web.URL + "/" + name + ".txt"}}}
	}

	m, seen := newWatchedManager(t)
	got := m.ok(jobspec.Spec{Check: &jobspec.Check{Sources: []jobspec.Source{at("private", secret), at("gone", ""), at("public", "")}}}).Check.Sources
	require.Equal(t, map[string]string{"/private.txt": "Bearer opensesame", "/gone.txt": "", "/public.txt": ""}, authorized)
	require.Empty(t, seen.take(nil))
	require.Contains(t, got[1].Error, "404")
	require.Empty(t, got[0].Error+got[2].Error)
	require.NotEmpty(t, got[0].Revision)
}
