package remote

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"unirvqa.io/unirvqa/runtime/source"
)

// web is a file or an archive on a web server, as a Flux artifact is too.
type web struct {
	*session
	source.HTTP
	etag string // the pinned one, if it is strong
}

func (w *web) request(ctx context.Context, method string, headers ...string) (*http.Response, error) {
	authorization := w.authorization("")
	resp, err := w.send(ctx, method, w.URL, nil, append(headers, "Authorization", authorization)...)
	return resp, withKeys(err, authorization == "", "username and password, or bearerToken")
}

func (w *web) pin(ctx context.Context) (string, error) {
	if flux := w.spec.Archive; flux != nil && flux.Revision != "" {
		return w.keep.mark(flux.Revision, w.Digest), nil // Flux may build one revision anew
	}
	if w.Digest != "" {
		return w.keep.mark(w.Digest), nil
	}
	var header http.Header
	err := w.retry(ctx, func() error {
		resp, err := w.request(ctx, http.MethodHead)
		if is[*statusError](err) && errors.Is(err, ErrPermanent) || hasStatus(err, http.StatusNotImplemented) {
			// A signed URL is good for one method only.
			if resp, err = w.request(ctx, http.MethodGet, "Range", "bytes=0-0"); hasStatus(err, http.StatusRequestedRangeNotSatisfiable) {
				return nil // an empty file
			}
		}
		if err != nil {
			return err
		}
		header = resp.Header
		return resp.Body.Close()
	})
	validator := validatorOf(header)
	if err != nil || validator == "" {
		return "", err
	}
	if strings.HasPrefix(validator, `"`) {
		w.etag = validator
	}
	sum := sha256.Sum256([]byte(w.URL + "\n" + validator))
	return w.keep.mark(fmt.Sprintf("%x", sum[:16])), nil
}

// validatorOf gives what changes when the content does, or nothing.
func validatorOf(header http.Header) string {
	if etag := header.Get("ETag"); etag != "" {
		return etag
	}
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	now, _ := http.ParseTime(header.Get("Date"))
	if err != nil || modified.Unix() <= 0 || !now.IsZero() && now.Sub(modified) < time.Second {
		return "" // a file may be written twice in its second
	}
	_, total, _ := strings.Cut(header.Get("Content-Range"), "/")
	return fmt.Sprint(modified.Unix(), " ", cmp.Or(total, header.Get("Content-Length")))
}

func (w *web) list(ctx context.Context) ([]source.File, error) {
	var header http.Header
	o := &object{size: -1, digest: w.Digest}
	o.get = func(ctx context.Context, offset int64) (io.ReadCloser, int64, error) {
		if w.etag == "" && w.Digest == "" {
			offset = 0 // nothing would show that the parts are of one version
		}
		resp, err := w.request(ctx, http.MethodGet, "Range", rangeFrom(offset), "If-Match", w.etag)
		switch {
		case hasStatus(err, http.StatusPreconditionFailed):
			return nil, 0, source.ErrChanged
		case err != nil:
			return nil, 0, err
		case resp.StatusCode == http.StatusOK:
			header, o.size = resp.Header, resp.ContentLength
		case header == nil:
			return nil, 0, errors.Join(errors.New("the server sent a part of the file unasked"), resp.Body.Close())
		case resp.Header.Get("ETag") != header.Get("ETag") && w.Digest == "":
			return nil, 0, errors.Join(source.ErrChanged, resp.Body.Close())
		}
		return bodyOf(resp, nil)
	}
	f, err := w.fetch(ctx, o)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t, err := w.newTree()
	if err != nil {
		return nil, err
	}
	if name := fileName(w.URL, header); w.spec.Archive != nil || source.IsArchive(name) {
		err = t.unpack(ctx, f, o.size)
	} else {
		err = addPage(t, name, header, f)
	}
	if err != nil {
		return nil, err
	}
	return t.files()
}

// addPage adds a download that is no archive.
func addPage(t *tree, name string, header http.Header, f *os.File) (err error) {
	var content io.Reader = f
	if header.Get("Content-Encoding") == "gzip" { // unasked, as from a bucket
		if content, err = gzip.NewReader(f); err != nil {
			return fmt.Errorf("its Content-Encoding says gzip: %w", err)
		}
		content = http.MaxBytesReader(nil, io.NopCloser(content), freeBytes)
	}
	var e entry
	if e.version, err = digestOf("sha256", io.TeeReader(content, t.spool)); err != nil {
		return err
	}
	e.size = t.size
	start, err := t.read(extent{0, min(e.size, 512)})
	if err != nil {
		return err
	}
	if ext := strings.ToLower(path.Ext(name)); mediaType(header) == "text/html" && !slices.Contains(extensions["text/html"], ext) &&
		strings.HasPrefix(http.DetectContentType(start), "text/html") {
		return permanentf("the server sent a web page in place of %s; it may ask for a login, or show the file in a viewer", name)
	}
	if t.keep.file(name) {
		t.entries[name] = e
	}
	return nil
}

// extensions gives the endings of each type, the usual one first. Package mime's
// own table depends on the machine.
var extensions = map[string][]string{
	"text/plain":                {".txt", ".text"},
	"text/markdown":             {".md", ".markdown"},
	"text/html":                 {".html", ".htm", ".xhtml"},
	"application/xhtml+xml":     {".html"},
	"text/csv":                  {".csv"},
	"text/tab-separated-values": {".tsv"},
	"application/json":          {".json"},
	"application/jsonl":         {".jsonl", ".ndjson"},
	"application/x-ndjson":      {".jsonl"},
	"application/n-triples":     {".nt"},
	"application/pdf":           {".pdf"},
	"image/jpeg":                {".jpg", ".jpeg"},
	"image/png":                 {".png"},
	"image/webp":                {".webp"},
	"image/tiff":                {".tif", ".tiff"},
	"image/bmp":                 {".bmp"},
	"application/zip":           {".zip"},
	"application/x-tar":         {".tar"},
	"application/gzip":          {".tar.gz", ".gz"},
	"application/x-gzip":        {".tar.gz"},
	"application/vnd.openxmlformats-officedocument.wordprocessingml.document": {".docx"},
	"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet":       {".xlsx"},
}

func mediaType(header http.Header) string {
	kind, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return kind
}

// fileName takes the server's name or the URL's, and adds the ending of the
// content type if it has no known one.
func fileName(address string, header http.Header) string {
	u, _ := url.Parse(address) // the spec was checked
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	name := path.Base(strings.ReplaceAll(cmp.Or(disposition["filename"], u.Path), `\`, "/"))
	name = cmp.Or(strings.TrimLeft(validText(name[max(0, len(name)-255):]), "/."), "index")
	for _, known := range extensions {
		if slices.Contains(known, strings.ToLower(path.Ext(name))) {
			return name
		}
	}
	if known := extensions[mediaType(header)]; known != nil && !source.IsArchive(name) {
		name += known[0]
	}
	return name
}
