package controllers_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/rollout"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// setGolden applies ConfigMap golden, with one question that has this answer.
func (w *world) setGolden(answer string) {
	w.t.Helper()
	var photo bytes.Buffer
	require.NoError(w.t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 32, 32))))
	row, err := json.Marshal(map[string]any{"id": "diet", "image": "photo.png", "question": "What does it eat?", "answers": []string{answer}})
	require.NoError(w.t, err)
	w.apply(ref{"ConfigMap", "golden"}, fmt.Sprintf("{data: {questions.jsonl: %q}, binaryData: {photo.png: %s}}", row, base64.StdEncoding.EncodeToString(photo.Bytes())))
}

// candidate waits for a release to be offered to the pods.
func (w *world) candidate() (r *v1alpha1.Release) {
	w.t.Helper()
	w.until("there is a candidate", func() bool { r = w.endpoint().Status.Candidate; return r != nil })
	return r
}

func (w *world) report(r *v1alpha1.Release, pods report.Release) {
	w.node.set(func() { w.node.reports[r.ID] = pods })
}

func (w *world) silenceGateways(silent bool) { w.node.set(func() { w.node.silent = silent }) }

func TestKnowledgeAndSettingsStayOutOfThePodTemplate(t *testing.T) {
	w := newWorld(t)
	first := w.serve()
	w.silenceGateways(true)
	w.feedCats("fish")
	w.expect(ep, progressing, v1alpha1.ReasonNoGateway)

	candidate := w.candidate()
	w.report(candidate, report.Release{Open: 1, Opening: 1})
	w.silenceGateways(false)
	w.expect(ep, progressing, v1alpha1.ReasonOpening)
	w.report(candidate, report.Release{Open: 1, Failed: 1, Error: "no space left"})
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonOpenFailed), "no space left")
	require.Equal(t, first, w.endpoint().Status.Serving)
	w.report(candidate, report.Release{Open: 2})
	require.Equal(t, candidate, w.next(first))
	index := w.indexes()[0]
	require.Equal(t, []int64{2, 1, 1}, []int64{index.Passages, index.Encoded, index.Removed})

	w.patch(ep, "spec: {retrieval: {mode: Never}}")
	require.Equal(t, "Never", w.next(candidate).Retrieval.Mode)
	require.EqualValues(t, 1, w.deployment(ep.name).Generation)
}

func TestModelChangeReindexesOnlyForAnotherRetriever(t *testing.T) {
	w := newWorld(t)
	first := w.serve()
	w.patch(tiny, "spec: {precision: fp32}")
	second := w.next(first)
	require.NotEqual(t, first.Model, second.Model)
	require.Equal(t, first.Generations, second.Generations)
	require.Equal(t, 1, w.node.runs("build"))

	w.node.hold("build")
	w.applyUsual(other)
	w.patch(ep, "spec: {modelRef: {name: other}}")
	job := w.node.waiting("build", "")
	w.settle(ep)
	require.Equal(t, second, w.endpoint().Status.Serving, "the model waits for its index")
	require.Len(t, w.deployments(), 1)

	w.node.finish(job)
	third := w.next(second)
	require.Equal(t, w.bundle(other).Digest, third.Model)
	require.Equal(t, w.bundle(other).Encoders, w.indexes()[0].Encoders)
	require.Equal(t, w.indexes()[0].Generation, third.Generations[0].Digest)
	require.Len(t, w.endpoint().Status.History, 3)
	require.Equal(t, third.Model, workload.Model(w.deployment(ep.name)))
	w.until("the candidate's Deployment is gone", func() bool { return len(w.deployments()) == 1 })

	w.patch(ep, "spec: {modelRef: {name: tiny}}")
	require.Equal(t, second, w.next(third), "going back needs no build")
}

