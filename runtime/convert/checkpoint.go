// Package convert turns Hugging Face checkpoints into the ONNX graphs of a
// bundle. Each model family is one file, over the layers in layers.go.
package convert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/edsrzf/mmap-go"
	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"

	"unirvqa.io/unirvqa/runtime/bundle"
)

// The files of a checkpoint. Only image models have a preprocessor.
const (
	ConfigFile       = "config.json"
	WeightsFile      = "model.safetensors"
	TokenizerFile    = "tokenizer.json"
	PreprocessorFile = "preprocessor_config.json"
)

// Checkpoint is an open Hugging Face checkpoint. It is safe for concurrent use.
type Checkpoint struct {
	name    string
	files   map[string]string
	mapped  mmap.MMap
	tensors safetensors.SafeTensors
}

// Open maps a checkpoint's weights. files gives the path of each of its files,
// and name is what errors and the manifest call it.
func Open(name string, files map[string]string) (*Checkpoint, error) {
	f, err := os.Open(files[WeightsFile])
	if err != nil {
		return nil, err
	}
	defer f.Close()
	c := &Checkpoint{name: name, files: files}
	if c.mapped, err = mmap.Map(f, mmap.RDONLY, 0); err != nil {
		return nil, fmt.Errorf("%s is empty or cannot be mapped: %w", f.Name(), err)
	}
	if c.tensors, err = safetensors.Deserialize(c.mapped); err != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a whole safetensors file: %w", f.Name(), err), c.Close())
	}
	return c, nil
}

// Close unmaps the weights.
func (c *Checkpoint) Close() error { return c.mapped.Unmap() }

func (c *Checkpoint) decode(file string, into any) error {
	data, err := os.ReadFile(c.files[file])
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("%s of %s: %w", file, c.name, err)
	}
	return nil
}

// config fills into, which holds the family's defaults, from config.json.
func (c *Checkpoint) config(modelType string, into any) error {
	var kind struct {
		ModelType string `json:"model_type"`
	}
	if err := c.decode(ConfigFile, &kind); err != nil {
		return err
	}
	if kind.ModelType != modelType {
		return fmt.Errorf("%s has model_type %q, where %q is needed", c.name, kind.ModelType, modelType)
	}
	return c.decode(ConfigFile, into)
}

func (c *Checkpoint) pixels(size int) (bundle.Pixels, error) {
	var p struct {
		Mean [3]float32 `json:"image_mean"`
		Std  [3]float32 `json:"image_std"`
	}
	if err := c.decode(PreprocessorFile, &p); err != nil {
		return bundle.Pixels{}, err
	}
	if slices.Min(p.Std[:]) <= 0 {
		return bundle.Pixels{}, fmt.Errorf("%s of %s needs three positive image_std values", PreprocessorFile, c.name)
	}
	return bundle.Pixels{Size: size, Mean: p.Mean, Std: p.Std}, nil
}

// digest covers the weights, the tokenizer and the given settings.
func (c *Checkpoint) digest(settings ...any) (string, error) {
	for _, file := range []string{WeightsFile, TokenizerFile} {
		f, err := bundle.Describe(c.files[file])
		if err != nil {
			return "", err
		}
		settings = append(settings, f.SHA256)
	}
	return bundle.DigestOf(settings...), nil
}

func (c *Checkpoint) has(name string) bool {
	_, ok := c.tensors.Tensor(name)
	return ok
}

// matrix is a tensor seen as its first dimension by all the others. As a
// layer's weight, it has a row for each output.
type matrix struct {
	data       []float32
	rows, cols int
}

func (m matrix) row(i int) []float32 { return m.data[i*m.cols : (i+1)*m.cols] }

// third returns one of three matrices that are stacked in m.
func (m matrix) third(i int) matrix {
	n := m.rows / 3
	return matrix{m.data[i*n*m.cols : (i+1)*n*m.cols], n, m.cols}
}

// tensor returns a copy of a tensor in float32.
func (c *Checkpoint) tensor(name string) (matrix, error) {
	view, ok := c.tensors.Tensor(name)
	if !ok {
		return matrix{}, fmt.Errorf("%s has no tensor %s", c.name, name)
	}
	raw := view.Data()
	data := make([]float32, uint64(len(raw))/view.DType().Size())
	if len(data) == 0 {
		return matrix{}, fmt.Errorf("tensor %s of %s is empty", name, c.name)
	}
	switch view.DType() {
	case safetensors.F32:
		for i := range data {
			data[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	case safetensors.F16:
		for i := range data {
			data[i] = float16.Frombits(binary.LittleEndian.Uint16(raw[2*i:])).Float32()
		}
	case safetensors.BF16:
		for i := range data {
			data[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		}
	default:
		return matrix{}, fmt.Errorf("tensor %s of %s has type %s; F32, F16 and BF16 are supported", name, c.name, view.DType())
	}
	for _, x := range data {
		if x-x != 0 {
			return matrix{}, fmt.Errorf("tensor %s of %s holds NaN or an infinity", name, c.name)
		}
	}
	rows := 1
	if shape := view.Shape(); len(shape) > 0 {
		rows = int(shape[0])
	}
	return matrix{data, rows, len(data) / rows}, nil
}
