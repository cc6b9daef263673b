package knowledge

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"unirvqa.io/unirvqa/runtime/plaid"
)

func TestSmallIndexesMatchBruteForce(t *testing.T) {
	for _, n := range []int{0, 1, 2, 10} {
		f := newFixture(t)
		f.write("facts.jsonl", facts(0, n))
		report := f.sync()
		expect(t, "counts", [3]int{report.Documents, report.Passages, report.Encoded}, [3]int{n, n, n})
		expect(t, "kernel", report.Kernel, must(plaid.Kernel()))
		expect(t, "hits", len(f.search("kind1", 20)), n)
		for i := range n {
			hits := f.search(fact(i), 20)
			expect(t, "best", hits[0].ID, fmt.Sprint(i))
			for _, hit := range hits {
				if want := trueScore(fact(i), hit.Text); math.Abs(float64(hit.Score-want)) > 0.15 {
					t.Fatalf("%d passages: %q scores %v, want %v", n, hit.Text, hit.Score, want)
				}
			}
		}
	}
}

func TestIdenticalPassagesAreEncodedOnceAndAllKept(t *testing.T) {
	f := newFixture(t)
	var b strings.Builder
	for i := range 10_000 {
		b.WriteString(record(fmt.Sprint(i), "the same words"))
	}
	f.write("same.jsonl", b.String())
	report := f.sync()
	expect(t, "passages and encoded", [2]int{report.Passages, report.Encoded}, [2]int{10_000, 1})
	x := must(Open(f.dir))
	defer x.Close()
	staged := must(x.Search(t.Context(), vectorsOf("same"), SearchOptions{}))
	exact := must(x.Search(t.Context(), vectorsOf("same"), SearchOptions{Exact: true}))
	if len(staged) != 10 || !reflect.DeepEqual(staged, exact) || math.Abs(float64(staged[9].Score-1)) > 0.02 {
		t.Fatalf("staged search gave %v, and exact search %v", staged, exact)
	}
}

// The plain model is a map from id to text, spread over a few files.
func TestRandomChangesMatchAPlainModel(t *testing.T) {
	f := newFixture(t)
	f.opts.sizes = sizes{unit: 2000, merged: 1000}
	f.reading.AllowEmpty = true
	r := rand.New(rand.NewPCG(5, 5))
	model, before := map[int]string{}, map[int]string{}
	for step := range 40 {
		for range []int{0, 1, 1, 3, 20, 250}[r.IntN(6)] {
			if id := r.IntN(900); r.IntN(4) == 0 {
				delete(model, id) // often an unknown id
			} else {
				model[id] = fact(r.IntN(2000))
			}
		}
		if step%13 == 12 {
			maps.DeleteFunc(model, func(id int, _ string) bool { return id%3 != 0 || step == 25 })
		}
		var files [3]strings.Builder
		fresh, lines, removed := map[string]bool{}, map[int]int{}, 0
		for _, id := range slices.Sorted(maps.Keys(model)) {
			text := model[id]
			lines[id] = 1 + strings.Count(files[id%3].String(), "\n")
			files[id%3].WriteString(strings.Repeat(record(fmt.Sprint(id), text), 1+id%2))
			fresh[text] = true
		}
		for id, text := range before {
			delete(fresh, text)
			if model[id] != text {
				removed++
			}
		}
		for i := range files {
			if name := fmt.Sprint(i, ".jsonl"); step == 0 || contents(f.sources)[name] != files[i].String() {
				f.write(name, files[i].String())
			}
		}
		if step%7 == 6 {
			check(os.Remove(filepath.Join(f.dir, catalogName)))
		}

		report := f.sync()
		expect(t, "passages, encoded, removed", [3]int{report.Passages, report.Encoded, report.Removed}, [3]int{len(model), len(fresh), removed})
		expect(t, "changed", report.Changed, step == 0 || !maps.Equal(model, before))
		if report.Segments > 6+report.Vectors/500 {
			t.Fatalf("step %d: %d segments for %d vectors", step, report.Segments, report.Vectors)
		}
		expect(t, "files on disk", len(contents(f.dir)), len(must(Files(f.dir))))
		query := fact(r.IntN(2000))
		for _, text := range model {
			query = min(query, text)
		}
		all := f.search(query, math.MaxInt)
		expect(t, "hits", len(all), len(model))
		for _, hit := range all {
			var id int
			must(fmt.Sscan(hit.ID, &id))
			expect(t, "text and line", fmt.Sprint(hit.Text, hit.Line), fmt.Sprint(model[id], lines[id]))
			if want := trueScore(query, hit.Text); math.Abs(float64(hit.Score-want)) > 0.3 {
				t.Fatalf("step %d: %q scores %v, want %v", step, hit.Text, hit.Score, want)
			}
		}
		if len(all) > 0 && all[0].Text == query {
			expect(t, "best of a staged search", fmt.Sprint(f.search(query, 1)[0]), fmt.Sprint(all[0]))
		}
		before = maps.Clone(model)
	}
}

