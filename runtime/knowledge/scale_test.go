package knowledge

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// remote stands for the store: a build there starts with the roots, and fetches the rest.
type remote struct {
	files   map[string]string
	fetched []string
}

// run does work in a new folder, and returns the store with what it wrote.
func (r remote) run(t *testing.T, opts SyncOptions, work func(dir string, opts SyncOptions)) remote {
	dir, next := t.TempDir(), remote{files: map[string]string{}}
	place := func(name string) error {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		return os.WriteFile(filepath.Join(dir, name), []byte(r.files[name]), 0o666)
	}
	for name := range r.files {
		if IsRoot(name) {
			check(place(name))
		}
	}
	opts.Fetch = func(_ context.Context, name string) error {
		next.fetched = append(next.fetched, name)
		return place(name)
	}
	work(dir, opts)
	local := contents(dir)
	for _, name := range must(Files(dir)) {
		if next.files[name] = local[name]; local[name] == "" {
			next.files[name] = r.files[name]
		}
	}
	return next
}

// prose has passages of words from a topic's own vocabulary.
func prose(topic, passages, words int) string {
	r := rand.New(rand.NewPCG(uint64(topic), 1))
	var b strings.Builder
	for i := range passages {
		b.WriteString(record(fmt.Sprint(topic, "-", i), sentence(r, topic, words)))
	}
	return b.String()
}

func sentence(r *rand.Rand, topic, words int) string {
	text := make([]string, words)
	for i := range text {
		text[i] = fmt.Sprint("t", topic, "w", r.IntN(1+r.IntN(150)))
	}
	return strings.Join(text, " ")
}

func TestShardsGiveOneBuildersGeneration(t *testing.T) {
	f := newFixture(t)
	var store remote
	for round, passages := range []int{5000, 200, 3000} { // a first build, a small one, and one that adds centroids
		f.opts.sizes = sizes{unit: 10 * passages, merged: 100_000}
		f.write(fmt.Sprint(round, ".jsonl"), prose(round, passages, 40))
		want := f.sync()
		require.Equal(t, round != 1, want.Trained)

		sharded := SyncOptions{Retriever: &wordEncoder{}, Shards: 3, sizes: f.opts.sizes}
		planned := store.run(t, sharded, func(dir string, opts SyncOptions) {
			require.True(t, must(Sync(t.Context(), dir, f.folder(), opts)).Unfinished)
		})
		union := remote{files: maps.Clone(planned.files)}
		for shard := range 3 {
			union.run(t, sharded, func(dir string, opts SyncOptions) {
				require.ErrorContains(t, errorOf(Finish(t.Context(), dir, opts)), fmt.Sprint("shard ", shard))
			})
			// Each is stopped at its first checkpoint, and goes on.
			stopped := planned.run(t, sharded, func(dir string, opts SyncOptions) {
				opts.Checkpoint = func(context.Context) error { return context.Canceled }
				require.ErrorIs(t, EncodeShard(t.Context(), dir, shard, opts), context.Canceled)
			})
			maps.Copy(union.files, stopped.run(t, sharded, func(dir string, opts SyncOptions) { check(EncodeShard(t.Context(), dir, shard, opts)) }).files)
		}
		require.Len(t, sharded.Retriever.(*wordEncoder).texts, passages)

		union.run(t, sharded, func(dir string, opts SyncOptions) { // a Sync takes the shards' work up too
			require.Zero(t, must(Sync(t.Context(), dir, f.folder(), opts)).Encoded)
		})
		store = union.run(t, SyncOptions{sizes: f.opts.sizes}, func(dir string, opts SyncOptions) { require.Equal(t, want, must(Finish(t.Context(), dir, opts))) })
		require.True(t, maps.Equal(contents(f.dir), store.files))
	}
}

func TestAnEditOrDeleteCostsTheSameInAnIndexTenTimesAsLarge(t *testing.T) {
	var uploads [2][2]int
	for size, files := range []int{3, 30} {
		f := newFixture(t)
		for topic := range files {
			f.write(fmt.Sprint(topic, ".jsonl"), prose(topic, 1000, 4))
		}
		f.write("note.txt", "Otters swim.")
		f.sync()
		store := remote{files: contents(f.dir)}
		for step, change := range []func(){func() { check(os.Remove(filepath.Join(f.sources, "note.txt"))) }, func() { f.write("new.txt", "Otters dive.") }} {
			change()
			next := store.run(t, f.opts, func(dir string, opts SyncOptions) {
				require.Equal(t, step, must(Sync(t.Context(), dir, f.folder(), opts)).Read)
			})
			require.NotRegexp(t, "/vectors|/passages", strings.Join(next.fetched, " "))
			for name, data := range next.files {
				if store.files[name] != data {
					uploads[size][step] += len(data)
				}
			}
			store = next
		}
	}
	// What does grow is a bit for each passage of the segment, and a word for each centroid.
	require.Less(t, uploads[1][0], uploads[0][0]+30_000/4)
	require.Less(t, uploads[1][1], uploads[0][1]+30_000/4+4*3000)
}

