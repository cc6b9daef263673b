package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/photo"
)

// pdfOf makes a file from each page's drawing. The engine rebuilds the table of
// objects that it lacks. Objects 3 to 99 are the caller's.
func pdfOf(objects string, pages ...string) string {
	var kids, rest strings.Builder
	for i, page := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 100+2*i)
		fmt.Fprintf(&rest, "%d 0 obj <</Type/Page/Parent 2 0 R/Contents %d 0 R>> endobj\n%[2]d 0 obj <</Length %d>> stream\n%s\nendstream endobj\n", 100+2*i, 101+2*i, len(page), page)
	}
	return fmt.Sprintf(`%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R/Outlines 3 0 R>> endobj
2 0 obj <</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 612 792]/Resources<</XObject<</X 4 0 R>>
/Font<</R<</Type/Font/Subtype/Type1/BaseFont/Courier>>/B<</Type/Font/Subtype/Type1/BaseFont/Courier-Bold>>>>>>>> endobj
%s%s trailer <</Root 1 0 R>>`, &kids, len(pages), objects, &rest)
}

// lines draws lines in 10 points under one another. One that starts with "*" is bold.
func lines(x, y int, texts ...string) (drawing string) {
	for i, text := range texts {
		font := "R"
		if rest, bold := strings.CutPrefix(text, "*"); bold {
			font, text = "B", rest
		}
		drawing += fmt.Sprintf("BT /%s 10 Tf %d %d Td (%s) Tj ET\n", font, x, y-12*i, text)
	}
	return drawing
}

// typeset wraps paragraphs and breaks them into pages that have a header and a footer.
func typeset(paragraphs []string) string {
	var all, pages []string
	for _, paragraph := range paragraphs {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			if len(line)+len(word) > 78 {
				all, line = append(all, line), ""
			}
			line += word + " "
		}
		all = append(all, line, "")
	}
	for page := range slices.Chunk(all, 50) {
		pages = append(pages, lines(72, 760, "Service manual")+lines(72, 700, page...)+lines(300, 40, fmt.Sprint(len(pages)+7)))
	}
	return pdfOf("", pages...)
}

func TestAManualReadsAlikeFromEveryProgram(t *testing.T) {
	for name, lastPage := range map[string]int{"python-docx.docx": 0, "libreoffice.docx": 0, "libreoffice.pdf": 3, "reportlab.pdf": 4} {
		r := readWhole(t, name, fixture(t, name))
		assert.Equal(t, "Zephyr pump: Overview: The pump moves cold water from the lower tank to the upper one, and it runs without a pause for as long as the float "+
			"switch stays closed. Its housing is made of cast iron, and its impeller of bronze.\nIt lifts 10³ litres an hour.\nFigure 1: The impeller", r.passages[0].Content(), name)
		assert.Equal(t, "Zephyr pump: Service > Seals: Drain the housing\nReplace the seal", strings.ReplaceAll(r.passages[1].Content(), "• ", ""), name)
		var got, want []string
		for _, p := range r.passages[2:] {
			assert.Equal(t, "Service > Torques", p.Heading, name)
			got = append(got, strings.Split(p.Text, "\n")...)
		}
		for n := 4; n < 74; n++ {
			want = append(want, fmt.Sprintf("Bolt: M%d; Torque: %d.5 Nm; Lowest temperature: -%[1]d °C; Remark: Dry", n, 3*n))
		}
		want[3] = strings.Replace(want[3], "Dry", "Oil the thread lightly before you fit the washer and the nut", 1)
		assert.Equal(t, want, got, name)
		// The DOCX files do not record where their table runs over, so its pages are unknown.
		assert.Equal(t, []int{1, lastPage}, []int{r.passages[0].Page, r.passages[len(r.passages)-1].Page}, name)

		pictures := r.docs[0].Pictures
		require.Len(t, pictures, 2, "%s has a logo and an icon too", name)
		assert.Equal(t, "Figure 1: The impeller", pictures[0].Caption, name)
		for i, channel := range []int{0, 2} { // red, then blue
			require.NoError(t, photo.Check(pictures[i].Data))
			decoded, _, err := image.Decode(bytes.NewReader(pictures[i].Data))
			require.NoError(t, err)
			red, green, blue, _ := decoded.At(100, 80).RGBA()
			levels := []uint32{red, green, blue}
			assert.True(t, levels[channel] > 0xE000 && red+green+blue < 0x12000, "%s: %x", name, levels)
			assert.Equal(t, i, pictures[i].Passage, name)
		}
	}
}

