package document

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// BenchmarkRead reads prose that makes 12 and 1,154 pages of PDF, and tables of 2,000 and 200,000 rows.
func BenchmarkRead(b *testing.B) {
	pages := func(write func(paragraphs []string) string) func(int) string {
		return func(scale int) string { return write(prose(rand.New(rand.NewPCG(1, 8)), 83*scale, 8)) }
	}
	joined := func(format string) func(int) string {
		return pages(func(paragraphs []string) string {
			var text strings.Builder
			for _, p := range paragraphs {
				fmt.Fprintf(&text, format, p)
			}
			return text.String()
		})
	}
	rows := func(before, format, after string) func(int) string {
		return func(scale int) string {
			var text strings.Builder
			for i, remark := range prose(rand.New(rand.NewPCG(1, 9)), 2000*scale, 1) {
				fmt.Fprintf(&text, format, i, remark, float64(i)/8)
			}
			return before + text.String() + after
		}
	}
	text := func(s string) string { return `<c t="inlineStr"><is><t>` + s + `</t></is></c>` }
	const object = `{"sku": "P-%d", "remark": "%s", "price": %v, "photo": "%[1]d.jpg"}`
	for _, c := range []struct {
		extension string
		write     func(scale int) string
	}{
		{"txt", joined("%s\n\n")}, {"md", joined("%s\n\n")}, {"html", joined("<p>%s</p>\n")}, {"pdf", pages(typeset)},
		{"docx", func(scale int) string { return wordFile(joined("<p><r><t>%s</t></r></p>")(scale)) }},
		{"csv", rows("SKU,Remark,Price,Photo\n", "P-%d,%s,%v,%[1]d.jpg\n", "")}, {"jsonl", rows("", object+"\n", "")}, {"json", rows("[", object+",", "null]")},
		{"xlsx", func(scale int) string {
			return sheetFile(rows("<worksheet><row>"+text("SKU")+text("Remark")+text("Price")+text("Photo")+"</row>",
				"<row>"+text("P-%d")+text("%s")+`<c s="1"><v>%v</v></c>`+text("%[1]d.jpg")+"</row>", "</worksheet>")(scale))
		}},
	} {
		for _, scale := range []int{1, 100} {
			b.Run(fmt.Sprint(c.extension, "/", scale), func(b *testing.B) {
				data := c.write(scale)
				for b.Loop() {
					for _, err := range Read(b.Context(), "a."+c.extension, strings.NewReader(data), Options{}) {
						if err != nil {
							b.Fatal(err)
						}
					}
				}
			})
		}
	}
}
