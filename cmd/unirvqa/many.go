package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// manyFlags steer the asking of a file of questions, in a batch or an evaluation.
type manyFlags struct {
	opts eval.Options
	// program is the digest of this program, once start has run.
	program string
}

func (f *manyFlags) register(cmd *cobra.Command, journalDefault string) {
	cmd.Flags().IntVar(&f.opts.Workers, "workers", 1, "questions to ask at once; more finish sooner, with fewer cores for each")
	cmd.Flags().StringVar(&f.opts.Journal, "journal", "", "a file that keeps each result, so that a stopped run resumes"+journalDefault)
}

// start opens a session, and completes opts for it.
func (f *manyFlags) start(cmd *cobra.Command, engine *engineFlags) (s *session, err error) {
	ctx, stderr, opts := cmd.Context(), cmd.ErrOrStderr(), &f.opts
	if opts.Workers < 1 {
		return nil, fmt.Errorf("--workers is %d; use 1 or more", opts.Workers)
	}
	if opts.Workers > 1 {
		opts.Workers = min(opts.Workers, onnx.Cores())
		engine.options.Threads = onnx.Cores() / opts.Workers
	}
	if f.program, err = programDigest(); err != nil {
		return nil, fmt.Errorf("reading this program, to tell its results from another's: %w", err)
	}
	if s, err = engine.open(ctx, stderr); err != nil {
		return nil, err
	}
	if err := s.model.Warm(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	opts.Key = bundle.DigestOf(f.program, onnx.Version(), s.engine.Release(), s.model.Manifest().Precision, s.model.Provider(), s.kernel)
	opts.Settings, opts.Log, opts.Progress = s.settings, stderr, progress(stderr, "answering")
	return s, nil
}

// programDigest is that of the running program's file. A version would not do:
// it stays the same while a checkout is edited.
func programDigest() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	d, err := digest.FromReader(file)
	return d.String(), err
}

// checkOutputs refuses, before the work begins, a file that cannot be written
// or that would replace one of the command's others. Empty paths are skipped.
func checkOutputs(inputs []string, outputs ...string) error {
	others := inputs
	for _, path := range outputs {
		if path == "" {
			continue
		}
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("%s cannot be written: %w", path, err)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; name a file to write", path)
		}
		for _, other := range others {
			if other != "" && sameFile(path, other) {
				return fmt.Errorf("writing %s would replace %s; name another file", path, other)
			}
		}
		others = append(others, path)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || cmp.Or(errA, errB) == nil && os.SameFile(first, second)
}
