// These tests run the plugin against a real API server, with the rights and the
// Service of config/install.yaml, and the gateway's own check of callers. The
// kubelet and an Endpoint's pods are played here.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"unirvqa.io/unirvqa/gateway/auth"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

var (
	// adminConfig and strangerConfig are kubeconfigs with client certificates. The stranger has no rights.
	adminConfig, strangerConfig string
	kubectlPath                 string
	gatewayServer               *httptest.Server
	// forwards has the kubelet's open connections.
	forwards sync.Map
)

func TestMain(m *testing.M) {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl") && !strings.HasSuffix(os.Args[0], ".test") { // a link to this test stands for the program
		main()
		return
	}
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	assets, err := exec.Command("../../hack/tool.sh", "envtest").Output()
	if err != nil {
		return fmt.Errorf("finding an API server: %w", err)
	}
	env := envtest.Environment{BinaryAssetsDirectory: strings.TrimSpace(string(assets)), ControlPlaneStartTimeout: 3 * time.Minute}
	if _, err := env.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Stop()) }()
	dir, err := os.MkdirTemp("", "plugin-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	kubectlPath, adminConfig, strangerConfig = env.ControlPlane.KubectlPath, filepath.Join(dir, "admin"), filepath.Join(dir, "stranger")
	for path, groups := range map[string][]string{adminConfig: {"system:masters"}, strangerConfig: nil} {
		user, err := env.AddUser(envtest.User{Name: filepath.Base(path), Groups: groups}, nil)
		if err != nil {
			return err
		}
		config, err := user.KubeConfig()
		if err = errors.Join(err, os.WriteFile(path, config, 0o600)); err != nil {
			return err
		}
	}
	admin, err := (&kubeFlags{rules: &clientcmd.ClientConfigLoadingRules{ExplicitPath: adminConfig}}).connect()
	if err != nil {
		return err
	}
	gatewayServer = httptest.NewServer(playGateway(auth.New(auth.Options{Reviews: admin, Log: slog.New(slog.DiscardHandler)})))
	defer gatewayServer.Close()
	kubelet := httptest.NewTLSServer(http.HandlerFunc(playKubelet))
	defer kubelet.Close()
	if err := install(kubelet.Listener.Addr().(*net.TCPAddr).Port); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}

func kubectl(stdin string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.Command(kubectlPath, args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "KUBECONFIG="+adminConfig, "KUBECACHEDIR="+adminConfig+"-cache"), strings.NewReader(stdin), &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("kubectl %s: %w: %s", args, err, &complaint)
	}
	return strings.TrimSpace(string(out)), nil
}

func install(kubeletPort int) error {
	objects := fmt.Sprintf(`
apiVersion: v1
kind: Node
metadata: {name: node}
status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}
---
apiVersion: v1
kind: Pod
metadata: {name: gateway, namespace: unirvqa-system, labels: {app.kubernetes.io/name: unirvqa, app.kubernetes.io/component: gateway}}
spec:
  nodeName: node
  containers: [{name: main, image: none, ports: [{name: metrics, containerPort: 8081}, {name: http, containerPort: 8080}]}]`, kubeletPort)
	for _, command := range []string{
		"apply -f ../../config/install.yaml",
		"wait --for=condition=Established crd --all",
		"label namespace unirvqa-system pod-security.kubernetes.io/enforce-", // the pod is only a record
		"create -f -",
		`-n unirvqa-system patch pod gateway --subresource=status -p {"status":{"conditions":[{"type":"Ready","status":"True"}]}}`,
	} {
		if _, err := kubectl(objects, strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

// playKubelet forwards the gateway pod's port 8080 to gatewayServer.
func playKubelet(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return
	}
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(s httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			defer s.Close()
			if <-replied; s.Headers().Get(corev1.StreamType) != corev1.StreamTypeData || s.Headers().Get(corev1.PortHeader) != "8080" {
				return
			}
			pod, err := net.Dial("tcp", gatewayServer.Listener.Addr().String())
			if err != nil {
				return
			}
			go func() { _, _ = io.Copy(pod, s); _ = pod.Close() }()
			_, _ = io.Copy(s, pod)
		}()
		return nil
	})
	if conn != nil {
		forwards.Store(conn, true)
		<-conn.CloseChan()
		forwards.Delete(conn)
	}
}

