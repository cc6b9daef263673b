//go:build e2e

// Package e2e uses the product as its users do, with kubectl and HTTP, on the
// cluster of the current kubeconfig. It installs and removes the operator, so
// give it a cluster of its own. `make e2e` does, and sets these:
//
//	E2E_IMAGE    an image built from the Dockerfile, which the nodes can run
//	E2E_HOST     an address of this machine that pods can reach
//	E2E_ON_NODE  set if this machine can reach Services; else kubectl forwards ports
//
// A test that disturbs the installation must not call t.Parallel.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// system is the operator's namespace.
const system = "unirvqa-system"

var (
	image  = os.Getenv("E2E_IMAGE")
	host   = os.Getenv("E2E_HOST")
	onNode = os.Getenv("E2E_ON_NODE") != ""

	fetchOnly = flag.Bool("fetch", false, "only download what the tests need, for a cluster with no network")
	// hubURL is the address at which pods reach the hub's stand-in.
	hubURL     string
	installed  bool
	installing sync.Mutex
)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	if *fetchOnly {
		return fetchBase()
	}
	if image == "" || host == "" {
		return fmt.Errorf("set E2E_IMAGE and E2E_HOST, or run `make e2e`")
	}
	stop, err := startHub()
	if err != nil {
		return err
	}
	defer stop()
	code := m.Run()
	if installed {
		_, err = tryKubectl("", "delete", "--ignore-not-found", "-f", repository(installManifest))
	}
	if code != 0 {
		return fmt.Errorf("tests failed")
	}
	return err
}

// repository gives the path of a file named from the repository's root.
func repository(path string) string { return filepath.Join("..", "..", filepath.FromSlash(path)) }

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(repository(path))
	require.NoError(t, err)
	return data
}

const installManifest = "config/install.yaml"

// install applies the single manifest, unless the operator is installed.
func install(t *testing.T) {
	t.Helper()
	installing.Lock()
	defer installing.Unlock()
	if installed {
		return
	}
	_, err := tryKubectl(strings.ReplaceAll(string(readFile(t, installManifest)), "localhost/unirvqa:dev", image), "apply", "-f", "-")
	require.NoError(t, err)
	kubectl(t, "-n", system, "set", "env", "deployment/unirvqa-manager", "HF_ENDPOINT="+hubURL)
	waitForOperator(t)
	installed = true
}

// uninstall removes what install applied.
func uninstall(t *testing.T) {
	t.Helper()
	installed = false
	kubectl(t, "delete", "--ignore-not-found", "-f", repository(installManifest))
}

// waitForOperator returns once the manager, gateway and store have rolled out
// and their old pods are gone.
func waitForOperator(t *testing.T) {
	t.Helper()
	defer func() {
		if t.Failed() {
			dump(t, system)
		}
	}()
	for _, name := range []string{"manager", "gateway", "store"} {
		kubectl(t, "-n", system, "rollout", "status", "deployment/unirvqa-"+name, "--timeout="+patience.String())
	}
	eventually(t, "the operator's old pods are gone", func() error {
		for _, pod := range pods(t, system, "") {
			if pod.DeletionTimestamp != nil {
				return fmt.Errorf("%s is terminating", pod.Name)
			}
		}
		return nil
	})
}
