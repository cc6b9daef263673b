package controllers_test

import (
	"crypto/rand"
	"fmt"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/test/tinyhub"
)

// ref names an object of a world.
type ref struct{ kind, name string }

// The objects that most tests use.
var (
	tiny  = ref{"UniRVQAModel", "tiny"}
	other = ref{"UniRVQAModel", "other"}
	kb    = ref{"KnowledgeBase", "zoo"}
	ep    = ref{"Endpoint", "zoo"}
	notes = ref{"ConfigMap", "notes"}
)

var usual = map[ref]string{
	tiny:  "spec: {source: {huggingFace: {repo: " + tinyhub.Tiny + "}}}",
	other: "spec: {source: {huggingFace: {repo: " + tinyhub.Other + "}}}",
	kb:    "spec: {sources: [{name: notes, configMap: {name: notes}}]}",
	ep:    "spec: {modelRef: {name: tiny}, knowledgeBaseRefs: [{name: zoo}]}",
	notes: "data: {cat.txt: Cats eat mice., owl.txt: Owls hunt at night.}",
}

// object gives r with the fields that body has in YAML.
func (w *world) object(r ref, body string) *unstructured.Unstructured {
	w.t.Helper()
	u := &unstructured.Unstructured{}
	require.NoError(w.t, yaml.Unmarshal([]byte(body), &u.Object))
	switch u.SetAPIVersion(v1alpha1.GroupVersion.String()); r.kind {
	case "ConfigMap", "Secret":
		u.SetAPIVersion("v1")
	case "Deployment":
		u.SetAPIVersion("apps/v1")
	case "Role", "RoleBinding":
		u.SetAPIVersion("rbac.authorization.k8s.io/v1")
	case "CustomResourceDefinition":
		u.SetAPIVersion("apiextensions.k8s.io/v1")
	case "GitRepository", "OCIRepository", "Bucket", "ExternalArtifact":
		u.SetAPIVersion("source.toolkit.fluxcd.io/v1")
	}
	u.SetKind(r.kind)
	u.SetNamespace(w.namespace)
	u.SetName(r.name)
	return u
}

func (w *world) apply(r ref, body string) {
	w.t.Helper()
	require.NoError(w.t, admin.Apply(w.ctx, client.ApplyConfigurationFromUnstructured(w.object(r, body)), client.FieldOwner("test"), client.ForceOwnership))
}

func (w *world) applyUsual(refs ...ref) {
	w.t.Helper()
	for _, r := range refs {
		w.apply(r, usual[r])
	}
}

// serve applies the usual objects, and gives the release once it serves.
func (w *world) serve() *v1alpha1.Release {
	w.t.Helper()
	w.applyUsual(tiny, notes, kb, ep)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	return w.endpoint().Status.Serving
}

// next waits for another release than old to serve, and gives it.
func (w *world) next(old *v1alpha1.Release) *v1alpha1.Release {
	w.t.Helper()
	w.until("another release serves", func() bool { return w.endpoint().Status.Serving.ID != old.ID })
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	return w.endpoint().Status.Serving
}

func (w *world) patch(r ref, format string, args ...any) {
	w.t.Helper()
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	require.NoError(w.t, err)
	require.NoError(w.t, admin.Patch(w.ctx, w.object(r, ""), client.RawPatch(types.MergePatchType, patch)))
}

func (w *world) feedCats(food string) {
	w.t.Helper()
	w.patch(notes, "data: {cat.txt: Cats eat %s.}", food)
}

// annotate gives an annotation a new value, and returns it.
func (w *world) annotate(r ref, key string) string {
	w.t.Helper()
	value := rand.Text()
	w.patch(r, "metadata: {annotations: {%s: %q}}", key, value)
	return value
}

// reconcileNow returns once the status says that the request was handled.
func (w *world) reconcileNow(r ref) {
	w.t.Helper()
	request := w.annotate(r, v1alpha1.ReconcileAnnotation)
	w.until("the request is handled", func() bool {
		return sharedStatus(w.t, get(w, r.name, w.object(r, ""))).LastHandledReconcileAt == request
	})
}

func (w *world) delete(r ref) {
	w.t.Helper()
	require.NoError(w.t, admin.Delete(w.ctx, w.object(r, "")))
}

func get[T client.Object](w *world, name string, into T) T {
	w.t.Helper()
	require.NoError(w.t, w.client.Get(w.ctx, client.ObjectKey{Name: name}, into))
	return into
}

func (w *world) endpoint() *v1alpha1.Endpoint { return get(w, ep.name, &v1alpha1.Endpoint{}) }

func (w *world) bundle(model ref) *v1alpha1.Bundle {
	return get(w, model.name, &v1alpha1.UniRVQAModel{}).Status.Bundle
}

func (w *world) indexes() []v1alpha1.Index {
	return get(w, kb.name, &v1alpha1.KnowledgeBase{}).Status.Indexes
}

func (w *world) deployment(name string) *appsv1.Deployment { return get(w, name, &appsv1.Deployment{}) }

func (w *world) deployments() []appsv1.Deployment {
	w.t.Helper()
	var list appsv1.DeploymentList
	require.NoError(w.t, w.client.List(w.ctx, &list))
	return list.Items
}

// scale does what the gateway or an HPA would.
func (w *world) scale(replicas int) {
	w.t.Helper()
	w.patch(ref{"Deployment", ep.name}, "spec: {replicas: %d}", replicas)
}

// jobs lists the Jobs of one kind, or with "" of all.
func (w *world) jobs(kind string) (jobs []batchv1.Job) {
	w.t.Helper()
	var list batchv1.JobList
	require.NoError(w.t, w.client.List(w.ctx, &list))
	for _, job := range list.Items {
		if kind == "" || job.Labels[v1alpha1.JobLabel] == kind {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// expectEvent waits for an event about r.
func (w *world) expectEvent(r ref, kind, reason string) {
	w.t.Helper()
	w.eventually(func() error {
		var list eventsv1.EventList
		require.NoError(w.t, w.client.List(w.ctx, &list))
		for _, e := range list.Items {
			if (ref{e.Regarding.Kind, e.Regarding.Name}) == r && e.Type == kind && e.Reason == reason {
				return nil
			}
		}
		return fmt.Errorf("%v has no %s event %s", r, kind, reason)
	})
}
