package knowledge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/plaid"
)

const testWidth = 32

// wordEncoder gives each word a fixed unit vector, so true scores are known.
type wordEncoder struct {
	digest string
	texts  []string
	// before runs ahead of each call, and its error is the call's.
	before   func() error
	pictures atomic.Int64
}

func wordVector(word string) []float32 {
	h := fnv.New64a()
	h.Write([]byte(word))
	r := rand.New(rand.NewPCG(h.Sum64(), 0))
	v, square := make([]float32, testWidth), 0.0
	for i := range v {
		v[i] = float32(r.NormFloat64())
		square += float64(v[i] * v[i])
	}
	for i := range v {
		v[i] /= float32(math.Sqrt(square))
	}
	if word == "NaN" {
		v[3] = float32(math.NaN())
	}
	return v
}

func vectorsOf(text string) plaid.Matrix {
	m := plaid.Matrix{Width: testWidth}
	for word := range strings.FieldsSeq(text) {
		m.Rows++
		m.Data = append(m.Data, wordVector(word)...)
	}
	return m
}

func (e *wordEncoder) Digest() string { return cmp.Or(e.digest, "words") }
func (e *wordEncoder) Memory() int64  { return 0 }
func (e *wordEncoder) Width() int     { return testWidth }

func (e *wordEncoder) EncodePassages(_ context.Context, texts []string) (out []plaid.Matrix, err error) {
	if e.before != nil {
		if err := e.before(); err != nil {
			return nil, err
		}
	}
	e.texts = append(e.texts, texts...)
	for _, text := range texts {
		out = append(out, vectorsOf(text))
	}
	return out, nil
}

func (e *wordEncoder) EmbedTitles(_ context.Context, titles []string) (out [][]float32, err error) {
	e.texts = append(e.texts, titles...)
	for _, title := range titles {
		out = append(out, wordVector(title))
	}
	return out, nil
}

// EmbedPicture gives a picture the vector of its width.
func (e *wordEncoder) EmbedPicture(_ context.Context, p *photo.Photo) ([][]float32, error) {
	if e.pictures.Add(1); e.before != nil {
		if err := e.before(); err != nil {
			return nil, err
		}
	}
	width, _ := p.Size()
	return [][]float32{wordVector(fmt.Sprint(width))}, nil
}

func trueScore(query, text string) (score float32) {
	q, p := vectorsOf(query), vectorsOf(text)
	for i := range q.Rows {
		top := float32(-1)
		for j := range p.Rows {
			var dot float32
			for d, v := range q.Row(i) {
				dot += v * p.Row(j)[d]
			}
			top = max(top, dot)
		}
		score += top
	}
	return score
}

// fixture is a folder of sources and the place of their index.
type fixture struct {
	t            testing.TB
	sources, dir string
	opts         SyncOptions
	reading      Reading
}

func newFixture(t testing.TB) *fixture {
	return &fixture{t: t, sources: t.TempDir(), dir: filepath.Join(t.TempDir(), "index"), opts: SyncOptions{Retriever: &wordEncoder{}}}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (f *fixture) write(name, content string) {
	path := filepath.Join(f.sources, name)
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, []byte(content), 0o666))
}

func record(id, text string) string {
	return string(must(json.Marshal(map[string]string{"id": id, "text": text}))) + "\n"
}

// facts returns records with ids from first up to end. Each has words of its
// own and words that it shares.
func facts(first, end int) string {
	var b strings.Builder
	for i := first; i < end; i++ {
		b.WriteString(record(fmt.Sprint(i), fact(i)))
	}
	return b.String()
}

func fact(i int) string { return fmt.Sprintf("only%d also%d kind%d colour%d", i, i, i%31, i%7) }

func (f *fixture) trySync() (*Report, error) {
	return Sync(f.t.Context(), f.dir, f.folder(), f.opts)
}

func (f *fixture) folder() []Source {
	sources := must(Paths([]string{f.sources}, f.dir, false))
	sources[0].Reading = f.reading
	return sources
}

func (f *fixture) open() *Index {
	x := must(Open(f.dir))
	f.t.Cleanup(func() { check(x.Close()) })
	return x
}

func (f *fixture) sync() *Report {
	f.t.Helper()
	report, err := f.trySync()
	if err != nil {
		f.t.Fatal(err)
	}
	return report
}

func (f *fixture) search(query string, k int) []Hit {
	f.t.Helper()
	x, err := Open(f.dir)
	if err != nil {
		f.t.Fatal(err)
	}
	defer x.Close()
	return must(x.Search(f.t.Context(), vectorsOf(query), SearchOptions{K: k}))
}

func (f *fixture) ids() (ids []string) {
	for _, hit := range f.search("any", math.MaxInt) {
		ids = append(ids, hit.ID)
	}
	slices.Sort(ids)
	return ids
}

// served is contents without the catalog, which holds the files' times.
func served(dir string) map[string]string {
	all := contents(dir)
	maps.DeleteFunc(all, func(name, _ string) bool { return name == catalogName || strings.HasPrefix(name, "catalog-") })
	return all
}

// contents maps each file under dir to its bytes.
func contents(dir string) map[string]string {
	all := map[string]string{}
	check(fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			all[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	}))
	return all
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
