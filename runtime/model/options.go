package model

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// The devices.
const (
	CPU  = "cpu"
	CUDA = "cuda"
)

// maxThreads bounds a run's default threads: past it, a large machine does
// better with several runs at once.
const maxThreads = 8

// Options steer importing and running. The zero value gives the defaults.
type Options struct {
	// Device is CPU, the default, or CUDA.
	Device string
	// Precision is the one to import at: int8 for a CPU and fp32 for CUDA by
	// default. A bundle runs at its own, on either device.
	Precision string
	// Threads is the number of cores that one question uses.
	Threads int
	// OneQuestion opens the graphs that answer sooner, at a cost to each of their runs.
	OneQuestion bool
	// KeepFeatures keeps what a kbcen model sees in each photo in the cache, and takes it from there.
	KeepFeatures bool
	// Progress receives lines about downloads and conversions.
	Progress io.Writer
	// Fetch, if set, puts a file of the bundle into its folder when it is first
	// needed. Open then needs only the manifest to be there.
	Fetch func(name string) error
}

func (o Options) resolved() (Options, error) {
	o.Device = cmp.Or(strings.ToLower(o.Device), CPU)
	byDevice, ok := map[string]string{CPU: bundle.Int8, CUDA: bundle.FP32}[o.Device]
	if !ok {
		return o, fmt.Errorf("the device %q is not %s or %s", o.Device, CPU, CUDA)
	}
	o.Precision = cmp.Or(strings.ToLower(o.Precision), byDevice)
	if o.Precision != bundle.Int8 && o.Precision != bundle.FP32 {
		return o, fmt.Errorf("the precision %q is not %s or %s", o.Precision, bundle.Int8, bundle.FP32)
	}
	if o.Threads < 1 {
		o.Threads = min(onnx.Cores(), maxThreads)
	}
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	return o, nil
}
