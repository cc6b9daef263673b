//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// patience bounds every wait. It is sized for a busy machine.
const patience = 3 * time.Minute

// command runs a program and gives its output, or an error with its complaint.
func command(stdin, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %.300s: %w: %s", program, strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(stdout.String()), nil
}

func tryKubectl(stdin string, args ...string) (string, error) {
	return command(stdin, "kubectl", args...)
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	out, err := tryKubectl("", args...)
	require.NoError(t, err)
	return out
}

// get decodes what `kubectl get ARGS` gives.
func get[T any](t *testing.T, args ...string) *T {
	t.Helper()
	object := new(T)
	require.NoError(t, json.Unmarshal([]byte(kubectl(t, append([]string{"get", "-o", "json"}, args...)...)), object))
	return object
}

func pods(t *testing.T, namespace, selector string) []corev1.Pod {
	t.Helper()
	return get[corev1.PodList](t, "-n", namespace, "pods", "-l", selector).Items
}

// eventually polls until check gives nil, and fails with its last error.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	start := time.Now()
	for err := check(); err != nil; err = check() {
		if time.Since(start) > patience {
			t.Fatalf("waited %s until %s: %v", patience, what, err)
		}
		time.Sleep(min(200*time.Millisecond+time.Since(start)/10, 2*time.Second))
	}
	t.Logf("%5.1fs until %s", time.Since(start).Seconds(), what)
}

// serviceURL gives an address for one of the operator's Services.
func serviceURL(t *testing.T, name string) string {
	t.Helper()
	if !onNode {
		return forward(t, name)
	}
	spec := get[corev1.Service](t, "-n", system, "service", name).Spec
	return "http://" + net.JoinHostPort(spec.ClusterIP, strconv.Itoa(int(spec.Ports[0].Port)))
}

// forward runs kubectl port-forward to a Service until the test ends.
func forward(t *testing.T, name string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "kubectl", "-n", system, "port-forward", "--address=127.0.0.1", "service/"+name, ":80")
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err, "kubectl port-forward")
	go func() { _, _ = io.Copy(io.Discard, out) }()
	return "http://" + strings.Fields(line)[2] // Forwarding from ADDRESS -> PORT
}

// dump logs what a person would look at after a failure.
func dump(t *testing.T, namespace string) {
	show := func(args ...string) {
		out, err := tryKubectl("", append([]string{"-n", namespace}, args...)...)
		t.Logf("kubectl -n %s %s\n%s %v", namespace, strings.Join(args, " "), out, err)
	}
	show("get", "vqa,deployments,jobs,pods", "-o", "wide")
	if namespace != system {
		show("get", "vqa", "-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name} {.status}{"\n"}{end}`)
	}
	show("events", "--types=Warning")
	names, _ := tryKubectl("", "-n", namespace, "get", "pods", "-o", "name")
	for _, pod := range strings.Fields(names) {
		show("logs", pod, "--tail=15")
	}
}
