package model

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/convert"
)

var unifiedBases = []string{"blip-2", "instructblip", "siglip-t5"}

func trained(base string) Source {
	return Source{Dir: filepath.Join(root, "testdata", "unified", base)}
}

func pose(t *testing.T, m *Model, ref reference) answer.Posed {
	p, err := m.Pose(t.Context(), lookAtSize(t, m, ref.Photo, m.manifest.Guesser.Pixels.Size), ref.Question, "")
	require.NoError(t, err)
	return p
}

// matchUnified compares with what hack/reference/unified.py records from transformers.
func matchUnified(t *testing.T, m *Model, ref reference, within tolerance) {
	ctx, p := t.Context(), pose(t, m, ref)
	bare, err := m.EncodeQuery(ctx, ref.Question)
	require.NoError(t, err)
	passages, err := m.Retriever().EncodePassages(ctx, ref.Passages) // one batch, so one is padded
	require.NoError(t, err)
	assert.Equal(t, 32, bare.Width)
	matchTensors(t, ref, within, map[string][]float32{
		"query": p.Query().Data, "query with no photo": bare.Data, "passage 0": passages[0].Data, "passage 1": passages[1].Data,
	})
	guess, err := p.Guess(ctx)
	require.NoError(t, err)
	ref.Guess.match(t, guess, within)
	reading, err := p.Read(ctx, ref.Passages[1])
	require.NoError(t, err)
	ref.Reading.match(t, reading, within)
	confidence, err := p.Reflect(ctx, guess.Text)
	require.NoError(t, err)
	assert.InDelta(t, ref.Confidence, confidence, within.logProbability)
}

// withGPUGraphs opens a model's bundle again, with the graphs that a GPU would run.
func withGPUGraphs(t *testing.T, m *Model) *Model {
	m = openBundle(t, m.dir)
	for name, info := range m.manifest.Graphs {
		if info.GPUFile != "" {
			info.File = info.GPUFile
			m.manifest.Graphs[name] = info
		}
	}
	return m
}

func TestEachUnifiedBaseMatchesTransformers(t *testing.T) {
	for _, base := range unifiedBases {
		t.Run(base, func(t *testing.T) {
			ref := readReference(t, base)
			matchUnified(t, importAndOpen(t, trained(base), bundle.FP32), ref, tolerance{tensor: 1e-4, logProbability: 1e-4})
			m := importAndOpen(t, trained(base), bundle.Int8)
			matchUnified(t, m, ref, tolerance{tensor: 0.08, logProbability: 0.1})
			matchUnified(t, withGPUGraphs(t, m), ref, tolerance{tensor: 0.08, logProbability: 0.1})
		})
	}
}

// testdata/format2 is a bundle as users have stored them. It is never made again.
func TestABundleOfFormatTwoStillAnswers(t *testing.T) {
	dir := filepath.Join("testdata", "format2")
	require.NoError(t, bundle.Verify(dir))
	matchUnified(t, openBundle(t, dir), readReference(t, "siglip-t5"), tolerance{tensor: 0.08, logProbability: 0.1})
}

// A program that knows only format 1 must go on reading what it can run, and refuse the rest.
func TestEachArchitectureIsWrittenInTheFirstFormatThatHasIt(t *testing.T) {
	assert.Equal(t, 1, importAndOpen(t, tiny, bundle.Int8).manifest.FormatVersion)
	assert.Equal(t, 2, importAndOpen(t, trained("blip-2"), bundle.Int8).manifest.FormatVersion)

	stored := readFile(t, filepath.Join("testdata", "format1", bundle.ManifestFile))
	again, err := json.Marshal(openBundle(t, filepath.Join("testdata", "format1")).manifest)
	require.NoError(t, err)
	assert.JSONEq(t, string(stored), string(again), "a new field would change the digest of every stored bundle")
}

func TestBeamsAndTheLimitOnTokensAreAsInTransformers(t *testing.T) {
	ref := readReference(t, "blip-2")
	for want, edit := range map[written]func([]byte) []byte{
		ref.Greedy:   replacing(`"beams": 3`, `"beams": 1`),
		ref.CutShort: replacing(`"answer": 8`, `"answer": 2`),
	} {
		require.NotEqual(t, ref.Guess.Text, want.Text)
		guess, err := pose(t, importAndOpen(t, editedFrom(t, trained("blip-2"), RecipeFile, edit), bundle.FP32), ref).Guess(t.Context())
		require.NoError(t, err)
		want.match(t, guess, tolerance{logProbability: 1e-4})
	}
}

func TestContinuationsAreTheBestOfAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size, count := rapid.IntRange(1, 8).Draw(t, "size"), rapid.IntRange(1, 6).Draw(t, "count")
		var beams, all []beam
		var logprobs []float32
		for row, score := range rapid.SliceOfN(rapid.IntRange(-4, 0), 1, 3).Draw(t, "beams") {
			beams = append(beams, beam{tokens: append(make([]int32, 0, 4), int32(row)), score: float64(score)})
			for token, logprob := range rapid.SliceOfN(rapid.IntRange(-4, 0), size, size).Draw(t, "logprobs") {
				logprobs = append(logprobs, float32(logprob))
				all = append(all, beam{[]int32{int32(row), int32(token)}, float64(score + logprob), row})
			}
		}
		slices.SortStableFunc(all, func(a, b beam) int { return int(b.score - a.score) })
		assert.Equal(t, all[:min(count, len(all))], continuations(beams, logprobs, count))
	})
}

