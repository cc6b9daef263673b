package manifest

import (
	"cmp"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// Set holds what Load read. As in a cluster, a reference stays in its
// namespace; an object that names none is in "default".
type Set struct {
	// Endpoints are in the order of the files.
	Endpoints []*v1alpha1.Endpoint

	objects map[key]any
}

type key struct{ kind, namespace, name string }

func keyOf(kind, namespace, name string) key {
	return key{kind, cmp.Or(namespace, corev1.NamespaceDefault), name}
}

func find[T any](s *Set, kind, namespace, name string) (*T, error) {
	k := keyOf(kind, namespace, name)
	obj, ok := s.objects[k].(*T)
	if !ok {
		return nil, fmt.Errorf("the manifests have no %s %q in namespace %q", kind, name, k.namespace)
	}
	return obj, nil
}

// Model returns a UniRVQAModel, or an error that names what is missing.
func (s *Set) Model(namespace, name string) (*v1alpha1.UniRVQAModel, error) {
	return find[v1alpha1.UniRVQAModel](s, "UniRVQAModel", namespace, name)
}

// KnowledgeBase returns a KnowledgeBase, or an error that names what is missing.
func (s *Set) KnowledgeBase(namespace, name string) (*v1alpha1.KnowledgeBase, error) {
	return find[v1alpha1.KnowledgeBase](s, "KnowledgeBase", namespace, name)
}

// Files returns a source's files by name. Each name is one safe path element.
func (s *Set) Files(namespace string, files *v1alpha1.Files) (map[string][]byte, error) {
	return files.Read(func(name string) (*corev1.ConfigMap, error) {
		return find[corev1.ConfigMap](s, "ConfigMap", namespace, name)
	})
}

// Secret returns a Secret's entries, from both data and stringData.
func (s *Set) Secret(namespace, name string) (map[string][]byte, error) {
	secret, err := find[corev1.Secret](s, "Secret", namespace, name)
	if err != nil {
		return nil, err
	}
	entries := map[string][]byte{}
	maps.Copy(entries, secret.Data)
	for k, v := range secret.StringData {
		entries[k] = []byte(v)
	}
	return entries, nil
}
