package model

import (
	"bytes"
	"encoding/json"
	"flag"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx"
)

const root = "../.."

var device = flag.String("device", CPU, "where the graphs run")

var tiny = Source{Dir: filepath.Join(root, "testdata", "tiny")}

// reference is what hack/reference records from transformers.
type reference struct {
	Photo, Question, Prompt string
	Titles, Passages        []string
	Guess, Reading          written
	// The rest, but for Tensors, is only in those of unified.py.
	Greedy, CutShort written
	Confidence       float64
	Tensors          map[string]struct {
		Length, Stride int
		Values         []float64
	}
}

type written struct {
	Text           string
	LogProbability float64
}

func (want written) match(t *testing.T, got answer.Generation, within tolerance) {
	t.Helper()
	assert.Equal(t, want.Text, got.Text)
	assert.InDelta(t, want.LogProbability, math.Log(got.Probability), within.logProbability)
}

func readReference(t *testing.T, name string) reference {
	var ref reference
	require.NoError(t, json.Unmarshal(readFile(t, filepath.Join("testdata", name+".json")), &ref))
	return ref
}

func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func importAndOpen(t *testing.T, src Source, precision string) *Model {
	dir := filepath.Join(t.TempDir(), "bundle")
	_, err := Import(t.Context(), src, dir, Options{Precision: precision})
	require.NoError(t, err)
	return openBundle(t, dir)
}

func openBundle(t *testing.T, dir string) *Model {
	m, err := Open(t.Context(), dir, Options{Threads: 1, Device: *device})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

// lookAtSize picks a photo's pixels as the reference did, so that no resize rounds them.
func lookAtSize(t *testing.T, m *Model, path string, size int) answer.Sight {
	src, err := png.Decode(bytes.NewReader(readFile(t, filepath.Join(root, path))))
	require.NoError(t, err)
	picked := image.NewRGBA(image.Rect(0, 0, size, size))
	for y := range size {
		for x := range size {
			picked.Set(x, y, src.At(x*src.Bounds().Dx()/size, y*src.Bounds().Dy()/size))
		}
	}
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, picked))
	seen, err := m.Look(file.Bytes())
	require.NoError(t, err)
	return seen
}

// compute runs every graph on the reference's inputs.
func compute(t *testing.T, m *Model, ref reference) (tensors map[string][]float32, guess, reading answer.Generation) {
	ctx := t.Context()
	query, err := m.EncodeQuery(ctx, ref.Question)
	require.NoError(t, err)
	passages, err := m.Retriever().EncodePassages(ctx, ref.Passages)
	require.NoError(t, err)
	titles, err := m.Linker().EmbedTitles(ctx, ref.Titles)
	require.NoError(t, err)
	vector, err := lookAtSize(t, m, ref.Photo, m.linker.Pixels.Size).Embed(ctx)
	require.NoError(t, err)
	seen := lookAtSize(t, m, ref.Photo, m.manifest.Guesser.Pixels.Size)
	memory, err := seen.(*sight).encoded(ctx)
	require.NoError(t, err)
	guess, err = seen.Ask(ctx, ref.Question)
	require.NoError(t, err)
	reading, err = m.Read(ctx, ref.Prompt)
	require.NoError(t, err)

	var logOdds []float32
	for _, title := range titles {
		logOdds = append(logOdds, float32(m.linker.LogOdds(vector, title)))
	}
	lastValues := func(g answerer, text string, photo []onnx.Floats) []float32 {
		encoded, err := g.(*generator).encode(ctx, text, photo)
		require.NoError(t, err)
		return encoded[len(encoded)-1].Data
	}
	return map[string][]float32{
		"query": query.Data, "passage 0": passages[0].Data, "passage 1": passages[1].Data,
		"photo": vector, "titles": slices.Concat(titles...), "log-odds": logOdds,
		"guesser vision":  memory[len(memory)-1].Data,
		"guesser encoder": lastValues(m.guesser, ref.Question, memory),
		"reader encoder":  lastValues(m.reader, ref.Prompt, nil),
	}, guess, reading
}

// tolerance bounds each tensor's error as a share of its length, and the error
// of each answer's log probability.
type tolerance struct{ tensor, guesserVision, logProbability float64 }

func matchReference(t *testing.T, m *Model, ref reference, within tolerance) {
	tensors, guess, reading := compute(t, m, ref)
	matchTensors(t, ref, within, tensors)
	ref.Guess.match(t, guess, within)
	ref.Reading.match(t, reading, within)
}

func matchTensors(t *testing.T, ref reference, within tolerance, tensors map[string][]float32) {
	require.Len(t, ref.Tensors, len(tensors))
	for name, want := range ref.Tensors {
		require.Len(t, tensors[name], want.Length, name)
		var difference, size float64
		for i, w := range want.Values {
			difference += math.Pow(float64(tensors[name][i*want.Stride])-w, 2)
			size += w * w
		}
		t.Logf("%s: relative error %.2g", name, math.Sqrt(difference/size))
		bound := within.tensor
		if name == "guesser vision" {
			bound = within.guesserVision
		}
		assert.Less(t, math.Sqrt(difference/size), bound, name)
	}
}

func TestFP32MatchesTransformers(t *testing.T) {
	matchReference(t, importAndOpen(t, tiny, bundle.FP32), readReference(t, "tiny"), tolerance{1e-4, 1e-4, 1e-4})
}

func TestInt8StaysCloseToTransformers(t *testing.T) {
	matchReference(t, importAndOpen(t, tiny, bundle.Int8), readReference(t, "tiny"), tolerance{0.08, 0.08, 0.2})
}

// The graphs that an int8 bundle has for CUDA use only operators that a CPU has too.
func TestGPUGraphsOfAnInt8BundleStayCloseToTransformers(t *testing.T) {
	m := importAndOpen(t, tiny, bundle.Int8)
	for name, info := range m.manifest.Graphs {
		require.NotEmpty(t, info.GPUFile)
		require.NotContains(t, string(readFile(t, filepath.Join(m.dir, info.GPUFile))), "MatMulInteger")
		info.File = info.GPUFile
		m.manifest.Graphs[name] = info
	}
	matchReference(t, m, readReference(t, "tiny"), tolerance{0.08, 0.08, 0.2})
}

// testdata/format1 is a bundle as users have stored them. It is never made again.
func TestABundleOfFormatOneStillAnswers(t *testing.T) {
	dir := filepath.Join("testdata", "format1")
	require.NoError(t, bundle.Verify(dir))
	matchReference(t, openBundle(t, dir), readReference(t, "tiny"), tolerance{0.08, 0.08, 0.2})
}
