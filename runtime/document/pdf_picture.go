package document

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// pdfPicture is a picture on a page. A scan or a backdrop has no data.
type pdfPicture struct {
	box
	key  pictureKey
	data []byte
}

type pictureKey [sha256.Size]byte

const (
	maxPageObjects  = 100_000 // are looked at for pictures
	maxPagePictures = 1000
	maxRenderSide   = 1024 // pixels, which is more than an encoder takes
)

// pdfImage is a picture of an open page, before it is decoded.
type pdfImage struct {
	box
	object references.FPDF_PAGEOBJECT
}

// pageImages returns a page's images, without icons and rules.
func (f *pdfFile) pageImages(page requests.Page) (images []pdfImage) {
	left := maxPageObjects
	var visit func(object references.FPDF_PAGEOBJECT, outer []structs.FPDF_FS_MATRIX)
	visit = func(object references.FPDF_PAGEOBJECT, outer []structs.FPDF_FS_MATRIX) {
		left, f.objects = left-1, f.objects+1
		switch must(f.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})).Type {
		case enums.FPDF_PAGEOBJ_FORM:
			outer = append(outer, orZero(f.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: object})).Matrix)
			count := orZero(f.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})).Count
			for i := 0; i < count && left > 0; i++ {
				visit(must(f.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})).PageObject, outer)
			}
		case enums.FPDF_PAGEOBJ_IMAGE:
			b := orZero(f.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}))
			rect := structs.FPDF_FS_RECTF{Left: b.Left, Bottom: b.Bottom, Right: b.Right, Top: b.Top}
			for _, m := range slices.Backward(outer) {
				rect = structs.FPDF_FS_RECTF{
					Left: m.A*rect.Left + m.C*rect.Bottom + m.E, Bottom: m.B*rect.Left + m.D*rect.Bottom + m.F,
					Right: m.A*rect.Right + m.C*rect.Top + m.E, Top: m.B*rect.Right + m.D*rect.Top + m.F,
				}
			}
			if at := boxOf(rect); !isOrnament(at.width(), at.height(), minPicturePoints) && len(images) < maxPagePictures {
				images = append(images, pdfImage{at, object})
			}
		}
	}
	count := must(f.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})).Count
	for i := 0; i < count && left > 0; i++ {
		visit(must(f.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})).PageObject, nil)
	}
	return images
}

// picture decodes an image once, however often it is drawn.
func (r *pdfReader) picture(f *pdfFile, page requests.Page, object references.FPDF_PAGEOBJECT) (key pictureKey, data []byte) {
	size := orZero(f.FPDFImageObj_GetImagePixelSize(&requests.FPDFImageObj_GetImagePixelSize{ImageObject: object}))
	if r.out.album.closed || min(size.Width, size.Height) < minPicturePixels {
		return key, nil
	}
	key = sha256.Sum256(orZero(f.FPDFImageObj_GetImageDataRaw(&requests.FPDFImageObj_GetImageDataRaw{ImageObject: object})).Data)
	data, known := r.decoded[key]
	if known {
		return key, data
	}
	data, err := f.storedJPEG(object), error(nil)
	if data == nil {
		data, err = f.render(page, object, float64(size.Width), float64(size.Height))
	}
	if err != nil {
		r.out.leaveOut(fmt.Errorf("a picture is left out: %s", label(err.Error())))
	}
	if err != nil || !r.out.admit(data) {
		data = nil
	}
	r.decoded[key] = data
	return key, data
}

// storedJPEG returns an image that is a JPEG file as it stands. One in CMYK is
// not, since the PDF says whether its inks are inverted.
func (f *pdfFile) storedJPEG(object references.FPDF_PAGEOBJECT) []byte {
	filters := orZero(f.FPDFImageObj_GetImageFilterCount(&requests.FPDFImageObj_GetImageFilterCount{ImageObject: object})).Count
	if filters == 0 || orZero(f.FPDFImageObj_GetImageFilter(&requests.FPDFImageObj_GetImageFilter{ImageObject: object, Index: filters - 1})).ImageFilter != "DCTDecode" {
		return nil
	}
	data := orZero(f.FPDFImageObj_GetImageDataDecoded(&requests.FPDFImageObj_GetImageDataDecoded{ImageObject: object})).Data
	if config, err := jpeg.DecodeConfig(bytes.NewReader(data)); err != nil || config.ColorModel == color.CMYKModel || len(data) > MaxPictureBytes {
		return nil
	}
	return bytes.Clone(data)
}

