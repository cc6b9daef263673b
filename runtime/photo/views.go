package photo

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
)

// Turned returns the photo turned clockwise by a right angle.
func (p *Photo) Turned() *Photo {
	o := p.orientation
	if o.transposed {
		o.flipX = !o.flipX
	} else {
		o.flipY = !o.flipY
	}
	o.transposed = !o.transposed
	return &Photo{p.stored, o}
}

// Stretched returns the photo at size x size, from which Tensor of that size
// takes no more filtering.
func (p *Photo) Stretched(size int) *Photo { return &Photo{p.stored.resize(size, size), p.orientation} }

// Thumbnail returns a JPEG file whose longer side is at most side. It has none
// of the original's metadata.
func (p *Photo) Thumbnail(side int) ([]byte, error) {
	longer := max(p.stored.width, p.stored.height, side)
	small := &Photo{p.stored.resize(max(1, p.stored.width*side/longer), max(1, p.stored.height*side/longer)), p.orientation}
	width, height := small.Size()
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			rgb := small.at(x, y)
			img.SetRGBA(x, y, color.RGBA{rgb[0], rgb[1], rgb[2], 255})
		}
	}
	var file bytes.Buffer
	err := jpeg.Encode(&file, img, nil)
	return file.Bytes(), err
}
