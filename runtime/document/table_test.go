package document

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const inventory = "Inv. No,Name,Material,Foto 2,Insurance value\nA-1,Amphora,Clay,a.jpg,48000\nA-2,Lyre,Wood,b.jpg,91500\n"

var inventoryMapping = Table{ID: "Inv. No", Title: "Name", Text: []string{"Material"}, Pictures: []string{"Foto 2"}, Metadata: []string{"Material"}}

func TestTablesAsPeopleSaveThemReadAlike(t *testing.T) {
	with := func(old, new string) string { return strings.ReplaceAll(inventory, old, new) }
	for _, tables := range [][]Table{nil, {inventoryMapping}} {
		want := readWhole(t, "a.csv", inventory, tables...)
		for data, firstRow := range map[string]int{
			with(",", ";"): 2, with(",", "\t"): 2, with(",", "|"): 2, with(",", ", "): 2, with("\n", ",,\n"): 2,
			"sep=:\n" + with(",", ":"): 2,
			`"` + strings.TrimSuffix(strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(inventory), `"`): 2,
			"\n,,,,\n" + with("\n", "\n\n"): 5,
			",\n," + with("\n", "\n,"):      3,
			"Inventory\n" + inventory:       3,
			"Inventory, east wing, draft\nExported:;2024-01-05\n\n" + with(",", ";"): 5,
			"Inventory,,,,\nOwner,Ann,,,\n" + inventory:                              4,
			with("A-2", "Inv. No,Name,Material,Foto 2,Insurance value\nA-2"):         2,
		} {
			got := readWhole(t, "a.csv", data, tables...)
			require.Equal(t, unplaced(want.passages), unplaced(got.passages), data)
			assert.Equal(t, want.pictures(), got.pictures(), data)
			assert.Equal(t, firstRow, got.passages[0].Row, data)
		}
	}
	assert.Equal(t, readWhole(t, "a.csv", inventory, inventoryMapping),
		readWhole(t, "a.csv", strings.NewReplacer("Inv. No", " INV.NO", "Foto 2", "foto_2", "Material", "MATERIAL\u00A0").Replace(inventory), inventoryMapping))
}

func TestTablesWithNoMapping(t *testing.T) {
	for data, want := range map[string]string{
		inventory:                               "Amphora: Inv. No: A-1; Material: Clay; Insurance value: 48000|Lyre: Inv. No: A-2; Material: Wood; Insurance value: 91500",
		"id,title,text\n1,Eel,It swims.":        "Eel: It swims.",
		"Bolt;Torque, Nm\nM6;-9,5\nM8;22,5":     "a: Bolt: M6; Torque, Nm: -9,5|a: Bolt: M8; Torque, Nm: 22,5",
		"SKU,Size\nP1,12\" pipe,spare\nP2":      "P1: SKU: P1; Size: 12\" pipe; spare|P2: SKU: P2",
		"Bolt,Torque,\n,Min,Max\nM6,9,11":       "a: Bolt: M6; Torque Min: 9; Torque Max: 11",
		"Bolt,Torque\n,[Nm]\nM6,9\n```":         "a: Bolt: M6; Torque: 9 Nm",
		"Shop,2023,2024\nEast,5,7":              "a: Shop: East; 2023: 5; 2024: 7",
		",Colour,Shape\nA,Red,Round\nB,Tan,Odd": "a: A; Colour: Red; Shape: Round|a: B; Colour: Tan; Shape: Odd",
		"M6,9.5,Dry\nM8,22,Oiled":               "a: M6; 9.5; Dry|a: M8; 22; Oiled",
		"Eels swim.\nCats do not.":              "a: Eels swim.|a: Cats do not.",
		"Name,Size\n":                           "",
	} {
		assert.Equal(t, want, readWhole(t, "a.csv", data).contents(), data)
	}
}

func TestATableOfPicturesGivesADocumentForEachRow(t *testing.T) {
	for data, want := range map[string][]string{
		"image,name\na.jpg,Nut\nb.jpg,Nut":                   {"a.jpg () Nut: Nut", "b.jpg () Nut: Nut"},
		"File;Part number\n\"a 1.JPG, b.png\";40417":         {"a 1.JPG () 40417: Part number: 40417", "b.png () 40417: Part number: 40417"},
		"a.jpg,Nut\nb.jpg,Bolt":                              {"a.jpg () Nut: Nut", "b.jpg () Bolt: Bolt"},
		"Bild,Zeigt\n\"a.jpg\nb.webp\",Mutter":               {"a.jpg () Mutter: Zeigt: Mutter", "b.webp () Mutter: Zeigt: Mutter"},
		"Name,Photo URL\nNut,https://cdn.example/i/17?w=800": {"https://cdn.example/i/17?w=800 () Nut: Nut"},
	} {
		assert.Equal(t, want, readWhole(t, "a.csv", data).pictures(), data)
	}
	r := readWhole(t, "a.csv", "Ref,Shot\nX-1,front|back", Table{ID: "ref", Pictures: []string{"shot"}})
	assert.Equal(t, []string{"front () X-1: ref: X-1", "back () X-1: ref: X-1"}, r.pictures())
	assert.Equal(t, "X-1", r.passages[0].Document)
}