func TestOnlyWhatChangedIsEncodedOrWritten(t *testing.T) {
	f := newFixture(t)
	f.write("a.jsonl", facts(0, 2000))
	f.write("guides/lion.md", "# Lion\n\nLions eat zebras.")
	first, files := f.sync(), contents(f.dir)

	f.opts.Retriever = &wordEncoder{before: func() error { return errors.New("the encoder was called") }}
	again := f.sync()
	if again.Changed || again.Generation != first.Generation || !maps.Equal(files, contents(f.dir)) {
		t.Fatalf("a Sync with no change altered the index: %+v", again)
	}
	check(os.Rename(filepath.Join(f.sources, "guides"), filepath.Join(f.sources, "cats")))
	expect(t, "removed by a rename", f.sync().Removed, 1)
	expect(t, "source", f.search("zebras.", 1)[0].Source, "cats/lion.md")

	encoder := &wordEncoder{}
	f.opts.Retriever = encoder
	f.write("cats/lion.md", "# Lion\n\nLions eat gnus.")
	f.sync()
	expect(t, "encoded", strings.Join(encoder.texts, "|"), "Lion: Lions eat gnus.")
	written := 0
	for name, data := range contents(f.dir) {
		if files[name] != data {
			written += len(data)
		}
	}
	if int64(written) > first.Bytes/20 {
		t.Fatalf("one edit wrote %d bytes of an index of %d", written, first.Bytes)
	}
}

func TestEqualSourcesGiveEqualIndexesWhereverTheyLie(t *testing.T) {
	a, b := newFixture(t), newFixture(t)
	for _, f := range []*fixture{a, b} {
		f.write("notes/facts.jsonl", facts(0, 300))
		f.sync()
	}
	if !maps.Equal(served(a.dir), served(b.dir)) {
		t.Fatal("the two indexes differ")
	}
	expect(t, "source", a.search("only3", 1)[0].Source, "notes/facts.jsonl")
}

func TestAGrownIndexGetsNewCentroidsWithoutEncodingAgain(t *testing.T) {
	f := newFixture(t)
	codebook := func() file { return must(readPublished(f.dir)).Codebook }
	f.write("facts.jsonl", facts(0, 10))
	f.sync()
	tiny := codebook()
	f.write("facts.jsonl", facts(0, 20))
	f.sync()
	expect(t, "codebook after doubling", codebook(), tiny)
	f.write("facts.jsonl", facts(0, 1500))
	expect(t, "encoded", f.sync().Encoded, 1480)
	if codebook().Size < 5*tiny.Size {
		t.Fatalf("the codebook went from %d to %d bytes", tiny.Size, codebook().Size)
	}
	for i := range 20 {
		expect(t, "an early passage", f.search(fact(i), 1)[0].ID, fmt.Sprint(i))
	}
}

func TestChangingBitsRebuilds(t *testing.T) {
	f := newFixture(t)
	f.write("facts.jsonl", facts(0, 500))
	four := f.sync()
	f.opts.Bits = 2
	two := f.sync()
	expect(t, "encoded and removed", [2]int{two.Encoded, two.Removed}, [2]int{500, 0})
	if two.Bytes >= four.Bytes {
		t.Fatalf("2 bits take %d bytes, and 4 bits %d", two.Bytes, four.Bytes)
	}
	f.opts.Bits = 0
	expect(t, "changed with no bits given", f.sync().Changed, false)
	f.opts.Bits = 3
	if _, err := f.trySync(); err == nil {
		t.Fatal("3 bits were accepted")
	}
}

