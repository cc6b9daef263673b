//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	goimage "image"
	"image/png"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/answer"
)

func TestGateHoldsBackAWorseModel(t *testing.T) {
	t.Parallel()
	n := serveTiny(t)
	var photo bytes.Buffer // one that fits a ConfigMap
	require.NoError(t, png.Encode(&photo, goimage.NewGray(goimage.Rect(0, 0, 32, 32))))
	n.photo = photo.Bytes()
	good := n.answer()
	golden, err := json.Marshal(map[string]any{"id": "diet", "image": "photo.png", "question": question, "answers": []string{good.Answer}})
	require.NoError(t, err)
	n.configMap("golden", map[string]string{"questions.jsonl": string(golden)}, map[string][]byte{"photo.png": n.photo})
	n.applyModel("other", otherRepo)
	n.patch("vqaep/zoo", "{gate: {configMap: {name: golden}}, modelRef: {name: other}}")

	require.Contains(t, n.waitFor("vqaep/zoo", v1alpha1.ConditionUpToDate, v1alpha1.ReasonGateFailed), "diet")
	trial := n.endpoint().Status.Trial
	require.Zero(t, trial.Gate.Score)
	require.Equal(t, 1.0, *trial.Gate.ServingScore)
	require.Equal(t, good.Answer, trial.Gate.Worse[0].Was)
	require.Equal(t, good.Release, n.answer().Release)

	n.patch("vqaep/zoo", "{gate: {maxDrop: 1}}")
	worse := n.waitForAnswer("the other model answers", func(r *answer.Result) bool { return r.Release == trial.Release.ID })
	require.Equal(t, trial.Gate.Worse[0].Now, worse.Answer, "the gate measures what the pods answer")
	require.Equal(t, "mice", food(worse), "the knowledge was indexed for the other retriever")
}

func TestPinGoesBackWithNoRebuild(t *testing.T) {
	t.Parallel()
	n := serveTiny(t)
	old := n.answer().Release
	n.setNotes("fish")
	n.waitForFood("fish")
	built := n.knowledgeBase().Status.Indexes

	n.patch("vqaep/zoo", fmt.Sprintf("{release: %s}", old))
	require.Equal(t, old, n.waitForFood("mice").Release)
	n.waitFor("vqaep/zoo", v1alpha1.ConditionUpToDate, v1alpha1.ReasonPinned)

	n.patch("vqaep/zoo", "{release: null}")
	n.waitForFood("fish")
	require.Equal(t, built, n.knowledgeBase().Status.Indexes)
}
