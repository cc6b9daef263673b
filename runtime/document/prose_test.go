package document

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const page = `<!doctype html>
<html><head><title>Zephyr | Acme</title><style>p { color: red }</style></head>
<body><header><a href="/"><img src="logo.png" alt="Acme"></a> <a href="/shop">Shop</a></header>
<nav><a href="/">Home</a></nav><div class="site-menu"><a href="/a">Pumps</a> <a href="/b">Valves</a></div>
<div id="cookie-note">We use cookies.</div><div class="with-sidebar"><main><h1>Zephyr<a href="#top">¶</a></h1>
<script>track("<p>")</script><p hidden>Draft</p>
<p>It lifts 10<sup>3</sup> l &amp; <b>never
rusts</b>.<button>Copy</button></p>
<h2>Sizes</h2>
<table><tr><th rowspan=2>Bolt<th colspan=2>Torque
<tr><th>Min<th>Max
<tr><td>M6<td>&minus;9 Nm<td rowspan=2>11 Nm
<tr><td>M8<td>10 Nm</table>
<h2>Parts</h2>
<figure><img src="img/the%20seal.jpg?v=2" alt="A ring"><figcaption>The seal</figcaption></figure>
<div class="card"><img data-src="https://cdn.example/v.png" src="blank.gif"><h3>Valve</h3><p>Brass.<img src="i.png" width=16></p></div>
</main><footer>© Acme</footer>`

func TestAPageKeepsItsContentAndLosesItsFurniture(t *testing.T) {
	r := readWhole(t, "a.html", page)
	assert.Equal(t, "Zephyr: It lifts 10³ l & never rusts.|"+
		"Zephyr: Sizes: Bolt: M6; Torque Min: −9 Nm; Torque Max: 11 Nm\nBolt: M8; Torque Min: 10 Nm; Torque Max: 11 Nm|"+
		"Zephyr: Parts: The seal|Zephyr: Parts > Valve: Brass.", r.contents())
	assert.Equal(t, []int{7, 12, 15, 16}, r.places())
	assert.Equal(t, []string{"img/the seal.jpg (The seal) Zephyr: Parts: The seal", "https://cdn.example/v.png () Zephyr: Parts > Valve: Brass."}, r.pictures())
}

func TestHTMLContents(t *testing.T) {
	for markup, want := range map[string]string{
		"Short.": "a: Short.",
		"<title>Links</title><ul><li><a href=a>Pumps</a><li><a href=b>Valves</a></ul>":                               "Links: Pumps\nValves",
		"<div class=menu><p>Soup, 4 euros</div>":                                                                     "a: Soup, 4 euros",
		"<form><article><header>By Ann</header>Text<footer>In May</footer></article></form>":                         "a: By Ann\nText\nIn May",
		"<div role=tabpanel hidden>Weighs 5 kg</div>":                                                                "a: Weighs 5 kg",
		"<dl><dt>Weight<dd><p>5 kg<dt>Colour:<dd>Red</dl>":                                                           "a: Weight: 5 kg\nColour: Red",
		"<table><tr><th>Material<td>Steel<tr><th>Weight<td>5 kg<tr><th>Torque<td>9 Nm</table>":                       "a: Material: Steel\nWeight: 5 kg\nTorque: 9 Nm",
		"<table><tr><td>Bolt<td>Torque<tr><td>M6<td>9 Nm<tr><td>M8<td>22 Nm</table>":                                 "a: Bolt: M6; Torque: 9 Nm\nBolt: M8; Torque: 22 Nm",
		"<table><tr><td colspan=2>Bolts<tr><td><b>A</b><td><b>B</b><tr><td colspan=2>Small<tr><td>x<td>y</table>":    "a: Bolts\nSmall\nA: x; B: y",
		"<table><tr><th>Part<th>Spare<tr><td>Seal<td><img src=tick.svg alt=Yes></table>":                             "a: Part: Seal; Spare: Yes",
		"<table><tr><td>Left<td><h1>Pump</h1><table><tr><th>A<th>B<tr><td>1<td>2</table></table>":                    "Pump: Left|Pump: A: 1; B: 2",
		"<meta charset=windows-1251><p>\xcd\xe0\xf1\xee\xf1":                                                         "a: Насос",
		"<head><script src='a.js'/><title>T</title></head><pre>One\nTwo</pre>Three<br>Four":                          "T: One\nTwo\nThree\nFour",
		"<p>" + strings.Repeat("<font size=2>", 1000) + "Old":                                                        "a: Old",
		"<title>Cats</title><h1>Lion</h1>Roars.<h1>Tiger</h1><svg><title>Icon</title></svg>Swims.<!-- Not this. -->": "Cats: Lion: Roars.|Cats: Tiger: Swims.",
	} {
		assert.Equal(t, want, readWhole(t, "a.html", markup).contents(), "%.200s", markup)
	}
}

func TestAGalleryGivesEachPictureItsOwnName(t *testing.T) {
	assert.Equal(t, []string{"a.jpg (Nut) a: Nut", "b.jpg (Bolt) a: Bolt"},
		readWhole(t, "a.html", "<table><tr><td><img src=a.jpg><br>Nut<td><img src=b.jpg><br>Bolt</table>").pictures())
}

