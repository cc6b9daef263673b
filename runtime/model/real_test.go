//go:build real

package model

import (
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/bundle"
)

func TestRealFP32MatchesTransformers(t *testing.T) {
	matchReference(t, importAndOpen(t, Source{Preset: Base}, bundle.FP32), readReference(t, "base"), 1e-3, 1e-3)
}

func TestRealInt8StaysCloseToTransformers(t *testing.T) {
	dir, err := Resolve(t.Context(), Source{Preset: Base}, Answering, Options{})
	require.NoError(t, err)
	matchReference(t, openBundle(t, dir), readReference(t, "base"), 0.15, 0.2)
}
