package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"unirvqa.io/unirvqa/runtime/plaid"
)

func expectError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestDamageToAnyFileIsAClearError(t *testing.T) {
	f := newFixture(t)
	f.opts.Linker = &wordEncoder{}
	f.write("facts.jsonl", facts(0, 50))
	f.write("a.txt", "Lion\n\nIt roars.")
	f.write("a.png", picture(5))
	f.sync()
	f.write("facts.jsonl", "\n"+facts(0, 51))
	f.sync()
	for name, whole := range served(f.dir) {
		path := filepath.Join(f.dir, name)
		versions := []string{"", whole[:len(whole)/2], whole[:len(whole)-1], whole + "x"}
		for _, at := range []int{0, len(whole) / 5, len(whole) / 2, len(whole) - 9, len(whole) - 1} {
			versions = append(versions, whole[:at]+string([]byte{whole[at] ^ 4})+whole[at+1:])
		}
		for i, version := range versions {
			check(os.WriteFile(path, []byte(version), 0o666))
			before := contents(f.dir)
			expectError(t, fmt.Sprint("opening with ", name, " in version ", i), errorOf(Open(f.dir)), ErrDamaged)
			expectError(t, fmt.Sprint("syncing with ", name, " in version ", i), errorOf(f.trySync()), ErrDamaged)
			expect(t, "left as it was", maps.Equal(before, contents(f.dir)), true)
		}
		check(os.Remove(path))
		expectError(t, "opening without "+name, errorOf(Open(f.dir)), ErrDamaged)
		check(os.WriteFile(path, []byte(whole), 0o666))
	}
	expect(t, "passages once mended", len(f.ids()), 52)
}

func TestAFileCutShortWhileOpenIsAnError(t *testing.T) {
	f := newFixture(t)
	f.write("facts.jsonl", facts(0, 500))
	f.sync()
	x := must(Open(f.dir))
	defer x.Close()
	check(os.Truncate(filepath.Join(f.dir, x.manifest.Segments[0].Vectors.Name), 0))
	expectError(t, "search", errorOf(x.Search(t.Context(), vectorsOf("only1"), SearchOptions{})), ErrDamaged)
}

func TestRefusalsHarmNothing(t *testing.T) {
	f := newFixture(t)
	f.write("facts.jsonl", facts(0, 5))
	f.sync()
	index, sources := contents(f.dir), contents(f.sources)
	x := must(Open(f.dir))

	other := SyncOptions{Retriever: &wordEncoder{digest: "other"}}
	expectError(t, "another retriever", errorOf(SyncPaths(t.Context(), f.dir, []string{f.sources}, other)), ErrWrongRetriever)
	expectError(t, "another retriever's search", x.CheckRetriever("other"), ErrWrongRetriever)
	expectError(t, "its own retriever", x.CheckRetriever("words"), nil)
	wide := plaid.Matrix{Rows: 1, Width: 48, Data: make([]float32, 48)}
	expectError(t, "another width", errorOf(x.Search(t.Context(), wide, SearchOptions{})), plaid.ErrInvalid)
	check(x.Close())
	expectError(t, "a closed index", errorOf(x.Search(t.Context(), vectorsOf("a"), SearchOptions{})), fs.ErrClosed)

	expectError(t, "a missing source", errorOf(SyncPaths(t.Context(), f.dir, []string{f.sources, f.sources + "-typo"}, f.opts)), fs.ErrNotExist)
	expectError(t, "a folder of other files", errorOf(SyncPaths(t.Context(), f.sources, []string{t.TempDir()}, f.opts)), ErrNotIndex)
	for _, dir := range []string{f.sources, t.TempDir(), f.dir + "-typo", filepath.Join(f.sources, "facts.jsonl")} {
		expectError(t, "opening "+dir, errorOf(Open(dir)), ErrNotIndex)
	}
	expect(t, "sources left as they were", maps.Equal(sources, contents(f.sources)), true)

	f.write("bad.txt", "This is NaN here.")
	expectError(t, "NaN from the encoder", errorOf(f.trySync()), plaid.ErrInvalid)
	expect(t, "index left as it was", maps.Equal(index, contents(f.dir)), true)
}

