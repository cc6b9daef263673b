package photo

import (
	"bytes"
	"image"
	"image/jpeg"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// offMeans is how far a quartered file is from the means of the general decoder's
// planes. It leaves out those with a clipped level, since it clips later.
func offMeans(t require.TestingT, data []byte) (worst float64) {
	decoded, err := decodeJPEG(data)
	require.NoError(t, err)
	whole := decoded.(*image.YCbCr)
	small, ok := quarterJPEG(data).(*image.YCbCr)
	require.True(t, ok)
	require.Equal(t, whole.SubsampleRatio, small.SubsampleRatio)
	require.InDelta(t, float64(whole.Rect.Dx())/4, small.Rect.Dx(), 0.75)
	require.InDelta(t, float64(whole.Rect.Dy())/4, small.Rect.Dy(), 0.75)
	compare := func(got []uint8, stride int, want []uint8) {
		for i, level := range got {
			var square []uint8
			for y := range 4 {
				square = append(square, want[(i/stride*4+y)*4*stride+i%stride*4:][:4]...)
			}
			if slices.Min(square) > 0 && slices.Max(square) < 255 {
				mean := 0.0
				for _, level := range square {
					mean += float64(level) / 16
				}
				worst = max(worst, math.Abs(mean-float64(level)))
			}
		}
	}
	compare(small.Y, small.YStride, whole.Y)
	compare(small.Cb, small.CStride, whole.Cb)
	compare(small.Cr, small.CStride, whole.Cr)
	return worst
}

func TestAQuarterIsTheMeanOfTheWhole(t *testing.T) {
	for _, name := range []string{"chroma420.jpg", "chroma422.jpg", "chroma444.jpg", "restarts.jpg", "two-pictures.jpg"} {
		assert.Less(t, offMeans(t, fixture(t, name)), 1.5, name)
	}
	rapid.Check(t, func(t *rapid.T) {
		img := image.NewRGBA(image.Rect(0, 0, rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 40).Draw(t, "height")))
		pattern := rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(t, "pattern")
		copy(img.Pix, bytes.Repeat(pattern, len(img.Pix)/len(pattern)+1))
		var file bytes.Buffer
		require.NoError(t, jpeg.Encode(&file, img, &jpeg.Options{Quality: rapid.IntRange(1, 100).Draw(t, "quality")}))
		require.Less(t, offMeans(t, file.Bytes()), 1.5)
	})
}

func TestOtherJPEGsAreLeftToTheGeneralDecoder(t *testing.T) {
	for _, name := range []string{"progressive.jpg", "grey.jpg", "cmyk.jpg", "rgb.jpg"} {
		assert.Nil(t, quarterJPEG(fixture(t, name)), name)
	}
	data := fixture(t, "restarts.jpg")
	for n := range len(data) {
		require.Nil(t, quarterJPEG(data[:n]), "cut to %d bytes", n)
	}
	assert.Nil(t, quarterJPEG(bytes.Replace(data, []byte{0xFF, markerRestart}, []byte{0xFF, markerRestart + 1}, 1)), "an interval is missing")
	assert.Nil(t, quarterJPEG(slices.Delete(data, len(data)-20, len(data)-2)), "the scan ends early")
}

// The photo is repeated at its own scale: no camera's file has more detail.
func TestACamerasPhotoLooksAlikeAtAQuarter(t *testing.T) {
	tile := decode(t, read(t, "../../examples/zoo/photos/raccoon.jpg")).stored
	img := image.NewRGBA(image.Rect(0, 0, 3072, quarterFrom))
	for i := range len(img.Pix) / 4 {
		x, y := i%img.Rect.Dx(), i/img.Rect.Dx()
		copy(img.Pix[4*i:], tile.row(y % (tile.height - 3))[3*(x%(tile.width-3)):][:3])
	}
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, img, &jpeg.Options{Quality: 90}))
	whole, err := decodeJPEG(file.Bytes())
	require.NoError(t, err)
	small := decode(t, file.Bytes())
	assert.Equal(t, img.Rect.Max.Div(4), image.Pt(small.Size()))
	mean, worst := difference(inLevels(small, 384), inLevels(&Photo{stored: flatten(whole, img.Rect, &fullRange)}, 384))
	t.Logf("mean %.2f, worst %.0f levels", mean, worst)
	assert.Less(t, mean, 2.0)

	_, err = Decode(file.Bytes()[:file.Len()/2])
	assert.ErrorContains(t, err, "cut short")
}

func FuzzQuarterJPEG(f *testing.F) {
	for _, path := range glob(f, "testdata/photos/*.jpg") {
		f.Add(read(f, path))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, canvas, err := inspect(data)
		if err != nil || canvas.Dx()*canvas.Dy() > 1<<20 {
			t.Skip("refused, or too slow to fuzz")
		}
		if img := quarterJPEG(data); img != nil {
			require.True(t, img.Bounds().In(canvas))
			flatten(img, img.Bounds(), &fullRange)
		}
	})
}
