package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"unirvqa.io/unirvqa/api/manifest"
	"unirvqa.io/unirvqa/charts"
)

func all(t *testing.T, pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	require.NotEmpty(t, found, pattern)
	return found
}

func TestNoCommandMeansTheCoreEndpoints(t *testing.T) {
	for _, command := range all(t, "(kubectl [^`\n]*)", read(t, "*.md", "docs/*.md", "config/*/*.yaml")) {
		if !strings.HasPrefix(command, "kubectl unirvqa") {
			assert.NotRegexp(t, `(?i)[ ,=](endpoints?|ep)([ ,/]|$)`, command, "say vqaep")
		}
	}
}

// anEndpoint goes before an example that shows only a part of a spec.
const anEndpoint = "apiVersion: unirvqa.io/v1alpha1\nkind: Endpoint\nmetadata: {name: zoo}\nspec:\n  modelRef: {name: base}\n  knowledgeBaseRefs: [{name: zoo}]\n"

func TestManifestsAreValid(t *testing.T) {
	for _, p := range manual(t) {
		for _, c := range p.code {
			if c.language != "yaml" {
				continue
			}
			if fields, partial := strings.CutPrefix(c.text, "spec:\n"); partial {
				c.text = anEndpoint + fields
			}
			var err error
			switch {
			case strings.HasPrefix(c.text, "# values.yaml"):
				_, err = charts.Install([]byte(c.text))
			case strings.Contains(c.text, "apiVersion: unirvqa.io"):
				path := filepath.Join(t.TempDir(), "example.yaml")
				require.NoError(t, os.WriteFile(path, []byte(c.text), 0o600))
				_, err = manifest.Load(path)
			default:
				err = yaml.UnmarshalStrict([]byte(c.text), new(any))
			}
			assert.NoError(t, err, "%s:\n%s", p.name, c.text)
		}
	}
}

func TestEveryFieldAndReasonIsDocumented(t *testing.T) {
	for _, table := range all(t, `(?s)<!-- fields: (.*?)<!-- end`, read(t, "docs/*.md")) {
		assert.Empty(t, regexp.MustCompile(`(?m)^.*\|  \|$`).FindAllString(table, -1), "give it a comment in api/v1alpha1")
	}
	troubleshooting := read(t, "docs/troubleshooting.md", "docs/operations.md")
	for _, reason := range all(t, `Reason\w+ += "(\w+)"`, read(t, "api/v1alpha1/status.go", "runtime/job/jobspec/result.go")) {
		assert.True(t, strings.Contains(troubleshooting, "`"+reason+"`"), reason)
	}
}
