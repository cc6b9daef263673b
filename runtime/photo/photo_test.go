package photo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var reference = flag.String("reference", "testdata", "a folder that hack/reference/photos.py wrote")

func glob(t testing.TB, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func read(t testing.TB, path string) []byte {
	data, err := ReadFile(path)
	require.NoError(t, err)
	return data
}

func fixture(t testing.TB, name string) []byte { return read(t, "testdata/photos/"+name) }

func decode(t testing.TB, data []byte) *Photo {
	p, err := Decode(data)
	require.NoError(t, err)
	return p
}

// inLevels returns the tensor on a scale of 0 to 255.
func inLevels(p *Photo, size int) []float32 {
	return p.Tensor(size, [3]float32{}, [3]float32{1. / 255, 1. / 255, 1. / 255})
}

func difference(a, b []float32) (mean, worst float64) {
	for i := range a {
		d := math.Round(math.Abs(float64(a[i] - b[i])))
		mean, worst = mean+d/float64(len(a)), max(worst, d)
	}
	return mean, worst
}

func TestTensorMatchesPillow(t *testing.T) {
	for _, path := range glob(t, filepath.Join(*reference, "photos", "*")) {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			expected, err := png.Decode(bytes.NewReader(read(t, filepath.Join(*reference, "pillow", name+".png"))))
			require.NoError(t, err)
			size := expected.Bounds().Dx()
			want := make([]float32, 3*size*size)
			for i := range want {
				want[i] = float32(expected.(*image.RGBA).Pix[4*(i%(size*size))+i/(size*size)])
			}
			mean, worst := difference(inLevels(decode(t, read(t, path)), size), want)
			t.Logf("mean %.3f, worst %.0f levels", mean, worst)
			assert.Less(t, mean, 0.5)
			// JPEG decoders may round differently, and the conversion to RGB magnifies it.
			if filepath.Ext(name) != ".jpg" && filepath.Ext(name) != ".webp" {
				assert.LessOrEqual(t, worst, 2.0)
			} else {
				assert.LessOrEqual(t, worst, 4.0)
			}
		})
	}
}

func TestFlatColourSurvivesAnyResize(t *testing.T) {
	mean, std := [3]float32{0.48, 0.45, 0.40}, [3]float32{0.26, 0.5, 0.27}
	rapid.Check(t, func(t *rapid.T) {
		colour := rapid.SliceOfN(rapid.Byte(), 3, 3).Draw(t, "colour")
		w, h := rapid.IntRange(1, 3000).Draw(t, "width"), rapid.IntRange(1, 40).Draw(t, "height")
		size := rapid.IntRange(1, 50).Draw(t, "size")
		p := &Photo{stored: raster{w, h, bytes.Repeat(colour, w*h)}}
		for i, got := range p.Tensor(size, mean, std) {
			if c := i / (size * size); got != (float32(colour[c])/255-mean[c])/std[c] {
				t.Fatalf("value %d is %v", i, got)
			}
		}
	})
}

// Black beside white makes the filter overshoot most, which must not spill between lanes.
func TestPackedFilterEqualsPlainArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, size := rapid.IntRange(1, 400).Draw(t, "width"), rapid.IntRange(1, 60).Draw(t, "size")
		pix := rapid.SliceOfN(rapid.SampledFrom([]uint8{0, 255}), 3*width, 3*width).Draw(t, "pixels")
		got := raster{width, 1, pix}.filterAndTranspose(size)
		for x, w := range bicubicWindows(width, size) {
			for c := range 3 {
				sum := 0.0
				for i, weight := range w.weights {
					sum += float64(int64(weight)) / (1 << weightBits) * float64(pix[3*(w.first+i)+c])
				}
				if want := clamp(int32(math.Round(sum))); got.pix[3*x+c] != want {
					t.Fatalf("pixel %d, channel %d: got %d, want %d", x, c, got.pix[3*x+c], want)
				}
			}
		}
	})
}

func TestSizeIsUpright(t *testing.T) {
	for name, want := range map[string]image.Point{"turned3.jpg": {45, 31}, "turned6.jpg": {31, 45}} {
		assert.Equal(t, want, image.Pt(decode(t, fixture(t, name)).Size()), name)
	}
}

func TestDamagedExifCostsOnlyItself(t *testing.T) {
	sound := fixture(t, "turned6.jpg")
	tiff := bytes.Index(sound, []byte(exifPrefix)) + len(exifPrefix)
	damage := func(offset int) *Photo {
		data := slices.Clone(sound)
		copy(data[tiff+offset:], "\x7f\xfe\xfe\xfe")
		return decode(t, data)
	}
	assert.Equal(t, orientations[6], damage(8+2+4).orientation, "another tag's count")
	assert.Equal(t, orientations[1], damage(4).orientation, "the directory's offset")
}

