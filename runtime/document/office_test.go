package document

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func relationsTo(kindsAndTargets ...string) string {
	list := "<Relationships>"
	for i := 0; i < len(kindsAndTargets); i += 2 {
		list += fmt.Sprintf(`<Relationship Id="%s" Type="x/%[1]s" Target="%s"/>`, kindsAndTargets[i], kindsAndTargets[i+1])
	}
	return list + "</Relationships>"
}

func wordFile(body string) string {
	return zipped(map[string]string{
		"_rels/.rels": relationsTo("officeDocument", "d.xml"), "_rels/d.xml.rels": relationsTo("footnotes", "f.xml", "image", "bad.png"),
		"d.xml": "<document><body>" + body + "</body></document>", "bad.png": "not a picture",
		"f.xml": `<footnotes><footnote id="2"><p><r><t>When cold.</t></r></p></footnote></footnotes>`,
	})
}

func sheetFile(sheet string) string {
	return zipped(map[string]string{
		"_rels/.rels": relationsTo("officeDocument", "w.xml"), "_rels/w.xml.rels": relationsTo("worksheet", "/s.xml", "sharedStrings", "t.xml", "styles", "y.xml"),
		"w.xml": `<workbook><sheet name="Sheet1" id="worksheet"/></workbook>`, "s.xml": sheet,
		"t.xml": `<sst><si><r><t>Area_x000D_ m</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r><rPh><t>guide</t></rPh></si><si><t>` + strings.Repeat("Long. ", 5000) + "</t></si></sst>",
		"y.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0;[Red]0.0"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
	})
}

const plainSheet = `<x:worksheet><x:row><x:c t="s"><x:v>0</x:v></x:c></x:row><x:row r="7"><x:c s="1"><x:v>-2.25E1</x:v></x:c><x:c t="e"><x:v>#N/A</x:v></x:c></x:row></x:worksheet>`

func TestWorkbooksReadAsTheyAreShown(t *testing.T) {
	for name, date := range map[string]string{"xlsxwriter.xlsx": "1999-03-03", "libreoffice.xlsx": "3/3/1999"} {
		r := readWhole(t, "a.xlsx", fixture(t, name))
		assert.Equal(t, "Amphora: Collection: Inv. No: INV-0007; Room: East hall; Acquired: "+date+"; Tolerance: -0.25 mm; Insurance value: 48,000.00|"+
			"Lyre: Collection: Inv. No: INV-0012; Room: East hall; Acquired: 4 Mar 1999; Tolerance: 0.30 mm; Insurance value: 91,500.50|"+
			"a: Bolts: Bolt: M6; Torque Min: 9; Torque Max: 11", r.contents())
		assert.Equal(t, []int{4, 5, 3}, r.places())
		assert.Equal(t, "Bolts", r.passages[2].Sheet)
		assert.Equal(t, []Picture{{Ref: "a.jpg"}, {Ref: "b 1.png"}}, r.docs[0].Pictures)
	}
	r := read(t, "a.xlsx", fixture(t, "openpyxl.xlsx"))
	assert.Equal(t, "Valve: Barcode: 4006381333931; Due: 2024-02-29; Share: 12.5%; Spare: TRUE", r.contents())
	assert.Contains(t, fmt.Sprint(r.leftOut), `sheet "Sheet", row 2: formulas`)
	assert.Equal(t, "a: Area m²: -22.5", readWhole(t, "a.xlsx", sheetFile(plainSheet)).contents())
}

func TestSheetsAreChosenAndMapped(t *testing.T) {
	book := fixture(t, "xlsxwriter.xlsx")
	assert.Equal(t, "INV-0007: Collection: inv.no: INV-0007; Scratch: scribble|INV-0012: Collection: inv.no: INV-0012; Scratch: scribble|a: Salaries: Salary: 70000",
		readWhole(t, "a.xlsx", book, Table{Sheet: "salaries"}, Table{Sheet: "Collection", ID: "inv.no", Text: []string{"Scratch"}}).contents())
	assert.Equal(t, "M6: Bolts: Torque Max: 11", readWhole(t, "a.xlsx", book, Table{Sheet: "Bolts", Title: "Bolt", Text: []string{"Torque Max"}}).contents())

	r := read(t, "a.xlsx", book, Table{Title: "Name"})
	assert.Equal(t, "Amphora: Collection: Amphora|Lyre: Collection: Lyre", r.contents())
	assert.Equal(t, []string{`sheet "Bolts": no column "Name"; the columns are "Bolt", "Torque Min", "Torque Max"`}, r.leftOut)

	assert.EqualError(t, read(t, "a.xlsx", book, Table{Sheet: "Nuts"}).err, `no sheet "Nuts"; the sheets are "Collection", "Bolts", "Salaries"`)
	assert.ErrorContains(t, read(t, "a.xlsx", book, Table{Title: "Name", ID: "Code"}).err, `sheet "Collection": no column "Code"; the columns are "Inv. No", "Name"`)
	assert.ErrorContains(t, read(t, "a.xlsx", book, Table{ID: "Code"}).err, `no column "Code"`)
}

