package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/hub/hubtest"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// edited is a copy of the tiny checkpoints with one file changed.
func edited(t *testing.T, name string, edit func([]byte) []byte) Source {
	return editedFrom(t, tiny, name, edit)
}

func editedFrom(t *testing.T, src Source, name string, edit func([]byte) []byte) Source {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(src.Dir)))
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, edit(readFile(t, path)), 0o644))
	return Source{Dir: dir}
}

func replacing(old, with string) func([]byte) []byte {
	return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) }
}

// filling gives every weight of a float32 safetensors file one value.
func filling(value float32) func([]byte) []byte {
	return func(data []byte) []byte {
		for at := 8 + int(binary.LittleEndian.Uint64(data)); at < len(data); at += 4 {
			binary.LittleEndian.PutUint32(data[at:], math.Float32bits(value))
		}
		return data
	}
}

type storedTensor struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
	data    []byte
}

func tensorsIn(t *testing.T, safetensors string) (tensors map[string]storedTensor) {
	file := readFile(t, safetensors)
	start := 8 + int(binary.LittleEndian.Uint64(file))
	require.NoError(t, json.Unmarshal(file[8:start], &tensors))
	for name, tensor := range tensors {
		tensor.data = file[start:][tensor.Offsets[0]:tensor.Offsets[1]]
		tensors[name] = tensor
	}
	return tensors
}

func TestBadCheckpointsAreRefusedAndLeaveNothing(t *testing.T) {
	for cause, src := range map[string]Source{
		"not a whole safetensors file":  edited(t, "t5/model.safetensors", func(data []byte) []byte { return data[:len(data)/2] }),
		"holds NaN":                     edited(t, "blip/model.safetensors", filling(float32(math.NaN()))),
		"has no tensor":                 edited(t, "colbert/model.safetensors", replacing("linear.weight", "linear.wrong_")),
		`model_type "siglip"`:           edited(t, RecipeFile, replacing(`"blip"`, `"siglip"`)),
		"leaves its folder":             edited(t, RecipeFile, replacing(`"t5"`, `"../t5"`)),
		`unknown field "raeder"`:        edited(t, RecipeFile, replacing("reader", "raeder")),
		`"modular" is not supported`:    edited(t, RecipeFile, replacing("composed", "modular")),
		"tokenizer.json":                edited(t, "t5/tokenizer.json", replacing("Unigram", "Unknown")),
		"or a whole checkpoint":         {Dir: t.TempDir()},
		`no preset "big"; the presets `: {Preset: "big"},
	} {
		parent := t.TempDir()
		_, err := Import(t.Context(), src, filepath.Join(parent, "bundle"), Options{})
		assert.ErrorContains(t, err, cause)
		left, err := os.ReadDir(parent)
		require.NoError(t, err)
		assert.Empty(t, left, cause)
	}
}

func TestAnOverflowIsAnErrorAndNoAnswer(t *testing.T) {
	m := importAndOpen(t, edited(t, "t5/model.safetensors", filling(1e18)), bundle.FP32)
	_, err := m.Read(t.Context(), "what is it")
	assert.ErrorIs(t, err, onnx.ErrNotFinite)
}

func TestADamagedBundleIsNamed(t *testing.T) {
	m := importAndOpen(t, tiny, bundle.Int8)
	require.NoError(t, bundle.Verify(m.dir))
	for _, f := range m.manifest.Files {
		path := filepath.Join(m.dir, f.Name)
		whole := readFile(t, path)
		require.NoError(t, os.WriteFile(path, whole[1:], 0o644))
		_, err := Open(t.Context(), m.dir, Options{})
		require.ErrorIs(t, err, bundle.ErrDamaged)
		require.ErrorContains(t, err, f.Name)

		require.NoError(t, os.WriteFile(path, append([]byte{^whole[0]}, whole[1:]...), 0o644))
		require.ErrorIs(t, bundle.Verify(m.dir), bundle.ErrDamaged)
		require.NoError(t, os.WriteFile(path, whole, 0o644))
	}
}

func TestTheRetrieversDigestFollowsItsWeightsAlone(t *testing.T) {
	digest := func(src Source, precision string) string {
		return importAndOpen(t, src, precision).Retriever().Digest()
	}
	want := digest(tiny, bundle.Int8)
	assert.Equal(t, want, digest(tiny, bundle.FP32))
	assert.Equal(t, want, digest(Source{Dir: filepath.Join(tiny.Dir, "colbert")}, bundle.Int8))
	assert.Equal(t, want, digest(edited(t, "t5/model.safetensors", filling(0.5)), bundle.Int8))
	assert.NotEqual(t, want, digest(edited(t, "colbert/model.safetensors", filling(0.5)), bundle.Int8))
}

func TestImportsAreRepeatable(t *testing.T) {
	moved := edited(t, RecipeFile, slices.Clone)
	assert.Equal(t, importAndOpen(t, tiny, bundle.Int8).manifest.Digest(), importAndOpen(t, moved, bundle.Int8).manifest.Digest())
}

func TestAPassagesVectorsDoNotDependOnItsBatch(t *testing.T) {
	r := importAndOpen(t, tiny, bundle.Int8).Retriever()
	texts := []string{"the cat eats fish", strings.Repeat("a long one ", 8), "", strings.Repeat("too long ", 2000)}
	together, err := r.EncodePassages(t.Context(), texts)
	require.NoError(t, err)
	for i, text := range texts {
		alone, err := r.EncodePassages(t.Context(), []string{text})
		require.NoError(t, err)
		assert.InDeltaSlice(t, alone[0].Data, together[i].Data, 0.01)
	}
}

func TestResolveFetchesWhatIsNeededOnce(t *testing.T) {
	require.NoError(t, onnx.Load(t.Context(), false, nil))
	server := httptest.NewServer(hubtest.Folders(map[string]string{"acme/tiny": tiny.Dir}))
	defer server.Close()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_HUB_CACHE", "")
	t.Setenv(cachedir.Env, t.TempDir())
	open := func(need Need) (*Model, string) {
		var progress strings.Builder
		m, err := OpenNamed(t.Context(), "acme/tiny", need, Options{Progress: &progress})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, m.Close()) })
		return m, progress.String()
	}
	m, progress := open(Searching)
	assert.Equal(t, 1, strings.Count(progress, "converting"))
	_, err := m.Look(nil)
	assert.ErrorIs(t, err, answer.ErrCannotAnswer)

	_, progress = open(Answering)
	assert.Equal(t, 4, strings.Count(progress, "converting"))
	_, progress = open(Indexing)
	assert.Empty(t, progress)
}

func TestAClosedModelRefusesWork(t *testing.T) {
	m := importAndOpen(t, tiny, bundle.Int8)
	require.NoError(t, m.Warm(t.Context()))
	require.NoError(t, m.Close())
	_, err := m.EncodeQuery(t.Context(), "cat")
	assert.ErrorIs(t, err, errClosed)
}

func FuzzParseRecipe(f *testing.F) {
	f.Add([]byte(`{"retriever": {"repo": "a/b", "sha256": {"config.json": "00"}}, "calibration": {"threshold": 0.5}}`))
	f.Add([]byte(`{"retriever": null, "architecture": "composed"}`))
	f.Add([]byte(`{"architecture": "unified", "unified": {"layouts": {"query": "{question}"}, "beams": 3}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := parseRecipe(data); err == nil {
			require.NotEmpty(t, r.only(Searching).parts())
		}
	})
}
