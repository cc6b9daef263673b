package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/source"
)

// watched is a source that notes what is asked of it, and fails where it is told to.
type watched struct {
	source.Memory
	listErr, openErr error

	mu    sync.Mutex
	calls []string
}

func files(namesAndTexts ...string) *watched {
	w := &watched{Memory: source.Memory{}}
	for pair := range slices.Chunk(namesAndTexts, 2) {
		w.Memory[pair[0]] = []byte(pair[1])
	}
	return w
}

func (w *watched) Files(ctx context.Context) ([]source.File, error) {
	w.calls = append(w.calls, "(list)")
	all := must(w.Memory.Files(ctx))
	for i, f := range all {
		all[i].Open = func(ctx context.Context) (io.ReadCloser, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.calls = append(w.calls, f.Name); w.openErr != nil {
				return nil, w.openErr
			}
			return f.Open(ctx)
		}
	}
	return all, w.listErr
}

func (w *watched) asked() string {
	defer func() { w.calls = nil }()
	return strings.Join(slices.Sorted(slices.Values(w.calls)), " ")
}

func (f *fixture) syncOf(sources ...Source) (*Report, error) {
	return Sync(f.t.Context(), f.dir, sources, f.opts)
}

func TestOnlyChangedSourcesAreListedAndChangedFilesOpened(t *testing.T) {
	f, a, b := newFixture(t), files("x.txt", "Otters swim.", "y.txt", "Eels hide.", "z.bin", "?"), files("x.txt", "Owls hoot.")
	sources := []Source{{Name: "a", Files: a}, {Name: "b", Files: b}}
	first := must(f.syncOf(sources...))
	require.Equal(t, "(list) x.txt y.txt|(list) x.txt", a.asked()+"|"+b.asked())
	require.Equal(t, SourceReport{"a", must(a.Revision(t.Context())), 3, 2, 2}, first.Sources[0])

	again := must(f.syncOf(sources...))
	require.Equal(t, "|", a.asked()+"|"+b.asked())
	first.Read, first.Encoded, first.Trained, first.Changed = 0, 0, false, false
	require.Equal(t, first, again)

	a.Memory["y.txt"] = []byte("Eels bite.")
	must(f.syncOf(sources...))
	require.Equal(t, "(list) y.txt|", a.asked()+"|"+b.asked())
	require.Equal(t, "a/y.txt", f.search("bite.", 1)[0].Source)

	sources[1].Metadata = map[string]string{"site": "north"}
	require.Zero(t, must(f.syncOf(sources...)).Encoded)
	require.Equal(t, "|(list) x.txt", a.asked()+"|"+b.asked())
	require.Equal(t, 1, must(f.syncOf(sources[0])).Removed)
}

func TestAFailingOrEmptySourceDeletesNothing(t *testing.T) {
	f, a, b := newFixture(t), files("x.txt", "Otters swim.", "y.txt", "Eels hide."), files("x.txt", "Owls hoot.")
	sources := []Source{{Name: "a", Files: a}, {Name: "b", Files: b}}
	must(f.syncOf(sources...))
	before := contents(f.dir)
	refused := func(want error) {
		t.Helper()
		_, err := f.syncOf(sources...)
		require.ErrorIs(t, err, want)
		require.Regexp(t, "source a|a/x.txt", err.Error())
		require.Equal(t, before, contents(f.dir))
	}
	a.Memory, a.listErr = source.Memory{"x.txt": []byte("Otters dive.")}, source.ErrUnavailable
	refused(source.ErrUnavailable)
	a.listErr, a.openErr = nil, source.ErrUnavailable
	refused(source.ErrUnavailable)
	a.Memory, a.openErr = source.Memory{}, nil
	refused(ErrEmptySource)
	a.Memory = source.Memory{"x.txt": nil, "notes.bin": []byte("?")}
	refused(ErrEmptySource)

	sources[0].AllowEmpty = true
	require.Equal(t, 2, must(f.syncOf(sources...)).Removed)
	_, err := f.syncOf(Source{Name: "renamed", Files: files()})
	require.ErrorIs(t, err, ErrEmptySource)
}

