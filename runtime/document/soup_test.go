package document

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Random runs of each format's markup reach states that mutated bytes seldom do.
func TestAnyMarkupKeepsTheContract(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 6))
	soup := func(parts string) string {
		var b strings.Builder
		for all, n := strings.Split(parts, "¦"), r.IntN(40); n > 0; n-- {
			b.WriteString(all[r.IntN(len(all))])
		}
		return b.String()
	}
	var tree func(parts []string, depth int) string
	tree = func(parts []string, depth int) (markup string) {
		for range r.IntN(4) {
			tag, inner := parts[r.IntN(len(parts))], []string{"1", "Word", ""}[r.IntN(3)]
			if depth > 0 && r.IntN(4) > 0 {
				inner = tree(parts, depth-1)
			}
			markup += "<" + tag + ">" + inner + "</" + strings.Fields(tag)[0] + ">"
		}
		return markup
	}
	const tags = `<table>¦</table>¦<tr>¦<td>¦<td>¦<th colspan=2>¦<td rowspan=3>¦<img src=a.png>¦<img alt=A>¦<h1>¦</h1>¦<h2>¦<dt>¦<dd>¦<p>¦<figure>¦<b>¦</b >¦<script/>¦<sup>¦Word¦9¦é ¦<¦` + "\n"
	for range 1500 {
		read(t, "a.html", soup(tags))
		read(t, "a.md", soup(tags+"¦\n\n¦# ¦|a|b|\n|-|-|\n¦|¦![](a.png)¦![b](c.png)¦---\n¦```¦- "))
		table := soup("\n¦\n¦,¦,¦,¦;¦\"¦ ¦id¦Name¦Nm¦9¦a.jpg¦Date:¦-")
		read(t, "a.csv", table)
		read(t, "a.csv", table, Table{ID: "id", Pictures: []string{"name"}})
		object := "{" + soup(`"a":1,¦"id":"",¦"name":"N",¦"text":[],¦"b":{},¦"":{"":[[]]},¦"c":[{"a":"a.jpg"},null],¦"metadata":{"d":[1]},¦"e":{"name":"\u001f"},`) + `"z":{"y":1}}`
		read(t, "a.json", object)
		read(t, "a.jsonl", object, Table{Title: "name", Text: []string{"c"}})
	}
	word := strings.Split(`p¦p¦t¦t¦tbl¦tr¦tc¦tc¦vMerge¦gridSpan val="2"¦b¦pPr¦outlineLvl¦br type="page"¦drawing¦txbxContent¦footnoteReference id="2"`, "¦")
	cells := strings.Split(`row¦row r="3"¦c¦c r="B1"¦c t="s"¦c s="1"¦v¦v¦f¦mergeCell ref="A1:B3"¦col hidden="1" min="2" max="2"`, "¦")
	for range 200 {
		read(t, "a.docx", wordFile("<tbl><tr><tc>"+tree(word, 4)+"</tc>"+tree(word, 3)+"</tr>"+tree(word, 4)+"</tbl>"+tree(word, 4)))
		read(t, "a.xlsx", sheetFile("<w><row><c><v>1</v></c>"+tree(cells, 2)+"</row>"+tree(cells, 3)+"</w>"))
	}
}

// However its lines fall, a PDF's layout decides their order and never drops one.
func TestNoLayoutLosesText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 7))
	for range 1000 {
		var words []string
		pages := make([]pdfPage, 1+r.IntN(3))
		for i := range pages {
			y := 600.0
			for n := r.IntN(12); n > 0; n-- {
				y -= []float64{12, 12, 24, 60}[r.IntN(4)]
				for column := range 3 {
					if r.IntN(3) == 0 {
						continue
					}
					words = append(words, fmt.Sprintf("%c%dx", "Ww9"[r.IntN(3)], len(words)))
					left, size := float64(72+150*column), []float64{10, 10, 10, 10, 16}[r.IntN(5)]
					pages[i].fragments = append(pages[i].fragments, fragment{
						box: box{left, y, left + 130, y + size}, text: words[len(words)-1] + []string{"", "", ".", "-"}[r.IntN(4)], size: size, bold: r.IntN(5) == 0,
					})
				}
			}
			pages[i].pictures = []pdfPicture{{box: box{72, 300, 200, 500}, data: []byte{1}}}[:r.IntN(2)]
		}
		var o outline
		writePDF(&o, pages, nil)
		o.chooseTitle("a")
		text := result{passages: o.document("a", "a").Passages}.contents()
		for _, word := range words {
			require.Contains(t, text, word)
		}
	}
}
