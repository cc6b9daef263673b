//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	goimage "image"
	"image/png"
	"path/filepath"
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
	require.Regexp(t, `zoo +True +Serving +1 +`+good.Release+` +False +GateFailed`, n.kubectl("get", "vqaep"))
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

func TestCanaryTakesAShareAndIsPromoted(t *testing.T) {
	t.Parallel()
	n := serveTiny(t)
	old := n.answer().Release
	n.patch("vqaep/zoo", "{canary: {percent: 25, duration: 1h, minRequests: 4, maxLatencyRatio: 1000}}")
	n.patch("vqamodel/tiny", "{precision: fp32}")
	n.waitFor("vqaep/zoo", v1alpha1.ConditionReconciling, v1alpha1.ReasonCanary)
	canary := n.waitForAnswer("the canary answers", func(r *answer.Result) bool { return r.Release != old }).Release
	answered := map[string]int{}
	for range 20 {
		answered[n.answer().Release]++
	}
	require.InDelta(t, 5, answered[canary], 2)
	require.Equal(t, 20, answered[canary]+answered[old])

	n.patch("vqaep/zoo", "{canary: {duration: 2s}}")
	n.waitForAnswer("it is promoted", func(*answer.Result) bool { return n.endpoint().Status.Serving.ID == canary })
	n.waitForOnePod()
	require.Equal(t, canary, n.answer().Release)
}

func TestModelFromAVolumeHasTheHubsEncoders(t *testing.T) {
	t.Parallel()
	if !onNode {
		t.Skip("the node cannot see this machine's files")
	}
	n := newTenant(t)
	testdata, err := filepath.Abs(repository("testdata"))
	require.NoError(t, err)
	n.claim("checkpoints", testdata)
	n.applyModel("hub", tinyRepo)
	n.apply(`
apiVersion: unirvqa.io/v1alpha1
kind: UniRVQAModel
metadata: {name: volume}
spec: {source: {volume: {claimName: checkpoints, path: tiny}}, import: {%s}}`, small)
	var encoders []v1alpha1.Encoders
	for _, model := range []string{"vqamodel/hub", "vqamodel/volume"} {
		n.waitFor(model, v1alpha1.ConditionReady, v1alpha1.ReasonSucceeded)
		encoders = append(encoders, get[v1alpha1.UniRVQAModel](t, "-n", n.namespace, model).Status.Bundle.Encoders)
	}
	require.Equal(t, encoders[0], encoders[1])
}
