package document

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"path"
	"strconv"
	"strings"
)

// Limits on DOCX and XLSX files, which are archives of XML.
const (
	// MaxExpansion is how many times its own size a file may unpack to, if that
	// is more than MaxTextBytes.
	MaxExpansion = 300
	// MaxPartBytes bounds a part that is held in memory: any but a sheet.
	MaxPartBytes = 512 << 20
	MaxXMLDepth  = 256
)

const (
	zipMagic      = "PK\x03\x04"
	compoundMagic = "\xD0\xCF\x11\xE0"
)

// office is an open DOCX or XLSX file.
type office struct {
	ctx           context.Context
	parts         map[string]*zip.File // by name in lower case
	main          string
	budget, spent int64
}

func openOffice(f *file) (*office, error) {
	data, err := f.binary()
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte(compoundMagic)) {
		return nil, errors.New("encrypted, or in the format of Office 2003; save it as .docx or .xlsx with no password")
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked to disk
		return nil, fmt.Errorf("damaged, or not an Office file: %w", err)
	}
	o := &office{ctx: f.ctx, parts: map[string]*zip.File{}}
	o.budget = min(max(MaxTextBytes, MaxExpansion*int64(len(data))), MaxRecordsBytes)
	for _, part := range archive.File {
		o.parts[strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(part.Name, `\`, "/"), "/"))] = part
	}
	root, err := o.relations("")
	if o.main = root.ofKind("officeDocument"); err == nil && o.main == "" {
		err = errors.New("a zip archive, but not an Office file")
	}
	return o, err
}

// spend counts bytes that the file unpacks to.
func (o *office) spend(n int64) error {
	if o.spent += n; o.spent > o.budget {
		return fmt.Errorf("it unpacks to more than %d MiB, the limit for a file of its size", o.budget>>20)
	}
	return nil
}

// open trusts a part's stated size, since package zip reads no further.
func (o *office) open(name string, limit uint64) (io.Reader, error) {
	part := o.parts[name]
	if part == nil {
		return nil, fmt.Errorf("damaged: it lacks the part %q", name)
	}
	if part.UncompressedSize64 > limit {
		return nil, fmt.Errorf("part %q is %w", name, tooLarge(int64(limit)))
	}
	if err := o.spend(int64(part.UncompressedSize64)); err != nil {
		return nil, err
	}
	r, err := part.Open() // of memory, so there is nothing to close
	return &watchedReader{ctx: o.ctx, r: r}, err
}

// parse hands a part to visit. A part with no name is taken to be empty.
func (o *office) parse(name string, limit uint64, visit func(*xmlReader) error) error {
	if name == "" {
		return nil
	}
	r, err := o.open(name, limit)
	if err != nil {
		return err
	}
	x := &xmlReader{token: &limitedReader{r: r, limit: MaxRecordBytes}}
	x.decoder = xml.NewDecoder(x.token)
	if err := visit(x); err != nil {
		return err
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](x.err); ok { // its message may quote a cell
		return fmt.Errorf("damaged: part %q is not valid XML at line %d", name, syntax.Line)
	}
	if x.err != nil {
		return fmt.Errorf("part %q: %w", name, x.err)
	}
	return nil
}

// each hands visit every element of a part that it does not itself read.
func (o *office) each(name string, visit func(*xmlReader, element)) error {
	return o.parse(name, MaxPartBytes, func(x *xmlReader) error {
		for e := range x.elements() {
			visit(x, e)
		}
		return nil
	})
}

// relations are the parts that a part refers to. Those outside the file are left out.
type relations struct {
	parts, kinds map[string]string // by id
	first        map[string]string // parts by kind
}

func (r relations) ofKind(kind string) string { return r.first[kind] }

func (o *office) relations(name string) (relations, error) {
	dir, base := path.Split(name)
	r := relations{map[string]string{}, map[string]string{}, map[string]string{}}
	list := dir + "_rels/" + base + ".rels"
	if o.parts[list] == nil {
		return r, nil
	}
	return r, o.each(list, func(_ *xmlReader, e element) {
		if e.name() != "Relationship" || e.attr("TargetMode") == "External" {
			return
		}
		target, kind := strings.ToLower(e.attr("Target")), path.Base(e.attr("Type"))
		if !strings.HasPrefix(target, "/") {
			target = path.Join("/", dir, target)
		}
		if unescaped, err := url.PathUnescape(target); err == nil && o.parts[target[1:]] == nil {
			target = unescaped
		}
		r.parts[e.attr("Id")], r.kinds[e.attr("Id")] = target[1:], kind
		if r.first[kind] == "" && o.parts[target[1:]] != nil {
			r.first[kind] = target[1:]
		}
	})
}

// xmlReader streams XML, whatever its namespaces. It expands no entities but the
// standard ones. After an error it yields nothing more.
type xmlReader struct {
	decoder *xml.Decoder
	token   *limitedReader // counts from the start of a token
	depth   int
	err     error
}

type element xml.StartElement

func (e element) name() string { return e.Name.Local }

func (e element) attr(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e element) number(name string) int {
	n, _ := strconv.Atoi(e.attr(name))
	return n
}

func (e element) is(name string) bool { return e.attr(name) == "1" || e.attr(name) == "true" }

// next returns a token, or nil once the element at a depth has ended.
func (x *xmlReader) next(depth int) xml.Token {
	if x.err != nil || x.depth < depth {
		return nil
	}
	x.token.read = 0
	token, err := x.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		if x.depth++; x.depth > MaxXMLDepth {
			x.err = fmt.Errorf("nested deeper than the limit of %d", MaxXMLDepth)
		}
	case xml.EndElement:
		x.depth--
	case nil:
		if !errors.Is(err, io.EOF) {
			x.err = err
		} else if x.depth > 0 {
			x.err = io.ErrUnexpectedEOF
		}
	}
	return token
}

// elements yields the elements inside the current one. It descends into each,
// unless the loop's body reads it to its end.
func (x *xmlReader) elements() iter.Seq[element] {
	return func(yield func(element) bool) {
		depth := x.depth
		for token := x.next(depth); token != nil; token = x.next(depth) {
			if start, ok := token.(xml.StartElement); ok && !yield(element(start)) {
				return
			}
		}
	}
}

func (x *xmlReader) skip() {
	for depth := x.depth; x.next(depth) != nil; {
	}
}

// text reads the current element to its end.
func (x *xmlReader) text() string {
	var b strings.Builder
	depth := x.depth
	for token := x.next(depth); token != nil; token = x.next(depth) {
		if data, ok := token.(xml.CharData); ok {
			if b.Write(data); b.Len() > MaxRecordBytes {
				x.err = tooLarge(MaxRecordBytes)
			}
		}
	}
	return b.String()
}