const circularOutline = "3 0 obj <</First 5 0 R>> endobj 5 0 obj <</Title(Cold starts)/Next 6 0 R>> endobj 6 0 obj <</Title(Other)/Next 5 0 R/First 5 0 R>> endobj\n"

func TestPDFLayouts(t *testing.T) {
	row := func(y int, cells ...string) (drawing string) {
		for i, cell := range cells {
			drawing += lines(72+120*i, y, cell)
		}
		return drawing
	}
	table := row(600, "Bolt", "Min", "Max") + row(588, "M6", "", "+11 Nm") + row(576, "M8", "-2 Nm", "25 Nm")
	const tableText = "a: Bolt: M6; Max: +11 Nm\nBolt: M8; Min: -2 Nm; Max: 25 Nm"
	for want, pages := range map[string][]string{
		"a: A self-locking nut needs no maintenance, and each self-locking bolt of the TX-100 needs none.": {
			lines(72, 600, "A self-locking nut needs no main-", "tenance, and each self-", "locking bolt of the TX-", "100 needs none.")},
		"a: The first column goes on in the second column, and then on the next page.": {
			lines(72, 600, "The first column goes", "on in the second") + lines(320, 612, "column, and then on", "the next"), lines(72, 600, "page.")},
		tableText:             {table},
		tableText + "\nTurn.": {"0 1 -1 0 700 0 cm\n" + table + lines(72, 500, "Turn.")},
		"a: Torques:\n" + tableText[3:] + "\nLarge\nBolt: M20; Min: 1 Nm; Max: 2 Nm": {lines(72, 612, "Torques:") + table + lines(72, 560, "Large") + row(544, "M20", "1 Nm", "2 Nm")},
		"a: Oil: Use little.|a: Cold starts: Wait a minute.":                         {lines(72, 600, "*Oil", "Use little.", "", "Cold starts", "Wait a minute.")},
		"a: Step 1 is here.\nStep 2 is here.\nStep 3 is here.":                       {lines(72, 750, "Step 1 is here."), lines(72, 750, "Step 2 is here."), lines(72, 750, "Step 3 is here.")},
	} {
		objects := ""
		if strings.Contains(want, "Cold") {
			objects = circularOutline
		}
		assert.Equal(t, want, readWhole(t, "a.pdf", pdfOf(objects, pages...)).contents())
	}
}

func TestAPageWithNoTextIsReported(t *testing.T) {
	var errs []error
	for doc, err := range Read(t.Context(), "a.pdf", strings.NewReader(fixture(t, "part-scan.pdf")), Options{}) {
		if errs = append(errs, err); err == nil {
			assert.Equal(t, "The first page.\nThe third page.", doc.Passages[0].Text)
			assert.Empty(t, doc.Pictures)
		}
	}
	assert.Equal(t, []error{&PartError{Page: 2, Err: ErrNoText}, nil}, errs)
	assert.ErrorIs(t, read(t, "a.pdf", fixture(t, "scan.pdf")).err, ErrNoText)
}