const trackedBody = `<p><r><rPr><b/></rPr><t>Limits</t></r></p>
<p><r><t>Use </t></r><del><r><delText>8</delText><t>8</t></r></del><ins><r><sym font="Symbol" char="F0B1"/><t>9 Nm.</t></r></ins>
<r><instrText>PAGEREF x</instrText><footnoteReference id="2"/></r>
<r><AlternateContent><Choice><drawing><txbxContent><p><r><t>In a box.</t></r></p></txbxContent></drawing></Choice>
<Fallback><pict><txbxContent><p><r><t>In a box.</t></r></p></txbxContent></pict></Fallback></AlternateContent><br type="page"/></r></p>
<p><pPr><outlineLvl val="9"/></pPr><r><rPr><b/></rPr><lastRenderedPageBreak/><t>Bolts</t></r></p>
<tbl><tr><tc><p><r><t>Bolt</t></r></p></tc><tc><p><r><t>Torque</t></r></p></tc></tr>
<tr><tc><tcPr><vMerge val="restart"/></tcPr><p><r><lastRenderedPageBreak/><t>M6</t></r></p></tc><tc><p><r><lastRenderedPageBreak/><t>9 Nm</t></r></p></tc></tr>
<tr><tc><tcPr><vMerge/></tcPr><p/></tc><tc><p><r><t>11 Nm</t><drawing><blip embed="image"/></drawing></r></p></tc></tr></tbl>
<p><r><rPr><b/></rPr><t>End</t></r></p>`

func TestWordShowsWhatAReaderSees(t *testing.T) {
	r := read(t, "a.docx", wordFile(trackedBody))
	assert.Equal(t, "a: Limits: Use ±9 Nm.\nWhen cold.\nIn a box.|a: Bolts: Bolt: M6; Torque: 9 Nm\nBolt: M6; Torque: 11 Nm|a: End", r.contents())
	assert.Equal(t, []int{1, 3, 3}, r.places())
	assert.Contains(t, fmt.Sprint(r.leftOut), "a picture is left out")
	assert.Equal(t, []int{0}, readWhole(t, "a.docx", wordFile("<p><r><t>No break is recorded.</t></r></p>")).places())
}

func TestBombsAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"a.docx", wordFile(strings.Repeat(" ", MaxTextBytes+1)), "unpacks to more than 64 MiB"},
		{"a.docx", wordFile(strings.Repeat("<tbl><tr><tc>", 100_000)), "nested deeper than the limit of 256"},
		{"a.docx", wordFile("<p><t>" + strings.Repeat("x", 2*MaxRecordBytes)), "limit of 16 MiB"},
		{"a.docx", wordFile("<tbl>" + strings.Repeat(`<tr><tc><gridSpan val="9999"/></tc><tc/></tr>`, 10_000) + "</tbl>"), "limit of 64 MiB"},
		{"a.docx", wordFile(`<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><p><t>&b;</t></p>`), "not valid XML"},
		{"a.xlsx", sheetFile("<worksheet>" + strings.Repeat(`<row><c t="s"><v>1</v></c></row>`, 10_000)), "unpacks to more than"},
		{"a.xlsx", sheetFile(`<worksheet><row><c r="XFE1"><v>1</v></c></row></worksheet>`), "limit of 16384 columns"},
		{"a.xlsx", sheetFile(`<worksheet><row><c t="s"><v>2</v></c></row></worksheet>`), "damaged"},
		{"a.xlsx", sheetFile(`<worksheet><row><c><v>1</v></c></row>`), "unexpected EOF"},
	} {
		require.ErrorContains(t, read(t, c[0], c[1]).err, c[2])
	}
}

func FuzzOffice(f *testing.F) {
	f.Add(trackedBody)
	f.Add(plainSheet)
	f.Add(`<w><col hidden="1" min="3" max="4"/><row><c r="A1"><v>1</v></c><c><f/></c><c t="b"><v>1</v></c></row><row><c r="B2"><is><t>a</t></is></c></row><mergeCell ref="A1:A2"/></w>`)
	f.Fuzz(func(t *testing.T, markup string) {
		read(t, "a.docx", wordFile(markup))
		read(t, "a.xlsx", sheetFile(markup))
	})
}
