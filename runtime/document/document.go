// Package document reads files as documents, and cuts them into passages.
package document

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on input, as UTF-8 and after gzip is undone.
const (
	MaxTextBytes     = 64 << 20
	MaxMarkdownBytes = 16 << 20
	MaxRecordBytes   = 16 << 20
	MaxRecordsBytes  = 4 << 30
	MaxIDBytes       = 1024
)

// ErrUnsupported is returned for a file whose name shows no known format.
var ErrUnsupported = errors.New("unsupported file type; .txt, .md and .jsonl are read, gzipped or not")

// ErrNoText is wrapped by the PartError of a page that has no text.
var ErrNoText = errors.New("no text; if it is a scan, run OCR on it first")

// PartError reports a line, row, page or sheet that was left out. The rest of
// its file is read.
type PartError struct {
	Sheet string
	Place
	Err error
}

func (e *PartError) Error() string {
	var where []string
	if e.Sheet != "" {
		where = append(where, fmt.Sprintf("sheet %q", e.Sheet))
	}
	for i, n := range []int{e.Page, e.Line, e.Row} {
		if n > 0 {
			where = append(where, fmt.Sprintf("%s %d", []string{"page", "line", "row"}[i], n))
		}
	}
	return fmt.Sprintf("%s: %v", strings.Join(where, ", "), e.Err)
}

func (e *PartError) Unwrap() error { return e.Err }

// A format yields the passages of each document in a stream of UTF-8.
type format func(source string, r io.Reader, yield func([]Passage, error) bool)

var formats = map[string]format{
	".txt":      wholeFile(MaxTextBytes, parseText),
	".text":     wholeFile(MaxTextBytes, parseText),
	".md":       wholeFile(MaxMarkdownBytes, parseMarkdown),
	".markdown": wholeFile(MaxMarkdownBytes, parseMarkdown),
	".jsonl":    readRecords,
	".ndjson":   readRecords,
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

// Read yields the passages of each document in a file, whose format it takes
// from the source's name. It goes on after a *PartError. Any other error is the
// last, and means that the file as a whole is unreadable.
func Read(ctx context.Context, source string, r io.Reader, opts Options) iter.Seq2[Document, error] {
	return func(each func(Document, error) bool) {
		yield := func(p []Passage, err error) bool { return each(Document{Passages: p}, err) }
		_, extension, gzipped := splitName(source)
		read := formats[extension]
		if read == nil {
			yield(nil, ErrUnsupported)
			return
		}
		if gzipped {
			unzipped, err := gzip.NewReader(r)
			if err != nil {
				yield(nil, fmt.Errorf("not a gzip file: %w", err))
				return
			}
			r = unzipped
		}
		read(source, transform.NewReader(r, unicode.BOMOverride(transform.Nop)), yield)
	}
}

// outline is a document before it is cut.
type outline struct {
	title    string
	sections []section
}

// section is the text under one heading. Blank lines part its paragraphs.
type section struct{ heading, text string }

// wholeFile makes the format of files that hold one document.
func wholeFile(limit int64, parse func(text string) (outline, error)) format {
	read := func(source string, r io.Reader) ([]Passage, error) {
		data, err := io.ReadAll(io.LimitReader(r, limit+1))
		if err != nil {
			return nil, err
		}
		if int64(len(data)) > limit {
			return nil, tooLarge(limit)
		}
		if err := checkText(data); err != nil {
			return nil, err
		}
		doc, err := parse(newlines.Replace(string(data)))
		if err != nil {
			return nil, err
		}
		if doc.title == "" {
			stem, _, _ := splitName(source)
			doc.title = strings.NewReplacer("_", " ", "-", " ").Replace(stem)
		}
		return doc.passages(source, source), nil
	}
	return func(source string, r io.Reader, yield func([]Passage, error) bool) {
		if passages, err := read(source, r); err != nil || len(passages) > 0 {
			yield(passages, err)
		}
	}
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func tooLarge(limit int64) error {
	return fmt.Errorf("longer than the limit of %d MiB; split it", limit>>20)
}

func checkText(data []byte) error {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return errors.New("not UTF-8 text; save it as UTF-8, or as UTF-16 with a byte-order mark")
	}
	return nil
}

// passages cuts the document. A passage's id is the document's name and a hash
// of its content, so that it does not depend on its place.
func (doc outline) passages(source, name string) []Passage {
	var passages []Passage
	title := label(doc.title)
	for _, s := range doc.sections {
		for _, text := range cut(s.text) {
			p := Passage{Source: source, Document: name, Title: title, Heading: label(s.heading), Text: text}
			p.ID = name + "#" + shortHash(p.Content())
			passages = append(passages, p)
		}
	}
	return passages
}

func shortHash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:6])
}

// maxLabelBytes keeps a title or heading from crowding out a passage's text.
const maxLabelBytes = 160

// label puts a title or heading on one short line.
func label(s string) string {
	if len(s) > 8*maxLabelBytes {
		s = strings.ToValidUTF8(s[:8*maxLabelBytes], "")
	}
	s = strings.Join(strings.FieldsFunc(s, isBlank), " ")
	if len(s) > maxLabelBytes {
		s = strings.ToValidUTF8(s[:maxLabelBytes-len("…")], "") + "…"
	}
	return s
}
