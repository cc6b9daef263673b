//go:build e2e

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/answer"
)

const (
	photoPath = "examples/zoo/photos/raccoon.jpg"
	question  = "What does this animal eat?"
	// small lets many tiny pods share a node of two cores.
	small = "resources: {requests: {cpu: 10m, memory: 64Mi}}"
)

// tenant is a namespace that enforces the restricted Pod Security level, with
// an account that may call its Endpoints. It is deleted when its test ends.
type tenant struct {
	t         *testing.T
	namespace string
	token     string
	gateway   string
	photo     []byte
}

func newTenant(t *testing.T) *tenant {
	t.Helper()
	install(t)
	n := newNamespace(t)
	n.gateway = serviceURL(t, "unirvqa-gateway")
	return n
}

// newNamespace is newTenant with no operator, and so no gateway to call.
func newNamespace(t *testing.T) *tenant {
	t.Helper()
	n := &tenant{t: t, namespace: "e2e-" + strings.ToLower(rand.Text()[:6]), photo: readFile(t, photoPath)}
	n.apply(`
apiVersion: v1
kind: Namespace
metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: caller}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: caller}
rules: [{apiGroups: [unirvqa.io], resources: [endpoints/answer], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: caller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: caller}
subjects: [{kind: ServiceAccount, name: caller}]`, n.namespace)
	t.Cleanup(func() {
		if t.Failed() {
			dump(t, n.namespace)
			dump(t, system)
		}
		kubectl(t, "delete", "namespace", n.namespace, "--ignore-not-found", "--wait=false")
	})
	n.token = n.kubectl("create", "token", "caller")
	return n
}

func (n *tenant) kubectl(args ...string) string {
	n.t.Helper()
	return kubectl(n.t, append([]string{"-n", n.namespace}, args...)...)
}

// apply applies the manifests that format and args give.
func (n *tenant) apply(format string, args ...any) {
	n.t.Helper()
	_, err := tryKubectl(fmt.Sprintf(format, args...), "-n", n.namespace, "apply", "-f", "-")
	require.NoError(n.t, err)
}

// configMap applies a ConfigMap of files.
func (n *tenant) configMap(name string, texts map[string]string, binary map[string][]byte) {
	n.t.Helper()
	manifest, err := json.Marshal(map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]string{"name": name}, "data": texts, "binaryData": binary,
	})
	require.NoError(n.t, err)
	n.apply("%s", manifest)
}

// setNotes applies the ConfigMap that the KnowledgeBase reads. Of its three
// files, only cat.md depends on food.
func (n *tenant) setNotes(food string) {
	n.t.Helper()
	n.configMap("notes", map[string]string{
		"cat.md": "# Cat\n\nCats eat " + food + ".", "owl.md": "# Owl\n\nOwls hunt at night.", "fox.txt": "Foxes dig dens.",
	}, nil)
}

// applyModel applies a UniRVQAModel from the hub's stand-in.
func (n *tenant) applyModel(name, repo string) {
	n.t.Helper()
	n.apply(`
apiVersion: unirvqa.io/v1alpha1
kind: UniRVQAModel
metadata: {name: %s}
spec: {source: {huggingFace: {repo: %s}}, import: {%s}}`, name, repo, small)
}

// applyEndpoint applies Endpoint zoo, with one pod that always retrieves from the knowledge bases.
func (n *tenant) applyEndpoint(knowledgeBases ...string) {
	n.t.Helper()
	var refs string
	for _, name := range knowledgeBases {
		refs += "{name: " + name + "},"
	}
	n.apply(`
apiVersion: unirvqa.io/v1alpha1
kind: Endpoint
metadata: {name: zoo}
spec:
  modelRef: {name: tiny}
  knowledgeBaseRefs: [%s]
  retrieval: {mode: Always}
  scaling: {minReplicas: 1, maxReplicas: 1}
  pod: {%s}`, refs, small)
}

// applyTiny applies UniRVQAModel tiny, ConfigMap notes, KnowledgeBase zoo and
// Endpoint zoo, which always retrieves and keeps one pod.
func (n *tenant) applyTiny() {
	n.t.Helper()
	n.applyEndpoint("zoo")
	n.apply(`
apiVersion: unirvqa.io/v1alpha1
kind: KnowledgeBase
metadata: {name: zoo}
spec:
  sources:
    - {name: notes, configMap: {name: notes}}
    - {name: signs, inline: [{name: gate.txt, text: The zoo opens at nine.}]}
  build: {%s}`, small)
	n.setNotes("mice")
	n.applyModel("tiny", tinyRepo)
}