func TestAFileThatIsOverwrittenMeanwhileIsReadNextTime(t *testing.T) {
	f, a := newFixture(t), files("x.txt", "Otters swim.")
	must(f.syncOf(Source{Files: a}))
	a.Memory["x.txt"], a.openErr = []byte("Otters dive."), errors.Join(source.ErrUnavailable, source.ErrChanged)
	require.Contains(t, must(f.syncOf(Source{Files: a})).Skipped[0].Reason, "earlier passages are kept")
	require.Equal(t, "Otters swim.", f.search("a", 1)[0].Text)
	a.openErr = nil
	require.Empty(t, must(f.syncOf(Source{Files: a})).Skipped)
	require.Equal(t, "Otters dive.", f.search("a", 1)[0].Text)
}

func TestADamagedCatalogCostsOnlyAReading(t *testing.T) {
	f := newFixture(t)
	f.write("a.jsonl", facts(0, 5))
	f.write("b.txt", "Otters swim.")
	first := f.sync()
	for name := range contents(f.dir) {
		if _, isServed := served(f.dir)[name]; !isServed {
			check(os.WriteFile(filepath.Join(f.dir, name), []byte("?"), 0o666))
			report := f.sync()
			require.Equal(t, []any{2, 0, first.Generation}, []any{report.Read, report.Encoded, report.Generation})
			require.Zero(t, f.sync().Read)
		}
	}
}

func table(rows ...int) string {
	text := "Inv. No,Name,Room,Insurance value\n"
	for _, i := range rows {
		text += fmt.Sprintf("inv%d,thing%d,Room %d,secret%d\n", i, i, i%3, i)
	}
	return text
}

func written(dir string, before map[string]string) (bytes int) {
	for name, data := range contents(dir) {
		if before[name] != data {
			bytes += len(data)
		}
	}
	return bytes
}

func TestSortingRowsMovesThemAndWritesNoPassage(t *testing.T) {
	f, rows := newFixture(t), make([]int, 3000)
	for i := range rows {
		rows[i] = i
	}
	f.write("stock.csv", table(rows...))
	first, before := f.sync(), contents(f.dir)
	slices.Reverse(rows)
	f.write("stock.csv", table(rows...))
	report := f.sync()
	require.Equal(t, [3]int{}, [3]int{report.Encoded, report.Removed, report.Merged})
	require.Less(t, int64(written(f.dir, before)), first.Bytes/50)
	require.Equal(t, 3001-7, f.search("thing7: secret7", 1)[0].Row)

	f.write("stock.csv", table(rows[:1000]...)) // a merge takes the new places along
	require.Equal(t, 1000, f.sync().Merged)
	require.Equal(t, 2, f.search("thing2999: secret2999", 1)[0].Row)
}

func TestAColumnThatIsLeftOutIsNotOnDisk(t *testing.T) {
	f := newFixture(t)
	f.write("facts.jsonl", facts(0, 500))
	f.write("stock.csv", table(1, 2, 3))
	onDisk := func() bool {
		return strings.Contains(fmt.Sprint(slices.Collect(maps.Values(contents(f.dir)))), "secret")
	}
	f.sync()
	require.True(t, onDisk())
	f.reading.Tables = []Table{{Files: []string{"*.csv"}, ID: "Inv. No", Text: []string{"Name"}}}
	require.Empty(t, f.sync().Skipped)
	require.False(t, onDisk())
}

