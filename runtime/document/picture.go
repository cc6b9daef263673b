package document

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"unirvqa.io/unirvqa/runtime/photo"
)

// Limits on the pictures that are embedded in one file.
const (
	MaxPictures      = 10_000
	MaxPictureBytes  = 32 << 20
	MaxPicturesBytes = 256 << 20
)

// Anything narrower is an icon or a rule.
const (
	minPicturePixels = 48
	minPicturePoints = 28
)

func isOrnament(width, height, least float64) bool {
	return min(width, height) < least || max(width, height) > 10*min(width, height)
}

// album counts a file's embedded pictures.
type album struct {
	count, bytes int
	closed       bool
}

// admit says whether an embedded picture may be kept, and reports it if not.
func (o *outline) admit(data []byte) bool {
	a := &o.album
	switch err := photo.Check(data); {
	case a.closed:
	case err != nil:
		o.leaveOut(fmt.Errorf("a picture is left out: %w", err))
	case len(data) > MaxPictureBytes:
		o.leaveOut(errLargePicture)
	case a.count == MaxPictures || a.bytes+len(data) > MaxPicturesBytes:
		a.closed = true
		o.leaveOut(fmt.Errorf("pictures from here on are left out: a file may hold %d, of %d MiB in all", MaxPictures, MaxPicturesBytes>>20))
	default:
		a.count, a.bytes = a.count+1, a.bytes+len(data)
		return true
	}
	return false
}

var errLargePicture = fmt.Errorf("a picture is left out: it is larger than the limit of %d MiB", MaxPictureBytes>>20)

// linkedPicture is the picture at a URL of Markdown or HTML. It is empty for a
// drawing in SVG, and for an icon or placeholder that the URL itself holds.
func (o *outline) linkedPicture(link, caption string) Picture {
	link = strings.TrimSpace(link)
	if isDataURI(link) {
		if len(link) < 400 || strings.Contains(link[:20], "svg") {
			return Picture{}
		}
		data, err := decodeDataURI(link)
		if err != nil {
			o.leaveOut(err)
		}
		if err != nil || !o.admit(data) {
			return Picture{}
		}
		return Picture{Data: data, Caption: caption}
	}
	u, err := url.Parse(link)
	switch {
	case err != nil: // a file's name with a bare "%", say
	case strings.EqualFold(path.Ext(u.Path), ".svg"):
		return Picture{}
	case u.Scheme == "" && u.Host == "":
		link = u.Path
	}
	return Picture{Ref: link, Caption: caption}
}

func isDataURI(s string) bool { return len(s) > 11 && strings.EqualFold(s[:11], "data:image/") }

func decodeDataURI(uri string) ([]byte, error) {
	_, encoded, _ := strings.Cut(uri, ";base64,")
	if unescaped, err := url.PathUnescape(encoded); err == nil {
		encoded = unescaped
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(encoded), ""), "="))
	if err != nil || len(data) == 0 {
		return nil, errors.New("a picture is left out: its data: URI is not valid base64")
	}
	return data, nil
}

// pictureEnd finds the end of a picture's name. It knows some kinds that are
// not decoded, so that they are reported and do not pass for text.
var pictureEnd = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\.(?:jpe?g|png|webp|gif|bmp|tiff?|heic|avif)(?:\?[^\s;|]*[^\s;|,])?([\s,;|]+|$)`)
})

// pictureNames splits a cell into names that end as pictures' do, and which may
// hold spaces and commas. It returns what is left over too.
func pictureNames(cell string) (names []string, rest string) {
	for cell != "" {
		at := pictureEnd().FindStringSubmatchIndex(cell)
		if at == nil {
			break
		}
		names, cell = append(names, cell[:at[2]]), cell[at[1]:]
	}
	return names, cell
}

// isPictureList says whether a cell is nothing but the names of pictures.
func isPictureList(cell string) bool {
	if isDataURI(cell) {
		return true
	}
	// Most cells are turned away before the costly search.
	end := strings.TrimRight(cell, ",;| ")
	if dot := len(end) - strings.LastIndexByte(end, '.'); dot > len(end) || dot != 4 && dot != 5 && !strings.Contains(end, "://") {
		return false
	}
	names, rest := pictureNames(cell)
	for _, name := range names {
		if strings.Count(name, " ") > 8 || strings.Contains(name, "\n") {
			return false
		}
	}
	return rest == ""
}

// cellPictures returns the pictures of a cell that is known to list some.
func cellPictures(cell string) (pictures []Picture, err error) {
	if isDataURI(cell) {
		for uri := range strings.SplitSeq(cell, ", ") {
			data, err := decodeDataURI(uri)
			if err != nil {
				return nil, err
			}
			pictures = append(pictures, Picture{Data: data})
		}
		return pictures, nil
	}
	names, rest := pictureNames(cell)
	for _, name := range append(names, strings.Split(rest, ", ")...) {
		for ref := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '\n' || r == ';' || r == '|' }) {
			if ref = trim(ref); ref != "" && ref != "-" {
				pictures = append(pictures, Picture{Ref: ref})
			}
		}
	}
	return pictures, nil
}
