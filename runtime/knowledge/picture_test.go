package knowledge

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/photo"
)

// picture is a PNG file that is known by its width.
func picture(width int) string {
	var file bytes.Buffer
	check((&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, image.NewGray(image.Rect(0, 0, width, 100))))
	return file.String()
}

// ties lists "WIDTH>DOCUMENT/HEADING" for each tie of the pictures up to that width.
func (f *fixture) ties() string {
	var all []string
	check(f.open().Pictures(nil, func(pictures []Picture) {
		for _, p := range pictures {
			width := 1
			for p.Dot(0, wordVector(fmt.Sprint(width))) < 0.99 {
				width++
			}
			require.NoError(f.t, photo.Check(p.Thumbnail))
			for _, tie := range p.Ties {
				all = append(all, strings.TrimSuffix(fmt.Sprint(width, ">", tie.Document, "/", tie.Heading), "/"))
			}
		}
	}))
	slices.Sort(all)
	return strings.Join(all, " ")
}

func reasons(r *Report) (all string) {
	for _, s := range r.Skipped {
		all += s.Source + ": " + s.Reason + "\n"
	}
	return all
}

func TestEachWayOfTyingAPicture(t *testing.T) {
	f, linker := newFixture(t), &wordEncoder{}
	f.opts.Linker = linker
	for name, width := range map[string]int{
		"photos/A.PNG": 11, "photos/b.png": 12, "guide/img/seal ring.png": 13, "photos/Pump_X.png": 14, "pump-x (2).png": 15,
		"photos/R-7.png": 16, "valve/front.png": 17, "stray.png": 18, "one/twin.png": 19, "two/twin.png": 20,
	} {
		f.write(name, picture(width))
	}
	f.write("stock.csv", "id,notes,photo\nk1,x,a.png\nk2,y,C:\\Old\\b.png\nk3,z,twin.png\nk4,w,two/twin.png\nr-7,v,\nk5,u,../../secret.png\n")
	f.write("guide/care.md", "# Care\n\n## Seals\n\n![ring](img/seal%20ring.png)\n\nOil them.\n\n## Belts\n\n![](data:image/png;base64,"+
		base64.StdEncoding.EncodeToString([]byte(picture(100)))+")\n\nTighten them. ![](https://example.org/b.png?token=secret)")
	f.write("pump-x.txt", "It pumps.")
	f.write("valve.txt", "It shuts.")
	report := f.sync()
	require.Equal(t, "100>guide/care.md/Belts 11>k1 12>k2 13>guide/care.md/Seals 14>pump-x.txt 15>pump-x.txt 16>r-7 17>valve.txt 20>k4", f.ties())
	require.Equal(t, []int{9, 9}, []int{report.Pictures, int(linker.pictures.Load())})
	require.Equal(t, `guide/care.md: the picture "example.org/b.png" is on the web, and is not fetched
one/twin.png: no document shows this picture, or is named like it
stock.csv: the picture "../../secret.png" is missing: it is no JPEG, PNG, WebP, GIF, TIFF or BMP file of the sources
stock.csv: the picture "twin.png" may be one/twin.png or two/twin.png; give its path
stray.png: no document shows this picture, or is named like it
`, reasons(report))
	require.Equal(t, report.Skipped, f.sync().Skipped)

	// Ties follow changes on either side, and nothing is embedded twice.
	f.write("stray.txt", "Found.")
	f.write("photos/b.png", picture(21))
	f.write("photos/A.PNG", "damaged")
	check(os.Remove(filepath.Join(f.sources, "valve.txt")))
	check(os.Rename(filepath.Join(f.sources, "pump-x (2).png"), filepath.Join(f.sources, "k5.png")))
	require.Contains(t, reasons(f.sync()), "(the earlier picture is kept)")
	want := "100>guide/care.md/Belts 11>k1 13>guide/care.md/Seals 14>pump-x.txt 15>k5 16>r-7 18>stray.txt 20>k4 21>k2"
	require.Equal(t, want, f.ties())
	require.EqualValues(t, 11, linker.pictures.Load())

	f.opts.Linker = nil
	f.sync()
	require.Equal(t, want, f.ties())
	other := &wordEncoder{digest: "other"}
	f.opts.Linker = other
	require.Zero(t, f.sync().Encoded)
	require.Equal(t, strings.Replace(want, "11>k1 ", "", 1), f.ties())
	require.EqualValues(t, 8, other.pictures.Load())
}

func TestAPictureOfAnUnchangedSourceIsFetchedWhenItIsFirstNamed(t *testing.T) {
	f, photos, notes := newFixture(t), files("a.png", picture(3), "b.png", picture(4)), files("a.txt", "It is.")
	f.opts.Linker = &wordEncoder{}
	sources := []Source{{Name: "notes", Files: notes}, {Name: "photos", Files: photos}}
	must(f.syncOf(sources...))
	require.Equal(t, "(list) a.png", photos.asked())
	notes.Memory["b.txt"] = []byte("It too.")
	must(f.syncOf(sources...))
	require.Equal(t, "(list) b.png", photos.asked())
	require.Equal(t, "3>notes/a.txt 4>notes/b.txt", f.ties())
}

func TestPicturesResumeAndChangeByThePage(t *testing.T) {
	f, linker := newFixture(t), &wordEncoder{}
	f.opts.Linker = linker
	f.write("facts.jsonl", facts(1, 600))
	for i := 1; i < 600; i++ {
		f.write(fmt.Sprint(i, ".png"), picture(i))
	}
	linker.before = func() error {
		if linker.pictures.Load() > 300 {
			return context.Canceled
		}
		return nil
	}
	require.True(t, errors.Is(errorOf(f.trySync()), context.Canceled))
	linker.before = nil
	linker.pictures.Store(0)
	require.Equal(t, 599, f.sync().Pictures)
	require.LessOrEqual(t, linker.pictures.Load(), int64(300+picturesPerCheckpoint))

	before := served(f.dir)
	f.write("7.png", picture(700))
	f.sync()
	pages, changed := 0, 0
	for name := range served(f.dir) {
		if strings.HasPrefix(name, "pictures-") {
			if pages++; before[name] == "" {
				changed++
			}
		}
	}
	require.Equal(t, 16, pages)
	require.LessOrEqual(t, changed, 2)
	require.Contains(t, f.ties(), " 700>7 ")
}

func TestALoneFileReachesThePicturesBesideItAndNoOthers(t *testing.T) {
	f, linker := newFixture(t), &wordEncoder{}
	f.opts.Linker = linker
	f.write("shop/stock.csv", "id,notes,photo\nk1,x,photos\\a.png\nk2,y,../out.png\nk3,z,link.png\n")
	f.write("shop/photos/a.png", picture(3))
	f.write("out.png", picture(4))
	check(os.Symlink("../out.png", filepath.Join(f.sources, "shop/link.png")))
	sync := func() *Report {
		return must(SyncPaths(t.Context(), f.dir, []string{filepath.Join(f.sources, "shop/stock.csv")}, f.opts))
	}
	require.Len(t, sync().Skipped, 2)
	require.Equal(t, "3>k1", f.ties())
	require.Zero(t, sync().Read)
	f.write("shop/photos/a.png", picture(5))
	sync()
	require.Equal(t, "5>k1", f.ties())
}
