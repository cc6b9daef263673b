package model

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/convert"
	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/grounding"
)

var tinyKBCEN = Source{Dir: filepath.Join(root, "testdata", "kbcen")}

// matchKBCEN compares with what hack/reference/kbcen.py records from transformers and PyTorch.
func matchKBCEN(t *testing.T, m *Model, within float64) {
	var ref struct {
		Photo, Question string
		Triples         [][3]string
		Regions         []float32
		Answers         []float64
		Nodes           map[string]float64
	}
	require.NoError(t, json.Unmarshal(readFile(t, filepath.Join("testdata", "kbcen.json")), &ref))
	var passages []document.Passage
	for _, triple := range ref.Triples {
		passages = append(passages, document.Passage{Triple: &document.Triple{Head: triple[0], Relation: triple[1], Tail: triple[2]}})
	}
	ctx, graph := t.Context(), concept.Merge(passages)
	more, err := m.Learn(ctx, grounding.Subjects(graph))
	require.NoError(t, err)
	scene, err := m.Describe(ctx, lookAtSize(t, m, ref.Photo, m.manifest.Guesser.Pixels.Size), more)
	require.NoError(t, err)
	var regions []float32
	for _, r := range scene.Regions {
		assert.NotEmpty(t, r.Label)
		regions = append(regions, r.Values...)
	}
	require.Len(t, regions, len(ref.Regions))
	assert.InDeltaSlice(t, ref.Regions, regions, max(within/100, 1e-4))

	cues := scene.Cues(ref.Question, "", "")
	cut := grounding.NewFinder(graph).Cut(cues, nil)
	considered, err := m.Consider(ctx, scene.Regions, cues)
	require.NoError(t, err)
	answers, nodes, err := considered.Score(ctx, cut)
	require.NoError(t, err)
	require.Len(t, nodes, len(ref.Nodes))
	// Most chances are tiny, so they are compared by ratio.
	assert.InEpsilonSlice(t, ref.Answers, answers, within)
	for i, name := range cut.Names {
		require.Positive(t, ref.Nodes[name], name)
		// A logit's error grows with its size, and some nodes' are beyond -100.
		want := math.Log(ref.Nodes[name])
		assert.InDelta(t, want, math.Log(nodes[i]), within*max(1, -want/10), name)
	}
}

func TestKBCENMatchesPyTorch(t *testing.T) {
	matchKBCEN(t, importAndOpen(t, tinyKBCEN, bundle.FP32), 2e-3)
	m := importAndOpen(t, tinyKBCEN, bundle.Int8)
	require.NoError(t, m.Warm(t.Context()))
	matchKBCEN(t, m, 0.3)
	matchKBCEN(t, withGPUGraphs(t, m), 0.3)
}

// testdata/format3 is a bundle as users have stored them. It is never made again.
func TestABundleOfFormatThreeStillAnswers(t *testing.T) {
	dir := filepath.Join("testdata", "format3")
	require.NoError(t, bundle.Verify(dir))
	matchKBCEN(t, openBundle(t, dir), 0.3)
}

func TestAKBCENIndexOutlivesTraining(t *testing.T) {
	trained := importAndOpen(t, tinyKBCEN, bundle.FP32)
	parts := importAndOpen(t, editedFrom(t, tinyKBCEN, RecipeFile, func(data []byte) []byte {
		return append(data[:slices.Index(data, '{')+1], `"architecture": "kbcen", "detector": {"path": "detector"}, "encoder": {"path": "encoder"}, "linker": {"path": "linker"}}`...)
	}), bundle.Int8)
	assert.Equal(t, trained.Retriever().Digest(), parts.Retriever().Digest())
	_, err := parts.Look(nil)
	assert.ErrorIs(t, err, answer.ErrCannotAnswer)

	passages, err := parts.Retriever().EncodePassages(t.Context(), []string{"The raccoon eats crayfish.", "It is the cat.", "of the"})
	require.NoError(t, err)
	query, err := trained.EncodeQuery(t.Context(), "What is a Raccoon?")
	require.NoError(t, err)
	assert.Equal(t, []int{1, 3, 1, 1}, []int{query.Rows, passages[0].Rows, passages[1].Rows, passages[2].Rows})
	assert.InDelta(t, 1, maxSim(query, passages[0]), 1e-5)
	assert.Less(t, maxSim(query, passages[1]), float32(0.7))
}

func TestBadKBCENFoldersAreRefused(t *testing.T) {
	edit := func(file, old, with string) Source { return editedFrom(t, tinyKBCEN, file, replacing(old, with)) }
	detector := filepath.Join("detector", convert.ConfigFile)
	for cause, src := range map[string]Source{
		"needs a detector":        edit(RecipeFile, `"detector": {`, `"model": {`),
		`need the architecture`:   edit(RecipeFile, `"architecture": "kbcen"`, `"architecture": "composed"`),
		`without is "eyes"`:       edit(RecipeFile, `"without": ""`, `"without": "eyes"`),
		"trained on 7":            edit(RecipeFile, `"layers": 1`, `"layers": 7`),
		"with 5 heads":            edit(RecipeFile, `"heads": 3`, `"heads": 5`),
		"the listed answers":      edit(RecipeFile, `"answers": [`, `"answers": ["more",`),
		"the listed relations":    edit(RecipeFile, `"relations": [`, `"relations": ["more",`),
		"image_size is 4":         edit(detector, `"image_size": 40`, `"image_size": 4`),
		"no dilation":             edit(detector, `"d_model"`, `"dilation": true, "d_model"`),
		"id2label does not name":  edit(detector, `"0": "N/A",`, ``),
		`where "kbcen" is needed`: edit(convert.ConfigFile, "kbcen", "bert"),
		`it needs a "word"`:       edit("words.jsonl", `"word"`, `"name"`),
	} {
		dst := filepath.Join(t.TempDir(), "bundle")
		_, err := Import(t.Context(), src, dst, Options{})
		assert.ErrorContains(t, err, cause)
		_, err = os.Stat(dst)
		assert.ErrorIs(t, err, os.ErrNotExist)
	}
}