func TestLongPDFsAreReadSideBySide(t *testing.T) {
	var pages []string
	for i := range instancePages + 10 {
		pages = append(pages, lines(72, 600, fmt.Sprint("*Part ", i+1), "It fits."))
	}
	var group sync.WaitGroup
	results := make([]result, maxInstances+1)
	for i := range results {
		group.Go(func() { results[i] = read(t, "a.pdf", pdfOf("", pages...)) })
	}
	group.Wait()
	for _, r := range results {
		require.Len(t, r.passages, len(pages))
		for _, p := range r.passages {
			require.Equal(t, fmt.Sprint("Part ", p.Page), p.Heading)
		}
	}
}

// endlessForms each draw the next four times.
func endlessForms() (forms string) {
	for i := 4; i < 30; i++ {
		forms += fmt.Sprintf("%d 0 obj <</Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>/Length 23>> stream\n/X Do /X Do /X Do /X Do\nendstream endobj\n", i, i+1)
	}
	return forms
}

func TestAPDFThatNeverEndsIsStopped(t *testing.T) {
	readWhole(t, "a.pdf", pdfOf("", lines(72, 600, "The engine has started.")))
	for range maxInstances + 1 { // so a lost instance would block the last
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		var errs []error
		for _, err := range Read(ctx, "a.pdf", strings.NewReader(pdfOf(endlessForms(), "/X Do")), Options{}) {
			errs = append(errs, err)
		}
		cancel()
		require.ErrorIs(t, errors.Join(errs...), context.DeadlineExceeded)
	}
	readWhole(t, "a.pdf", pdfOf("", lines(72, 600, "The engine still works.")))
}

func TestThePDFEngineStartsWithNoUsableCache(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	pool, err := startPDFEngine(filepath.Join(file, "cache"))
	require.NoError(t, err)
	defer pool.Close()
	instance, err := pool.GetInstanceWithContext(t.Context())
	require.NoError(t, err)
	require.NoError(t, instance.Close())
}

func TestPicturesOfALongPDFStayWithTheirPages(t *testing.T) {
	var pages []string
	for i := range 3 * pagesPerHelper {
		var file bytes.Buffer
		shade := &image.Gray{Pix: bytes.Repeat([]byte{byte(5 * i)}, 100*100), Stride: 100, Rect: image.Rect(0, 0, 100, 100)}
		require.NoError(t, jpeg.Encode(&file, shade, nil))
		// Pages of unequal length make instances overtake one another.
		text := lines(72, 600, fmt.Sprint("*Part ", i+1)) + lines(72, 588, slices.Repeat([]string{"It fits."}, 1+i%3*10)...)
		pages = append(pages, fmt.Sprintf("%sq 200 0 0 200 72 200 cm BI /W 100/H 100/BPC 8/CS/G/F[/AHx/DCT] ID %x> EI Q", text, &file))
	}
	doc := readWhole(t, "a.pdf", pdfOf("", pages...)).docs[0]
	require.Len(t, doc.Pictures, len(pages))
	for i, p := range doc.Pictures {
		decoded, err := jpeg.Decode(bytes.NewReader(p.Data))
		require.NoError(t, err)
		level, _, _, _ := decoded.At(50, 50).RGBA()
		assert.InDelta(t, 5*i, level>>8, 2)
		assert.Equal(t, i+1, doc.Passages[p.Passage].Page)
	}
}

func TestAPageThatNeverEndsStopsThoseWaitingBehindIt(t *testing.T) {
	pages := slices.Repeat([]string{lines(72, 600, "It fits.")}, 3*pagesPerHelper)
	readWhole(t, "a.pdf", pdfOf("", pages...))
	pages[pagesPerHelper] = "/X Do"
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	var errs []error
	for _, err := range Read(ctx, "a.pdf", strings.NewReader(pdfOf(endlessForms(), pages...)), Options{}) {
		errs = append(errs, err)
	}
	require.ErrorIs(t, errors.Join(errs...), context.DeadlineExceeded)
	readWhole(t, "a.pdf", pdfOf("", pages[:pagesPerHelper]...))
}