// render draws an image with its mask over white, and returns it as JPEG. It is
// drawn at the origin, so that moving it on the page changes no byte.
func (f *pdfFile) render(page requests.Page, object references.FPDF_PAGEOBJECT, width, height float64) ([]byte, error) {
	scale := min(1, maxRenderSide/max(width, height))
	must(f.FPDFImageObj_SetMatrix(&requests.FPDFImageObj_SetMatrix{ImageObject: object,
		Transform: structs.FPDF_FS_MATRIX{A: float32(math.Ceil(width * scale)), D: float32(math.Ceil(height * scale))}}))
	rendered, err := f.FPDFImageObj_GetRenderedBitmap(&requests.FPDFImageObj_GetRenderedBitmap{Document: f.doc, Page: page, ImageObject: object})
	if err != nil {
		return nil, err
	}
	bitmap := rendered.Bitmap
	defer f.FPDFBitmap_Destroy(&requests.FPDFBitmap_Destroy{Bitmap: bitmap}) //nolint:errcheck // at worst it is freed with the instance
	out := image.NewRGBA(image.Rect(0, 0,
		must(f.FPDFBitmap_GetWidth(&requests.FPDFBitmap_GetWidth{Bitmap: bitmap})).Width,
		must(f.FPDFBitmap_GetHeight(&requests.FPDFBitmap_GetHeight{Bitmap: bitmap})).Height))
	bgra := must(f.FPDFBitmap_GetBuffer(&requests.FPDFBitmap_GetBuffer{Bitmap: bitmap})).Buffer
	if len(bgra) != len(out.Pix) {
		return nil, errors.New("the engine gave an unknown kind of bitmap")
	}
	for i := 0; i < len(bgra); i += 4 {
		alpha := int(bgra[i+3])
		for channel := range 3 {
			out.Pix[i+channel] = uint8(255 - (255-int(bgra[i+2-channel]))*alpha/255)
		}
		out.Pix[i+3] = 255
	}
	var encoded bytes.Buffer
	err = jpeg.Encode(&encoded, out, &jpeg.Options{Quality: 90})
	return encoded.Bytes(), err
}

// dropLogos removes pictures that recur as logos, signs and watermarks do.
func dropLogos(pages []pdfPage) {
	counts, last := map[pictureKey]int{}, map[pictureKey]int{}
	for i, page := range pages {
		for _, p := range page.pictures {
			if last[p.key] != i+1 {
				counts[p.key], last[p.key] = counts[p.key]+1, i+1
			}
		}
	}
	for i, page := range pages {
		pages[i].pictures = slices.DeleteFunc(page.pictures, func(p pdfPicture) bool {
			n, middle := counts[p.key], (p.top+p.bottom)/2
			inMargin := min(page.box.top-middle, middle-page.box.bottom) < marginShare*page.box.height()
			onMost := 2*n > len(pages) && (n >= 5 || p.area() < 0.04*page.box.area())
			return p.data == nil || n >= 2 && (inMargin || onMost) || n >= 3 && max(p.width(), p.height()) < 2*minPicturePoints
		})
	}
}

// tiePictures gives each picture to its caption, or else to the text beside it,
// above it or below it, in that order. It returns those of a page with no text.
func tiePictures(page *pdfPage, body float64) (loose []Picture) {
	for _, p := range page.pictures {
		best, least, caption := -1, math.Inf(1), false
		for i, f := range page.fragments {
			below, gap := f.top < p.bottom+f.size/2, max(0, -p.along(f.box))
			isCaption := below && gap < 2*f.size && f.size <= 1.1*body &&
				(namesFigure(f.text) || p.across(f.box) > 0 && looksLikeHeading(f.text) && standsAlone(page.fragments, i))
			distance := gap + max(0, -p.across(f.box))/4
			switch {
			case isCaption:
				distance -= 2000
			case gap == 0 && p.across(f.box) < 0 && -p.across(f.box) < 6*f.size:
				distance += (p.top - f.top) - 1000
			case below:
				distance += 1000
			}
			if distance < least {
				best, least, caption = i, distance, isCaption
			}
		}
		picture := Picture{Data: p.data}
		if best < 0 {
			loose = append(loose, picture)
			continue
		}
		f := &page.fragments[best]
		if caption {
			picture.Caption = f.text
		}
		f.pictures = append(f.pictures, picture)
	}
	return loose
}

func namesFigure(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	return slices.Contains([]string{"fig", "figure", "figura", "abb", "abbildung", "photo", "plate"}, wordKey(word))
}

// standsAlone says whether a fragment is not the first line of a paragraph.
func standsAlone(fragments []fragment, i int) bool {
	if i+1 == len(fragments) {
		return true
	}
	f, next := fragments[i], fragments[i+1]
	return next.across(f.box) < 0 || -next.along(f.box) > 0.4*f.size || next.size != f.size
}
