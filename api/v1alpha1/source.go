package v1alpha1

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/source"
)

// This file turns sources into the runtime's terms, for a cluster and for
// `unirvqa serve -f` alike.

// Spec says where the files lie. volumeDir is where the folder that Volume names
// can be read. Spec is false, and holds only the patterns, for files that lie in
// the manifests or with Flux.
func (f *Files) Spec(volumeDir string) (source.Spec, bool) {
	spec := source.Spec{Include: f.Include, Exclude: f.Exclude}
	switch g, b, h, o := f.Git, f.Bucket, f.HTTP, f.OCI; {
	case g != nil:
		spec.Git = &source.Git{URL: g.URL, Branch: g.Branch, Tag: g.Tag, Commit: g.Commit, Paths: g.Paths}
	case b != nil:
		spec.Bucket = &source.Bucket{
			Provider: b.Provider, BucketName: b.BucketName, Prefix: b.Prefix,
			Endpoint: b.Endpoint, Insecure: b.Insecure, Region: b.Region, WorkloadIdentity: b.WorkloadIdentity,
		}
	case h != nil:
		spec.HTTP = &source.HTTP{URL: h.URL, Digest: string(h.Digest)}
	case o != nil:
		spec.OCI = &source.OCI{URL: o.URL, Tag: o.Tag, Digest: string(o.Digest), Insecure: o.Insecure}
	case f.Volume != nil:
		spec.Dir = volumeDir
	default:
		return spec, false
	}
	return spec, true
}

// SecretRef names the Secret that opens the files, if one does.
func (f *Files) SecretRef() *Reference {
	switch {
	case f.Git != nil:
		return f.Git.SecretRef
	case f.Bucket != nil:
		return f.Bucket.SecretRef
	case f.HTTP != nil:
		return f.HTTP.SecretRef
	case f.OCI != nil:
		return f.OCI.SecretRef
	}
	return nil
}

// Read returns inline or ConfigMap files by name, whatever the patterns. It
// calls configMap if they are in one.
func (f *Files) Read(configMap func(name string) (*corev1.ConfigMap, error)) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, file := range f.Inline {
		files[file.Name] = []byte(file.Text)
	}
	if f.ConfigMap != nil {
		cm, err := configMap(f.ConfigMap.Name)
		if err != nil {
			return nil, err
		}
		maps.Copy(files, cm.BinaryData)
		for name, text := range cm.Data {
			files[name] = []byte(text)
		}
	}
	return files, nil
}

// Reading says how the source's files become knowledge.
func (s *Source) Reading() knowledge.Reading {
	r := knowledge.Reading{Link: s.Link, Metadata: s.Metadata, AllowEmpty: s.AllowEmpty}
	if spec, ok := s.Spec(""); ok && r.Link == "" && spec.Check() == nil {
		r.Link = spec.DefaultLink()
	}
	for _, t := range s.Tables {
		r.Tables = append(r.Tables, knowledge.Table{Files: t.Files, Table: document.Table{
			Sheet: t.Sheet, ID: t.ID, Title: t.Title, Text: t.Text, Pictures: t.Pictures, Metadata: t.Metadata,
		}})
	}
	return r
}

// Files returns where a model lies if that is a bucket or a registry, and else nil.
func (s *ModelSource) Files() *Files {
	if s == nil || s.Bucket == nil && s.OCI == nil {
		return nil
	}
	return &Files{Bucket: s.Bucket, OCI: s.OCI}
}