func TestAnIDInTwoPlacesLosesNothing(t *testing.T) {
	f := newFixture(t)
	f.write("a.jsonl", record("1", "first")+record("1", "second")+record("1", "second"))
	f.write("b.jsonl", record("1", "first"))
	f.sync()
	ids := f.ids()
	if len(slices.Compact(ids)) != 3 || ids[0] != "1" {
		t.Fatalf("ids are %q", ids)
	}
}

func TestUnreadableFilesAreReportedAndKeepTheirPassages(t *testing.T) {
	f := newFixture(t)
	f.write("a.txt", "Otters hold hands.")
	f.write("b.jsonl", facts(0, 3))
	f.write("c.txt", "Soon to be emptied.")
	f.write("sub/d.txt", "Under a folder.")
	f.sync()
	want := slices.DeleteFunc(f.ids(), func(id string) bool { return id == "1" || strings.HasPrefix(id, "c.txt") })

	f.write("a.txt", "Caf\xe9")
	f.write("b.jsonl", facts(0, 1)+"{oops\n"+facts(2, 3))
	f.write("c.txt", " \n")
	f.write("e.png", "a picture")
	check(os.RemoveAll(filepath.Join(f.sources, "sub")))
	check(os.Symlink("unmounted", filepath.Join(f.sources, "sub")))
	report := f.sync()
	expect(t, "ids", fmt.Sprint(f.ids()), fmt.Sprint(want))
	expect(t, "documents", report.Documents, 4)
	reasons := []string{"a.txt not UTF-8", "b.jsonl line 2: not valid JSON", "c.txt it holds no text", "e.png no document shows", "sub a broken link"}
	expect(t, "skipped", len(report.Skipped), len(reasons))
	for i, s := range report.Skipped {
		if !strings.HasPrefix(s.Source+" "+s.Reason, reasons[i]) || strings.Contains(s.Reason, f.sources) {
			t.Errorf("skipped %+v, want %q", s, reasons[i])
		}
	}
}

func TestAnIndexInsideItsSourcesIsNotIndexed(t *testing.T) {
	f := newFixture(t)
	f.dir = filepath.Join(f.sources, "index")
	f.write("a.txt", "Otters hold hands.")
	f.sync()
	report := f.sync()
	if report.Changed || len(report.Skipped) > 0 {
		t.Fatalf("got %+v", report)
	}
}

func TestTitlesAreEmbeddedOnce(t *testing.T) {
	f := newFixture(t)
	linker := &wordEncoder{digest: "first"}
	f.opts.Linker = linker
	titles := func() string {
		x := must(Open(f.dir))
		defer x.Close()
		titles, vectors, digest := x.Titles()
		for i, v := range vectors {
			expect(t, "vector of "+titles[i], slices.Equal(v, wordVector(titles[i])), true)
		}
		return fmt.Sprint(titles, len(vectors), digest)
	}
	f.write("a.txt", "Lion\n\nIt roars.")
	f.write("b.txt", "Lion\n\nIt sleeps.")
	f.write("untitled.jsonl", facts(0, 2))
	expect(t, "linking", f.sync().Linking, "on")
	f.write("c.txt", "Eel\n\nIt swims.")
	f.sync()
	expect(t, "embedded", fmt.Sprint(linker.texts), "[Lion Eel]")
	expect(t, "titles", titles(), "[Eel Lion] 2first")

	f.opts.Linker = nil
	expect(t, "changed with no linker", f.sync().Changed, false)
	f.opts.Linker = &wordEncoder{digest: "second"}
	expect(t, "encoded for a new linker", f.sync().Encoded, 0)
	expect(t, "titles", titles(), "[Eel Lion] 2second")

	var many strings.Builder
	for i := range MaxTitles {
		fmt.Fprintf(&many, `{"title": "t%d", "text": "x"}`+"\n", i)
	}
	f.write("many.jsonl", many.String())
	report := f.sync()
	expect(t, "linking", report.Linking, "off: more than 2000 distinct titles")
	expect(t, "count", report.Titles, 0)
	expect(t, "titles", titles(), "[] 0")
}
