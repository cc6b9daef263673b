// Package photo decodes JPEG, PNG, WebP, GIF, TIFF and BMP files and resizes them
// for an image encoder. It gives the pixels that Pillow gives, to within a level or
// so, because that is what the models were trained on. Like Pillow, it ignores
// colour profiles.
//
// A Photo is immutable and safe for concurrent use.
package photo

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
)

// Limits on a photo. They admit a phone's 64-megapixel mode.
const (
	MaxBytes  = 64 << 20
	MaxPixels = 70_000_000
	// MaxSide is the most pixels of width or of height, as in JPEG.
	MaxSide = 65535
)

var (
	// ErrFormat marks a file that is damaged, or no image of a supported kind.
	ErrFormat = errors.New("unreadable photo")
	// ErrTooLarge marks a photo that is past one of the limits.
	ErrTooLarge = errors.New("photo too large")
)

var errTooManyBytes = fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, MaxBytes>>20)

// Photo is an opaque RGB picture.
type Photo struct {
	// stored is as the file has it. Turning it waits until it has been made small.
	stored      raster
	orientation orientation
}

// raster holds rows of pixels, three bytes each.
type raster struct {
	width, height int
	pix           []uint8
}

func newRaster(width, height int) raster {
	return raster{width, height, make([]uint8, 3*width*height)}
}

func (r raster) row(y int) []uint8 { return r.pix[3*r.width*y : 3*r.width*(y+1)] }

// ReadFile returns a file's bytes, and refuses one past MaxBytes without reading it all.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the photo: %w", err)
	}
	defer f.Close()
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		if info.Size() > MaxBytes {
			return nil, fmt.Errorf("%s: %w", path, errTooManyBytes)
		}
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	// A pipe tells its size only by being read.
	if _, err := data.ReadFrom(io.LimitReader(f, MaxBytes+1)); err != nil {
		return nil, fmt.Errorf("reading the photo: %w", err)
	}
	if data.Len() > MaxBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooManyBytes)
	}
	return data.Bytes(), nil
}

// Load is ReadFile and Check.
func Load(path string) ([]byte, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := Check(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// Check refuses what Decode would refuse from the file's header: another
// format, or a size past the limits. It decodes no pixel.
func Check(data []byte) error {
	_, _, err := inspect(data)
	return err
}

// Decode reads a photo, upright by its EXIF orientation and with what is
// transparent laid over white. Of several frames or pages it reads the first. The
// limits are checked first. A camera's JPEG may come out at a quarter of its
// width and height, which is still far more than an encoder takes. An error wraps ErrFormat or ErrTooLarge.
func Decode(data []byte) (*Photo, error) {
	f, canvas, err := inspect(data)
	if err != nil {
		return nil, err
	}
	var img image.Image
	if f == &jpegFormat && min(canvas.Dx(), canvas.Dy()) >= quarterFrom {
		img = quarterJPEG(data)
	}
	if img != nil {
		canvas = img.Bounds()
	} else if img, err = f.decode(data); err != nil {
		return nil, f.damaged(err)
	}
	if !img.Bounds().In(canvas) {
		return nil, f.damaged(errors.New("its frame lies outside its canvas"))
	}
	return &Photo{flatten(img, canvas, f.levels), readOrientation(f.exif(data))}, nil
}

func inspect(data []byte) (*format, image.Rectangle, error) {
	var none image.Rectangle
	if len(data) > MaxBytes {
		return nil, none, errTooManyBytes
	}
	f, err := sniff(data)
	if err != nil {
		return nil, none, err
	}
	config, err := f.config(data)
	if err != nil {
		return nil, none, f.damaged(err)
	}
	switch w, h := config.Width, config.Height; {
	case w < 1 || h < 1:
		return nil, none, f.damaged(errors.New("it has no pixels"))
	case w > MaxSide || h > MaxSide || int64(w)*int64(h) > MaxPixels:
		return nil, none, fmt.Errorf("%w: it has %d x %d pixels; the limit is %d megapixels, and %d on a side",
			ErrTooLarge, w, h, MaxPixels/1_000_000, MaxSide)
	}
	return f, image.Rect(0, 0, config.Width, config.Height), nil
}

// Size returns the width and height of the upright photo, as it was decoded.
func (p *Photo) Size() (width, height int) {
	if p.orientation.transposed {
		return p.stored.height, p.stored.width
	}
	return p.stored.width, p.stored.height
}

// Tensor returns the photo stretched to size x size by Pillow's bicubic filter,
// as planes of red, green and blue that hold (level/255 - mean) / std.
func (p *Photo) Tensor(size int, mean, std [3]float32) []float32 {
	small := p.Stretched(size)
	tensor := make([]float32, 3*size*size)
	for y := range size {
		for x := range size {
			for c, level := range small.at(x, y) {
				tensor[(c*size+y)*size+x] = (float32(level)/255 - mean[c]) / std[c]
			}
		}
	}
	return tensor
}