// playGateway answers with the caller's name, and gives the request back as a passage.
func playGateway(callers *auth.Authenticator) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		parts := append(strings.Split(r.URL.Path, "/"), "", "")
		caller, err := callers.Identify(r, types.NamespacedName{Namespace: parts[1], Name: parts[2]}, nil)
		if err != nil {
			problem.Write(w, err)
			return
		}
		var request map[string]any
		_ = json.NewDecoder(r.Body).Decode(&request)
		if image, ok := request["image"].(string); ok {
			request["image"] = len(image) > 1000
		}
		_ = json.NewEncoder(w).Encode(answer.Result{
			Answer: caller, Release: "r1", Subject: r.URL.Path + r.Header.Get("Origin"), Passages: []answer.Passage{{Text: fmt.Sprint(request)}},
		})
	}
}

// space is one test's namespace.
type space struct {
	*testing.T
	name string
}

func newSpace(t *testing.T) space {
	s := space{t, "test-" + strings.ToLower(rand.Text()[:8])}
	s.kubectl("create", "namespace", s.name)
	return s
}

func (s space) kubectl(args ...string) string {
	s.Helper()
	out, err := kubectl("", append([]string{"-n", s.name}, args...)...)
	require.NoError(s, err)
	return out
}

func (s space) apply(manifests string) {
	s.Helper()
	_, err := kubectl(manifests, "-n", s.name, "apply", "-f", "-")
	require.NoError(s, err)
}

// setStatus does the manager's part. Each condition is "TYPE STATUS REASON MESSAGE".
func (s space) setStatus(object, status string, conditions ...string) {
	s.Helper()
	for i, c := range conditions {
		parts := strings.SplitN(c, " ", 4)
		conditions[i] = fmt.Sprintf(`{type: %s, status: %q, reason: %s, message: %q, lastTransitionTime: "2026-01-01T00:00:00Z"}`, parts[0], parts[1], parts[2], parts[3])
	}
	generation := s.kubectl("get", object, "-o", "jsonpath={.metadata.generation}")
	s.kubectl("patch", object, "--subresource=status", "--type=merge", "-p",
		fmt.Sprintf("status: {observedGeneration: %s, conditions: [%s], %s}", generation, strings.Join(conditions, ", "), status))
}

// release is that of a status.
func release(id, knowledge string) string {
	return fmt.Sprintf(`id: %q, model: m, modelSize: 1, retrieval: {}, generations: [{knowledgeBase: zoo, digest: %s}]`, id, knowledge)
}

// serve makes the Endpoint zoo, which serves the release "222" after "1e1".
func (s space) serve() {
	s.apply("{apiVersion: unirvqa.io/v1alpha1, kind: Endpoint, metadata: {name: zoo}, spec: {modelRef: {name: base}, knowledgeBaseRefs: [{name: facts}]}}")
	s.setStatus("vqaep/zoo", fmt.Sprintf(`url: "http://unirvqa-gateway.unirvqa-system.svc/%s/zoo", serving: {%s}, history: [{%[2]s, %s}, {%s, %[3]s, score: 0.75}]`,
		s.name, release("222", "new"), `promotedAt: "2026-01-01T00:00:00Z"`, release("1e1", "old")), "Ready True Idle at zero pods")
}

func (s space) run(ctx context.Context, stdout io.Writer, args ...string) (stderr string, err error) {
	var progress strings.Builder
	cmd := rootCommand()
	cmd.SetArgs(append([]string{"--kubeconfig", adminConfig, "-n", s.name}, args...))
	cmd.SetOut(stdout)
	cmd.SetErr(&progress)
	err = cmd.ExecuteContext(ctx)
	return progress.String(), err
}

func (s space) try(args ...string) (string, error) {
	var out strings.Builder
	_, err := s.run(s.Context(), &out, args...)
	return out.String(), err
}

func (s space) plugin(args ...string) string {
	s.Helper()
	out, err := s.try(args...)
	require.NoError(s, err)
	return out
}

func (s space) fails(cause string, args ...string) {
	s.Helper()
	_, err := s.try(args...)
	require.ErrorContains(s, err, cause, args)
}
