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
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/charts"
)

// system is the operator's namespace.
const system = charts.Namespace

var (
	image  = os.Getenv("E2E_IMAGE")
	host   = os.Getenv("E2E_HOST")
	onNode = os.Getenv("E2E_ON_NODE") != ""

	fetchOnly = flag.Bool("fetch", false, "only download what the tests need, for a cluster with no network")
	// hubURL is the address at which pods reach the hub's stand-in.
	hubURL string
	// installed is the manifest that was last applied, or "".
	installed  string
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
	if m.Run() != 0 {
		err = errors.New("tests failed")
	}
	if !onNode { // hack/e2e.sh removes its whole cluster
		err = errors.Join(err, uninstall())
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

// chartValues gives the values that every installation here needs.
func chartValues() string { return fmt.Sprintf("{image: %q, hubMirror: %q}", image, hubURL) }

// install applies the single manifest, unless the operator is installed.
func install(t *testing.T) {
	t.Helper()
	installing.Lock()
	defer installing.Unlock()
	if installed == "" {
		installWith(t, "")
	}
}

// installWith applies the single manifest with chart values, in YAML, over
// whatever is installed. Objects that it no longer has are left.
func installWith(t *testing.T, values string) {
	t.Helper()
	manifest, err := charts.Install([]byte(chartValues()), []byte(values))
	require.NoError(t, err)
	installed = string(manifest)
	_, err = tryKubectl(installed, "apply", "-f", "-")
	require.NoError(t, err)
	waitForOperator(t)
}

// reinstall is installWith until the test ends.
func reinstall(t *testing.T, values string) {
	t.Helper()
	t.Cleanup(func() { installWith(t, "") })
	installWith(t, values)
}

// uninstall removes what was applied.
func uninstall() error {
	if installed == "" {
		return nil
	}
	_, err := tryKubectl(installed, "delete", "--ignore-not-found", "--timeout="+patience.String(), "-f", "-")
	installed = ""
	return err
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
