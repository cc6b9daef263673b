package knowledge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/document"
)

func (f *fixture) triples() []document.Passage {
	x := must(Open(f.dir))
	defer x.Close()
	return must(x.Triples(f.t.Context()))
}

func TestOneNewTripleEncodesOnePassage(t *testing.T) {
	f := newFixture(t)
	f.write("facts.jsonl", facts(0, 5))
	f.write("zoo.tsv", "cat\tIsA\tpet\nowl\tIsA\tbird\n")
	f.sync()
	before := f.triples()

	f.write("zoo.tsv", "cat\tDesires\tfish\nnot a triple\ncat\tIsA\tpet\nowl\tIsA\tbird\nowl\tIsA\tbird\n")
	report := f.sync()
	assert.Equal(t, [3]int{8, 1, 0}, [3]int{report.Passages, report.Encoded, report.Removed})
	require.Len(t, report.Skipped, 1)
	assert.Equal(t, "zoo.tsv", report.Skipped[0].Source)
	assert.Contains(t, report.Skipped[0].Reason, "line 2: ")

	after := f.triples()
	require.Len(t, after, 3)
	before[0].Line, before[1].Line = 3, 4
	assert.Equal(t, before, after[1:])
	assert.Equal(t, after[0], f.search("Cat wants fish.", 1)[0].Passage, "a triple is found as its sentence")
}

func TestAnIndexListsTheTriplesOfItsFiles(t *testing.T) {
	f := newFixture(t)
	f.opts.sizes = sizes{unit: 300, merged: 200}
	f.write("m.jsonl", facts(0, 20))
	lines := rapid.SliceOfN(rapid.IntRange(0, 150), 1, 100)
	for seed := range 12 {
		var b strings.Builder
		for _, n := range lines.Example(seed) {
			fmt.Fprintf(&b, "part%d\tPartOf\tmachine%d\n", n, n%7)
		}
		f.write([]string{"a.tsv", "z/b.tsv"}[seed%2], b.String())
		f.sync()
		passages, _, err := Passages(t.Context(), f.folder())
		require.NoError(t, err)
		require.Equal(t, slices.DeleteFunc(passages, func(p document.Passage) bool { return p.Triple == nil }), f.triples())
	}
}

func TestAFilterTestsPassagesAsSearchDoes(t *testing.T) {
	f := newFixture(t)
	f.write("a.tsv", "head\trelation\ttail\tteam\ncat\tIsA\tpet\tRed\nowl\tIsA\tbird\tblue\n")
	f.write("z/b.tsv", "eel\tIsA\tfish\n")
	f.sync()
	x := must(Open(f.dir))
	defer x.Close()
	assert.Nil(t, Filter{}.Passes())
	for want, filter := range []Filter{{"source": {"z"}, "team": {"red"}}, {"source": {"z"}}, {"team": {"red", "BLUE"}}} {
		passes := filter.Passes()
		var found, passed []string
		for _, hit := range must(x.Search(t.Context(), vectorsOf("kind"), SearchOptions{Filter: filter})) {
			found = append(found, hit.ID)
		}
		for _, p := range f.triples() {
			if passes(&p) {
				passed = append(passed, p.ID)
			}
		}
		assert.Len(t, passed, want)
		assert.ElementsMatch(t, found, passed)
	}
}

// The larger graph has as many edges as the KBCEN paper's.
func BenchmarkTriples(b *testing.B) {
	for _, count := range []int{38_000, 380_000} {
		var lines strings.Builder
		for i := range count {
			fmt.Fprintf(&lines, "part%d\tPartOf\tmachine%d\n", i%8500, i/8500)
		}
		b.Run(fmt.Sprint("read/", count), func(b *testing.B) {
			for b.Loop() {
				for _, err := range document.Read(b.Context(), "a.tsv", strings.NewReader(lines.String()), document.Options{}) {
					check(err)
				}
			}
		})
		b.Run(fmt.Sprint("list/", count), func(b *testing.B) {
			f := newFixture(b)
			f.write("a.tsv", lines.String())
			f.sync()
			x := must(Open(f.dir))
			defer x.Close()
			for b.Loop() {
				require.Len(b, must(x.Triples(b.Context())), count)
			}
		})
	}
}
