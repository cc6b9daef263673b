//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/document"
)

// answerAboutACat sends a caption, since the tiny model sees nothing in a photo.
func (n *tenant) answerAboutACat() (result answer.Result) {
	n.t.Helper()
	body, err := json.Marshal(map[string]any{"image": n.photo, "question": question, "caption": "a cat"})
	require.NoError(n.t, err)
	status, reply, err := send(http.MethodPost, n.url()+"/v1/answer", n.token, body)
	require.NoError(n.t, err)
	require.Equal(n.t, http.StatusOK, status, string(reply))
	require.NoError(n.t, json.Unmarshal(reply, &result))
	return result
}

func TestATripleAddedToAConfigMapChangesTheAnswerAndIsCited(t *testing.T) {
	t.Parallel()
	if !onNode {
		t.Skip("the node cannot see this machine's files")
	}
	const triples = "cat\tHasA\twhiskers\nraccoon\teats\tcrayfish\n"
	n := newTenant(t)
	checkpoints, err := filepath.Abs(repository("testdata"))
	require.NoError(t, err)
	n.claim("checkpoints", checkpoints)
	n.configMap("facts", map[string]string{"zoo.tsv": triples}, nil)
	n.apply(`
apiVersion: unirvqa.io/v1alpha1
kind: UniRVQAModel
metadata: {name: tiny}
spec: {source: {volume: {claimName: checkpoints, path: kbcen}}, import: {%[1]s}}
---
apiVersion: unirvqa.io/v1alpha1
kind: KnowledgeBase
metadata: {name: zoo}
spec:
  sources:
    - {name: facts, configMap: {name: facts}}
    - {name: more, inline: [{name: owl.nt, text: "<urn:zoo:owl> <urn:zoo:hunts> <urn:zoo:mice> ."}]}
  build: {%[1]s}`, small)
	n.applyEndpoint("zoo")
	n.waitFor("vqaep/zoo", v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	first, processes := n.answerAboutACat(), n.processes()
	require.NotNil(t, first.Graph)
	require.NotEqual(t, "Moon berries", first.Answer)

	n.configMap("facts", map[string]string{"zoo.tsv": triples + "this line is no triple\nCats\teat\tMoon berries\n"}, nil)
	n.waitForAnswer("a new release answers", func(r *answer.Result) bool { return r.Release != first.Release })
	result := n.answerAboutACat()
	require.Equal(t, "Moon berries", result.Answer)
	require.Equal(t, answer.ExplicitHead, result.Graph.Head)
	require.Equal(t, "Cats eat Moon berries.", result.Passages[0].Text)
	require.Equal(t, []answer.CitedTriple{{
		Triple:  document.Triple{Head: "Cats", Relation: "eat", Tail: "Moon berries"},
		Passage: result.Passages[0].ID, Source: "facts/zoo.tsv", Place: document.Place{Line: 4},
	}}, result.Graph.Triples)
	require.Equal(t, processes, n.processes(), "no pod was replaced")

	index := n.knowledgeBase().Status.Indexes[0]
	require.Equal(t, []int64{4, 1}, []int64{index.Passages, index.Encoded})
	require.Len(t, index.Skipped, 1)
	require.Equal(t, "facts/zoo.tsv", index.Skipped[0].Source)
	require.Contains(t, index.Skipped[0].Reason, "line 3: ")
}
