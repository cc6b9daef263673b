package onnx

import (
	"errors"
	"math"

	ort "github.com/yalue/onnxruntime_go"
)

// Input is a tensor that a run reads.
type Input interface {
	value() (ort.Value, error)
	shape() []int64
}

// Tensor is a row-major array in Go's memory, so nothing has to free it.
type Tensor[T float32 | int32 | int64] struct {
	Shape []int64
	Data  []T
}

// Floats is the type of every output.
type Floats = Tensor[float32]

// NewTensor gives data a shape.
func NewTensor[T float32 | int32 | int64](data []T, shape ...int) Tensor[T] {
	t := Tensor[T]{Shape: make([]int64, len(shape)), Data: data}
	for i, d := range shape {
		t.Shape[i] = int64(d)
	}
	return t
}

func (t Tensor[T]) value() (ort.Value, error) { return ort.NewTensor(t.Shape, t.Data) }
func (t Tensor[T]) shape() []int64            { return t.Shape }

// ErrNotFinite reports an output with NaN or an infinity in it.
var ErrNotFinite = errors.New("the model's output is not finite: its weights are damaged, or overflow at this precision")

// CheckFinite returns ErrNotFinite unless all of data is finite.
func CheckFinite(data []float32) error {
	const exponent = 0x7f800000
	for _, x := range data {
		if math.Float32bits(x)&exponent == exponent {
			return ErrNotFinite
		}
	}
	return nil
}
