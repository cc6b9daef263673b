// Package document reads files as documents, and cuts them into passages.
//
// Prose (text, Markdown, HTML, PDF and DOCX) is parsed into an outline, which
// is one document. Tables and JSON are streamed as records, each a document.
// A triple is a document of one sentence.
// Nothing is fetched, and no file is opened but the cache of the PDF engine.
package document

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"
)

// Limits on input, after gzip is undone.
const (
	MaxTextBytes       = 64 << 20 // of a text file, and of the text of any other prose
	MaxMarkdownBytes   = 16 << 20
	MaxHTMLBytes       = 32 << 20
	MaxBinaryBytes     = 256 << 20 // of a PDF, DOCX or XLSX file
	MaxRecordBytes     = 16 << 20
	MaxRecordsBytes    = 4 << 30
	MaxNTriplesBytes   = 1 << 30
	MaxConceptNetBytes = 16 << 30
	MaxIDBytes         = 1024
	MaxColumns         = 16384
)

// ErrUnsupported is returned for a file whose name shows no known format.
var ErrUnsupported = errors.New("unsupported file type; .txt, .md, .html, .pdf, .docx, .csv, .tsv, .xlsx, .json, .jsonl and .nt are read, gzipped or not")

// ErrNoText is wrapped by the PartError of a page that has no text, and by the
// error of a file that has pages or pictures and no text.
var ErrNoText = errors.New("no text; if it is a scan, run OCR on it first")

// PartError reports a line, row, page, sheet or picture that was left out. The
// rest of its file is read.
type PartError struct {
	Sheet string
	Place
	Err error
}

func (e *PartError) Error() string {
	if where := e.Where(e.Sheet); where != nil {
		return fmt.Sprintf("%s: %v", strings.Join(where, ", "), e.Err)
	}
	return e.Err.Error()
}

func (e *PartError) Unwrap() error { return e.Err }

// A format emits the documents of a file. Its error makes the file unreadable.
type format func(f *file) error

var formats = map[string]format{
	".txt":      wholeFile(readText),
	".text":     wholeFile(readText),
	".md":       wholeFile(readMarkdown),
	".markdown": wholeFile(readMarkdown),
	".html":     wholeFile(readHTML),
	".htm":      wholeFile(readHTML),
	".xhtml":    wholeFile(readHTML),
	".pdf":      wholeFile(readPDF),
	".docx":     wholeFile(readDOCX),
	".csv":      readCSV,
	".tsv":      readCSV,
	".xlsx":     readXLSX,
	".xlsm":     readXLSX,
	".json":     readJSON,
	".jsonl":    readJSONLines,
	".nt":       readNTriples,
	".ndjson":   readJSONLines,
}

// splitName takes a source's name apart. The extension is in lower case.
func splitName(source string) (stem, extension string, gzipped bool) {
	stem = path.Base(source)
	if gzipped = strings.EqualFold(path.Ext(stem), ".gz"); gzipped {
		stem = stem[:len(stem)-len(".gz")]
	}
	extension = path.Ext(stem)
	return strings.TrimSuffix(stem, extension), strings.ToLower(extension), gzipped
}

// Supported says whether a file of this name can be read.
func Supported(source string) bool {
	_, extension, _ := splitName(source)
	return formats[extension] != nil
}

// IsLockFile knows Office's lock beside an open file, which yields nothing.
func IsLockFile(source string) bool { return strings.HasPrefix(path.Base(source), "~$") }

// Read yields the documents of a file, whose format it takes from the source's
// name. It goes on after a *PartError. Any other error is the last, and means
// that the file as a whole is unreadable, whatever was yielded before. If r
// failed or ctx ended, the last error wraps that cause. Read is safe for
// concurrent use.
func Read(ctx context.Context, source string, r io.Reader, opts Options) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		input := &watchedReader{ctx: ctx, r: r}
		f := &file{ctx: ctx, source: source, r: input, tables: opts.Tables, yield: yield}
		err := f.read()
		switch {
		case errors.Is(err, errStopped):
		case input.err != nil:
			yield(Document{}, input.err)
		case err != nil && ctx.Err() != nil:
			yield(Document{}, ctx.Err())
		case err != nil:
			yield(Document{}, err)
		}
	}
}

// file is one call of Read.
type file struct {
	ctx    context.Context
	source string
	r      io.Reader
	tables []Table
	yield  func(Document, error) bool
}

// errStopped unwinds a format whose reader wants no more.
var errStopped = errors.New("stopped")

func (f *file) read() error {
	_, extension, gzipped := splitName(f.source)
	read := formats[extension]
	if read == nil {
		return ErrUnsupported
	}
	if IsLockFile(f.source) {
		return nil
	}
	if gzipped {
		unzipped, err := gzip.NewReader(f.r)
		if err != nil {
			return fmt.Errorf("not a gzip file: %w", err)
		}
		f.r = unzipped
	}
	return read(f)
}

// emit yields a document or a *PartError.
func (f *file) emit(doc Document, part error) error {
	if !f.yield(doc, part) {
		return errStopped
	}
	return f.ctx.Err()
}

// title is the file's name as words.
func (f *file) title() string {
	stem, _, _ := splitName(f.source)
	return nameSpacing.Replace(stem)
}

var nameSpacing = strings.NewReplacer("_", " ", "-", " ")

// wholeFile makes the format of files that hold one document.
func wholeFile(parse func(*file, *outline) error) format {
	return func(f *file) error {
		var o outline
		if err := parse(f, &o); err != nil {
			return err
		}
		if o.full() {
			return fmt.Errorf("its text is %w", tooLarge(MaxTextBytes))
		}
		for _, part := range o.leftOut {
			if err := f.emit(Document{}, part); err != nil {
				return err
			}
		}
		o.chooseTitle(f.title())
		if doc := o.document(f.source, f.source); len(doc.Passages) > 0 {
			return f.emit(doc, nil)
		}
		return nil
	}
}
