package controllers

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// locate gives files as a Job takes them, with their content if the manager has to
// push it. It makes sure of a Secret, for lack of which a pod would hang unexplained,
// but never reads it.
func (o *operator) locate(ctx context.Context, namespace, name string, from *v1alpha1.Files) (jobspec.Source, map[string][]byte, error) {
	s, remote := workload.Source(name, from)
	if ref := from.SecretRef(); ref != nil {
		if err := o.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, metadataOf("Secret")); err != nil {
			err = missing(err, "Secret", ref.Name)
			if absent := asSetback(err); absent != nil {
				err = absent.after(pollTrouble) // Secrets are not watched
			}
			return s, nil, err
		}
	}
	if remote {
		return s, nil, invalid(s.Check())
	}
	files, err := from.Read(func(name string) (*corev1.ConfigMap, error) {
		var cm corev1.ConfigMap
		return &cm, missing(o.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &cm), "ConfigMap", name)
	})
	if err != nil {
		return s, nil, err
	}
	tree, err := artifact.TreeOf(files)
	if err != nil {
		return s, nil, stalled(v1alpha1.ReasonInvalidReference, "%v", err)
	}
	s.Tree = tree.Digest()
	return s, files, invalid(s.Check())
}

// invalid makes a setback of what is wrong with a source's spec.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return stalled(v1alpha1.ReasonInvalidSource, "%v", err)
}

// locateSources fills in the sources and their entries in the status. It fails if
// any cannot be read: a build without it would delete its knowledge.
func (p *indexing) locateSources(ctx context.Context) error {
	status := &p.kb.Status
	if status.Check != nil && status.Check.Terms != checkTerms(p.kb) {
		status.Check = nil
	}
	var setbacks []error
	entries := make([]v1alpha1.SourceStatus, len(p.kb.Spec.Sources))
	for i := range p.kb.Spec.Sources {
		spec := &p.kb.Spec.Sources[i]
		s, err := p.locateSource(ctx, spec)
		if err != nil && asSetback(err) == nil {
			return err
		}
		last := cmp.Or(entry(status.Sources, spec.Name), &v1alpha1.SourceStatus{})
		entries[i] = v1alpha1.SourceStatus{Name: spec.Name, Revision: s.Pinned(), Passages: last.Passages}
		switch {
		case err != nil:
			entries[i].Error, setbacks = clip(err.Error()), append(setbacks, err)
			if polled(spec) {
				status.Check = nil // the error has taken the place of its answer
			}
		case polled(spec) && status.Check != nil:
			entries[i].Revision, entries[i].Error = last.Revision, last.Error
		}
		p.sources = append(p.sources, s)
	}
	status.Sources = entries
	return worst(setbacks...)
}

func (p *indexing) locateSource(ctx context.Context, spec *v1alpha1.Source) (s jobspec.Source, err error) {
	var files map[string][]byte
	if spec.Flux != nil {
		s, _ = workload.Source(spec.Name, &spec.Files)
		s.From.Archive, err = p.fluxArtifact(ctx, spec.Flux)
	} else {
		s, files, err = p.locate(ctx, p.kb.Namespace, spec.Name, &spec.Files)
	}
	if err != nil {
		return s, err
	}
	p.files = append(p.files, files)
	s.Reading = spec.Reading()
	return s, invalid(s.Check())
}

func entry(sources []v1alpha1.SourceStatus, name string) *v1alpha1.SourceStatus {
	if i := slices.IndexFunc(sources, func(s v1alpha1.SourceStatus) bool { return s.Name == name }); i >= 0 {
		return &sources[i]
	}
	return nil
}
