package photo

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/png"
	"io"

	"github.com/kovidgoyal/imaging/jpeg"
	"golang.org/x/image/webp"
)

// format is a kind of file. The image package's registry is not used, because
// any import could add to it.
type format struct {
	name   string
	config func(io.Reader) (image.Config, error)
	decode func([]byte) (image.Image, error)
	// exif returns the file's TIFF block, or nil.
	exif   func([]byte) []byte
	levels *levels // of its YCbCr pixels
}

var (
	// This JPEG decoder is the standard one, with the rarer chroma layouts added.
	jpegFormat = format{"JPEG", jpeg.DecodeConfig, decodeJPEG, jpegExif, &fullRange}
	pngFormat  = format{"PNG", png.DecodeConfig, fromBytes(png.Decode), pngExif, nil}
	webpFormat = format{"WebP", webp.DecodeConfig, decodeWebP, webpExif, &videoRange}
	gifFormat  = format{"GIF", gif.DecodeConfig, fromBytes(gif.Decode), func([]byte) []byte { return nil }, nil}
)

func fromBytes(decode func(io.Reader) (image.Image, error)) func([]byte) (image.Image, error) {
	return func(data []byte) (image.Image, error) { return decode(bytes.NewReader(data)) }
}

// otherFormats are those that people try, so that the error can name them.
var otherFormats = []struct {
	offset      int
	magic, name string
}{
	{4, "ftypavif", "an AVIF image"},
	{4, "ftyphei", "a HEIC image"},
	{4, "ftypmif1", "a HEIF image"},
	{4, "ftyp", "a video or a raw image"},
	{0, "II*\x00", "a TIFF or raw image"},
	{0, "MM\x00*", "a TIFF or raw image"},
	{0, "BM", "a BMP image"},
	{0, "%PDF", "a PDF document"},
	{0, "<svg", "an SVG drawing"},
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
	}
	for _, other := range otherFormats {
		if has(other.offset, other.magic) {
			return nil, fmt.Errorf("%w: the file is %s; convert it to JPEG, PNG, WebP or GIF", ErrFormat, other.name)
		}
	}
	return nil, fmt.Errorf("%w: the file is not a JPEG, PNG, WebP or GIF image", ErrFormat)
}

// damaged explains a decoder's error.
func (f *format) damaged(err error) error {
	if errors.Is(err, ErrTooLarge) {
		return err
	}
	if _, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		return fmt.Errorf("%w: %w; save it again as an ordinary JPEG", ErrFormat, err)
	}
	return fmt.Errorf("%w: the %s file is cut short or damaged: %w", ErrFormat, f.name, err)
}