func recall(f *fixture, topics int) float64 {
	x, r, found := f.open(), rand.New(rand.NewPCG(3, 3)), 0
	all := must(x.Search(f.t.Context(), vectorsOf("a"), SearchOptions{K: x.Passages(), Exact: true}))
	vectors := map[string][]float32{}
	for i := range 50 {
		query := sentence(r, i%topics, 8)
		q := vectorsOf(query)
		dots := map[string][]float32{}
		score := func(text string) (sum float32) {
			best := slices.Repeat([]float32{-1}, q.Rows)
			for word := range strings.FieldsSeq(text) {
				if vectors[word] == nil {
					vectors[word] = wordVector(word)
				}
				for row := len(dots[word]); row < q.Rows; row++ {
					var dot float32
					for d, v := range q.Row(row) {
						dot += v * vectors[word][d]
					}
					dots[word] = append(dots[word], dot)
				}
				for row, dot := range dots[word] {
					best[row] = max(best[row], dot)
				}
			}
			for _, b := range best {
				sum += b
			}
			return sum
		}
		scores := make([]float32, len(all))
		for i, hit := range all {
			scores[i] = score(hit.Text)
		}
		slices.Sort(scores)
		for _, hit := range must(x.Search(f.t.Context(), q, SearchOptions{})) {
			if score(hit.Text) >= scores[len(scores)-10] {
				found++
			}
		}
	}
	return float64(found) / 500
}

func TestGrownTenfoldIntoNewTopicsRecallIsAFreshBuilds(t *testing.T) {
	grown, fresh := newFixture(t), newFixture(t)
	for topic := range 10 {
		grown.write(fmt.Sprint(topic, ".jsonl"), prose(topic, 600, 12))
		require.Equal(t, 600, grown.sync().Encoded)
	}
	fresh.sources = grown.sources
	fresh.sync()
	want := recall(fresh, 10)
	require.Greater(t, want, 0.9)
	require.GreaterOrEqual(t, recall(grown, 10), want-0.01)
}

func TestChurnLeavesCentroidsAndDiskBounded(t *testing.T) {
	f := newFixture(t)
	f.write("lasting.jsonl", facts(0, 50))
	for topic := range 4 {
		f.write(fmt.Sprint(topic, ".jsonl"), prose(topic, 300, 12))
	}
	first, codebookSize := f.sync(), func() int64 { return must(readPublished(f.dir)).Codebook.Size }
	fresh, retrainings, encodedAgain := codebookSize(), 0, 0
	for topic := 4; topic < 34; topic++ {
		before := codebookSize()
		f.write(fmt.Sprint(topic%4, ".jsonl"), prose(topic, 300, 12))
		report := f.sync()
		if encodedAgain += report.Encoded - 300; codebookSize() < before {
			retrainings++
		}
		require.Less(t, int64(written(f.dir, nil)), first.Bytes*2)
		require.Less(t, codebookSize(), fresh*5/2)
		require.LessOrEqual(t, report.Segments, 4)
	}
	// Lasting passages are encoded anew before their vectors wear out.
	require.Greater(t, retrainings, maxRounds)
	require.Equal(t, 50*(retrainings/(maxRounds+1)), encodedAgain)
	require.InDelta(t, 4, f.search(fact(7), 1)[0].Score, 0.1)
}

// constantEncoder costs nothing, and notes the most live heap that it sees.
type constantEncoder struct {
	wordEncoder
	peak uint64
}

func (e *constantEncoder) sample() {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	e.peak = max(e.peak, stats.HeapAlloc)
}

func (e *constantEncoder) EncodePassages(_ context.Context, texts []string) ([]plaid.Matrix, error) {
	return slices.Repeat([]plaid.Matrix{vectorsOf("a")}, len(texts)), nil
}

func TestTheHeapDoesNotGrowWithTheCorpus(t *testing.T) {
	var peaks [2]uint64
	for i, passages := range []int{10_000, 100_000} {
		f, encoder, calls := newFixture(t), &constantEncoder{}, 0
		f.write("facts.jsonl", facts(0, passages))
		f.opts = SyncOptions{Retriever: encoder, sizes: sizes{unit: 100_000, merged: 30_000, sample: 2000}, Progress: func(stage string, _, _ int) {
			if calls++; stage != StageEncoding || calls%10 == 0 {
				encoder.sample()
			}
		}}
		require.Equal(t, passages, f.sync().Passages)
		peaks[i] = encoder.peak
	}
	require.Less(t, peaks[1], peaks[0]+90_000*30, "under 30 bytes for each further passage")
}
