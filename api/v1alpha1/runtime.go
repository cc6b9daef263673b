package v1alpha1

import (
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/release"
)

// This file turns specs into the runtime's terms, for a cluster and for
// `unirvqa serve -f` alike.

// Settings returns r as the answering engine takes it.
func (r Retrieval) Settings() (answer.Settings, error) {
	return answer.Settings{
		Mode: answer.Mode(r.Mode), TopK: int(r.TopK), Threshold: r.Threshold, MinConfidence: r.MinConfidence, GroundedOnly: r.GroundedOnly,
	}.Resolved()
}

// Document returns the release as pods and Jobs take it. Its Name is r.ID.
func (r *Release) Document() (release.Release, error) {
	settings, err := r.Retrieval.Settings()
	if err != nil {
		return release.Release{}, err
	}
	indexes := make([]release.Index, len(r.Generations))
	for i, g := range r.Generations {
		indexes[i] = release.Index{Name: g.KnowledgeBase, Tree: g.Digest}
	}
	return release.New(r.Model, indexes, settings)
}

// Trees lists what the store must hold for the release.
func (r *Release) Trees() []string {
	trees := []string{r.Model}
	for _, g := range r.Generations {
		trees = append(trees, g.Digest)
	}
	return trees
}

// ToImport says what to import. volumeDir is where the folder that
// source.volume names can be read, and is ignored for other sources. It leaves
// a bucket or a registry, which ModelSource.Files gives, to the caller.
func (s *UniRVQAModelSpec) ToImport(volumeDir string) jobspec.Import {
	work := jobspec.Import{Preset: s.Preset, Parts: s.Parts.byRole(), Precision: s.Precision}
	switch {
	case s.Source == nil:
	case s.Source.HuggingFace != nil:
		work.Repo, work.Revision = s.Source.HuggingFace.Repo, s.Source.HuggingFace.Revision
	case s.Source.Volume != nil:
		work.Dir = volumeDir
	}
	return work
}

func (p *Parts) byRole() map[string]jobspec.Part {
	if p == nil {
		return nil
	}
	parts := map[string]jobspec.Part{}
	for role, c := range map[string]*Checkpoint{"retriever": p.Retriever, "linker": p.Linker, "guesser": p.Guesser, "reader": p.Reader} {
		if c != nil {
			parts[role] = jobspec.Part(*c)
		}
	}
	return parts
}

// Device is where the model runs: "cpu" or "cuda".
func (c *Compute) Device() string {
	if c.GPUs > 0 {
		return "cuda"
	}
	return "cpu"
}