func TestOrientationInEitherByteOrder(t *testing.T) {
	for _, tiff := range []string{
		"II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00",
		"MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x04\x00\x00\x00\x01\x00\x00\x00\x06",
	} {
		assert.Equal(t, orientations[6], readOrientation([]byte(tiff)))
	}
}

func TestBytesAfterThePictureAreIgnored(t *testing.T) {
	video := bytes.Repeat([]byte("\xff\xda\x00\x02"), 2*maxScans)
	for _, name := range []string{"turned6.jpg", "turned.png", "turned.webp", "animated.gif"} {
		data := fixture(t, name)
		assert.Equal(t, decode(t, data), decode(t, slices.Concat(data, video)), name)
	}
}

func TestGIFFrameKeepsItsPlaceOnTheCanvas(t *testing.T) {
	palette := color.Palette{color.Black, color.White}
	var file bytes.Buffer
	require.NoError(t, gif.EncodeAll(&file, &gif.GIF{
		Image:  []*image.Paletted{image.NewPaletted(image.Rect(1, 0, 2, 1), palette)},
		Delay:  []int{0},
		Config: image.Config{ColorModel: palette, Width: 3, Height: 1},
	}))
	assert.Equal(t, []uint8{255, 255, 255, 0, 0, 0, 255, 255, 255}, decode(t, file.Bytes()).stored.pix)
}

func TestOtherFilesAreNamed(t *testing.T) {
	for data, want := range map[string]string{
		"":                             "empty",
		"a shopping list":              "not a " + Formats,
		"RIFF\x00\x00\x00\x00WAVEfmt ": "not a " + Formats,
		"\x00\x00\x00\x18ftypheic":     "HEIC image; convert it with `heif-convert",
		"BMW parts and their prices":   "not a " + Formats,
		"%PDF-1.7":                     "PDF",
	} {
		_, err := Decode([]byte(data))
		assert.ErrorIs(t, err, ErrFormat)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, err, Check([]byte(data)))
	}
}

func TestTIFFsAndBMPsThatWouldComeOutWrongAreRefusedFromTheHeader(t *testing.T) {
	const planes, compression = "\x1c\x01\x03\x00\x01\x00\x00\x00", "\x03\x01\x03\x00\x01\x00\x00\x00"
	edited := func(from, to string) []byte {
		return bytes.Replace(fixture(t, "turned6.tif"), []byte(from), []byte(to), 1)
	}
	runLength := fixture(t, "palette.bmp")
	runLength[30] = 1
	for want, data := range map[string][]byte{
		"separate planes":  edited(planes+"\x01", planes+"\x02"),
		"JPEG compression": edited(compression+"\x01", compression+"\x07"),
		"raw":              edited(planes, "\xfe\x00"+planes[2:]),
		"unsupported BMP":  runLength,
	} {
		err := Check(data)
		assert.ErrorIs(t, err, ErrFormat)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, convert)
	}
}

func TestTruncatedFilesAreRefused(t *testing.T) {
	for _, name := range []string{"chroma420.jpg", "progressive.jpg", "alpha.png", "lossy.webp", "lossy-alpha.webp", "transparent.gif", "turned6.tif", "rgb.bmp"} {
		data := fixture(t, name)
		for n := 18; n < len(data)-4; n += 7 {
			_, err := Decode(data[:n])
			require.ErrorIs(t, err, ErrFormat, "%s cut to %d bytes", name, n)
			require.ErrorContains(t, err, "cut short")
		}
	}
}

