package manifest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	ours     = "apiVersion: unirvqa.io/v1alpha1\n"
	endpoint = ours + "kind: Endpoint\nmetadata: {name: zoo}\nspec: {modelRef: {name: base}}\n"
)

func loadText(t *testing.T, text string) (*Set, error) {
	path := filepath.Join(t.TempDir(), "zoo.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path)
}

func TestSamplesResolve(t *testing.T) {
	set, err := Load("../../config/samples")
	require.NoError(t, err)
	require.Len(t, set.Endpoints, 1)
	spec := set.Endpoints[0].Spec
	require.Equal(t, 5*time.Minute, spec.Scaling.IdleTimeout.Duration)

	model, err := set.Model("", spec.ModelRef.Name)
	require.NoError(t, err)
	require.Equal(t, "int8", model.Spec.Precision)
	kb, err := set.KnowledgeBase("default", spec.KnowledgeBaseRefs[0].Name)
	require.NoError(t, err)
	files, err := set.Files("", &kb.Spec.Sources[0].Files)
	require.NoError(t, err)
	require.Contains(t, string(files["raccoon.md"]), "crayfish")

	_, err = set.Files("theirs", &kb.Spec.Sources[0].Files)
	require.EqualError(t, err, `the manifests have no ConfigMap "zoo-notes" in namespace "theirs"`)
}

func TestFormsThatKubectlTakes(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(endpoint)
	require.NoError(t, err)
	const json = `{"apiVersion": "unirvqa.io/v1alpha1", "kind": "Endpoint", "metadata": {"name": "zoo"}, "spec": {"modelRef": {"name": "base"}}}`
	for name, text := range map[string]string{
		"empty documents":     "---\n# nothing\n---\n" + endpoint + "---\n",
		"other kinds":         "apiVersion: apps/v1\nkind: Deployment\n---\n" + endpoint,
		"a byte order mark":   "\ufeff" + endpoint,
		"UTF-16":              utf16,
		"JSON":                json,
		"a list":              `{"apiVersion": "v1", "kind": "List", "items": [` + json + `]}`,
		"what `get` gave out": endpoint + "status: {observedGeneration: 3, fromANewerVersion: true}\n",
	} {
		set, err := loadText(t, text)
		require.NoError(t, err, name)
		require.Len(t, set.Endpoints, 1, name)
		require.EqualValues(t, 5, set.Endpoints[0].Spec.Retrieval.TopK, name)
	}
}

func TestSecretJoinsDataAndStringData(t *testing.T) {
	set, err := loadText(t, "{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {a: b2xk, b: b2xk}, stringData: {b: new}}")
	require.NoError(t, err)
	entries, err := set.Secret("", "keys")
	require.NoError(t, err)
	require.Equal(t, map[string][]byte{"a": []byte("old"), "b": []byte("new")}, entries)
}

var mistakes = map[string]string{
	endpoint + "---\n" + endpoint: `zoo.yaml: document 2: Endpoint "zoo" is defined twice`,
	endpoint + "spec: {}\n":       `"spec" already set`,
	endpoint + "sepc: {}\n":       "unknown field sepc",
	"metadata: {name: zoo}":       "no apiVersion or no kind",
	"- a\n- b":                    "document 1",
	"a: [":                        "document 1",
	ours + "kind: Endpoints\n":    "this version reads",
	ours + "kind: Endpoint\nmetadata: {name: Zoo}":     "metadata.name",
	"{apiVersion: v1, kind: List, items: [3]}":         "not an object",
	"{apiVersion: v1, kind: Secret, metadata: [name]}": "metadata.name",

	"{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {../x: a}}":                     `key "../x"`,
	"{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {x: a}, binaryData: {x: YQ==}}": "in both data and binaryData",
}

func TestMistakesNameTheirCause(t *testing.T) {
	for text, complaint := range mistakes {
		_, err := loadText(t, text)
		require.ErrorContains(t, err, complaint, text)
	}
	_, err := Load("absent.yaml")
	require.ErrorIs(t, err, os.ErrNotExist)
}

// What loads can be served: its settings resolve, and its files stay in a folder.
func FuzzLoad(f *testing.F) {
	samples, _ := filepath.Glob("../../config/samples/*.yaml")
	for _, path := range samples {
		data, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(data)
	}
	for text := range mistakes {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		set := &Set{objects: map[key]any{}}
		if set.addDocuments(data) != nil {
			return
		}
		for _, e := range set.Endpoints {
			_, err := e.Spec.Retrieval.Settings()
			require.NoError(t, err)
		}
		for k := range set.objects {
			kb, err := set.KnowledgeBase(k.namespace, k.name)
			if err != nil {
				continue
			}
			for _, source := range kb.Spec.Sources {
				files, _ := set.Files(k.namespace, &source.Files) // its ConfigMap may be absent
				for name := range files {
					require.True(t, filepath.IsLocal(name) && filepath.Base(name) == name, name)
				}
			}
		}
	})
}
