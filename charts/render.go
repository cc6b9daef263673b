// Package charts renders the Helm chart without Helm. The chart's templates are
// the one source of the Kustomize bases and of the single install manifest.
package charts

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"unirvqa.io/unirvqa/config/crd"
)

//go:generate go run ./generate -write ..

//go:embed unirvqa/values.yaml all:unirvqa/templates
var chart embed.FS

// Namespace is where the install manifest and the Kustomize bases put the operator.
const Namespace = "unirvqa-system"

// namespace is no part of the chart: Helm makes its own.
const namespace = `apiVersion: v1
kind: Namespace
metadata:
  name: ` + Namespace + `
  labels: {pod-security.kubernetes.io/enforce: restricted}
`

// parts are the chart's templates, in the order in which they are applied.
var parts = []string{"policy", "rbac", "manager", "store", "gateway"}

// Install returns the single install manifest. overrides are laid over the
// chart's values in turn, each a YAML document.
func Install(overrides ...[]byte) ([]byte, error) {
	rendered, err := render(overrides)
	if err != nil {
		return nil, err
	}
	definitions, err := definitions()
	if err != nil {
		return nil, err
	}
	documents := [][]byte{[]byte(namespace)}
	for _, d := range definitions {
		documents = append(documents, bytes.TrimPrefix(d.data, []byte("---\n")))
	}
	for _, part := range parts {
		documents = append(documents, rendered[part])
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

type file struct {
	name string
	data []byte
}

func definitions() ([]file, error) {
	entries, err := fs.ReadDir(crd.Files, "bases")
	if err != nil {
		return nil, err
	}
	files := make([]file, len(entries))
	for i, e := range entries {
		files[i].name = e.Name()
		if files[i].data, err = crd.Files.ReadFile("bases/" + e.Name()); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func render(overrides [][]byte) (map[string][]byte, error) {
	values, err := readValues(overrides)
	if err != nil {
		return nil, err
	}
	t := template.New("").Funcs(sprig.HermeticTxtFuncMap())
	t.Funcs(template.FuncMap{ // those of Helm's own functions that the chart uses
		"include": func(name string, data any) (string, error) {
			var out strings.Builder
			err := t.ExecuteTemplate(&out, name, data)
			return out.String(), err
		},
		"toYaml": func(v any) (string, error) {
			data, err := yaml.Marshal(v)
			return strings.TrimSuffix(string(data), "\n"), err
		},
	})
	if _, err := t.ParseFS(chart, "unirvqa/templates/*"); err != nil {
		return nil, err
	}
	context := map[string]any{"Values": values, "Release": map[string]any{"Namespace": Namespace}}
	rendered := map[string][]byte{}
	for _, part := range parts {
		var out bytes.Buffer
		if err := t.ExecuteTemplate(&out, part+".yaml", context); err != nil {
			return nil, err
		}
		rendered[part] = append(bytes.TrimSpace(out.Bytes()), '\n')
	}
	return rendered, nil
}

func readValues(overrides [][]byte) (map[string]any, error) {
	defaults, err := chart.ReadFile("unirvqa/values.yaml")
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	for _, document := range append([][]byte{defaults}, overrides...) {
		var layer map[string]any
		if err := yaml.UnmarshalStrict(document, &layer); err != nil {
			return nil, fmt.Errorf("reading values: %w", err)
		}
		if err := overlay(values, layer, ""); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// overlay merges maps, as Helm does, but refuses a misspelt name. A map that
// starts empty takes any key, and so do resources.
func overlay(base, layer map[string]any, path string) error {
	open := len(base) == 0 || strings.Contains(path, "resources.")
	for name, value := range layer {
		old, known := base[name]
		if !known && !open {
			return fmt.Errorf("the chart has no value %s%s; see charts/unirvqa/values.yaml", path, name)
		}
		oldMap, wasMap := old.(map[string]any)
		newMap, isMap := value.(map[string]any)
		switch {
		case wasMap && isMap:
			if err := overlay(oldMap, newMap, path+name+"."); err != nil {
				return err
			}
		case value == nil:
			delete(base, name)
		default:
			base[name] = value
		}
	}
	return nil
}
