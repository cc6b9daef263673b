package document

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func readAll(source, data string) (passages []Passage, errs []error) {
	for p, err := range Read(context.Background(), source, strings.NewReader(data), Options{}) {
		if passages = append(passages, p.Passages...); err != nil {
			errs = append(errs, err)
		}
	}
	return passages, errs
}

func gzipped(data string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, data)
	w.Close()
	return b.String()
}

func TestContents(t *testing.T) {
	for _, c := range []struct{ source, data, want string }{
		{"a.txt", "Giant_Panda\n\nIt eats\nbamboo.\n\nIt sleeps.", "Giant Panda: It eats bamboo.\nIt sleeps."},
		{"a.txt", "Ulysses S. Grant\n=====\nA general.", "Ulysses S. Grant: A general."},
		{"a.txt", "Otter\nOtters hold hands while they sleep.", "Otter: Otters hold hands while they sleep."},
		{"zoo/red_panda-notes.TXT", "It eats bamboo.\n\nIt sleeps.", "red panda notes: It eats bamboo.\nIt sleeps."},
		{"list.txt", "Cats eat fish\nDogs eat meat", "list: Cats eat fish\nDogs eat meat"},
		{"one.txt", "Only a title\n", "one: Only a title"},
		{"blank.txt", " \n\t\n", ""},
		{"a.md", "# The *lion*\nIt [roars](http://x.example/y) &amp; \\*naps\\*.\n## Diet\n### Young\n- `milk_1`\n- **meat**\n## Empty",
			"The lion: It roars & *naps*.|The lion: Diet > Young: milk_1\nmeat|The lion: Empty"},
		{"a.md", "---\ntags: [a]\ntitle: \"Lion: a guide\"\n---\n# Diet\nMeat.", "Lion: a guide: Diet: Meat."},
		{"a.md", "---\ntitle: Lion: a guide\n---\nMeat.", "Lion: a guide: Meat."},
		{"a.md", "+++\ntitle = 'Lion'\n+++\n# Lion\nMeat.", "Lion: Meat."},
		{"a.md", "---\nNot front matter at all.\n\n---\nMore.", "a: Not front matter at all.\nMore."},
		{"cats.md", "# Lion\nRoars.\n# Tiger\nSwims.", "cats: Lion: Roars.|cats: Tiger: Swims."},
		{"a.md", "| Part | Torque |\n|---|---|\n| M6 | 9 Nm |\n| M8 | |", "a: Part: M6; Torque: 9 Nm\nPart: M8"},
		{"a.md", "<!-- hidden -->\n<div><script>x()</script><b>Bo</b>ld</div>\n\n![A cub](c.png) one<br>two\n\n```sh\nls *\n```", "a: Bold\nA cub one two\nls *"},
		{"a.md", "Set <name> to Vec<u8>.", "a: Set <name> to Vec<u8>."},
		{"a.jsonl", `{"id": "x", "title": "Eel", "text": "It  swims.", "more": [1]}` + "\n\n" + `{"Text": 12}`, "Eel: It swims.|12"},
	} {
		passages, errs := readAll(c.source, c.data)
		var got []string
		for _, p := range passages {
			got = append(got, p.Content())
		}
		if strings.Join(got, "|") != c.want || errs != nil {
			t.Errorf("%s %q:\n got %q, %v\nwant %q", c.source, c.data, strings.Join(got, "|"), errs, c.want)
		}
	}
}

func TestRecordIDs(t *testing.T) {
	long := strings.Repeat("One sentence here. ", 30) + strings.Repeat("Then another one. ", 30)
	passages, errs := readAll("f.jsonl", `{"id": 12345678901234567890, "text": "a"}
{"_id": "beir", "id": null, "title": null, "text": "b"}
{"text": "c"}
{"id": "long", "text": "`+long+`"}`)
	if errs != nil || len(passages) < 5 {
		t.Fatal(passages, errs)
	}
	for i, want := range []string{"12345678901234567890", "beir", "f.jsonl#", "long#", "long#"} {
		if id := passages[i].ID; id != want && (!strings.HasSuffix(want, "#") || !strings.HasPrefix(id, want)) {
			t.Errorf("id %d is %q, want %q", i, id, want)
		}
	}
}

