package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

const facts = `
apiVersion: unirvqa.io/v1alpha1
kind: KnowledgeBase
metadata: {name: facts}
spec:
  sources:
    - {name: guides, git: {url: "https://example.org/zoo.git"}}
    - {name: notes, configMap: {name: notes}}`

func TestStatusLeadsFromAnEndpointToWhatBlocksIt(t *testing.T) {
	s := newSpace(t)
	assert.Empty(t, s.plugin("status"))
	s.fails(`"zoo" not found in namespace `+s.name, "status", "zoo")
	blockers := func() []string {
		var trees []node
		require.NoError(t, json.Unmarshal([]byte(s.plugin("status", "vqaep/zoo", "--json")), &trees))
		return trees[0].BlockedBy
	}
	s.serve()
	s.apply(facts)
	s.setStatus("vqaep/zoo", "", "Ready True Idle at zero pods", `Reconciling True MissingReference UniRVQAModel "base" does not exist`)
	assert.Regexp(t, `^UniRVQAModel base: it does not exist\|KnowledgeBase facts: the manager has not seen[^|]*$`, strings.Join(blockers(), "|"))

	s.apply("{apiVersion: unirvqa.io/v1alpha1, kind: UniRVQAModel, metadata: {name: base}, spec: {preset: base}}")
	s.apply("{apiVersion: unirvqa.io/v1alpha1, kind: UniRVQAModel, metadata: {name: spare}, spec: {preset: base, suspend: true}}")
	s.setStatus("vqamodel/base", "", "Ready True Succeeded imported")
	s.setStatus("vqakb/facts", `sources: [{name: guides, error: "refused\e[2J\nReady"}, {name: notes, passages: 4, revision: abc}]`, "Ready False JobFailed no", "Stalled True JobFailed the check failed")
	s.setStatus("vqaep/zoo", "", "Ready True Idle at zero pods", "Stalled True DependencyFailed facts has failed")
	assert.Equal(t, strings.ReplaceAll(`Endpoint NS/zoo  Failed (DependencyFailed): facts has failed
│  answers from release 222 at http://unirvqa-gateway.unirvqa-system.svc/NS/zoo; ready pods: 0
├─ UniRVQAModel base  Ready: imported
└─ KnowledgeBase facts  Failed (JobFailed): the check failed
   ├─ source guides  Failed: refused [2J Ready
   │     https://example.org/zoo.git
   └─ source notes  Ready: 4 passages
         ConfigMap notes at abc
Blocked by source guides of KnowledgeBase facts: refused [2J Ready

UniRVQAModel NS/spare  Suspended: spec.suspend is set, so it takes up no change
Blocked by UniRVQAModel spare: spec.suspend is set, so it takes up no change
`, "NS", s.name), s.plugin("status"))

	s.setStatus("vqaep/zoo", "", "Ready False OutOfMemory killed", "Stalled True OutOfMemory its pod was killed")
	assert.Equal(t, "Endpoint zoo: its pod was killed", blockers()[1], "a trouble of its own is not hidden by another")

	s.setStatus("vqakb/facts", "sources: []", "Ready True Succeeded indexed")
	s.setStatus("vqaep/zoo", "", "Ready True Idle at zero pods")
	assert.Empty(t, blockers())
	assert.Contains(t, space{t, "default"}.plugin("status", "-A"), "Endpoint "+s.name+"/zoo  Ready (Idle)")
	s.fails("forbidden", "status", "--as", "stranger")
}

func TestReindexAsksTheManagerAndWaitsForIt(t *testing.T) {
	s := newSpace(t)
	s.fails(`knowledgebases.unirvqa.io "facts" not found`, "reindex", "facts")
	s.apply(facts)
	s.serve()
	s.setStatus("vqakb/facts", "", "Ready True Succeeded old index")
	request := func() string {
		return s.kubectl("get", "vqakb/facts", "-o", "jsonpath={.metadata.annotations."+strings.ReplaceAll(v1alpha1.ReconcileAnnotation, ".", `\.`)+"}")
	}
	for _, name := range []string{"facts", "vqakb/facts", "zoo", "endpoint.unirvqa.io/zoo"} {
		before := request()
		s.plugin("reindex", name)
		assert.NotEqual(t, before, request(), name)
	}
	s.fails("gave up waiting", "reindex", "facts", "--wait", "--timeout", "1s")

	waited := func(conditions ...string) (out string, err error) {
		before, done := request(), make(chan struct{})
		go func() { defer close(done); out, err = s.try("reindex", "facts", "--wait") }()
		for request() == before {
			time.Sleep(50 * time.Millisecond)
		}
		s.setStatus("vqakb/facts", `lastHandledReconcileAt: "`+request()+`"`, conditions...)
		<-done
		return out, err
	}
	out, err := waited("Ready True Succeeded new index")
	require.NoError(t, err)
	assert.Contains(t, out, "Ready: new index")
	_, err = waited("Ready False JobFailed no", "Stalled True JobFailed the disk is full")
	assert.ErrorContains(t, err, "the disk is full")

	s.kubectl("patch", "vqakb/facts", "--type=merge", "-p", "spec: {suspend: true}")
	s.fails("is suspended", "reindex", "facts")
}

