package controllers_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

func TestTrainedWeightsReachAnEndpointThroughReindexAndGate(t *testing.T) {
	w := newWorld(t)
	first := w.serve()
	require.NoError(t, os.CopyFS(w.node.onClaim("training", ""), os.DirFS(modeltest.Path("testdata", "unified", "siglip-t5"))))
	trained := ref{tiny.kind, "trained"}
	w.apply(trained, "spec: {source: {volume: {claimName: training}}}")
	w.setGolden("no model says this")
	w.patch(ep, "spec: {modelRef: {name: trained}, retrieval: {mode: Always}, gate: {configMap: {name: golden}, minScore: 1}}")
	w.expect(ep, failed, v1alpha1.ReasonGateFailed)
	require.Equal(t, first, w.endpoint().Status.Serving)

	w.setGolden("weeks weighed what") // all that it was taught
	second, imported := w.next(first), w.bundle(trained)
	require.Equal(t, []string{bundle.UnifiedArchitecture, imported.Digest}, []string{imported.Architecture, second.Model})
	require.NotEqual(t, first.Generations, second.Generations)
	require.Equal(t, imported.Encoders, w.indexes()[0].Encoders)
	w.until("the pods run it", func() bool { return workload.Model(w.deployment(ep.name)) == second.Model })
}

func TestTheTrainingJobIsAdmittedToARestrictedNamespace(t *testing.T) {
	w := newWorld(t)
	data, err := os.ReadFile("../config/examples/train.yaml")
	require.NoError(t, err)
	var job batchv1.Job
	require.NoError(t, yaml.UnmarshalStrict(data, &job))
	pod := &corev1.Pod{ObjectMeta: job.ObjectMeta, Spec: job.Spec.Template.Spec}
	for _, object := range []client.Object{&job, pod} {
		require.NoError(t, w.client.Create(w.ctx, object, client.DryRunAll))
	}
}
