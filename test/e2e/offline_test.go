//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

// This is the install with no network of docs/download.md, with the tiny model and the parts example.
func TestABundleFromALaptopServesThePartsExample(t *testing.T) {
	t.Parallel()
	if !onNode {
		t.Skip("the node cannot see this machine's files")
	}
	n := newTenant(t)
	n.claim("models", modeltest.Bundle(t))
	n.apply(`
apiVersion: unirvqa.io/v1alpha1
kind: UniRVQAModel
metadata: {name: base}
spec: {source: {volume: {claimName: models}}, import: {%s}}`, small)
	// The example's own model would fetch the preset.
	for _, object := range strings.Split(n.kubectl("kustomize", repository("examples/parts")), "\n---\n") {
		if !strings.Contains(object, "kind: UniRVQAModel") {
			_, err := tryKubectl(object, "-n", n.namespace, "apply", "--server-side", "-f", "-")
			require.NoError(t, err)
		}
	}
	n.waitFor("vqaep/parts", v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	index := n.indexOf("parts")
	require.EqualValues(t, 8, index.Pictures)
	require.Zero(t, index.SkippedCount)
}
