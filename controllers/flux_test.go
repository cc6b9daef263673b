package controllers_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

var fluxKinds = map[string]string{
	"GitRepository": "gitrepositories", "OCIRepository": "ocirepositories", "Bucket": "buckets", "ExternalArtifact": "externalartifacts",
}

// installFlux adds stand-ins for the CRDs of Flux's sources, which take any field, until the test ends.
func (w *world) installFlux() {
	for kind, plural := range fluxKinds {
		crd := ref{"CustomResourceDefinition", plural + ".source.toolkit.fluxcd.io"}
		w.t.Cleanup(func() { require.NoError(w.t, admin.Delete(context.Background(), w.object(crd, ""))) })
		w.apply(crd, fmt.Sprintf(`spec: {
  group: source.toolkit.fluxcd.io, scope: Namespaced, names: {kind: %s, plural: %s},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`, kind, plural))
	}
}

// fluxStatus serves an artifact as Flux's controller would, and gives the status that names it.
func (w *world) fluxStatus(food string) string {
	packed := sourcetest.TarGz(w.t, sourcetest.Files{"guides/cat.txt": "Cats eat " + food + ".", "README.md": "Cats eat manuals."})
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { _, _ = rw.Write(packed) }))
	w.t.Cleanup(server.Close)
	return fmt.Sprintf(`status: {artifact: {url: "%s/zoo.tar.gz", digest: %q, revision: "main@sha1:%s", size: %d}, conditions: [{type: Ready, status: "True"}]}`,
		server.URL, artifact.Digest(packed), food, len(packed))
}

func TestFluxSourceIsWatchedOnceFluxIsInstalled(t *testing.T) {
	w := newWorld(t)
	const spec = "spec: {interval: 24h, sources: [{name: repo, flux: {kind: %s, name: guides}, include: [guides/]}]}"
	w.applyUsual(tiny, ep)
	w.apply(kb, fmt.Sprintf(spec, "GitRepository"))
	require.Contains(t, w.expect(kb, progressing, v1alpha1.ReasonMissingReference), "the cluster lacks Flux")

	w.installFlux()
	w.until("only the source is missing", func() bool {
		return strings.Contains(w.expect(kb, progressing, v1alpha1.ReasonMissingReference), `GitRepository "guides" does not exist in this namespace`)
	})
	repo := ref{"GitRepository", "guides"}
	w.apply(repo, "spec: {}")
	require.Contains(t, w.expect(kb, progressing, v1alpha1.ReasonWaiting), "no artifact yet")
	w.apply(repo, w.fluxStatus("mice"))
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	require.Equal(t, "mice", w.served())

	first := w.endpoint().Status.Serving
	w.patch(repo, `status: {conditions: [{type: Ready, status: "False", message: no such branch}]}`)
	require.Contains(t, w.expect(kb, failed, jobspec.ReasonSourceFailed), "no such branch")
	fish := w.fluxStatus("fish")
	w.apply(repo, fish)
	w.next(first)
	require.Equal(t, "fish", w.served())
	require.Equal(t, []string{"main@sha1:fish", "main@sha1:fish"}, []string{w.knowledge().Sources[0].Revision, w.indexes()[0].Sources[0].Revision})

	for kind := range fluxKinds {
		w.apply(kb, fmt.Sprintf(spec, kind))
		w.until("the change of kind is seen", func() bool {
			return w.knowledge().ObservedGeneration == get(w, kb.name, w.object(kb, "")).GetGeneration()
		})
		w.apply(ref{kind, "guides"}, fish)
		w.expect(kb, healthy, v1alpha1.ReasonSucceeded)
	}
	require.Equal(t, []int{0, 2}, []int{w.node.runs("check"), w.node.runs("build")})
}