func TestGateHoldsBackWhatIsWorse(t *testing.T) {
	w := newWorld(t)
	w.applyUsual(tiny, other, notes, kb)
	w.apply(ep, "spec: {modelRef: {name: tiny}, knowledgeBaseRefs: [{name: zoo}], retrieval: {mode: Never}, gate: {configMap: {name: golden}, minScore: 0.5}}")
	w.until("the missing questions are named", func() bool {
		return w.expect(ep, progressing, v1alpha1.ReasonMissingReference) == `ConfigMap "golden" does not exist in this namespace`
	})
	w.apply(ref{"ConfigMap", "golden"}, `data: {questions.jsonl: "{"}`)
	require.Contains(t, w.expect(ep, failed, jobspec.ReasonGateError), "questions.jsonl")

	w.setGolden("no model says this")
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonGateFailed), "exactMatch is 0.000, and minScore is 0.5")
	require.Empty(t, w.deployments())
	said := w.endpoint().Status.Trial.Gate.Worse[0].Now
	w.setGolden(said)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	good := w.endpoint().Status.History[0]
	require.Equal(t, 1.0, *good.Score)

	w.patch(ep, "spec: {modelRef: {name: other}, gate: {minScore: 0}}")
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonGateFailed), `fell from 1.000 to 0.000, and maxDrop is 0; 1 of 1 questions got worse: diet "What does it eat?"`)
	w.requireCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)
	w.requireCondition(v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonGateFailed)
	w.expectEvent(ep, corev1.EventTypeWarning, v1alpha1.ReasonGateFailed)
	status := w.endpoint().Status
	require.Equal(t, said, status.Trial.Gate.Worse[0].Was)
	require.Equal(t, &good.Release, status.Serving)
	require.Len(t, w.deployments(), 1)

	w.feedCats("fish") // new knowledge is no way around the gate
	w.until("the new knowledge is scored", func() bool {
		trial := w.endpoint().Status.Trial
		return trial.Release.ID != status.Trial.Release.ID && trial.Gate != nil
	})
	w.expect(ep, failed, v1alpha1.ReasonGateFailed)
	w.settle(ep)
	scored := w.node.runs("gate")
	w.patch(ep, "spec: {gate: {maxDrop: 1}}")
	require.Equal(t, w.bundle(other).Digest, w.next(&good.Release).Model)
	require.Equal(t, scored, w.node.runs("gate"), "new thresholds need no new scores")
}

func TestGatePublishesKnowledgeThatKeepsChanging(t *testing.T) {
	w := newWorld(t)
	first := w.serve()
	w.node.hold("gate")
	w.setGolden("anything")
	w.patch(ep, "spec: {gate: {configMap: {name: golden}, maxDrop: 1}}")
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	w.feedCats("fish")
	job := w.node.waiting("gate", "")
	w.expect(ep, progressing, v1alpha1.ReasonGating)
	tried := w.endpoint().Status.Trial.Release
	w.feedCats("birds")
	w.until("newer knowledge is built", func() bool { return w.indexes()[0].Generation != tried.Generations[0].Digest })

	w.node.finish(job)
	job = w.node.waiting("gate", job.UID)
	require.Equal(t, &tried, w.endpoint().Status.Serving)
	w.node.finish(job)
	require.Equal(t, "birds", w.fedCats(w.next(&tried).Generations[0].Digest))
	require.Equal(t, first.ID, w.endpoint().Status.History[2].ID)
}

