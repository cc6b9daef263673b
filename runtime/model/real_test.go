//go:build real

package model

import (
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/bundle"
)

func TestRealFP32MatchesTransformers(t *testing.T) {
	matchReference(t, importAndOpen(t, Source{Preset: Base}, bundle.FP32), readReference(t, "base"), tolerance{1e-3, 1e-3, 1e-3})
}

func TestRealInt8StaysCloseToTransformers(t *testing.T) {
	dir, err := Resolve(t.Context(), Source{Preset: Base}, Answering, Options{})
	require.NoError(t, err)
	// Each layer errs by 1 to 3%. BLIP's ViT magnifies that to a fifth in its patch
	// tokens; its answers hardly move, as `make evaluate` shows.
	matchReference(t, openBundle(t, dir), readReference(t, "base"), tolerance{tensor: 0.08, guesserVision: 0.25, logProbability: 0.2})
}
