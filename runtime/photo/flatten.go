package photo

import (
	"image"
	"image/draw"
	"runtime"
	"sync"
)

// flatten lays img, which lies within canvas, over white.
func flatten(img image.Image, canvas image.Rectangle, l *levels) raster {
	out, bounds := newRaster(canvas.Dx(), canvas.Dy()), img.Bounds()
	if bounds != canvas {
		for i := range out.pix {
			out.pix[i] = 0xFF
		}
	}
	if bounds.Empty() {
		return out
	}
	inBands(bounds.Dy(), bounds.Dx(), func(from, to int) {
		read := rowReader(img, l)
		for y := bounds.Min.Y + from; y < bounds.Min.Y+to; y++ {
			read(out.row(y)[3*bounds.Min.X:3*bounds.Max.X], y)
		}
	})
	return out
}

// rowReader returns a function, for one goroutine, that writes row y of img as RGB.
func rowReader(img image.Image, l *levels) func(rgb []uint8, y int) {
	bounds := img.Bounds()
	switch img := img.(type) {
	case *image.YCbCr:
		return newYCbCrReader(img, l).read
	case *image.NYCbCrA:
		opaque := newYCbCrReader(&img.YCbCr, l)
		return func(rgb []uint8, y int) {
			opaque.read(rgb, y)
			alpha := img.A[img.AOffset(bounds.Min.X, y):]
			for i, level := range rgb {
				rgb[i] = overWhite(level, alpha[i/3])
			}
		}
	case *image.NRGBA:
		return func(rgb []uint8, y int) {
			row := img.Pix[img.PixOffset(bounds.Min.X, y):]
			for x := range bounds.Dx() {
				p := row[4*x : 4*x+4]
				rgb[3*x], rgb[3*x+1], rgb[3*x+2] = overWhite(p[0], p[3]), overWhite(p[1], p[3]), overWhite(p[2], p[3])
			}
		}
	}
	line := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	return func(rgb []uint8, y int) {
		draw.Draw(line, line.Rect, img, image.Pt(bounds.Min.X, y), draw.Src)
		for x := range bounds.Dx() {
			p := line.Pix[4*x : 4*x+4] // already multiplied by alpha
			white := 0xFF - p[3]
			rgb[3*x], rgb[3*x+1], rgb[3*x+2] = p[0]+white, p[1]+white, p[2]+white
		}
	}
}

func overWhite(level, alpha uint8) uint8 {
	return uint8((uint32(level)*uint32(alpha) + 0xFF*uint32(0xFF-alpha) + 0x7F) / 0xFF)
}

// inBands calls work on ranges that cover the rows, in parallel if the picture is large.
func inBands(rows, width int, work func(from, to int)) {
	const minBandPixels = 1 << 18
	bands := max(1, min(runtime.GOMAXPROCS(0), rows, rows*width/minBandPixels))
	var wg sync.WaitGroup
	for i := 1; i < bands; i++ {
		wg.Go(func() { work(i*rows/bands, (i+1)*rows/bands) })
	}
	work(0, rows/bands)
	wg.Wait()
}
