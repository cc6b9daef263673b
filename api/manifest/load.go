// Package manifest reads the manifests that a cluster takes, with no cluster.
// The CRDs' own schemas give the defaults and the validation.
package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/yaml"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// MaxFileBytes bounds one file of manifests.
const MaxFileBytes = 64 << 20

// Load reads files of YAML or JSON, and those directly in a folder, as
// `kubectl apply -f` does. It keeps our three kinds, ConfigMaps and Secrets,
// and passes over the rest.
func Load(paths ...string) (*Set, error) {
	set := &Set{objects: map[key]any{}}
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if err := set.addFile(file); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	return set, nil
}

func expand(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, e := range entries {
		if !e.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(e.Name())) {
			files = append(files, filepath.Join(path, e.Name()))
		}
	}
	return files, err
}

func (s *Set) addFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileBytes+1))
	if err != nil {
		return err
	}
	if len(data) > MaxFileBytes {
		return fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	return s.addDocuments(data)
}

func (s *Set) addDocuments(data []byte) error {
	text := transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))
	documents := yaml.NewYAMLReader(bufio.NewReader(text))
	for n := 1; ; n++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var obj map[string]any
		if err == nil {
			err = yaml.UnmarshalStrict(document, &obj)
		}
		if err == nil && len(obj) > 0 {
			err = s.add(&unstructured.Unstructured{Object: obj})
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", n, err)
		}
	}
}

func (s *Set) add(u *unstructured.Unstructured) error {
	if u.GetKind() == "" || u.GetAPIVersion() == "" {
		return errors.New("it has no apiVersion or no kind")
	}
	if u.IsList() {
		return u.EachListItem(func(item runtime.Object) error { return s.add(item.(*unstructured.Unstructured)) })
	}
	obj, err := decode(u)
	if err != nil {
		return fmt.Errorf("%s %q: %w", u.GetKind(), u.GetName(), err)
	}
	if obj == nil {
		return nil
	}
	k := keyOf(u.GetKind(), u.GetNamespace(), u.GetName())
	if _, ok := s.objects[k]; ok {
		return fmt.Errorf("%s %q is defined twice", k.kind, k.name)
	}
	s.objects[k] = obj
	if endpoint, ok := obj.(*v1alpha1.Endpoint); ok {
		s.Endpoints = append(s.Endpoints, endpoint)
	}
	return nil
}

// decode returns nil for a kind that has no meaning outside a cluster.
func decode(u *unstructured.Unstructured) (any, error) {
	ours := v1alpha1.GroupVersion.String()
	var obj any
	switch u.GetAPIVersion() + " " + u.GetKind() {
	case "v1 ConfigMap":
		obj = &corev1.ConfigMap{}
	case "v1 Secret":
		obj = &corev1.Secret{}
	case ours + " UniRVQAModel":
		obj = &v1alpha1.UniRVQAModel{}
	case ours + " KnowledgeBase":
		obj = &v1alpha1.KnowledgeBase{}
	case ours + " Endpoint":
		obj = &v1alpha1.Endpoint{}
	default:
		if u.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
			return nil, fmt.Errorf("this version reads UniRVQAModel, KnowledgeBase and Endpoint of %s", ours)
		}
		return nil, nil
	}
	if problems := validation.IsDNS1123Subdomain(u.GetName()); len(problems) > 0 {
		return nil, fmt.Errorf("metadata.name: %s", strings.Join(problems, "; "))
	}
	if u.GetAPIVersion() == ours {
		byKind, err := schemas()
		if err != nil {
			return nil, err
		}
		if err := byKind[u.GetKind()].admit(u.Object); err != nil {
			return nil, err
		}
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(u.Object, obj, true); err != nil {
		return nil, err
	}
	return obj, checkKeys(obj)
}

// checkKeys applies the API server's rule for the keys of a ConfigMap, which
// become the names of files.
func checkKeys(obj any) error {
	cm, ok := obj.(*corev1.ConfigMap)
	if !ok {
		return nil
	}
	var keys []string
	for k := range cm.Data {
		keys = append(keys, k)
	}
	for k := range cm.BinaryData {
		if _, ok := cm.Data[k]; ok {
			return fmt.Errorf("key %q is in both data and binaryData", k)
		}
		keys = append(keys, k)
	}
	for _, k := range keys {
		if problems := validation.IsConfigMapKey(k); len(problems) > 0 {
			return fmt.Errorf("key %q: %s", k, strings.Join(problems, "; "))
		}
	}
	return nil
}
