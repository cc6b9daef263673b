package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/pod"
	"unirvqa.io/unirvqa/runtime/pod/ticket"
	"unirvqa.io/unirvqa/runtime/release"
	"unirvqa.io/unirvqa/runtime/server"
)

const system = "unirvqa-system"

var (
	admin client.Client
	// asGateway has the rights that config/install.yaml gives the gateway.
	asGateway *rest.Config
	kubectl   func(args ...string) (stdout, stderr io.Reader, err error)
	model     = artifact.Digest([]byte("model"))
)

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	assets, err := exec.Command("../../hack/tool.sh", "envtest").Output()
	if err != nil {
		return fmt.Errorf("finding an API server: %w", err)
	}
	env := envtest.Environment{BinaryAssetsDirectory: strings.TrimSpace(string(assets)), ControlPlaneStartTimeout: 2 * time.Minute}
	config, err := env.Start()
	if err != nil {
		return err
	}
	defer env.Stop() //nolint:errcheck // the tests have had their say
	user, err := env.AddUser(envtest.User{Name: "installer", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return err
	}
	program, err := user.Kubectl()
	if err != nil {
		return err
	}
	kubectl = program.Run
	err = errors.Join(
		run("apply", "-f", "../../config/install.yaml"),
		run("wait", "--for=condition=Established", "crd", "--all"),
		run("label", "namespace", system, "pod-security.kubernetes.io/enforce-"), // pods here are only records
		v1alpha1.AddToScheme(scheme.Scheme))
	if err != nil {
		return err
	}
	asGateway = rest.CopyConfig(config)
	asGateway.Impersonate.UserName = "system:serviceaccount:" + system + ":unirvqa-gateway"
	if admin, err = client.New(config, client.Options{}); err == nil && m.Run() != 0 {
		err = errors.New("tests failed")
	}
	return err
}

func run(args ...string) error {
	_, stderr, err := kubectl(args...)
	if err != nil {
		complaint, _ := io.ReadAll(stderr)
		return fmt.Errorf("kubectl %s: %w: %s", args[0], err, complaint)
	}
	return nil
}

func eventually(t *testing.T, what string, check func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !check(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waiting until %s", what)
	}
}

func signingKey(t *testing.T) *signing.Key {
	key, err := signing.Ensure(t.Context(), admin, system)
	require.NoError(t, err)
	return key
}

// addPod records a running pod that listens at address, as a kubelet would.
func addPod(t *testing.T, meta metav1.ObjectMeta, portName string, address net.Addr) (remove func()) {
	port := corev1.ContainerPort{Name: portName, ContainerPort: int32(address.(*net.TCPAddr).Port)}
	p := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none", Ports: []corev1.ContainerPort{port}}}}}
	require.NoError(t, admin.Create(t.Context(), p))
	p.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "127.0.0.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: "True"}}}
	require.NoError(t, admin.Status().Update(t.Context(), p))
	return func() { require.NoError(t, admin.Delete(context.Background(), p)) }
}

// replicaUnderTest is a running gateway.
type replicaUnderTest struct {
	public, internal string
	// signal is SIGTERM, and stop also waits for the exit.
	signal, stop func()
}

func startGateway(t *testing.T, name string, watch ...string) *replicaUnderTest {
	signingKey(t)
	listen := func() net.Listener {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		return l
	}
	opts := Options{
		Config: asGateway, Namespace: system, Identity: name, Watch: watch, Public: listen(), Internal: listen(),
		Memory: gateway.DefaultMemory, Log: slog.New(slog.DiscardHandler),
	}
	remove := addPod(t, metav1.ObjectMeta{Namespace: system, Name: name, Labels: report.GatewayLabels}, "metrics", opts.Internal.Addr())
	ctx, signal := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- Run(ctx, opts) }()
	g := &replicaUnderTest{"http://" + opts.Public.Addr().String(), "http://" + opts.Internal.Addr().String(), signal, sync.OnceFunc(func() {
		signal()
		require.NoError(t, <-ended)
		remove()
	})}
	t.Cleanup(g.stop)
	require.Equal(t, "200 ", call(t.Context(), http.MethodGet, g.internal+server.ReadyPath, ""))
	return g
}