func TestManifestsFromElsewhere(t *testing.T) {
	if _, err := unseal(manifestName, []byte(`{"format": 3}`), &manifest{}); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later format gave %v", err)
	}
	stray, _, _ := seal(&manifest{Titles: file{Name: "../outside"}})
	expectError(t, "a file outside the folder", errorOf(unseal(manifestName, stray, &manifest{})), ErrDamaged)
}

func TestAnInterruptedSyncKeepsTheOldGenerationAndResumes(t *testing.T) {
	// A first build, and one that adds centroids; stopped in the sample and after it.
	for _, c := range [][2]int{{0, 500}, {0, 2700}, {100, 500}, {100, 2700}} {
		start, stop := c[0], c[1]
		f := newFixture(t)
		f.write("facts.jsonl", facts(0, start))
		f.sync()
		var long strings.Builder // enough vectors that the sample ends well before the build
		for i := range 3000 {
			long.WriteString(record(fmt.Sprint("new", i), fact(100_000+i)+strings.Repeat(" a", 60)))
		}
		f.write("more.jsonl", long.String())
		f.opts.sizes = sizes{unit: 40_000, merged: 1 << 20}

		// A copy made in the middle is what a killed process would leave.
		killed := newFixture(t)
		killed.sources, killed.opts.sizes = f.sources, f.opts.sizes
		ctx, cancel := context.WithCancel(t.Context())
		done := 0
		f.opts.Progress = func(stage string, n, _ int) {
			if stage != StageEncoding {
				return
			}
			if done = n; n > stop && ctx.Err() == nil {
				check(os.CopyFS(killed.dir, os.DirFS(f.dir)))
				cancel()
			}
		}
		expectError(t, "interrupted", errorOf(SyncPaths(ctx, f.dir, []string{f.sources}, f.opts)), context.Canceled)
		f.opts.Progress = nil
		expect(t, "passages meanwhile", f.open().Passages(), start)
		expect(t, "passages after a kill", killed.open().Passages(), start)

		report := f.sync()
		expect(t, fmt.Sprint("encoded on resuming ", c), report.Encoded, 3000-done)
		if encoded := killed.sync().Encoded; encoded > 3000-done+2*batchTexts {
			t.Fatalf("%v: after a kill at %d, %d of 3000 were encoded", c, done, encoded)
		}
		expect(t, "passages", len(f.ids()), start+3000)
		expect(t, "same passages after a kill", slices.Equal(f.ids(), killed.ids()), true)
		expect(t, "files on disk", len(contents(killed.dir)), len(must(Files(killed.dir))))
	}
}

func TestOneWriterAtATime(t *testing.T) {
	f := newFixture(t)
	f.write("facts.jsonl", facts(0, 5))
	var patient sync.WaitGroup
	var second *Report
	f.opts.Retriever = &wordEncoder{before: func() error {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := SyncPaths(ctx, f.dir, []string{f.sources}, SyncOptions{Retriever: &wordEncoder{}, Waiting: cancel})
		expectError(t, "a writer that gives up", err, ErrLocked)
		waiting := make(chan struct{})
		patient.Go(func() {
			second = must(SyncPaths(t.Context(), f.dir, []string{f.sources}, SyncOptions{Retriever: &wordEncoder{}, Waiting: func() { close(waiting) }}))
		})
		<-waiting
		return nil
	}}
	first := f.sync()
	patient.Wait()
	expect(t, "what a writer that waits finds", [2]any{second.Generation, second.Encoded}, [2]any{first.Generation, 0})
}

func TestReadersSurviveSyncs(t *testing.T) {
	f := newFixture(t)
	f.write("facts.jsonl", facts(0, 20))
	f.sync()
	early := must(Open(f.dir))
	defer early.Close()
	ctx, stop := context.WithCancel(t.Context())
	var reader sync.WaitGroup
	reader.Go(func() {
		for ctx.Err() == nil {
			x, err := Open(f.dir)
			if err != nil {
				t.Error(err)
				return
			}
			if hits, err := x.Search(t.Context(), vectorsOf("kind3"), SearchOptions{K: 99}); len(hits) != 20 {
				t.Errorf("a reader got %d hits and %v", len(hits), err)
			}
			check(x.Close())
		}
	})
	for i := 1; i <= 12; i++ {
		f.write("facts.jsonl", facts(20*i, 20*i+20))
		f.sync()
	}
	stop()
	reader.Wait()
	expect(t, "the first reader's hit", must(early.Search(t.Context(), vectorsOf("only7"), SearchOptions{}))[0].Text, fact(7))
}