func TestSizeIsRefusedFromTheHeader(t *testing.T) {
	pngOf := func(width, height uint32) []byte {
		data := fixture(t, "alpha.png")[:33]
		binary.BigEndian.PutUint32(data[16:], width)
		binary.BigEndian.PutUint32(data[20:], height)
		binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
		return data
	}
	overwrite := func(name, after string, skip int, with string) []byte {
		data := fixture(t, name)
		copy(data[bytes.Index(data, []byte(after))+len(after)+skip:], with)
		return data
	}
	progressive := fixture(t, "progressive.jpg")
	lastScan, end := bytes.LastIndex(progressive, []byte{0xFF, markerScan}), len(progressive)-2
	for name, data := range map[string][]byte{
		"PNG":   pngOf(10_000, 7_001),
		"strip": pngOf(MaxSide+1, 1),
		"JPEG":  overwrite("grey.jpg", "\xff\xc0", 3, "\x70\x00\x70\x00"),
		"GIF":   overwrite("transparent.gif", "GIF89a", 0, "\x00\x70\x00\x70"),
		"WebP":  overwrite("animated.webp", "VP8X", 8, "\x00\x70\x00\x00\x70\x00"),
		"TIFF":  overwrite("turned6.tif", "\x00\x01\x04\x00\x01\x00\x00\x00", 0, "\x00\x00\x01\x00"),
		"BMP":   overwrite("rgb.bmp", "BM", 16, "\x00\x70\x00\x00\x00\x70\x00\x00"),
		"scans": slices.Concat(progressive[:end], bytes.Repeat(progressive[lastScan:end], maxScans), progressive[end:]),
		"bytes": make([]byte, MaxBytes+1),
	} {
		_, err := Decode(data)
		assert.ErrorIs(t, err, ErrTooLarge, name)
		assert.NotErrorIs(t, err, ErrFormat, name)
	}
	assert.NoError(t, Check(pngOf(9248, 6936)), "a 64-megapixel phone")

	_, err := Decode(overwrite("animated.webp", "ANMF", 10, "\xff\x3f\x00\xff\x3f\x00"))
	assert.ErrorContains(t, err, "outside its canvas", "a large frame behind a small header")
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.jpg")
	_, err := ReadFile(path)
	assert.ErrorIs(t, err, os.ErrNotExist)
	_, err = ReadFile(filepath.Dir(path))
	assert.ErrorContains(t, err, filepath.Dir(path))

	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, MaxBytes+1))
	_, err = ReadFile(path)
	assert.ErrorIs(t, err, ErrTooLarge)
	assert.ErrorContains(t, err, "large.jpg")
}

func sharedFormats(t *testing.T) string {
	const dir = "../../../shared/data/formats"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public test images in ../shared/data/formats are absent")
	}
	return dir
}

// Each picture has its orientation's number drawn on it, so they differ a little.
func TestPublicExifSamplesAreUpright(t *testing.T) {
	dir := filepath.Join(sharedFormats(t), "exif-orientation")
	for _, shape := range []string{"Landscape", "Portrait"} {
		var first []float32
		for orientation := range 9 {
			got := inLevels(decode(t, read(t, fmt.Sprintf("%s/%s_%d.jpg", dir, shape, orientation))), 32)
			if first == nil {
				first = got
			}
			mean, _ := difference(got, first)
			assert.Less(t, mean, 1.5, "%s_%d", shape, orientation)
		}
	}
}

func TestPngSuiteMatchesTheStandardLibrary(t *testing.T) {
	for _, path := range glob(t, filepath.Join(sharedFormats(t), "pngsuite", "*.png")) {
		data := read(t, path)
		want, err := png.Decode(bytes.NewReader(data))
		require.NoError(t, err, path)
		got := decode(t, data).stored
		for i, level := range got.pix {
			r, g, b, a := want.At(i/3%got.width, i/3/got.width).RGBA()
			if overWhite := float64([]uint32{r, g, b}[i%3]+0xFFFF-a) / 0x101; math.Abs(overWhite-float64(level)) > 1.5 {
				t.Fatalf("%s: byte %d is %d, not %.1f", path, i, level, overWhite)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, path := range glob(f, "testdata/photos/*") {
		f.Add(read(f, path))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, canvas, err := inspect(data); err == nil && canvas.Dx()*canvas.Dy() > 1<<20 {
			t.Skip("too slow to fuzz")
		}
		p, err := Decode(data)
		if err != nil {
			require.True(t, errors.Is(err, ErrFormat) || errors.Is(err, ErrTooLarge), err)
			return
		}
		require.Len(t, inLevels(p, 4), 3*4*4)
	})
}

func Benchmark24Megapixels(b *testing.B) {
	img := image.NewYCbCr(image.Rect(0, 0, 6000, 4000), image.YCbCrSubsampleRatio420)
	rng := rand.New(rand.NewPCG(1, 2))
	for _, plane := range [][]uint8{img.Y, img.Cb, img.Cr} {
		for i := range plane {
			plane[i] = uint8(64 + i%3000/24 + rng.IntN(12))
		}
	}
	var file bytes.Buffer
	require.NoError(b, jpeg.Encode(&file, img, &jpeg.Options{Quality: 90}))
	p := decode(b, file.Bytes())
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			decode(b, file.Bytes())
		}
		b.ReportMetric(float64(file.Len())/1e6, "MB/file")
	})
	b.Run("tensors", func(b *testing.B) {
		for b.Loop() {
			inLevels(p, 384)
			inLevels(p, 224)
		}
	})
}
