package document

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// result is all that a file yields.
type result struct {
	docs     []Document
	passages []Passage
	leftOut  []string
	err      error
}

// read also holds what it reads to the contract of Read.
func read(t testing.TB, source, data string, tables ...Table) (r result) {
	t.Helper()
	for doc, err := range Read(context.Background(), source, strings.NewReader(data), Options{Tables: tables}) {
		require.NoError(t, r.err, "the file went on after its error")
		if _, ok := errors.AsType[*PartError](err); ok {
			r.leftOut = append(r.leftOut, err.Error())
			continue
		}
		if r.err = err; err != nil {
			continue
		}
		require.NotEmpty(t, doc.Passages)
		for _, p := range doc.Passages {
			if p.ID == "" || blank(p.Text) || len(p.Content()) > maxSize+2*maxLabelBytes+4 || !utf8.ValidString(p.Content()) {
				t.Fatalf("%s: bad passage %+v", source, p)
			}
		}
		for _, p := range doc.Pictures {
			require.True(t, p.Passage >= 0 && p.Passage < len(doc.Passages) && (p.Ref == "") != (p.Data == nil), "bad picture %+v", p)
		}
		r.docs, r.passages = append(r.docs, doc), append(r.passages, doc.Passages...)
	}
	return r
}

// readWhole wants nothing to be left out.
func readWhole(t testing.TB, source, data string, tables ...Table) result {
	t.Helper()
	r := read(t, source, data, tables...)
	require.NoError(t, r.err)
	require.Empty(t, r.leftOut)
	return r
}

func (r result) contents() string {
	var all []string
	for _, p := range r.passages {
		all = append(all, p.Content())
	}
	return strings.Join(all, "|")
}

// places lists each passage's page, line or row.
func (r result) places() (all []int) {
	for _, p := range r.passages {
		all = append(all, p.Page+p.Line+p.Row)
	}
	return all
}

// pictures lists each as its ref, its caption and the content that it stands by.
func (r result) pictures() (all []string) {
	for _, doc := range r.docs {
		for _, p := range doc.Pictures {
			all = append(all, fmt.Sprintf("%s (%s) %s", p.Ref, p.Caption, doc.Passages[p.Passage].Content()))
		}
	}
	return all
}

// fresh counts the passages that an earlier reading did not have.
func (r result) fresh(before result) (n int) {
	for _, p := range r.passages {
		if !slices.ContainsFunc(before.passages, func(old Passage) bool { return old.ID == p.ID && old.Content() == p.Content() }) {
			n++
		}
	}
	return n
}

func unplaced(passages []Passage) []Passage {
	passages = slices.Clone(passages)
	for i := range passages {
		passages[i].Place = Place{}
	}
	return passages
}

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

func zipped(files map[string]string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range files {
		part, _ := w.Create(name)
		_, _ = io.WriteString(part, content)
	}
	w.Close()
	return b.String()
}

func samples(t *testing.T) map[string]string {
	return map[string]string{
		"a.txt": "Some text.", "a.md": "Some text.", "a.html": "<p>Some text.", "a.csv": "a,b\n1,2\n3,4", "a.json": `[{"a": 1}, {"a": 2}]`,
		"a.jsonl": `{"a": 1}` + "\n" + `{"a": 2}`, "a.pdf": fixture(t, "part-scan.pdf"), "a.docx": fixture(t, "python-docx.docx"),
		"a.xlsx": fixture(t, "xlsxwriter.xlsx"), "a.csv.gz": gzipped("a,b\n1,2"),
	}
}

func TestEveryFormatEndsWithTheCauseOfItsFailure(t *testing.T) {
	broken := errors.New("connection lost")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for source, data := range samples(t) {
		var last error
		for _, last = range Read(t.Context(), source, io.MultiReader(strings.NewReader(data[:len(data)/2]), iotest.ErrReader(broken)), Options{}) {
			continue
		}
		assert.ErrorIs(t, last, broken, source)
		for _, last = range Read(cancelled, source, strings.NewReader(data), Options{}) {
			continue
		}
		assert.ErrorIs(t, last, context.Canceled, source)
		for _, err := range Read(t.Context(), source, iotest.OneByteReader(strings.NewReader(data)), Options{}) {
			assert.True(t, err == nil || errors.Is(err, ErrNoText), "%s: %v", source, err)
			break // the runtime panics if more is yielded
		}
		assert.Zero(t, read(t, "dir/~$"+source, "\x05owner"), "a lock file")
	}
}

func TestRecordsComeBeforeTheirFileEnds(t *testing.T) {
	for source, file := range map[string][2]string{
		"a.csv": {"Name,Size\n", "Bolt,M6\n"}, "a.jsonl": {"", `{"name": "Bolt"}` + "\n"}, "a.json": {`{"data": {"items": [`, `{"name": "Bolt"},`},
	} {
		r := strings.NewReader(file[0] + strings.Repeat(file[1], 100_000))
		for doc, err := range Read(t.Context(), source, r, Options{}) {
			require.NoError(t, err)
			assert.Equal(t, "Bolt", doc.Passages[0].Title)
			break
		}
		assert.Less(t, int(r.Size())-r.Len(), 100<<10, source)
	}
}