func noise(t testing.TB) []byte {
	picture := image.NewGray(image.Rect(0, 0, 64, 64))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	var b bytes.Buffer
	require.NoError(t, png.Encode(&b, picture))
	return b.Bytes()
}

func TestMarkdownPicturesTablesAndMetadata(t *testing.T) {
	r := read(t, "a.md", `---
title: Parts
region: "EU"
year: 2024 # checked
tags: [a, b]
owner:
  name: Ann
---
## Seal
![A ring](<img/a b\_1.png>) ![](badge.svg)

## Valve
Brass. <img src="v.jpg?a=1&amp;b=2">

![](data:image/png;base64,`+base64.StdEncoding.EncodeToString(noise(t))+`)
![](data:image/png;base64,`+strings.Repeat("!", 500)+`)

## List
| Photo | Name |
|---|---|
| ![](x.jpg) | Nut |
| ![](y.jpg) | Bolt |

<table><tr><th>A<th>B<tr><td>1<td>2</table>
`)
	assert.Equal(t, []string{
		"img/a b_1.png (A ring) Parts: Seal: A ring", "v.jpg () Parts: Valve: Brass.", " () Parts: Valve: Brass.",
		"x.jpg (Name: Nut) Parts: List: Name: Nut", "y.jpg (Name: Bolt) Parts: List: Name: Bolt",
	}, r.pictures())
	assert.Equal(t, noise(t), r.docs[0].Pictures[2].Data)
	assert.Equal(t, []string{"line 15: a picture is left out: its data: URI is not valid base64"}, r.leftOut)
	assert.Equal(t, "A: 1; B: 2", r.passages[4].Text)
	assert.Equal(t, []int{10, 13, 21, 22, 24}, r.places())
	assert.Equal(t, map[string]string{"region": "EU", "year": "2024"}, r.passages[0].Metadata)
	assert.Equal(t, []string{"p.jpg () red pump: red pump"}, readWhole(t, "red-pump.md", "![](p.jpg)").pictures())
}

func TestPassagesCiteTheLineOnWhichTheyStart(t *testing.T) {
	var text strings.Builder
	for i, paragraph := range prose(rand.New(rand.NewPCG(1, 3)), 60, 12) {
		for j, sentence := range strings.Split(strings.TrimSuffix(paragraph, ". "), ". ") {
			fmt.Fprintf(&text, "Line%dx%d %s.\n", i, j, sentence)
		}
		text.WriteString("\n")
	}
	for source, data := range map[string]string{
		"a.txt": "\nTitle\n\n" + text.String(), "a.md": "---\na: b\n---\n" + text.String(),
		"a.html": "<script>\n\n</script><p\nclass=a>" + strings.ReplaceAll(text.String(), "\n\n", "<!--\n-->\n<p>"),
	} {
		lines, r := strings.Split(data, "\n"), readWhole(t, source, strings.ReplaceAll(data, "\n", "\r\n"))
		require.Greater(t, len(r.passages), 30)
		for _, p := range r.passages {
			require.Contains(t, lines[p.Line-1], strings.Fields(p.Text)[0]+" ", source)
		}
	}
}

func TestAnEditNearTheTopOfAnyFormatLeavesTheRest(t *testing.T) {
	joined := func(before, after string) func([]string) string {
		return func(paragraphs []string) string { return before + strings.Join(paragraphs, after+before) + after }
	}
	for source, write := range map[string]func([]string) string{
		"a.txt": joined("", "\n\n"), "a.md": joined("", "\n\n"), "a.html": joined("<p>", "</p>"), "a.pdf": typeset,
		"a.docx": func(paragraphs []string) string { return wordFile(joined("<p><r><t>", "</t></r></p>")(paragraphs)) },
	} {
		for seed := range uint64(3) {
			r := rand.New(rand.NewPCG(seed, 4))
			paragraphs := prose(r, 200, 8)
			before := readWhole(t, source, write(paragraphs))
			after := readWhole(t, source, write(slices.Insert(paragraphs, 1, prose(r, 1, 4)...)))
			assert.Greater(t, len(before.passages), 100)
			assert.Positive(t, after.fresh(before))
			assert.LessOrEqual(t, after.fresh(before), 4, source)
		}
	}
}

// The ids are those of indexes that were built before places were recorded.
func TestIDsOfTextMarkdownAndJSONLinesAreKept(t *testing.T) {
	for source, c := range map[string][2]string{
		"a.txt":   {"Café\n\nIt opens\nat nine.\n", "a.txt#7e8fea8ddb39"},
		"a.md":    {"---\ntitle: Café\n---\n## Hours\nIt opens\nat nine.\n", "a.md#3bd13bdc1d33"},
		"a.jsonl": {`{"name": "n", "title": "T ", "text": " x", "metadata": {"a": 1}}`, "a.jsonl#" + shortHash("T \n x")},
	} {
		assert.Equal(t, c[1], readWhole(t, source, c[0]).passages[0].ID)
	}
}
