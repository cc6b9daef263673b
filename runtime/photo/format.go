package photo

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/png"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/kovidgoyal/imaging/jpeg"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"
)

// Formats names what Decode reads, for a message.
const Formats = "JPEG, PNG, WebP, GIF, TIFF or BMP"

// HasExtension reports whether a file is named as one of the Formats.
func HasExtension(file string) bool {
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".webp", ".gif", ".tif", ".tiff", ".bmp"}, strings.ToLower(path.Ext(file)))
}

// format is a kind of file. The image package's registry is not used, because
// any import could add to it.
type format struct {
	name   string
	config func([]byte) (image.Config, error)
	decode func([]byte) (image.Image, error)
	// exif returns the file's TIFF block, or nil.
	exif   func([]byte) []byte
	levels *levels // of its YCbCr pixels
}

var (
	// This JPEG decoder is the standard one, with the rarer chroma layouts added.
	jpegFormat = format{"JPEG", fromBytes(jpeg.DecodeConfig), decodeJPEG, jpegExif, &fullRange}
	pngFormat  = format{"PNG", fromBytes(png.DecodeConfig), fromBytes(png.Decode), pngExif, nil}
	webpFormat = format{"WebP", fromBytes(webp.DecodeConfig), decodeWebP, webpExif, &videoRange}
	gifFormat  = format{"GIF", fromBytes(gif.DecodeConfig), fromBytes(gif.Decode), noExif, nil}
	tiffFormat = format{"TIFF", tiffConfig, decodeTIFF, func(data []byte) []byte { return data }, nil}
	bmpFormat  = format{"BMP", fromBytes(bmp.DecodeConfig), fromBytes(bmp.Decode), noExif, nil}
)

func noExif([]byte) []byte { return nil }

func fromBytes[T any](decode func(io.Reader) (T, error)) func([]byte) (T, error) {
	return func(data []byte) (T, error) { return decode(bytes.NewReader(data)) }
}

const (
	convert     = "convert it to JPEG or PNG"
	convertHEIC = "convert it with `heif-convert photo.heic photo.jpg` (libheif), or on macOS `sips -s format jpeg photo.heic --out photo.jpg`. " +
		"An iPhone takes JPEGs with Settings > Camera > Formats > Most Compatible"
)

// otherFormats are those that people try, so that the error can name them.
var otherFormats = []struct {
	offset              int
	magic, name, advice string
}{
	{4, "ftypavi", "an AVIF image", convert},
	{4, "ftyphei", "a HEIC image", convertHEIC},
	{4, "ftyphev", "a HEIC sequence", convertHEIC},
	{4, "ftypmif1", "a HEIC or HEIF image", convertHEIC},
	{4, "ftypmsf1", "a HEIC or HEIF sequence", convertHEIC},
	{4, "ftyp", "a video or a raw image", convert},
	{0, "II+\x00", "a BigTIFF image", convert},
	{0, "MM\x00+", "a BigTIFF image", convert},
	{0, "%PDF", "a PDF document", convert},
	{0, "<svg", "an SVG drawing", convert},
}

func sniff(data []byte) (*format, error) {
	has := func(offset int, magic string) bool {
		return len(data) >= offset && bytes.HasPrefix(data[offset:], []byte(magic))
	}
	switch {
	case len(data) == 0:
		return nil, fmt.Errorf("%w: the file is empty", ErrFormat)
	case has(0, "\xff\xd8\xff"):
		return &jpegFormat, nil
	case has(0, pngSignature):
		return &pngFormat, nil
	case has(0, "RIFF") && has(8, "WEBP"):
		return &webpFormat, nil
	case has(0, "GIF87a"), has(0, "GIF89a"):
		return &gifFormat, nil
	case has(0, "II*\x00"), has(0, "MM\x00*"):
		return &tiffFormat, nil
	case has(0, "BM") && has(15, "\x00\x00\x00"): // text may start with BM too
		return &bmpFormat, nil
	}
	for _, other := range otherFormats {
		if has(other.offset, other.magic) {
			return nil, fmt.Errorf("%w: the file is %s; %s", ErrFormat, other.name, other.advice)
		}
	}
	return nil, fmt.Errorf("%w: the file is not a %s image", ErrFormat, Formats)
}

// damaged explains a decoder's error.
func (f *format) damaged(err error) error {
	if errors.Is(err, ErrTooLarge) {
		return err
	}
	if _, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		return fmt.Errorf("%w: %w; save it again as an ordinary JPEG", ErrFormat, err)
	}
	if _, ok := errors.AsType[tiff.UnsupportedError](err); ok || errors.Is(err, bmp.ErrUnsupported) {
		return fmt.Errorf("%w: %w; %s", ErrFormat, err, convert)
	}
	return fmt.Errorf("%w: the %s file is cut short or damaged: %w", ErrFormat, f.name, err)
}
