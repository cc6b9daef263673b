package main

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/nlpodyssey/safetensors"

	"unirvqa.io/unirvqa/runtime/convert"
	"unirvqa.io/unirvqa/runtime/hub"
	"unirvqa.io/unirvqa/runtime/model"
)

// encoder names the corpus's model. ColBERTv2 would take an hour over the large one.
func (b *bench) encoder(ctx context.Context) (string, error) {
	if b.corpus != "large" {
		return model.Base, nil
	}
	dir := filepath.Join(b.work, "minilm")
	return kept(dir, func() (string, error) { return dir, writeMiniLM(ctx, dir) })
}

// writeMiniLM gives MiniLM the shape of a ColBERT checkpoint. The last layer is a
// seeded Gaussian projection, which keeps the angles between its token vectors.
func writeMiniLM(ctx context.Context, dir string) (err error) {
	const repo, commit = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range []string{convert.ConfigFile, convert.TokenizerFile, convert.WeightsFile} {
		path, err := hub.New(os.Stderr).Fetch(ctx, hub.File{Repo: repo, Revision: commit, Path: name})
		if err != nil {
			return err
		}
		data, err := os.ReadFile(path)
		if err == nil && name == convert.WeightsFile {
			data, err = withProjection(data)
		}
		if err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func withProjection(weights []byte) ([]byte, error) {
	const hidden = 384
	bert, err := safetensors.Deserialize(weights)
	if err != nil {
		return nil, err
	}
	tensors := map[string]safetensors.TensorView{}
	for _, t := range bert.Tensors() {
		tensors["bert."+t.Name] = t.TensorView
	}
	projection, random := make([]float32, fullWidth*hidden), rand.New(rand.NewPCG(1, 1))
	for i := range projection {
		projection[i] = float32(random.NormFloat64())
	}
	data, err := binary.Append(nil, binary.LittleEndian, projection)
	if err != nil {
		return nil, err
	}
	if tensors["linear.weight"], err = safetensors.NewTensorView(safetensors.F32, []uint64{fullWidth, hidden}, data); err != nil {
		return nil, err
	}
	return safetensors.Serialize(tensors, nil)
}