// call returns a reply's status and body, or the error.
func call(ctx context.Context, method, url, token string) string {
	req, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(`{"query": "food"}`))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
	req.Close = true
	resp, err := (&http.Client{Timeout: 2 * time.Minute}).Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s", resp.StatusCode, body)
}

func (g *replicaUnderTest) search(ctx context.Context, endpoint, token string) string {
	return call(ctx, http.MethodPost, g.public+"/"+endpoint+server.SearchPath, token)
}

func (g *replicaUnderTest) hasMetric(line string) bool {
	return strings.Contains(call(context.Background(), http.MethodGet, g.internal+server.MetricsPath, ""), "\nunirvqa_gateway_"+line+"\n")
}

// addEndpoint makes what the manager would: an Endpoint that has a release, and
// its Deployment, scaled to zero.
func addEndpoint(t *testing.T, namespace, name, spec string) *v1alpha1.Endpoint {
	require.NoError(t, client.IgnoreAlreadyExists(admin.Create(t.Context(), &corev1.Namespace{Name: namespace})))
	e := &v1alpha1.Endpoint{Namespace: namespace, Name: name}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{modelRef: {name: tiny}, "+spec+"}"), &e.Spec))
	require.NoError(t, admin.Create(t.Context(), e))
	e.Status.Serving = &v1alpha1.Release{ID: "r-1", Model: model}
	require.NoError(t, admin.Status().Update(t.Context(), e))

	labels := map[string]string{v1alpha1.EndpointLabel: name}
	owner := metav1.NewControllerRef(e, v1alpha1.GroupVersion.WithKind("Endpoint"))
	require.NoError(t, admin.Create(t.Context(), &appsv1.Deployment{
		Namespace: namespace, Name: name, Labels: labels, OwnerReferences: []metav1.OwnerReference{*owner},
		Spec: appsv1.DeploymentSpec{Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}},
		}},
	}))
	return e
}

func deploymentOf(t *testing.T, e *v1alpha1.Endpoint) *appsv1.Deployment {
	var d appsv1.Deployment
	require.NoError(t, admin.Get(t.Context(), client.ObjectKeyFromObject(e), &d))
	return &d
}

func replicas(t *testing.T, e *v1alpha1.Endpoint) int { return int(*deploymentOf(t, e).Spec.Replicas) }

type emptyEngine struct{ server.Engine }

func (emptyEngine) Search(context.Context, answer.SearchRequest) (*answer.SearchResult, error) {
	return &answer.SearchResult{Passages: []answer.Passage{}, Matches: []answer.Match{}}, nil
}

// startPod runs a pod of the Endpoint until the test ends.
func startPod(t *testing.T, e *v1alpha1.Endpoint) {
	tickets, err := ticket.NewChecker(signingKey(t).Public(), string(e.UID))
	require.NoError(t, err)
	p := pod.New(pod.Options{Tickets: tickets, Slots: 1, Log: slog.New(slog.DiscardHandler),
		Open: func(context.Context, release.Release) (server.Engine, func(), error) {
			return emptyEngine{}, func() {}, nil
		}})
	listening := httptest.NewServer(p)
	remove := addPod(t, metav1.ObjectMeta{
		Namespace: e.Namespace, Name: e.Name,
		Labels: map[string]string{v1alpha1.EndpointLabel: e.Name}, Annotations: map[string]string{v1alpha1.ModelAnnotation: model},
	}, "http", listening.Listener.Addr())
	t.Cleanup(func() { remove(); listening.Close(); p.Close() })
}

// tokenOf makes a service account if need be, and returns a token of it.
func tokenOf(t *testing.T, namespace, name string, audiences ...string) string {
	account := &corev1.ServiceAccount{Namespace: namespace, Name: name}
	require.NoError(t, client.IgnoreAlreadyExists(admin.Create(t.Context(), account)))
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences}}
	require.NoError(t, admin.SubResource("token").Create(t.Context(), account, request))
	return request.Status.Token
}
