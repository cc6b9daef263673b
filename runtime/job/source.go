package job

import (
	"context"
	"fmt"
	"io"
	"os"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/remote"
)

// openSource gives a source its own Secret and nothing else: neither another's,
// nor whatever the pod's environment holds.
func (j *job) openSource(ctx context.Context, spec jobspec.Source) (source.Source, error) {
	if spec.Tree != "" {
		files, err := j.store.Checkout(ctx, j.path("sources", spec.Name), spec.Tree)
		return source.Filter(storedSource{files, spec.Tree}, spec.From.Include, spec.From.Exclude), err
	}
	opts := remote.Options{Scratch: j.dir, Log: j.lines()}
	if spec.SecretDir != "" {
		var err error
		if opts.Secret, err = remote.ReadSecret(spec.SecretDir); err != nil {
			return nil, err
		}
	}
	return remote.Open(spec.From, opts)
}

// download copies a whole source into dir, and gives the revision that it read.
func (j *job) download(ctx context.Context, spec jobspec.Source, dir string) (string, error) {
	s, err := j.openSource(ctx, spec)
	if err != nil {
		return "", err
	}
	defer s.Close()
	revision, err := s.Revision(ctx)
	if err != nil {
		return "", err
	}
	return jobspec.Revision(revision), remote.Download(ctx, s, dir)
}

// storedSource is files that the manager pushed.
type storedSource struct {
	files *artifact.Checkout
	tree  string
}

func (s storedSource) Revision(context.Context) (string, error) { return s.tree, nil }

func (s storedSource) Files(context.Context) (files []source.File, _ error) {
	for _, f := range s.files.Files() {
		files = append(files, source.File{Name: f.Path, Size: f.Size, Version: f.Digest, Open: func(ctx context.Context) (io.ReadCloser, error) {
			if err := s.files.Fetch(ctx, f.Path); err != nil {
				return nil, fmt.Errorf("%w: %w", source.ErrUnavailable, err)
			}
			return os.Open(s.files.Path(f.Path))
		}})
	}
	return files, nil
}

func (s storedSource) Close() error { return nil }