// serveTiny is applyTiny in a new tenant, and returns once the Endpoint answers.
func serveTiny(t *testing.T) *tenant {
	t.Helper()
	n := newTenant(t)
	n.applyTiny()
	n.waitFor("vqaep/zoo", v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	n.waitForFood("mice")
	return n
}

// patch merges YAML into the spec of an object, such as "vqaep/zoo".
func (n *tenant) patch(object, spec string) {
	n.t.Helper()
	n.kubectl("patch", object, "--type=merge", "-p", "spec: "+spec)
}

func (n *tenant) endpoint() *v1alpha1.Endpoint {
	n.t.Helper()
	return get[v1alpha1.Endpoint](n.t, "-n", n.namespace, "vqaep/zoo")
}

func (n *tenant) knowledgeBase() *v1alpha1.KnowledgeBase {
	n.t.Helper()
	return get[v1alpha1.KnowledgeBase](n.t, "-n", n.namespace, "vqakb/zoo")
}

// pods lists the pods of Endpoint zoo.
func (n *tenant) pods() []corev1.Pod {
	n.t.Helper()
	return pods(n.t, n.namespace, v1alpha1.EndpointLabel+"=zoo")
}

// processes identifies the Endpoint's containers: a restart or a new pod changes it.
func (n *tenant) processes() []string {
	n.t.Helper()
	var ids []string
	for _, pod := range n.pods() {
		for _, container := range pod.Status.ContainerStatuses {
			ids = append(ids, pod.Name+" "+container.ContainerID)
		}
	}
	require.NotEmpty(n.t, ids)
	return ids
}

// waitFor waits until a condition of the object's newest spec has the reason,
// and gives its message.
func (n *tenant) waitFor(object, condition, reason string) (message string) {
	n.t.Helper()
	eventually(n.t, fmt.Sprintf("%s has %s: %s", object, condition, reason), func() error {
		got := get[struct {
			Metadata struct{ Generation int64 }
			Status   v1alpha1.Status
		}](n.t, "-n", n.namespace, object)
		c := meta.FindStatusCondition(got.Status.Conditions, condition)
		if c == nil || c.Reason != reason || got.Status.ObservedGeneration != got.Metadata.Generation {
			return fmt.Errorf("its status is %+v", got.Status)
		}
		message = c.Message
		return nil
	})
	return message
}

// url is the address of Endpoint zoo.
func (n *tenant) url() string { return n.gateway + "/" + n.namespace + "/zoo" }

// send makes one request, with no retry.
func send(method, url, token string, body []byte) (status int, reply []byte, err error) {
	req, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := (&http.Client{Timeout: patience}).Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	reply, err = io.ReadAll(resp.Body)
	return resp.StatusCode, reply, err
}

// ask sends the photo and the question once. Any goroutine may call it.
func (n *tenant) ask() (*answer.Result, error) {
	body, err := json.Marshal(map[string]any{"image": n.photo, "question": question})
	if err != nil {
		return nil, err
	}
	status, reply, err := send(http.MethodPost, n.url()+"/v1/answer", n.token, body)
	if err != nil {
		return nil, err
	}
	if status != http.StatusOK {
		return nil, fmt.Errorf("status %d: %s", status, reply)
	}
	result := new(answer.Result)
	return result, json.Unmarshal(reply, result)
}

// answer is ask for a request that must succeed.
func (n *tenant) answer() *answer.Result {
	n.t.Helper()
	result, err := n.ask()
	require.NoError(n.t, err)
	return result
}

// food reads from an answer's evidence what setNotes was last given.
func food(result *answer.Result) string {
	for _, p := range result.Passages {
		if p.Source == "notes/cat.md" {
			return strings.TrimSuffix(strings.TrimPrefix(p.Text, "Cats eat "), ".")
		}
	}
	return ""
}

// waitForAnswer asks until a result is as wanted. No request may fail meanwhile.
func (n *tenant) waitForAnswer(what string, wanted func(*answer.Result) bool) (result *answer.Result) {
	n.t.Helper()
	eventually(n.t, what, func() error {
		if result = n.answer(); !wanted(result) {
			return fmt.Errorf("the answer is %+v", result)
		}
		return nil
	})
	return result
}

func (n *tenant) waitForFood(want string) *answer.Result {
	n.t.Helper()
	return n.waitForAnswer("the evidence says "+want, func(r *answer.Result) bool { return food(r) == want })
}
