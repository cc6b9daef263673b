//go:build linux

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"strings"

	"unirvqa.io/unirvqa/hack/internal/workbench"
)

// largePhotos returns two files of 6,000 x 4,000 pixels. They repeat a photo at
// its own scale, so each pixel has a photo's detail, and costs as much to decode.
func (b *bench) largePhotos() (jpegPath, pngPath string, err error) {
	jpegPath, pngPath = filepath.Join(b.Kept, "24mp.jpg"), filepath.Join(b.Kept, "24mp.png")
	if _, err := os.Stat(pngPath); err == nil {
		return jpegPath, pngPath, nil
	}
	data, err := os.ReadFile(smallPhoto)
	if err != nil {
		return "", "", err
	}
	tile, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		return "", "", err
	}
	// An odd size keeps the tiles off the grid of JPEG's blocks. Each column of
	// them is shifted, or PNG would find the repeats.
	width, height := tile.Bounds().Dx()-3, tile.Bounds().Dy()-3
	large := image.NewRGBA(image.Rect(0, 0, 6000, 4000))
	for y := range large.Rect.Dy() {
		for x := range large.Rect.Dx() {
			large.Set(x, y, tile.At(x%width+3, (y+x/width*100)%height+3))
		}
	}
	var lossy, lossless bytes.Buffer
	err = errors.Join(jpeg.Encode(&lossy, large, &jpeg.Options{Quality: 92}), png.Encode(&lossless, large))
	return jpegPath, pngPath, cmp.Or(err, workbench.WriteFile(jpegPath, lossy.Bytes()), workbench.WriteFile(pngPath, lossless.Bytes()))
}

// typeset sets articles on pages of 50 lines, with a header and a page number.
// The middle page has the revision.
func typeset(articles []workbench.Record, pages int) []byte {
	const perPage = 50
	var lines []string
	for _, article := range articles {
		for paragraph := range strings.Lines(article.Text) {
			var line string
			for word := range strings.FieldsSeq(strings.Map(inLiteral, paragraph)) {
				if len(line)+len(word) > 90 {
					lines, line = append(lines, line), ""
				}
				line += word + " "
			}
			if line != "" {
				lines = append(lines, line, "")
			}
		}
		if len(lines) >= pages*perPage {
			break
		}
	}
	lines[pages/2*perPage+perPage/2] = revision

	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}
	var kids strings.Builder
	for page := range pages {
		drawing := fmt.Sprintf("BT /F 10 Tf 12 TL 72 760 Td (Service manual) Tj 0 -48 Td (%s) ' 220 -72 Td (%d) Tj ET",
			strings.Join(lines[page*perPage:][:perPage], ") '\n("), page+1)
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(drawing), drawing))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 612 792]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>", &kids, pages)
	file, offsets := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		offsets = fmt.Appendf(offsets, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer <</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", offsets, len(objects)+1, len(file))
}

// inLiteral drops what a PDF's string would have to escape.
func inLiteral(r rune) rune {
	if r > '~' || strings.ContainsRune(`()\`, r) {
		return -1
	}
	return r
}
