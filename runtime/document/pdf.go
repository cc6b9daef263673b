package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// pdfPage is a page, turned so that most of its text is upright.
type pdfPage struct {
	box       box
	fragments []fragment // in the order in which they are drawn
	pictures  []pdfPicture
	damaged   bool
}

// pdfReader gathers what the engine knows of a file.
type pdfReader struct {
	data      []byte
	pages     []pdfPage
	bookmarks map[string]int // the depth of each title's key
	crew      pdfCrew

	// These belong to the page whose turn it is.
	out     *outline
	decoded map[pictureKey][]byte
	size    int
}

func readPDF(f *file, o *outline) error {
	data, err := f.binary()
	if err != nil {
		return err
	}
	if !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF")) {
		return errors.New("not a PDF file")
	}
	ctx, cancel := context.WithTimeoutCause(f.ctx, MaxPDFTime, fmt.Errorf("it took longer than the limit of %v; split it", MaxPDFTime))
	defer cancel()
	o.paged = true
	r := pdfReader{data: data, out: o, bookmarks: map[string]int{}, decoded: map[pictureKey][]byte{}}
	if err := r.readPages(ctx); err != nil {
		return err
	}
	dropRunningText(r.pages)
	dropLogos(r.pages)
	if !slices.ContainsFunc(r.pages, func(p pdfPage) bool { return len(p.fragments) > 0 }) {
		return ErrNoText
	}
	for i, p := range r.pages {
		if o.place = i + 1; p.damaged {
			o.leaveOut(errors.New("it is damaged"))
		} else if len(p.fragments) == 0 {
			o.leaveOut(ErrNoText)
		}
	}
	writePDF(o, r.pages, r.bookmarks)
	return nil
}

// readFront reads what the file says of itself, and returns its number of pages.
func (r *pdfReader) readFront(f *pdfFile) (int, error) {
	count := max(0, must(f.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: f.doc})).PageCount)
	if count > MaxPDFPages {
		return 0, fmt.Errorf("more pages than the limit of %d; split it", MaxPDFPages)
	}
	if title := orZero(f.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: f.doc, Tag: "Title"})).Value; isRealTitle(title) {
		r.out.weakTitle = strings.Map(printable, title)
	}
	left := maxBookmarks
	r.readBookmarks(f, nil, 1, &left)
	return count, nil
}

// isRealTitle turns away what programs put there when the author gives none.
func isRealTitle(title string) bool {
	title = strings.ToLower(trim(title))
	extension := path.Ext(title)
	return !strings.Contains(title, "untitled") && !strings.Contains(title, "anonymous") && !strings.HasPrefix(title, "microsoft ") &&
		title != "about:blank" && (len(extension) < 4 || len(extension) > 5 || strings.ContainsAny(extension, " 0123456789"))
}

// maxBookmarks also ends an outline that runs in a circle.
const maxBookmarks = 20_000

func (r *pdfReader) readBookmarks(f *pdfFile, parent *references.FPDF_BOOKMARK, depth int, left *int) {
	mark := orZero(f.FPDFBookmark_GetFirstChild(&requests.FPDFBookmark_GetFirstChild{Document: f.doc, Bookmark: parent})).Bookmark
	for ; mark != nil && *left > 0 && depth < 10; *left-- {
		if key := headerKey(label(orZero(f.FPDFBookmark_GetTitle(&requests.FPDFBookmark_GetTitle{Bookmark: *mark})).Title)); key != "" && r.bookmarks[key] == 0 {
			r.bookmarks[key] = depth
		}
		r.readBookmarks(f, mark, depth+1, left)
		mark = orZero(f.FPDFBookmark_GetNextSibling(&requests.FPDFBookmark_GetNextSibling{Document: f.doc, Bookmark: *mark})).Bookmark
	}
}

// readPage reads the text at once, and the pictures in the page's turn, since
// which of them are kept depends on those before.
func (r *pdfReader) readPage(ctx context.Context, f *pdfFile, index int) error {
	loaded, err := f.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: f.doc, Index: index})
	if err != nil && strings.Contains(err.Error(), "wasm") { // a trap, after which the instance cannot be trusted
		must(loaded, err)
	}
	page := &r.pages[index]
	if page.damaged = err != nil; page.damaged {
		return r.crew.inTurn(ctx, f, index, func() error { return nil })
	}
	ref := requests.Page{ByReference: &loaded.Page}
	bounds := boxOf(must(f.FPDF_GetPageBoundingBox(&requests.FPDF_GetPageBoundingBox{Page: ref})).Rect)
	fragments, turns := f.pageText(ref)
	page.box, page.fragments = bounds.turned(turns), fragments
	images := f.pageImages(ref)
	err = r.crew.inTurn(ctx, f, index, func() error {
		r.out.place = index + 1
		for _, image := range images {
			p := pdfPicture{box: image.turned(turns)}
			if image.area() < 0.85*bounds.area() {
				p.key, p.data = r.picture(f, ref, image.object)
			}
			page.pictures = append(page.pictures, p)
		}
		for _, fragment := range fragments {
			r.size += len(fragment.text) + 16
		}
		if r.size > MaxTextBytes {
			return fmt.Errorf("its text is %w", tooLarge(MaxTextBytes))
		}
		return nil
	})
	if err == nil {
		must(f.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page}))
	}
	return err
}
