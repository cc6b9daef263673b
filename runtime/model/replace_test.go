package model

import (
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/hub/hubtest"
)

func resolveNamed(t *testing.T, name string) (*bundle.Manifest, error) {
	src, err := ParseSource(name)
	if err != nil {
		return nil, err
	}
	dir, err := Resolve(t.Context(), src, Answering, Options{})
	if err != nil {
		return nil, err
	}
	return bundle.Read(dir)
}

func TestEachPartCanBeReplaced(t *testing.T) {
	t.Setenv(cachedir.Env, t.TempDir())
	original, err := resolveNamed(t, tiny.Dir)
	require.NoError(t, err)
	for role, folder := range map[string]string{"retriever": "colbert", "linker": "siglip", "guesser": "blip", "reader": "t5"} {
		other := edited(t, folder+"/model.safetensors", filling(0.5))
		want := importAndOpen(t, other, bundle.Int8).manifest
		got, err := resolveNamed(t, tiny.Dir+","+role+"="+filepath.Join(other.Dir, folder))
		require.NoError(t, err, role)
		assert.Equal(t, want.Digest(), got.Digest(), role)
		assert.NotEqual(t, original.Digest(), got.Digest(), role)
		assert.Equal(t, role != "retriever", got.Retriever.Digest == original.Retriever.Digest, "only another retriever needs another index")
	}
}

func TestAPartFromTheHubIsPinnedAndItsFamilyCheckedFirst(t *testing.T) {
	server := httptest.NewServer(hubtest.Folders(map[string]string{"acme/t5": filepath.Join(tiny.Dir, "t5")}))
	defer server.Close()
	home := t.TempDir()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HOME", home)
	t.Setenv("HF_HUB_CACHE", "")
	t.Setenv(cachedir.Env, t.TempDir())

	_, err := resolveNamed(t, "base,guesser=acme/t5")
	require.ErrorIs(t, err, ErrWrongPart)
	assert.Regexp(t, `guesser .* acme/t5@\w{40}, which has model_type "t5"; name a BLIP checkpoint`, err.Error())
	weights, _ := filepath.Glob(filepath.Join(home, "hub", "*", "snapshots", "*", "*"))
	assert.Len(t, weights, 1, "only the configuration was fetched")

	m, err := resolveNamed(t, tiny.Dir+",reader=acme/t5@main")
	require.NoError(t, err)
	assert.Regexp(t, `^acme/t5@\w{40}$`, m.Reader.Checkpoint)
}

func TestAReplacementThatCannotWorkSaysWhy(t *testing.T) {
	t.Setenv(cachedir.Env, t.TempDir())
	names := strings.NewReplacer("TINY", tiny.Dir, "EMPTY", t.TempDir(), "UNIFIED", trained("blip-2").Dir, "BUNDLE", importAndOpen(t, tiny, bundle.Int8).dir)
	for name, cause := range map[string]string{
		"TINY,raeder=TINY/t5":                "the parts are guesser, linker, reader, retriever",
		"TINY,reader=TINY/t5,reader=TINY/t5": "names two of reader",
		"TINY,reader=":                       "ROLE=FOLDER",
		"TINY,reader=base":                   "ROLE=FOLDER",
		"TINY,reader=./absent":               "a folder that exists",
		"TINY,reader=EMPTY":                  "not a whole checkpoint",
		"reader=TINY/blip":                   "name a T5 checkpoint",
		"UNIFIED,reader=TINY/t5":             "trained together",
		"BUNDLE,reader=TINY/t5":              "name its source",
	} {
		_, err := resolveNamed(t, names.Replace(name))
		assert.ErrorContains(t, err, cause, name)
	}
}

func TestARecipeTakesWhatItLacksFromItsPreset(t *testing.T) {
	r, err := parseRecipe([]byte(`{"preset": "base", "reader": {"path": "mine"}}`))
	require.NoError(t, err)
	want := base()
	want.Preset, want.Reader = Base, &checkpoint{Path: "mine"}
	assert.Equal(t, want, r)

	_, err = parseRecipe([]byte(`{"preset": "base", "architecture": "unified"}`))
	assert.ErrorContains(t, err, `"preset" is for composed models`)
}
