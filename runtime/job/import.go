package job

import (
	"context"
	"errors"
	"io/fs"

	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/model"
)

// ModelSource returns what an import reads, but for spec.From, which must be downloaded first.
func ModelSource(spec *jobspec.Import) model.Source {
	src := model.Source{Preset: spec.Preset, Repo: spec.Repo, Revision: spec.Revision, Dir: spec.Dir, Parts: map[string]model.Source{}}
	for role, part := range spec.Parts {
		src.Parts[role] = model.Source{Repo: part.Repo, Revision: part.Revision}
	}
	return src
}

func (j *job) importModel(ctx context.Context, spec *jobspec.Import) (*jobspec.ImportResult, error) {
	src := ModelSource(spec)
	var revision string
	if spec.From != nil {
		src.Dir = j.path("model")
		var err error
		if revision, err = j.download(ctx, *spec.From, src.Dir); err != nil {
			return nil, err
		}
	}
	j.progress.set("converting", 0, 0)
	manifest, err := model.Import(ctx, src, j.path("bundle"), model.Options{Precision: spec.Precision, Progress: j.lines()})
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, model.ErrWrongPart):
		return nil, permanent(jobspec.ReasonImportFailed, err)
	case err != nil:
		return nil, err
	}
	j.progress.set("storing", 0, 0)
	tree, err := j.store.Push(ctx, j.path("bundle"))
	if err != nil {
		return nil, err
	}
	return &jobspec.ImportResult{
		Tree: tree.Digest(), Bytes: tree.Size(), Revision: revision,
		Digest: manifest.Digest(), Architecture: manifest.Architecture, Precision: manifest.Precision,
		Retriever: manifest.Retriever.Digest, Linker: manifest.Linker.Digest,
	}, nil
}