func TestAColumnThatIsLeftOutReachesNothing(t *testing.T) {
	object := `{"inv.no": "A-1", "NAME": "Amphora", "material": "Clay", "foto 2": ["a.jpg"], "text": "48000", "metadata": {"value": 48000}}`
	want := Document{Pictures: []Picture{{Ref: "a.jpg"}}, Passages: []Passage{{
		ID: "A-1#", Document: "A-1", Title: "Amphora", Text: "Inv. No: A-1; Material: Clay", Metadata: map[string]string{"Material": "Clay"},
	}}}
	for source, data := range map[string]string{"a.csv": inventory, "a.jsonl": object, "a.json": `{"note": "48000", "items": [` + object + "]}"} {
		r := readWhole(t, source, data, inventoryMapping)
		assert.Equal(t, r, readWhole(t, source, strings.ReplaceAll(data, "48000", "5"), inventoryMapping))
		p := &r.docs[0].Passages[0]
		p.ID, p.Source, p.Place = p.ID[:4], "", Place{}
		assert.Equal(t, want, r.docs[0], source)
	}

	for _, c := range [][3]string{
		{"a.csv", strings.Replace(inventory, "Foto 2", "Photo", 1), `no column "Foto 2"; the columns are "Inv. No", "Name", "Material", "Photo", "Insurance value"`},
		{"a.csv", "A-1,Name,Clay,a.jpg,48000 EUR\nA-2,Lyre,Wood,b.jpg,48000 EUR", "no header was found"},
		{"a.csv", strings.Replace(inventory, "a.jpg", "a,a.jpg", 1), "row 2: it has more cells than the header"},
		{"a.csv", strings.Replace(inventory, "Clay", `"Clay`, 1), "row 2: a quote is opened"},
		{"a.jsonl", `{"Name": "Amphora", "value": 48000}`, `no field "Inv. No", "Material", "Foto 2"; the fields are "Name", "value"`},
		{"a.json", `[{"value": "\u48000\48000"}]`, "not valid JSON"},
	} {
		r := read(t, c[0], c[1], inventoryMapping)
		assert.Contains(t, fmt.Sprint(r.leftOut, r.err), c[2])
		assert.NotContains(t, fmt.Sprint(r.passages, r.leftOut, r.err), "48000")
	}
	assert.Equal(t, "Nut: Nut", readWhole(t, "a.csv", "Name,\nNut,48000", Table{Title: "Name"}).contents(), "an unnamed column")
	assert.ErrorContains(t, read(t, "a.csv", inventory, Table{Pictures: []string{"Foto 2"}}).err, "names no column for the id")
}

func TestSortingRowsChangesOnlyTheirPlaces(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 5))
	var rows []string
	for i, text := range prose(r, 300, 12) {
		pick := func(values ...string) string { return values[r.IntN(len(values))] }
		rows = append(rows, strings.Join([]string{pick("", "same", fmt.Sprint("P", i)), pick("", "Nut"), pick("Same", text), pick("", "a.jpg"), fmt.Sprint(i)}, ","))
	}
	for _, tables := range [][]Table{nil, {{ID: "sku", Title: "name", Text: []string{"remark"}, Metadata: []string{"shelf"}}}} {
		var want map[string]Passage
		for range 10 {
			r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			got, byID := readWhole(t, "a.csv", "SKU,Name,Remark,Photo,Shelf\n"+strings.Join(rows, "\n"), tables...), map[string]Passage{}
			for _, p := range unplaced(got.passages) {
				byID[p.ID] = p
			}
			require.Len(t, got.docs, len(rows))
			require.Len(t, byID, len(got.passages), "two rows share an id")
			if want == nil {
				want = byID
			}
			require.Equal(t, want, byID)
		}
	}
}

