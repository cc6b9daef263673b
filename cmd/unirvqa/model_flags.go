package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/remote"
)

// modelFlags choose a model and where it runs.
type modelFlags struct {
	name, modelCredentials string
	options                model.Options
}

func (f *modelFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.name, "model", model.Base, "a preset, a folder, a hub repository as OWNER/NAME[@REVISION], or a bucket's or registry's URL; add ,ROLE=CHECKPOINT to replace a part, as in base,reader=google/flan-t5-small")
	flags.StringVar(&f.modelCredentials, "model-credentials", "", "a folder with a file for each key of that bucket's or registry's credentials")
	flags.StringVar(&f.options.Precision, "precision", "", "int8 or fp32 (default int8 on cpu, fp32 on cuda)")
	flags.StringVar(&f.options.Device, "device", model.CPU, "cpu or cuda")
	cli.Choices(cmd, "precision", "int8", "fp32")
	cli.Choices(cmd, "device", "cpu", "cuda")
}

func (f *modelFlags) open(ctx context.Context, need model.Need, stderr io.Writer) (*model.Model, error) {
	name, err := f.local(ctx, f.name, stderr)
	if err != nil {
		return nil, err
	}
	f.options.Progress = stderr
	return model.OpenNamed(ctx, name, need, f.options)
}

// local returns the name as it is, or for a URL the folder of its download.
func (f *modelFlags) local(ctx context.Context, name string, stderr io.Writer) (string, error) {
	spec, isRemote, err := source.Parse(name)
	if err != nil || !isRemote {
		return name, err
	}
	opts, err := remoteOptions(f.modelCredentials, stderr, spec)
	if err != nil {
		return "", err
	}
	return downloadModel(ctx, spec, opts)
}

// downloadModel returns a folder in the user's cache that holds the source's newest revision.
func downloadModel(ctx context.Context, spec source.Spec, opts remote.Options) (dir string, err error) {
	s, err := remote.Open(spec, opts)
	if err != nil {
		return "", err
	}
	defer s.Close()
	revision, err := s.Revision(ctx)
	if err == nil && revision == "" {
		err = errors.New("its server does not say when it changes; add #sha256=HEX to its URL")
	}
	if err != nil {
		return "", fmt.Errorf("the model %s: %w", spec, err)
	}
	if dir, err = cachedir.Path("downloads", bundle.Short(bundle.DigestOf(spec, revision))); err != nil {
		return "", err
	}
	cachedir.Use(dir)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	cachedir.Prune(dir)
	unfinished, err := os.MkdirTemp(filepath.Dir(dir), "unfinished-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(unfinished)
	fmt.Fprintln(opts.Log, "downloading", spec)
	if err := remote.Download(ctx, s, unfinished); err != nil {
		return "", fmt.Errorf("the model %s: %w", spec, err)
	}
	if err := os.Rename(unfinished, dir); err != nil && !errors.Is(err, os.ErrExist) { // another process was quicker
		return "", err
	}
	return dir, nil
}
