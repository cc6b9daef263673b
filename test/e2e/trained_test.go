//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
)

func TestTrainedWeightsOnAVolumeReplaceAServingModel(t *testing.T) {
	t.Parallel()
	if !onNode {
		t.Skip("the node cannot see this machine's files")
	}
	n := serveTiny(t)
	old := n.answer().Release
	checkpoints, err := filepath.Abs(repository("testdata/unified"))
	require.NoError(t, err)
	n.claim("training", checkpoints)
	n.apply(`
apiVersion: unirvqa.io/v1alpha1
kind: UniRVQAModel
metadata: {name: trained}
spec: {source: {volume: {claimName: training, path: siglip-t5}}, import: {%s}}`, small)
	n.patch("vqaep/zoo", "{modelRef: {name: trained}, retrieval: {mode: Always}}")
	result := n.waitForAnswer("the trained model answers", func(r *answer.Result) bool { return r.Release != old && r.Answer == "weeks weighed what" })
	require.Equal(t, "mice", food(result), "the knowledge was indexed for its retriever")
}
