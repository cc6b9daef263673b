package plaid

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// language makes vectors as an encoder does: each lies near one of some words.
type language struct {
	*rand.Rand
	width int
	words [][]float32
}

func newLanguage(width, words int) *language {
	l := &language{Rand: rand.New(rand.NewPCG(uint64(width), 7)), width: width}
	for range words {
		l.words = append(l.words, l.near(make([]float32, width), 1))
	}
	return l
}

func (l *language) near(center []float32, noise float64) []float32 {
	v := slices.Clone(center)
	for i := range v {
		v[i] += float32(l.NormFloat64() * noise / math.Sqrt(float64(l.width)))
	}
	scale := float32(scaleTo(v, 1))
	for i := range v {
		v[i] *= scale
	}
	return v
}

func (l *language) passages(n, rows int) []Matrix {
	out := make([]Matrix, n)
	for i := range out {
		out[i] = Matrix{Rows: 1 + l.IntN(2*rows), Width: l.width}
		for range out[i].Rows {
			out[i].Data = append(out[i].Data, l.near(l.words[l.IntN(len(l.words))], 0.5)...)
		}
	}
	return out
}

// queryFor repeats a passage's rows, loosely.
func (l *language) queryFor(p Matrix, rows int) Matrix {
	q := Matrix{Rows: rows, Width: l.width}
	for i := range rows {
		q.Data = append(q.Data, l.near(p.Row(i%p.Rows), 0.5)...)
	}
	return q
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func segmentBytes(c *Codebook, passages []Matrix) []byte {
	var b bytes.Buffer
	w := NewSegmentWriter(&b, c)
	for _, p := range must(c.Compress(context.Background(), passages)) {
		must(0, w.Add(p))
	}
	must(w.Finish())
	return b.Bytes()
}

func indexOf(passages []Matrix, width, bits int) *Index {
	c := must(Train(context.Background(), passages, TrainOptions{Width: width, Bits: bits}))
	return must(NewIndex(c, Part{Segment: must(OpenSegment(segmentBytes(c, passages), c))}))
}

func bruteForce(query, passage Matrix) (score float64) {
	for i := range query.Rows {
		top := math.Inf(-1)
		for j := range passage.Rows {
			var dot float32
			for d, v := range query.Row(i) {
				dot += v * passage.Row(j)[d]
			}
			top = max(top, float64(dot))
		}
		score += top
	}
	return score
}

func TestScoresAreCloseToTrueMaxSim(t *testing.T) {
	for _, width := range []int{MinWidth, 32, 48, 96, 128, MaxWidth} {
		for bits, tolerance := range map[int]float64{2: 0.45, 4: 0.15} {
			for _, n := range []int{0, 1, 2, 10, 100} {
				l := newLanguage(width, 50)
				passages := l.passages(n, 10)
				x := indexOf(passages, width, bits)
				query := l.queryFor(append(passages, l.passages(1, 10)...)[0], 40)
				results := must(x.Search(t.Context(), query, SearchOptions{K: 500}))
				if len(results) != n || n > 0 && width > MinWidth && results[0].Passage != 0 {
					t.Fatalf("width %d, %d bits, %d passages: got %v", width, bits, n, results)
				}
				for _, r := range results {
					off := float64(r.Score) - bruteForce(query, passages[r.Passage])
					if math.Abs(off)/40 > tolerance/math.Sqrt(float64(width))+0.003 {
						t.Fatalf("width %d, %d bits, %d passages: %+v is off by %v", width, bits, n, r, off)
					}
				}
			}
		}
	}
}

func TestStagedSearchFindsWhatExactSearchDoesWithEveryKernel(t *testing.T) {
	for width, bits := range map[int]int{32: 4, 48: 2, 96: 2, 128: 4} {
		l := newLanguage(width, 500)
		passages := l.passages(3000, 5)
		x := indexOf(passages, width, bits)
		found := 0
		for i := range 20 {
			query := l.queryFor(passages[i], 1+4*i)
			exact := must(x.Search(t.Context(), query, SearchOptions{Exact: true}))
			staged := must(x.Search(t.Context(), query, SearchOptions{}))
			for _, r := range staged {
				found += oneIf(slices.Contains(exact, r))
			}
			for _, name := range Kernels() {
				if got := must(x.Search(t.Context(), query, SearchOptions{Kernel: name})); !slices.Equal(got, staged) {
					t.Fatalf("width %d: %s gave %v, want %v", width, name, got, staged)
				}
			}
		}
		if found < 194 {
			t.Errorf("width %d: found %d of 200", width, found)
		}
	}
}

func TestEveryRowOfALongQueryCounts(t *testing.T) {
	l := newLanguage(32, 3000)
	passages := l.passages(4000, 2)
	x := indexOf(passages, 32, 4)
	for _, row := range []int{0, 31, 32, 150, 199} {
		query := Matrix{Rows: 200, Width: 32, Data: make([]float32, 200*32)}
		copy(query.Row(row), passages[3000+row].Row(0))
		if top := must(x.Search(t.Context(), query, SearchOptions{}))[0]; top.Passage != 3000+row || top.Score < 0.95 {
			t.Errorf("row %d: got %+v", row, top)
		}
	}
}

func TestSearchReturnsAsManyAsAreLeft(t *testing.T) {
	l := newLanguage(32, 5000)
	passages := l.passages(2400, 2)
	c := must(Train(t.Context(), passages, TrainOptions{Width: 32}))
	for _, left := range []int{0, 7, 800, 2400} {
		parts := make([]Part, 3)
		for i := range parts {
			parts[i].Segment = must(OpenSegment(segmentBytes(c, passages[i*800:][:800]), c))
		}
		for _, id := range l.Perm(2400)[left:] {
			parts[id/800].Deleted.Add(id % 800)
		}
		for _, k := range []int{1, 100, 500, math.MaxInt} {
			results := must(must(NewIndex(c, parts...)).Search(t.Context(), l.queryFor(passages[0], 1), SearchOptions{K: k}))
			if len(slices.Compact(results)) != min(k, left) ||
				!slices.IsSortedFunc(results, func(a, b Result) int { return cmp.Compare(b.Score, a.Score) }) ||
				slices.ContainsFunc(results, func(r Result) bool { return parts[r.Part].Deleted.Has(r.Passage) }) {
				t.Fatalf("k = %d of %d: got %d results: %v", k, left, len(results), results)
			}
		}
	}
}

func TestTiesGoToTheEarlierPassage(t *testing.T) {
	l := newLanguage(32, 10)
	passages := slices.Repeat(l.passages(1, 2), 10_000)
	x := indexOf(passages, 32, 4)
	for _, exact := range []bool{false, true} {
		results := must(x.Search(t.Context(), passages[0], SearchOptions{Exact: exact}))
		if len(results) != 10 || results[0].Passage != 0 || results[9].Passage != 9 {
			t.Fatalf("exact %v: got %v", exact, results)
		}
	}
}

func TestEmptyZeroAndOddVectors(t *testing.T) {
	oneHot := func(at int, v float32) Matrix {
		m := Matrix{Rows: 1, Width: 128, Data: make([]float32, 128)}
		m.Data[at] = v
		return m
	}
	x := indexOf([]Matrix{{}, oneHot(0, 0), oneHot(5, 3e38), oneHot(5, -1e-30)}, 128, 4)
	for query, want := range map[float32]string{1: "2:1 0:0 1:0 3:-1 ", -2: "3:2 0:0 1:0 2:-2 ", 0: "0:0 1:0 2:0 3:0 "} {
		got := ""
		for _, r := range must(x.Search(t.Context(), oneHot(5, query), SearchOptions{})) {
			got += fmt.Sprintf("%d:%d ", r.Passage, round(float64(r.Score), 9))
		}
		if got != want {
			t.Errorf("query %v: got %s, want %s", query, got, want)
		}
	}
}

func TestBadVectorsAreRefused(t *testing.T) {
	good := newLanguage(32, 5).passages(3, 3)
	x := indexOf(good, 32, 4)
	with := func(v float64) Matrix {
		return Matrix{Rows: 1, Width: 32, Data: append(make([]float32, 31), float32(v))}
	}
	for name, bad := range map[string]Matrix{
		"NaN": with(math.NaN()), "Inf": with(math.Inf(-1)),
		"width": {Rows: 1, Width: 48, Data: make([]float32, 48)}, "short": {Rows: 2, Width: 32, Data: make([]float32, 32)},
	} {
		_, trainErr := Train(t.Context(), append(good, bad), TrainOptions{Width: 32})
		_, compressErr := x.codebook.Compress(t.Context(), append(good, bad))
		_, searchErr := x.Search(t.Context(), bad, SearchOptions{})
		for _, err := range []error{trainErr, compressErr, searchErr} {
			if !errors.Is(err, ErrInvalid) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
	if _, err := x.Search(t.Context(), Matrix{}, SearchOptions{}); !errors.Is(err, ErrInvalid) {
		t.Errorf("an empty query gave %v", err)
	}
	if _, err := Train(t.Context(), nil, TrainOptions{Width: 30}); !errors.Is(err, ErrInvalid) {
		t.Errorf("width 30 gave %v", err)
	}
}

// The kernels let sums wrap, which is right only for vectors this short.
func TestStoredVectorsFitTheKernels(t *testing.T) {
	l := newLanguage(128, 5)
	c := must(Train(t.Context(), nil, TrainOptions{Width: 128}))
	passage := l.passages(1, 200)[0]
	for i := range passage.Data { // most values just above the edge of a level
		passage.Data[i] = float32(math.Copysign(0.81+0.35*float64(oneIf(i%128 < i/128)), float64(passage.Data[i])))
	}
	p := must(c.Compress(t.Context(), []Matrix{passage}))[0]
	levels := make([]byte, len(passage.Data), len(passage.Data)+kernel.Slack)
	c.kernel.Unpack(levels, slices.Grow(p.residuals, kernel.Slack), 4, &c.header.Levels)
	for row := range slices.Chunk(levels, 128) {
		square := 0
		for _, b := range row {
			square += (int(b) - kernel.Zero) * (int(b) - kernel.Zero)
		}
		if square > kernel.MaxStoredNorm*kernel.MaxStoredNorm {
			t.Fatalf("a residual is %.1f long", math.Sqrt(float64(square)))
		}
	}
}

func TestDecompressGivesTheVectorsBack(t *testing.T) {
	passages := newLanguage(128, 300).passages(100, 10)
	for bits, tolerance := range map[int]float64{2: 0.25, 4: 0.08} {
		c := must(Train(t.Context(), passages[:50], TrainOptions{Width: 128, Bits: bits}))
		var square, rows float64
		for i, p := range must(c.Compress(t.Context(), passages)) {
			rows += float64(p.Rows())
			for d, v := range c.Decompress(p).Data {
				square += math.Pow(float64(v-passages[i].Data[d]), 2)
			}
		}
		if off := math.Sqrt(square / rows); off > tolerance {
			t.Errorf("%d bits: vectors are off by %.3f", bits, off)
		}
	}
}

func TestTrainingDoesNotDependOnCores(t *testing.T) {
	passages := newLanguage(48, 100).passages(300, 5)
	train := func(cores int) []byte {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		return must(Train(t.Context(), passages, TrainOptions{Width: 48})).Bytes()
	}
	if !bytes.Equal(train(1), train(5)) {
		t.Fatal("the codebooks differ")
	}
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	passages := newLanguage(32, 5).passages(5, 2)
	c := must(Train(t.Context(), passages, TrainOptions{Width: 32}))
	for _, target := range []struct {
		data []byte
		read func([]byte) error
	}{
		{c.Bytes(), func(data []byte) error { _, err := ParseCodebook(data); return err }},
		{segmentBytes(c, passages), func(data []byte) error {
			s, err := OpenSegment(data, c)
			if err == nil {
				_, err = must(NewIndex(c, Part{Segment: s})).Search(t.Context(), passages[0], SearchOptions{})
			}
			return err
		}},
	} {
		must(0, target.read(target.data))
		for i := range target.data {
			flipped := slices.Clone(target.data)
			flipped[i] ^= 1 << (i % 7)
			if a, b := target.read(flipped), target.read(target.data[:i]); !errors.Is(a, ErrCorrupt) || !errors.Is(b, ErrCorrupt) {
				t.Fatalf("byte %d of %d: flipping gave %v, and cutting %v", i, len(flipped), a, b)
			}
		}
	}
}

func TestBestEqualsSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for size := range 300 {
		items := make([]ranked, size)
		for i := range items {
			items[i] = rank(r.Int32N(20)-10, i)
		}
		want := slices.SortedFunc(slices.Values(items), func(a, b ranked) int { return cmp.Or(cmp.Compare(b.score(), a.score()), a.id()-b.id()) })
		n := r.IntN(size + 2)
		if got := slices.Sorted(slices.Values(best(items, n))); !slices.Equal(got, want[:min(n, size)]) {
			t.Fatalf("the best %d of %d: got %v, want %v", n, size, got, want)
		}
	}
}