func TestCSVSpectrum(t *testing.T) {
	const dir = "../../../shared/data/formats/csv-spectrum"
	files, _ := filepath.Glob(dir + "/csvs/*.csv")
	if len(files) == 0 {
		t.Skip("the public test files in ../shared/data/formats are absent")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		expected, err := os.ReadFile(dir + "/json/" + strings.TrimSuffix(filepath.Base(file), "csv") + "json")
		require.NoError(t, err)
		if expected[0] == '{' { // this one is no list, and its phone number is not that of its CSV file
			expected = fmt.Appendf(nil, "[%s]", bytes.Replace(expected, []byte("1234567890"), []byte("2095257564"), 1))
		}
		var want []map[string]string
		require.NoError(t, json.Unmarshal(bytes.ReplaceAll(expected, []byte(`\r\n`), []byte(`\n`)), &want))
		names := slices.Collect(maps.Keys(want[0]))
		mapped, plain := readWhole(t, "a.csv", string(data), Table{Text: names, Metadata: names}), readWhole(t, "a.csv", string(data))
		require.Len(t, mapped.passages, len(want), file)
		require.Len(t, plain.passages, len(want), file)
		for i, row := range want {
			maps.DeleteFunc(row, func(_, value string) bool { return value == "" })
			assert.Equal(t, row, mapped.passages[i].Metadata, file)
			for name, value := range row {
				assert.Contains(t, oneLine(plain.passages[i].Text), oneLine(name+": "+value), file)
			}
		}
	}
}

// FuzzCSV holds our reader to encoding/csv on whatever that writes.
func FuzzCSV(f *testing.F) {
	f.Add("a\x01 \"b\",\n\x01\x02\"\x01c")
	f.Fuzz(func(t *testing.T, data string) {
		if checkText([]byte(data)) != nil || strings.Contains(data, "\r") {
			return
		}
		var want [][]string
		for line := range strings.SplitSeq(data, "\x02") {
			want = append(want, strings.Split(line, "\x01"))
		}
		var written bytes.Buffer
		require.NoError(t, csv.NewWriter(&written).WriteAll(want))
		rows := csvReader{r: bufio.NewReader(&written), separator: ','}
		for _, row := range want {
			got, err := rows.next()
			require.NoError(t, err)
			require.Equal(t, row, got)
		}
		_, err := rows.next()
		require.ErrorIs(t, err, io.EOF)
	})
}

func TestShapesOfJSON(t *testing.T) {
	const nut = "Nut: sku: N1; size.thread: M6; size.pitch: 1.00; uses: wheel, axle"
	record := `{"sku": "N1", "name": "Nut", "size": {"thread": "M6", "pitch": 1.00}, "uses": ["wheel", "axle"], "gone": null,
		"images": [{"url": "n.jpg"}], "metadata": {"region": "EU", "new": true}}`
	for data, want := range map[string]string{
		record: nut, "[" + record + ", null]": nut, record + record: nut + "|" + nut,
		`{"data": {"items": [` + record + `]}, "errors": []}`:       nut,
		`{"title": "Stock", "items": [{"name": "Nut", "left": 3}]}`: "Nut: Stock: left: 3",
		`{"N1": {"name": "Nut"}, "B1": {"name": "Bolt"}}`:           "Nut: id: N1|Bolt: id: B1",
		`["Eels swim.", "Cats do not."]`:                            "a: Eels swim.|a: Cats do not.",
		`[{"id": 1, "title": "Eel", "text": "It swims."}]`:          "Eel: It swims.",
		`[{"name": "Eel", "text": "It swims.", "legs": 0}]`:         "Eel: It swims.; legs: 0",
		"[]": "", "{}": "", "": "",
	} {
		assert.Equal(t, want, readWhole(t, "a.json", data).contents(), data)
	}
	r := readWhole(t, "a.json", "[\n"+record+",\n\n"+record+"]")
	assert.Equal(t, []int{2, 5}, r.places())
	assert.Equal(t, map[string]string{"region": "EU", "new": "true"}, r.passages[0].Metadata)
	assert.Equal(t, "n.jpg () "+nut, r.pictures()[0])
	r = readWhole(t, "a.json", record, Table{Title: "name", Text: []string{"size.thread"}, Pictures: []string{"images"}, Metadata: []string{"metadata.region"}})
	assert.Equal(t, []string{"n.jpg () Nut: size.thread: M6"}, r.pictures())
	r = readWhole(t, "a.jsonl", `{"id": "x", "text": "It swims.", "photo": "eel.png", "metadata": {"sea": "Sargasso"}}`)
	assert.Equal(t, []string{"eel.png () It swims."}, r.pictures())
	assert.Equal(t, map[string]string{"sea": "Sargasso"}, r.passages[0].Metadata)
}