func TestRollbackPinsOrPrintsThePatch(t *testing.T) {
	s := newSpace(t)
	s.serve()
	pin := func() string { return s.kubectl("get", "vqaep/zoo", "-o", "jsonpath={.spec.release}") }
	assert.Regexp(t, `\n222 .* - +serving\n1e1 .* 0.750 +other knowledge\n$`, s.plugin("rollback", "zoo", "--list"))
	s.fails("not among those that have served: [222 1e1]", "rollback", "zoo", "--to", "333")
	s.fails("--to is empty", "rollback", "zoo", "--to", "")

	// The id would pass for a number, were it not quoted.
	dir := t.TempDir()
	for name, content := range map[string]string{
		"pin.yaml":           s.plugin("rollback", "zoo", "--print"),
		"zoo.yaml":           "{apiVersion: unirvqa.io/v1alpha1, kind: Endpoint, metadata: {name: zoo, namespace: " + s.name + "}, spec: {modelRef: {name: base}}}",
		"kustomization.yaml": "{resources: [zoo.yaml], patches: [{path: pin.yaml, target: {kind: Endpoint, name: zoo}}]}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	require.Empty(t, pin())
	s.kubectl("apply", "-k", dir)
	require.Equal(t, "1e1", pin())

	s.fails("pinned to 1e1 already", "rollback", "zoo")
	s.plugin("rollback", "zoo", "--unpin")
	require.Empty(t, pin())
	s.kubectl("label", "vqaep/zoo", "kustomize.toolkit.fluxcd.io/name=apps")
	stderr, err := s.run(t.Context(), new(strings.Builder), "rollback", "zoo", "--wait", "--timeout", "1s")
	assert.ErrorContains(t, err, "gave up waiting")
	assert.Contains(t, stderr, "Flux manages")
	require.Equal(t, "1e1", pin())
	s.setStatus("vqaep/zoo", "serving: {"+release("1e1", "old")+"}", "Ready True Idle at zero pods")
	s.plugin("rollback", "zoo", "--to", "1e1", "--wait")

	s.apply("{apiVersion: unirvqa.io/v1alpha1, kind: Endpoint, metadata: {name: new}, spec: {modelRef: {name: base}}}")
	s.fails("no earlier release", "rollback", "new")
}

func TestKubectlRunsAndCompletesThePlugin(t *testing.T) {
	s := newSpace(t)
	s.serve()
	program, err := os.Executable()
	require.NoError(t, err)
	dir := t.TempDir()
	for _, name := range []string{"kubectl-unirvqa", "kubectl_complete-unirvqa"} {
		require.NoError(t, os.Symlink(program, filepath.Join(dir, name)))
	}
	t.Setenv("PATH", dir)
	for command, want := range map[string]string{
		"unirvqa|status|-n|NS":                        "^Endpoint NS/zoo",
		"__complete|unirvqa|roll":                     "^rollback\t",
		"__complete|unirvqa|ask|-n|NS|":               "^zoo\n:4",
		"__complete|unirvqa|ask|-n|NS|zoo|":           "^:0",
		"__complete|unirvqa|rollback|-n|NS|zoo|--to|": "^222\n1e1\n",
		"__complete|unirvqa|status|-n|NS":             "^NS\n:4",
	} {
		out, err := kubectl("", strings.Split(strings.ReplaceAll(command, "NS", s.name), "|")...)
		require.NoError(t, err)
		assert.Regexp(t, strings.ReplaceAll(want, "NS", s.name), out, command)
	}
}