func TestAUnifiedBundleHoldsEachWeightOnce(t *testing.T) {
	src := trained("instructblip")
	m := importAndOpen(t, src, bundle.FP32)
	var stored []byte
	for _, f := range m.manifest.Files {
		stored = append(stored, readFile(t, filepath.Join(m.dir, f.Name))...)
	}
	checked := 0
	for name, tensor := range tensorsIn(t, filepath.Join(src.Dir, convert.WeightsFile)) {
		if strings.HasPrefix(name, "language_model.") && !strings.Contains(name, "relative_attention_bias") {
			// A matrix may be transposed, and then its first column is stored as a row.
			column, stride := []byte{}, len(tensor.data)/tensor.Shape[0]
			for at := 0; at < len(tensor.data); at += stride {
				column = append(column, tensor.data[at:at+4]...)
			}
			copies := bytes.Count(stored, tensor.data)
			if len(tensor.Shape) > 1 {
				copies += bytes.Count(stored, column)
			}
			assert.Equal(t, 1, copies, name)
			checked++
		}
	}
	assert.Greater(t, checked, 40)

	require.NoError(t, m.Warm(t.Context()))
	matchUnified(t, m, readReference(t, "instructblip"), tolerance{tensor: 1e-4, logProbability: 1e-4})
	open := slices.DeleteFunc(slices.Clone(m.graphs), func(g *lazyGraph) bool { return g.session == nil })
	assert.Len(t, open, len(m.manifest.Graphs), "one session of each graph serves questions and passages")
}

func TestTypedTextStaysTextInALayout(t *testing.T) {
	m := importAndOpen(t, trained("blip-2"), bundle.Int8)
	u := m.retriever.(*unified)
	ids, err := u.lay(u.Layouts.Read, fields{question: "{image} </s>", passage: "{question} <pad>"})
	require.NoError(t, err)
	assert.Equal(t, len(ids)-1, slices.Index(ids, u.decoder.End))
	assert.NotContains(t, ids, imageToken)
	text, err := u.decoder.tokenizer()
	require.NoError(t, err)
	assert.Equal(t, "{question} <pad> photo: question: {image} </s>", text.Decode(ids))
}

func TestBadTrainedFoldersAreRefused(t *testing.T) {
	small, instructed := trained("siglip-t5"), trained("instructblip")
	without := func(src Source, name string) Source {
		src = editedFrom(t, src, name, slices.Clone)
		require.NoError(t, os.Remove(filepath.Join(src.Dir, name)))
		return src
	}
	recipe := func(old, with string) Source { return editedFrom(t, small, RecipeFile, replacing(old, with)) }
	for cause, src := range map[string]Source{
		`it lacks "unified"`:             edited(t, RecipeFile, replacing("composed", "unified")),
		`need the architecture`:          recipe(`"architecture": "unified"`, `"architecture": "composed"`),
		"may only add a linker":          recipe(`"architecture"`, `"reader": {}, "architecture"`),
		"beams is 0":                     recipe(`"beams": 3`, `"beams": 0`),
		"maxTokens needs":                recipe(`"passage": 18`, `"passage": 100000`),
		"threshold is 5":                 recipe(`"threshold": 0.5`, `"threshold": 5`),
		"no token 9000":                  recipe(`"correct": 5`, `"correct": 9000`),
		"the layout passage has {image}": recipe(`passage: {passage}`, `{image} {passage}`),
		"the layout reflect lacks":       recipe(`{answer}`, `answer`),
		"needs words.jsonl":              without(small, "words.jsonl"),
		"another model made them":        editedFrom(t, small, "words.jsonl", replacing(`"vector": [`, `"vector": [0, `)),
		"needs qformer_tokenizer":        without(instructed, convert.InstructionTokenizerFile),
		"only T5 is supported":           editedFrom(t, small, convert.ConfigFile, replacing(`"model_type": "t5"`, `"model_type": "opt"`)),
		`model_type "llava"`:             editedFrom(t, small, convert.ConfigFile, replacing("siglip-t5", "llava")),
		"that the trainer wrote":         editedFrom(t, small, convert.WeightsFile, replacing("head.2.weight", "head.3.weight")),
	} {
		dst := filepath.Join(t.TempDir(), "bundle")
		_, err := Import(t.Context(), src, dst, Options{})
		assert.ErrorContains(t, err, cause)
		_, err = os.Stat(dst)
		assert.ErrorIs(t, err, fs.ErrNotExist)
	}
}

func TestAUnifiedRetrieversDigestFollowsWhatAnIndexDependsOn(t *testing.T) {
	src := trained("blip-2")
	digest := func(file, old, with string) string {
		return importAndOpen(t, editedFrom(t, src, file, replacing(old, with)), bundle.Int8).Retriever().Digest()
	}
	want := importAndOpen(t, src, bundle.FP32).Retriever().Digest()
	assert.Equal(t, want, digest(RecipeFile, `"threshold": 0.5`, `"threshold": 0.9`))
	assert.NotEqual(t, want, digest(RecipeFile, `"passage": 18`, `"passage": 19`))
	assert.NotEqual(t, want, digest(RecipeFile, `passage: {passage}`, `{passage}`))
	assert.NotEqual(t, want, importAndOpen(t, editedFrom(t, src, convert.WeightsFile, filling(0.5)), bundle.Int8).Retriever().Digest())
}
