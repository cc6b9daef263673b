package model

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/plaid"
)

func importTiny(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "bundle")
	_, err := Import(t.Context(), tiny, dir, Options{})
	require.NoError(t, err)
	return dir
}

// The graph is the one that a GPU runs.
func TestKMeansInONNXRuntimeGivesTheKernelsBits(t *testing.T) {
	m := openBundle(t, importTiny(t))
	require.Equal(t, *device == CUDA, m.Assigner() != nil)

	r := rand.New(rand.NewPCG(1, 1))
	sample := []plaid.Matrix{{Rows: 5000, Width: 128, Data: make([]float32, 5000*128)}}
	for i := range sample[0].Data[:4000*128] {
		sample[0].Data[i] = float32(r.NormFloat64())
	}
	copy(sample[0].Data[4000*128:4900*128], sample[0].Data) // equal rows make equal centroids, and so ties
	want, err := plaid.Train(t.Context(), sample, plaid.TrainOptions{Width: 128})
	require.NoError(t, err)
	got, err := plaid.Train(t.Context(), sample, plaid.TrainOptions{Width: 128, Assigner: &m.assigner})
	require.NoError(t, err)
	require.Equal(t, want.Bytes(), got.Bytes())
	require.NotNil(t, m.assigner.graph.session)

	onCPU, err := want.Compress(t.Context(), sample)
	require.NoError(t, err)
	inGraph, err := want.On(&m.assigner).Compress(t.Context(), sample)
	require.NoError(t, err)
	require.Equal(t, onCPU, inGraph)
}

func TestAModelFetchesOnlyWhatItRuns(t *testing.T) {
	whole, dir := importTiny(t), t.TempDir()
	var fetched []string
	fetch := func(name string) error {
		fetched = append(fetched, name)
		return os.Link(filepath.Join(whole, name), filepath.Join(dir, name))
	}
	require.NoError(t, fetch(bundle.ManifestFile))
	m, err := Open(t.Context(), dir, Options{Fetch: fetch})
	require.NoError(t, err)
	defer m.Close()
	require.Len(t, fetched, 1)
	_, err = m.Retriever().EncodePassages(t.Context(), []string{"a cat"})
	require.NoError(t, err)
	for _, name := range fetched[1:] {
		require.Contains(t, name, "retriever")
	}
}
