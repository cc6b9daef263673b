// Package docs checks the manual against the API.
package docs

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/manifest"
	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/charts"
)

// read joins the files that match patterns, given from the repository's root.
func read(t *testing.T, patterns ...string) (text string) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob("../../" + pattern)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			text += string(data) + "\n"
		}
	}
	return text
}

func all(t *testing.T, pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	require.NotEmpty(t, found, pattern)
	return found
}

func TestNoCommandMeansTheCoreEndpoints(t *testing.T) {
	for _, command := range all(t, "(kubectl [^`\n]*)", read(t, "*.md", "docs/*.md", "config/*/*.yaml")) {
		assert.NotRegexp(t, `(?i)[ ,=](endpoints?|ep)([ ,/]|$)`, command, "say vqaep")
	}
}

func TestExamplesLoad(t *testing.T) {
	for _, example := range all(t, "(?s)```yaml\n(.*?)```", read(t, "*.md", "docs/*.md")) {
		switch {
		case strings.HasPrefix(example, "# values.yaml"):
			_, err := charts.Install([]byte(example))
			assert.NoError(t, err, example)
		case strings.HasPrefix(example, "apiVersion: unirvqa.io"):
			path := filepath.Join(t.TempDir(), "example.yaml")
			require.NoError(t, os.WriteFile(path, []byte(example), 0o600))
			_, err := manifest.Load(path)
			assert.NoError(t, err, example)
		}
	}
}

// fields lists the JSON names in a type of ours, at any depth.
func fields(of reflect.Type) (names []string) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || of.PkgPath() != reflect.TypeFor[v1alpha1.Endpoint]().PkgPath() {
		return nil
	}
	for field := range of.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
		names = append(names, fields(field.Type)...)
	}
	return names
}

func TestEveryFieldAndReasonIsDocumented(t *testing.T) {
	reference := read(t, "docs/model.md", "docs/knowledgebase.md", "docs/endpoint.md", "docs/releases.md")
	for _, spec := range []any{v1alpha1.UniRVQAModelSpec{}, v1alpha1.KnowledgeBaseSpec{}, v1alpha1.EndpointSpec{}} {
		for _, name := range fields(reflect.TypeOf(spec)) {
			assert.True(t, regexp.MustCompile("[`.]"+name+"[`.[]").MatchString(reference), name)
		}
	}
	troubleshooting := read(t, "docs/operations.md", "docs/store.md")
	for _, reason := range all(t, `Reason\w+ += "(\w+)"`, read(t, "api/v1alpha1/status.go", "runtime/job/jobspec/result.go")) {
		assert.True(t, strings.Contains(troubleshooting, "`"+reason+"`"), reason)
	}
}