// A badger transaction holds a seventh of its memory table, which is 8 MiB here.
func TestASegmentHoldsMoreThanATransactionOrATable(t *testing.T) {
	f := newFixture(t)
	var b strings.Builder
	for i := range 6000 {
		b.WriteString(record(fmt.Sprintf("%01000d", i), "word"))
	}
	f.write("large.jsonl", b.String())
	f.sync()
	if tables := len(must(readPublished(f.dir)).Segments[0].Passages) - 1; tables < 2 {
		t.Fatalf("the passages fit %d table", tables)
	}
	expect(t, "distinct passages", len(slices.Compact(f.ids())), 6000)
}

func TestBadgerIsOneThatKeepsDeletedKeysDeleted(t *testing.T) {
	_, after, _ := strings.Cut(string(must(os.ReadFile("../../go.mod"))), "dgraph-io/badger/v4 ")
	var minor, patch int
	if must(fmt.Sscanf(after, "v4.%d.%d", &minor, &patch)); slices.Compare([]int{minor, patch}, []int{9, 6}) < 0 {
		t.Fatalf("badger is v4.%d.%d", minor, patch)
	}
}

// testdata/format1 was written by the first release, and is never written again.
func TestFormatOneStillOpensAndSyncs(t *testing.T) {
	f := newFixture(t)
	check(os.CopyFS(f.dir, os.DirFS("testdata/format1")))
	hit := f.search(fact(7), 1)[0]
	if hit.ID != "7" || hit.Text != fact(7) || hit.Score < 3.9 || hit.Score > 4.1 {
		t.Fatalf("got %+v", hit)
	}
	expect(t, "filtered", len(must(f.open().Search(t.Context(), vectorsOf("a"), SearchOptions{Filter: Filter{"document": {"7"}}}))), 1)
	f.write("facts.jsonl", facts(1, 22))
	f.write("lion.md", "# Lion\n## Diet\nZebras.")
	f.opts.Linker = &wordEncoder{}
	report := f.sync()
	expect(t, "encoded and removed", [2]int{report.Encoded, report.Removed}, [2]int{1, 0})
	expect(t, "line", f.search(fact(7), 1)[0].Line, 7)
}

// Nor is testdata/format2. It has deleted, moved and late passages, metadata and a picture.
func TestFormatTwoStillOpensAndSyncs(t *testing.T) {
	f := newFixture(t)
	f.opts.Linker = &wordEncoder{}
	f.reading = Reading{Link: "https://example.org/{path}#L{line}", Metadata: map[string]string{"site": "north"}}
	f.write("facts.jsonl", facts(1, 30))
	f.write("long.jsonl", record("long", strings.Repeat(strings.Repeat("x", 200)+" ", 100)))
	f.write("lion.md", "# Lion\n## Diet\nZebras. ![](lion.png)")
	f.write("lion.png", string(must(os.ReadFile("testdata/format2.png")))) // picture(2), as Go encoded it then
	check(os.CopyFS(f.dir, os.DirFS("testdata/format2")))
	hit := must(f.open().Search(t.Context(), vectorsOf(fact(7)), SearchOptions{Filter: Filter{"site": {"north"}}}))[0]
	expect(t, "hit", fmt.Sprintf("%s %s %.1f", hit.Text, hit.Link, hit.Score), fact(7)+" https://example.org/facts.jsonl#L7 4.0")
	expect(t, "ties", f.ties(), "2>lion.md 2>lion.md/Diet")
	f.opts.Linker = &wordEncoder{before: func() error { return errors.New("the linker was called") }}
	report := f.sync()
	expect(t, "encoded and removed", [2]int{report.Encoded, report.Removed}, [2]int{})
}
