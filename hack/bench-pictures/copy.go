package main

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// alteredCopy crops, turns and recolours a photo, all three at once.
func alteredCopy(file []byte, r *rand.Rand) ([]byte, error) {
	img, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	between := func(low, high float64) float64 { return low + r.Float64()*(high-low) }

	whole := img.Bounds().Size()
	size := image.Pt(int(float64(whole.X)*between(0.7, 0.9)), int(float64(whole.Y)*between(0.7, 0.9)))
	crop := image.Rectangle{Max: size}.Add(image.Pt(r.IntN(whole.X-size.X+1), r.IntN(whole.Y-size.Y+1)))
	degrees := between(-20, 20)
	if r.IntN(3) == 0 {
		degrees = 90 * float64(1+r.IntN(3))
	}
	turned := turn(img, crop, degrees, color.Gray{uint8(127 * r.IntN(3))})
	recolour(turned, between(-40, 40), between(0.4, 1.4), between(-30, 30))

	var altered bytes.Buffer
	err = jpeg.Encode(&altered, turned, &jpeg.Options{Quality: 80})
	return altered.Bytes(), err
}

// turn draws a part of img, turned, on a background that just holds it.
func turn(img image.Image, part image.Rectangle, degrees float64, background color.Color) *image.RGBA {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	w, h := float64(part.Dx()), float64(part.Dy())
	width, height := math.Round(math.Abs(w*cos)+math.Abs(h*sin)), math.Round(math.Abs(w*sin)+math.Abs(h*cos))
	out := image.NewRGBA(image.Rect(0, 0, int(width), int(height)))
	draw.Draw(out, out.Rect, image.NewUniform(background), image.Point{}, draw.Src)
	x, y := float64(part.Min.X)+w/2, float64(part.Min.Y)+h/2
	draw.BiLinear.Transform(out, f64.Aff3{cos, -sin, width/2 - x*cos + y*sin, sin, cos, height/2 - x*sin - y*cos}, img, part, draw.Over, nil)
	return out
}

// recolour shifts the hue by degrees, scales the saturation and adds to the brightness.
func recolour(img *image.RGBA, hue, saturation, brightness float64) {
	level := func(v float64) uint8 { return uint8(max(0, min(255, math.Round(v)))) }
	shift := cmplx.Rect(saturation, hue*math.Pi/180)
	for p := img.Pix; len(p) > 0; p = p[4:] {
		y, cb, cr := color.RGBToYCbCr(p[0], p[1], p[2])
		chroma := complex(float64(cb)-128, float64(cr)-128) * shift
		p[0], p[1], p[2] = color.YCbCrToRGB(level(float64(y)+brightness), level(real(chroma)+128), level(imag(chroma)+128))
	}
}
