package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// watchedReader ends with its context, and keeps its failure, which a parser
// may take for damage or for the end.
type watchedReader struct {
	ctx context.Context
	r   io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (n int, err error) {
	if err = w.ctx.Err(); err == nil {
		n, err = w.r.Read(p)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare value is the end; a failure may wrap it
		w.err = err
	}
	return n, err
}

// limitedReader fails once more than its limit is read.
type limitedReader struct {
	r           io.Reader
	limit, read int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	if l.read > l.limit {
		return 0, tooLarge(l.limit)
	}
	n, err := l.r.Read(p)
	if l.read += int64(n); l.read > l.limit {
		err = tooLarge(l.limit)
	}
	return n, err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("longer than the limit of %d MiB; split it", limit>>20)
}

// lineFeeds turns CR and CRLF into LF.
type lineFeeds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	for {
		n, err := l.r.Read(p)
		if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
			return n, err
		}
		out := p[:0]
		for _, c := range p[:n] {
			switch {
			case c == '\r':
				out = append(out, '\n')
			case c != '\n' || !l.afterCR:
				out = append(out, c)
			}
			l.afterCR = c == '\r'
		}
		if len(out) > 0 || n == 0 || err != nil {
			return len(out), err
		}
	}
}

// text is the file as a stream with no byte-order mark and with LF for line
// ends. It is still to be checked to be UTF-8.
func (f *file) text(limit int64) *limitedReader {
	return &limitedReader{r: &lineFeeds{r: transform.NewReader(f.r, unicode.BOMOverride(transform.Nop))}, limit: limit}
}

func (f *file) wholeText(limit int64) (string, error) {
	data, err := io.ReadAll(f.text(limit))
	if err != nil {
		return "", err
	}
	return string(data), checkText(data)
}

// binary reads the whole of a file whose format needs random access.
func (f *file) binary() ([]byte, error) {
	return io.ReadAll(&limitedReader{r: f.r, limit: MaxBinaryBytes})
}

var errNotUTF8 = errors.New("not UTF-8 text; save it as UTF-8, or as UTF-16 with a byte-order mark")

func checkText(data []byte) error {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return errNotUTF8
	}
	return nil
}