func TestABadLineCostsOnlyItself(t *testing.T) {
	for line, want := range map[string]string{
		`{"text": "cut`:                    "not valid JSON",
		`[1]`:                              "not a JSON object",
		`{"id": 1, "text": " "}`:           "no text",
		`{"text": "x"} {}`:                 "more follows",
		`{"a":` + strings.Repeat("[", 200): "nested deeper",
		"{\"text\": \"caf\xe9\"}":          "not UTF-8",
		`{"text": "x", "id": "` + strings.Repeat("i", 2000) + `"}`: "limit of 1024",
		strings.Repeat("x", MaxRecordBytes+1):                      "limit of 16 MiB",
	} {
		passages, errs := readAll("f.jsonl", `{"text": "a"}`+"\n"+line+"\n"+`{"text": "b"}`)
		bad, ok := errors.AsType[*PartError](errors.Join(errs...))
		if len(passages) != 2 || !ok || bad.Line != 2 || !strings.Contains(bad.Error(), want) {
			t.Errorf("%.30q: got %d passages and %v, want %q", line, len(passages), errs, want)
		}
	}
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	for source, clean := range map[string]string{
		"a.txt":   "Café\n\nIt opens\nat nine.\n",
		"a.md":    "---\ntitle: Café\n---\n## Hours\nIt opens\nat nine.\n",
		"a.html":  "<title>Café</title>\n<p>It opens\nat nine.\n",
		"a.csv":   "Name,Hours\nCafé,\"9 to\n5\"\n",
		"a.tsv":   "Name\tHours\nCafé\t9 to 5\n",
		"a.json":  "[\n{\"name\": \"Café\"}\n]\n",
		"a.jsonl": `{"id": 1, "text": "Café"}` + "\n" + `{"id": 2, "text": "Thé"}` + "\n",
	} {
		want, _ := readAll(source, clean)
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, data := range []string{crlf, strings.ReplaceAll(clean, "\n", "\r"), "\uFEFF" + clean, little, big, strings.TrimSpace(clean), "\n" + clean + "\n\n", strings.ReplaceAll(clean, "\n", " \n")} {
			if got, errs := readAll(source, data); len(got) == 0 || !reflect.DeepEqual(unplaced(got), unplaced(want)) || errs != nil {
				t.Errorf("%q: got %v, %v; want %v", data, got, errs, want)
			}
		}
		if got, errs := readAll(source+".gz", gzipped(little)); errs != nil || got[0].Content() != want[0].Content() {
			t.Errorf("%s, gzipped: got %v, %v", source, got, errs)
		}
	}
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	var records string
	for i := range 500 {
		records += fmt.Sprintf(`{"text": "%d"}`+"\n", i)
	}
	for _, c := range []struct{ source, data, want string }{
		{"a.doc", "text", "unsupported"},
		{"a.pdf", "", "not a PDF"},
		{"a.pdf", fixture(t, "reportlab.pdf")[:3000], "damaged PDF"},
		{"a.pdf", fixture(t, "encrypted.pdf"), "encrypted"},
		{"a.pdf", fixture(t, "scan.pdf"), "run OCR"},
		{"a.docx", compoundMagic + "more", "encrypted, or in the format of Office 2003"},
		{"a.docx", fixture(t, "python-docx.docx")[:9000], "damaged"},
		{"a.docx", fixture(t, "openpyxl.xlsx"), "not a Word document"},
		{"a.xlsx", fixture(t, "python-docx.docx"), "not a workbook"},
		{"a.xlsx", zipped(map[string]string{"a.txt": "a"}), "not an Office file"},
		{"a.csv", fixture(t, "openpyxl.xlsx"), "a workbook"},
		{"a.csv", "a,b\ncaf\xe9,1", "row 2: not UTF-8"},
		{"a.csv", "a,b\n\n1,\"open\n2,x\n", "row 3: a quote is opened"},
		{"a.csv", "a,b\n1,\"open\n2,\"x\"\n", "row 2: a quote is opened"},
		{"a.csv", strings.Repeat("a,", MaxColumns+1), "more columns"},
		{"a.csv", "a,b\n\"" + strings.Repeat("x\n", MaxRecordBytes), "limit of 16 MiB"},
		{"a.json", "[\n{\"a\": \"b\"},\n]", "not valid JSON"},
		{"a.json", `[{"a": "b"}`, "ends too soon"},
		{"a.json", "[\"caf\xe9\"]", "not UTF-8"},
		{"a.json", "12", "not a JSON array or object"},
		{"a.json", strings.Repeat("[", 100_000), "nested deeper"},
		{"a.json", `["` + strings.Repeat("x", 2*MaxRecordBytes), "limit of 16 MiB"},
		{"a.html", strings.Repeat("<div>", 100_000), "nested deeper"},
		{"a.html", strings.Repeat("<p>", MaxHTMLTags+1), "more tags"},
		{"a.html", "<table>" + strings.Repeat("<tr><td colspan=9999>a<td>b", 10_000), "limit of 64 MiB"},
		{"a.html", `<div id="app"></div><script src="app.js"></script>`, "scripts"},
		{"a.txt", "caf\xe9", "not UTF-8"},
		{"a.txt", "h\x00i\x00", "byte-order mark"},
		{"a.jsonl.gz", "plain and long enough", "not a gzip file"},
		{"a.jsonl.gz", gzipped(records)[:400], "unexpected EOF"},
		{"a.md", strings.Repeat("x", MaxMarkdownBytes+1), "limit of 16 MiB"},
		{"a.md", strings.Repeat("> ", MaxNesting+1) + "deep", "nested deeper"},
		{"a.md", strings.Repeat("[a](", MaxMarkup), "marks of markup"},
		{"a.md", strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + strings.Repeat("\nrow", 2000), "rows lack"},
	} {
		_, errs := readAll(c.source, c.data)
		err := errors.Join(errs...)
		if _, isLine := errors.AsType[*PartError](err); len(errs) != 1 || isLine || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.20q: got %v, want %q", c.source, c.data, errs, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"Title\n\nSome text. More text!\n", "---\ntitle: a\n---\n# H\n|a|b|\n|-|-|\n|1|2|\n\n<p>x</p>\n\n- [x](y) &#0;",
		`{"id": 1, "title": "t", "text": "a\u0000b"}`, "\xff\xfea\x00", page, "Notes\n\nid;Name;Foto\n1;\"a\"\"b\";a.jpg, b.png\n",
		`{"name": "n", "items": [{"a": [1, {"b": null}], "metadata": {"c": 1}}], "x": {"y": []}}`, "| a | b |\n|-|-|\n| ![c](d.png) | e |\n# ![](f.png)",
		strings.Repeat("熊猫。 word ", 200),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		if utf8.ValidString(data) {
			checkCut(t, data)
		}
		for _, source := range []string{"a.txt", "a.md", "a.html", "a.csv", "a.json", "a.jsonl"} {
			read(t, source, data)
			read(t, source, data, Table{ID: "id", Text: []string{"name"}})
		}
	})
}
