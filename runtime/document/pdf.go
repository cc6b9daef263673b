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

// An instance is replaced after this much work, since it frees nothing until then.
const (
	instancePages   = 250
	instanceObjects = 300_000
)

// pdfReader gathers what the engine knows of a file.
type pdfReader struct {
	out       *outline
	pages     []pdfPage
	count     int
	bookmarks map[string]int // the depth of each title's key
	decoded   map[pictureKey][]byte
	size      int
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
	r := pdfReader{out: o, count: -1, bookmarks: map[string]int{}, decoded: map[pictureKey][]byte{}}
	for len(r.pages) != r.count {
		if err := withPDF(ctx, data, r.readSome); err != nil {
			return err
		}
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

func (r *pdfReader) readSome(f *pdfFile) error {
	if r.count < 0 {
		if r.count = max(0, must(f.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: f.doc})).PageCount); r.count > MaxPDFPages {
			return fmt.Errorf("more pages than the limit of %d; split it", MaxPDFPages)
		}
		if title := orZero(f.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: f.doc, Tag: "Title"})).Value; isRealTitle(title) {
			r.out.weakTitle = strings.Map(printable, title)
		}
		left := maxBookmarks
		r.readBookmarks(f, nil, 1, &left)
	}
	for end := min(r.count, len(r.pages)+instancePages); len(r.pages) < end && f.objects < instanceObjects; {
		f.watchdog.Reset(MaxPDFPageTime)
		page := r.readPage(f, len(r.pages))
		for _, fragment := range page.fragments {
			r.size += len(fragment.text) + 16
		}
		if r.size > MaxTextBytes {
			return fmt.Errorf("its text is %w", tooLarge(MaxTextBytes))
		}
		r.pages = append(r.pages, page)
	}
	return nil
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

func (r *pdfReader) readPage(f *pdfFile, index int) pdfPage {
	loaded, err := f.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: f.doc, Index: index})
	if err != nil && strings.Contains(err.Error(), "wasm") { // a trap, after which the instance cannot be trusted
		must(loaded, err)
	}
	if err != nil {
		return pdfPage{damaged: true}
	}
	ref := requests.Page{ByReference: &loaded.Page}
	rect := must(f.FPDF_GetPageBoundingBox(&requests.FPDF_GetPageBoundingBox{Page: ref})).Rect
	fragments, turns := f.pageText(ref)
	page := pdfPage{box: boxOf(rect).turned(turns), fragments: fragments}
	r.out.place = index + 1
	page.pictures = r.pagePictures(f, ref, boxOf(rect))
	for i := range page.pictures {
		page.pictures[i].box = page.pictures[i].turned(turns)
	}
	must(f.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page}))
	return page
}