func TestFilters(t *testing.T) {
	f := newFixture(t)
	mapped := []Table{{ID: "Inv. No", Title: "Name", Text: []string{"Name"}, Metadata: []string{"Room"}}}
	must(f.syncOf(
		Source{Name: "a", Files: files("old/stock.csv", table(1, 2, 3, 4)), Tables: mapped, Metadata: map[string]string{"Site": "north"}},
		Source{Name: "b", Files: files("n.jsonl", `{"id": "n", "text": "x", "metadata": {"SITE": "north"}}`), Metadata: map[string]string{"site": "south"}},
	))
	x := f.open()
	for want, filter := range map[string]Filter{
		"inv1 inv2 inv3 inv4 n": {},
		"inv1 inv4":             {"room": {" ROOM 1"}},
		"inv1 inv2 inv4":        {"Room": {"Room 1", "Room 2"}, "site": {"north"}},
		"inv1 inv2 inv3 inv4":   {"site": {"north"}},
		"inv3":                  {"source": {"a/old/"}, "room": {"room 0"}},
		"n":                     {"source": {"b/n.jsonl", "a/ol"}},
		"inv2 inv3":             {"document": {"INV2", "thing3"}},
		"":                      {"colour": {"north"}},
	} {
		var got []string
		for _, hit := range must(x.Search(t.Context(), vectorsOf("a"), SearchOptions{Filter: filter})) {
			got = append(got, hit.Document)
		}
		slices.Sort(got)
		require.Equal(t, want, strings.Join(got, " "), filter)
	}
	require.Len(t, must(x.Named("Room 1", nil)), 2)
	require.Equal(t, "thing2", must(x.Named("inv2", nil))[0].Title)
	require.Empty(t, must(x.Named("inv2", Filter{"site": {"south"}})))
}

func TestLinks(t *testing.T) {
	f := newFixture(t)
	s := Source{Name: "docs", Files: files("a b/c#?.jsonl", "\n"+record("7 & 8/..", "x"))}
	for template, want := range map[string]string{
		"https://example.org/{path}#L{line}":     "https://example.org/a%20b/c%23%3F.jsonl#L2",
		"https://example.org/{path}#page={page}": "https://example.org/a%20b/c%23%3F.jsonl",
		"https://example.org/{revision}?id={id}": "https://example.org/" + must(s.Files.Revision(t.Context())) + "?id=7%20%26%208%2F..",
		"":                                       "",
	} {
		s.Link = template
		must(f.syncOf(s))
		require.Equal(t, want, f.search("x", 1)[0].Link)
	}
	for _, s.Link = range []string{"{id}", "javascript:{id}", "https://{id}/x", "https://example.org{id}", "https://example.org/{file}", "https://a:b@example.org/"} {
		require.ErrorContains(t, errorOf(f.syncOf(s)), "link template", s.Link)
	}
}

func TestADryRunWritesNothingAndEstimatesTheSize(t *testing.T) {
	f := newFixture(t)
	f.opts.Linker = &wordEncoder{}
	f.write("facts.jsonl", facts(0, 3000))
	f.write("pump.md", "# Pump\n\nIt pumps. ![](pump.png) ![](gone.png)")
	f.write("pump.png", picture(3))
	p := must(DryRun(t.Context(), f.dir, f.folder(), f.opts))
	require.NoDirExists(t, f.dir)
	require.Equal(t, "pump.md", p.Samples[len(p.Samples)-1].Source)
	require.Contains(t, p.Skipped[0].Reason, `"gone.png" is missing`)
	report := f.sync()
	require.Equal(t, []any{report.Passages, report.Encoded, report.Pictures, report.Skipped}, []any{p.Passages, p.ToEncode, p.ToEmbed, p.Skipped})
	require.InEpsilon(t, report.Bytes, p.Estimate.Bytes, 0.2)

	f.write("facts.jsonl", facts(1, 3002))
	before := contents(f.dir)
	p = must(DryRun(t.Context(), f.dir, f.folder(), f.opts))
	require.Equal(t, [3]int{2, 0, 1}, [3]int{p.ToEncode, p.ToEmbed, p.Removed})
	require.Equal(t, before, contents(f.dir))
}

func TestABuildThatCannotFitFailsEarlyWithItsSize(t *testing.T) {
	f, encoder := newFixture(t), &wordEncoder{}
	f.write("facts.jsonl", facts(0, 20_000))
	f.opts = SyncOptions{Retriever: encoder, Memory: 100 << 20}
	_, err := f.trySync()
	require.ErrorIs(t, err, ErrNoMemory)
	require.ErrorContains(t, err, "needs 256 MiB")
	f.opts.Memory, f.opts.Disk = 0, 5<<20
	_, err = f.trySync()
	require.ErrorIs(t, err, ErrNoSpace)
	require.Regexp(t, `needs \d+ MiB`, err.Error())
	require.Len(t, encoder.texts, batchTexts)
}