func TestPinGoesBackAndIsNeverReplaced(t *testing.T) {
	w := newWorld(t)
	first := w.serve()
	w.feedCats("fish")
	second := w.next(first)

	w.patch(ep, "spec: {release: nonesuch}")
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonUnknownPin), "nonesuch")
	require.Equal(t, second, w.endpoint().Status.Serving)

	w.patch(ep, "spec: {release: %q, gate: {configMap: {name: absent}}}", first.ID)
	require.Equal(t, first, w.next(second))
	w.requireCondition(v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonPinned)
	require.Equal(t, 2, w.node.runs("build"))

	w.store.Lose()
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonArtifactLost), first.ID)
	w.until("the newest is rebuilt", func() bool { return w.node.runs("build") == 3 })
	w.settle(ep)
	require.Equal(t, first, w.endpoint().Status.Serving)

	w.patch(ep, "spec: {release: null, gate: null}")
	require.Equal(t, "fish", w.fedCats(w.next(first).Generations[0].Digest))
	w.requireCondition(v1alpha1.ConditionUpToDate, metav1.ConditionTrue, v1alpha1.ReasonSucceeded)
}

func TestWhatHistoryDropsIsCollected(t *testing.T) {
	w := newWorldWith(t, store.Options{Grace: time.Second})
	first := w.serve()
	w.feedCats("fish")
	kept := w.next(first)
	w.feedCats("birds")
	release := w.next(kept)
	for topK := range rollout.HistoryLength - 2 {
		w.patch(ep, "spec: {retrieval: {topK: %d}}", 10+topK)
		release = w.next(release)
	}
	history := w.endpoint().Status.History
	require.Len(t, history, rollout.HistoryLength)
	require.Equal(t, []string{release.ID, kept.ID}, []string{history[0].ID, history[len(history)-1].ID})

	w.collect(first.Generations[0].Digest)
	require.Empty(t, w.lacks(append(kept.Trees(), release.Trees()...)...))
	require.Equal(t, "fish", w.fedCats(kept.Generations[0].Digest))
}

// traffic is a report of a release that is open.
func traffic(good, bad int, took time.Duration) report.Release {
	r := report.Release{Open: 1}
	for i := range good + bad {
		r.Count(took, i >= good)
	}
	return r
}

func TestCanaryIsWithdrawnOrPromoted(t *testing.T) {
	w := newWorld(t)
	first := w.serve()
	w.report(first, traffic(100, 0, 100*time.Millisecond))
	w.patch(ep, "spec: {canary: {percent: 25, duration: 1s, minRequests: 10, maxErrorRate: 0.1}}")
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	w.patch(tiny, "spec: {precision: fp32}")
	canary := w.candidate()
	run := func(pods report.Release) {
		w.expect(ep, progressing, v1alpha1.ReasonCanary)
		require.EqualValues(t, 25, w.endpoint().Status.CanaryPercent)
		require.Equal(t, canary.Model, workload.Model(w.deployment(ep.name+v1alpha1.CandidateSuffix)))
		w.report(canary, pods)
	}
	withdrawn := func(why string) {
		require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonCanaryFailed), why)
		status := w.endpoint().Status
		require.Equal(t, []any{first, int32(0)}, []any{status.Serving, status.CanaryPercent})
		w.until("its pod is gone", func() bool { return len(w.deployments()) == 1 })
		w.report(canary, traffic(0, 0, 0))
	}

	run(traffic(3, 2, time.Millisecond))
	withdrawn("2 of 5 requests failed")

	w.reconcileNow(ep)
	run(traffic(10, 0, time.Second))
	withdrawn("latency rose")

	w.patch(ep, "spec: {canary: {maxLatencyRatio: 20}}")
	run(traffic(9, 1, time.Second))
	require.Equal(t, canary, w.next(first))
}

func TestSuspendEndsACanarysTraffic(t *testing.T) {
	w := newWorld(t)
	w.serve()
	w.patch(ep, "spec: {canary: {duration: 1h}}")
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	w.patch(tiny, "spec: {precision: fp32}")
	w.expect(ep, progressing, v1alpha1.ReasonCanary)
	w.patch(ep, "spec: {suspend: true}")
	w.expect(ep, suspended, v1alpha1.ReasonServing)
	require.Zero(t, w.endpoint().Status.CanaryPercent)
	w.patch(ep, "spec: {suspend: false}")
	w.expect(ep, progressing, v1alpha1.ReasonCanary)
}
