package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"unirvqa.io/unirvqa/api/manifest"
	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/remote"
)

// feed follows a KnowledgeBase of the manifests, which it reads again when they change.
func (e *localEndpoint) feed(name string, stderr io.Writer) (*feed, error) {
	kb, err := e.set.KnowledgeBase(e.Namespace, name)
	if err != nil {
		return nil, err
	}
	manifests, err := absolute(e.flags.manifests)
	if err != nil {
		return nil, err
	}
	fd := &feed{key: []string{filepath.Join(manifests[0], e.Namespace, name)}, label: "KnowledgeBase " + name, interval: kb.Spec.Interval.Duration}
	fd.local = func() ([]knowledge.Source, error) { return knowledge.Paths(manifests, "", false) }
	fd.open = func() (sources []knowledge.Source, err error) {
		set, err := manifest.Load(manifests...)
		if err != nil {
			return nil, err
		}
		kb, err := set.KnowledgeBase(e.Namespace, name)
		if err != nil {
			return nil, err
		}
		fd.interval, fd.remote = kb.Spec.Interval.Duration, false
		for _, s := range kb.Spec.Sources {
			files, err := e.openSource(set, &s, stderr)
			if err != nil {
				return sources, fmt.Errorf("%s, source %s: %w", fd.label, s.Name, err)
			}
			fd.remote = fd.remote || s.Inline == nil && s.ConfigMap == nil
			sources = append(sources, knowledge.Source{Name: s.Name, Files: files, Reading: s.Reading()})
		}
		return sources, nil
	}
	// A missing reference is found before a model is downloaded.
	sources, err := fd.open()
	return fd, errors.Join(err, closeSources(sources))
}

func (e *localEndpoint) openSource(set *manifest.Set, s *v1alpha1.Source, stderr io.Writer) (source.Source, error) {
	if s.Volume != nil || s.Flux != nil {
		return nil, errors.New("a volume or a Flux source exists only in a cluster; serve a copy of its files with --knowledge")
	}
	spec, isRemote := s.Spec("")
	if !isRemote {
		files, err := set.Files(e.Namespace, &s.Files)
		return source.Filter(source.Memory(files), spec.Include, spec.Exclude), err
	}
	opts, err := e.access(set, &s.Files, stderr)
	if err != nil {
		return nil, err
	}
	return remote.Open(spec, opts)
}

// access gives a source its Secret and, as in a cluster, none of the user's own credentials.
func (e *localEndpoint) access(set *manifest.Set, files *v1alpha1.Files, stderr io.Writer) (opts remote.Options, err error) {
	opts.Log = stderr
	if ref := files.SecretRef(); ref != nil {
		opts.Secret, err = set.Secret(e.Namespace, ref.Name)
	}
	return opts, err
}
