package onnx

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	ort "github.com/yalue/onnxruntime_go"

	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// Options say where a session runs.
type Options struct {
	CUDA bool
	// Threads is the number of cores that one run takes, from 1 to Cores.
	Threads int
	// Unpacked leaves the weights as they are mapped. The graph then opens three
	// times as fast and each run is slower, which pays if there are only a few.
	Unpacked bool
	// Crowds lets runs take fewer threads each while many are in flight, which
	// gets more done. From the first crowd on, the weights are held twice.
	Crowds bool
}

// Session is an open graph.
type Session struct {
	file    string
	outputs int
	threads int64
	inner   *ort.DynamicAdvancedSession
	// narrow, if not nil, takes the runs of a crowd.
	narrow *narrow
}

// Open opens a graph in dir, after Load. If CUDA is asked for and cannot be
// had, it fails: nothing falls back to the CPU.
func Open(dir string, info graph.Info, opts Options) (*Session, error) {
	s := &Session{file: info.File, outputs: len(info.Outputs), threads: int64(min(max(opts.Threads, 1), cores))}
	if opts.CUDA && info.GPUFile != "" {
		s.file = info.GPUFile
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy() //nolint:errcheck // frees memory and cannot fail
	err = errors.Join(
		options.SetIntraOpNumThreads(int(s.threads)),
		// A pattern is kept for each input shape, and ours vary without end.
		options.SetMemPattern(false),
		// Each session has its own threads, which must not spin while another runs.
		options.AddSessionConfigEntry("session.force_spinning_stop", "1"),
	)
	if opts.Unpacked {
		err = errors.Join(err, options.AddSessionConfigEntry("session.disable_prepacking", "1"))
	}
	if err != nil {
		return nil, err
	}
	if opts.CUDA {
		err = useCUDA(options)
	} else {
		// The graphs are written fused, so optimising them only slows opening.
		err = options.SetGraphOptimizationLevel(ort.GraphOptimizationLevelDisableAll)
	}
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, s.file)
	if s.inner, err = ort.NewDynamicAdvancedSession(path, info.Inputs, info.Outputs, options); err != nil {
		return nil, fmt.Errorf("opening graph %s: %w", path, err)
	}
	if opts.Crowds && !opts.CUDA && !opts.Unpacked && s.threads > int64(narrowThreads) {
		s.narrow = &narrow{open: func() (*Session, error) { return Open(dir, info, Options{Threads: narrowThreads}) }}
	}
	return s, nil
}

func useCUDA(options *ort.SessionOptions) error {
	cuda, err := ort.NewCUDAProviderOptions()
	if err == nil {
		err = errors.Join(options.AppendExecutionProviderCUDA(cuda), cuda.Destroy())
	}
	if err != nil {
		return fmt.Errorf("CUDA was asked for and cannot be used (it needs a GPU, its driver, CUDA 13's libraries and ONNX Runtime's GPU build): %w", err)
	}
	return nil
}

// Run computes the graph's outputs. It stops between two operators when ctx ends.
func (s *Session) Run(ctx context.Context, inputs ...Input) ([]Floats, error) {
	s = s.among(demand.Add(1))
	defer demand.Add(-1)
	if err := budget.Acquire(ctx, s.threads); err != nil {
		return nil, err
	}
	defer budget.Release(s.threads)
	defer s.report(ctx, inputs, time.Now())

	values := make([]ort.Value, len(inputs)+s.outputs)
	defer func() {
		for _, v := range values {
			if v != nil {
				_ = v.Destroy()
			}
		}
	}()
	for i, input := range inputs {
		v, err := input.value()
		if err != nil {
			return nil, fmt.Errorf("input %d of %s: %w", i, s.file, err)
		}
		values[i] = v
	}
	in, out := values[:len(inputs)], values[len(inputs):]
	if err := s.run(ctx, in, out); err != nil {
		return nil, err
	}
	outputs := make([]Floats, len(out))
	for i, v := range out {
		t, ok := v.(*ort.Tensor[float32])
		if !ok {
			return nil, fmt.Errorf("output %d of %s is not float32", i, s.file)
		}
		outputs[i] = Floats{Shape: t.GetShape(), Data: t.GetData()}
	}
	return outputs, nil
}

func (s *Session) run(ctx context.Context, in, out []ort.Value) error {
	options, err := ort.NewRunOptions()
	if err != nil {
		return err
	}
	terminated := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = options.Terminate()
		close(terminated)
	})
	err = s.inner.RunWithOptions(in, out, options)
	if !stop() {
		<-terminated // Terminate must be done with the options before they are freed.
	}
	_ = options.Destroy()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("running %s: %w", s.file, err)
}

// Close frees the session. No run may be in flight.
func (s *Session) Close() error {
	err := s.inner.Destroy()
	if s.narrow != nil && s.narrow.session != nil {
		err = errors.Join(err, s.narrow.session.Close())
	}
	return err
}
