package onnx

import (
	"context"
	"io"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/onnx/graph"
	"unirvqa.io/unirvqa/runtime/onnx/library"
)

// powers saves a graph that multiplies its square input by itself, again and again.
func powers(t *testing.T, products int) (string, graph.Info) {
	require.NoError(t, Load(t.Context(), false, io.Discard))
	dir := t.TempDir()
	g, err := graph.New(dir, "powers")
	require.NoError(t, err)
	x := g.Input("x", graph.Float32, graph.Batch, graph.Tokens)
	y := x
	for range products {
		y = g.Op("MatMul", nil, y, x)
	}
	g.Output("y", y)
	info, err := g.Save()
	require.NoError(t, err)
	return dir, info
}

func openPowers(t *testing.T, products, threads int) *Session {
	dir, info := powers(t, products)
	s, err := Open(dir, info, Options{Threads: threads})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func zeros(side int) Floats { return NewTensor(make([]float32, side*side), side, side) }

func TestThePinnedLibraryLoadsAndRunsWithTelemetryOff(t *testing.T) {
	out, err := openPowers(t, 2, 1).Run(t.Context(), NewTensor([]float32{1, 1, 0, 1}, 2, 2))
	require.NoError(t, err)
	assert.Equal(t, []Floats{NewTensor([]float32{1, 3, 0, 1}, 2, 2)}, out)
	assert.Equal(t, "1", os.Getenv("ORT_DISABLE_TELEMETRY"))
	if os.Getenv(library.Env) == "" {
		assert.Equal(t, library.Version, Version())
	}
}

func TestAWrongShapeIsAnErrorAndTheSessionGoesOn(t *testing.T) {
	s := openPowers(t, 1, 1)
	_, err := s.Run(t.Context(), NewTensor(make([]float32, 6), 2, 3))
	require.ErrorContains(t, err, "running powers.onnx")
	_, err = s.Run(t.Context(), zeros(2))
	require.NoError(t, err)
}

func TestCUDANeverFallsBack(t *testing.T) {
	dir, info := powers(t, 1)
	_, err := Open(dir, info, Options{CUDA: true})
	assert.ErrorContains(t, err, "CUDA was asked for and cannot be used")
}

// Left alone, the run would take minutes, and end with no error.
func TestHangingUpStopsARunAndFreesItsCores(t *testing.T) {
	s := openPowers(t, 1000, Cores())
	ctx, cancel := context.WithCancel(t.Context())
	first := make(chan error)
	go func() {
		_, err := s.Run(ctx, zeros(2048))
		first <- err
	}()
	require.Eventually(t, func() bool {
		free := budget.TryAcquire(1)
		if free {
			budget.Release(1)
		}
		return !free
	}, time.Minute, time.Millisecond)

	brief, stop := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer stop()
	_, err := openPowers(t, 1, 1).Run(brief, zeros(2))
	require.ErrorIs(t, err, context.DeadlineExceeded, "a second run waits for a core")

	cancel()
	require.ErrorIs(t, <-first, context.Canceled)
	_, err = s.Run(t.Context(), zeros(2))
	require.NoError(t, err)
}

func TestCheckFinite(t *testing.T) {
	fine := []float32{0, -1, math.MaxFloat32, math.SmallestNonzeroFloat32}
	require.NoError(t, CheckFinite(fine))
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		assert.ErrorIs(t, CheckFinite(append(slices.Clone(fine), float32(bad))), ErrNotFinite)
	}
}
