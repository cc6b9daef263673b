package model

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// Rounding to bytes could turn a NaN into an ordinary number, and so into an answer.
func TestANaNGetsThroughInt8LayersToTheCheck(t *testing.T) {
	m := importAndOpen(t, tiny, bundle.Int8)
	ref := readReference(t, "tiny")
	seen := lookAtSize(t, m, ref.Photo, m.manifest.Guesser.Pixels.Size)
	memory, err := seen.(*sight).encoded(t.Context())
	require.NoError(t, err)
	for i := range memory[1].Data {
		memory[1].Data[i] = float32(math.NaN())
	}
	_, err = seen.Ask(t.Context(), ref.Question)
	require.ErrorIs(t, err, onnx.ErrNotFinite)
}
