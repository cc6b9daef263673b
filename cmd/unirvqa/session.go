package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// modelFlags choose a model and where it runs.
type modelFlags struct {
	name    string
	options model.Options
}

func (f *modelFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.name, "model", model.Base, "a preset, a folder, or a hub repository as OWNER/NAME[@REVISION]")
	flags.StringVar(&f.options.Precision, "precision", "", "int8 or fp32 (default int8 on cpu, fp32 on cuda)")
	flags.StringVar(&f.options.Device, "device", model.CPU, "cpu or cuda")
}

func (f *modelFlags) open(ctx context.Context, need model.Need, stderr io.Writer) (*model.Model, error) {
	f.options.Progress = stderr
	return model.OpenNamed(ctx, f.name, need, f.options)
}

// engineFlags choose a model, its knowledge and when to retrieve.
type engineFlags struct {
	modelFlags
	knowledge []string
	index     string
	retrieval string
	topK      int
	threshold float64
	changed   func(flag string) bool
}

func (f *engineFlags) register(cmd *cobra.Command) {
	f.modelFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.knowledge, "knowledge", nil, "a file or folder to answer from; repeat it for more")
	flags.StringVar(&f.index, "index", "", "an index to answer from; with --knowledge, where to keep it")
	flags.StringVar(&f.retrieval, "retrieval", string(answer.Adaptive), "adaptive, always or never")
	flags.IntVar(&f.topK, "top-k", answer.DefaultTopK, "passages to retrieve")
	flags.Float64Var(&f.threshold, "threshold", 0, "keep a guess of this confidence without retrieving (default the model's own)")
	f.changed = flags.Changed
}

func (f *engineFlags) settings() (answer.Settings, error) {
	s := answer.Settings{Mode: answer.Mode(f.retrieval), TopK: f.topK}
	if f.changed("threshold") {
		s.Threshold = &f.threshold
	}
	s, err := s.Resolved()
	if err == nil && s.Mode == answer.Always && f.index == "" && len(f.knowledge) == 0 {
		err = errors.New("--retrieval always needs --knowledge or --index")
	}
	return s, err
}

// session is an engine with the model and indexes that it runs on.
type session struct {
	engine   *answer.Engine
	model    *model.Model
	indexes  []*knowledge.Index
	settings answer.Settings
	kernel   string
}

func (f *engineFlags) open(ctx context.Context, stderr io.Writer) (*session, error) {
	settings, err := f.settings()
	if err != nil {
		return nil, err
	}
	s, err := openSession(ctx, &f.modelFlags, model.Answering, f.knowledge, f.index, stderr)
	if err == nil {
		s.settings = settings
	}
	return s, err
}

// openSession opens the index in dir, after bringing it up to date with paths
// if there are any. With paths alone, the index is one in the user's cache.
func openSession(ctx context.Context, f *modelFlags, need model.Need, paths []string, dir string, stderr io.Writer) (_ *session, err error) {
	s := new(session)
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	if s.kernel, err = plaid.Kernel(); err != nil {
		return nil, err
	}
	// What is wrong with the knowledge is found before a model is downloaded.
	if len(paths) > 0 {
		err = checkPaths(paths)
	} else if dir != "" {
		err = s.addIndex(dir)
	}
	if err != nil {
		return nil, err
	}
	if s.model, err = f.open(ctx, need, stderr); err != nil {
		return nil, err
	}
	if len(paths) > 0 {
		// Asking a question must not cost the user an index that they built.
		opts := knowledge.SyncOptions{SameSources: dir != ""}
		if dir == "" {
			if dir, err = cachedIndex(paths, s.model.Manifest()); err != nil {
				return nil, err
			}
		}
		report, err := syncIndex(ctx, s.model, dir, paths, opts, stderr)
		if err != nil {
			return nil, err
		}
		if report.Passages == 0 {
			return nil, fmt.Errorf("there is no text to answer from in %s", strings.Join(paths, ", "))
		}
		if err := s.addIndex(dir); err != nil {
			return nil, err
		}
	}
	s.engine, err = answer.New(ctx, s.model, s.indexes)
	return s, err
}

func (s *session) addIndex(dir string) error {
	x, err := knowledge.Open(dir)
	if err == nil {
		s.indexes = append(s.indexes, x)
	}
	return err
}

// cachedIndex names the index that the user's cache keeps for paths and a retriever.
func cachedIndex(paths []string, m *bundle.Manifest) (string, error) {
	absolute := make([]string, len(paths))
	for i, path := range paths {
		var err error
		if absolute[i], err = filepath.Abs(path); err != nil {
			return "", err
		}
	}
	slices.Sort(absolute)
	return cachedir.Path("indexes", bundle.Short(bundle.DigestOf(m.Retriever.Digest, slices.Compact(absolute))))
}

func (s *session) Close() error {
	var errs []error
	for _, x := range s.indexes {
		errs = append(errs, x.Close())
	}
	if s.model != nil {
		errs = append(errs, s.model.Close())
	}
	return errors.Join(errs...)
}
