// These tests run the controllers against a real API server, with the rights
// that config/install.yaml gives them, a real store and the real work of each
// Job. Only the kubelet's side is played, in node_test.go.
package controllers_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
	"unirvqa.io/unirvqa/test/tinyhub"
)

var (
	// cluster and admin have every right. watched reads what admin would, a moment later.
	cluster *rest.Config
	admin   client.Client
	watched cache.Cache
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // the tests mostly wait
	flag.Parse()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		assets, err := envtestAssets()
		if err != nil {
			return err
		}
		_ = os.Setenv("KUBEBUILDER_ASSETS", assets)
	}
	log.SetLogger(logr.Discard())
	work, err := os.MkdirTemp("", "controllers-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	models, err := tinyhub.New(modeltest.Path("testdata", "tiny"), filepath.Join(work, "other"))
	if err != nil {
		return err
	}
	hub := httptest.NewServer(models)
	defer hub.Close()
	if err := errors.Join(os.Setenv("HF_ENDPOINT", hub.URL), os.Setenv("HF_HUB_CACHE", filepath.Join(work, "hub"))); err != nil {
		return err
	}

	var env envtest.Environment
	if cluster, err = env.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Stop()) }()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if err := errors.Join(install(&env), connect(ctx)); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	if flag.Lookup("test.run").Value.String()+flag.Lookup("test.skip").Value.String()+flag.Lookup("test.list").Value.String() != "" {
		return nil
	}
	return checkEveryRightWasUsed(ctx)
}

func envtestAssets() (string, error) {
	out, err := exec.Command(modeltest.Path("hack", "tool.sh"), "envtest").Output()
	if err != nil {
		return "", fmt.Errorf("set KUBEBUILDER_ASSETS, since hack/tool.sh could not fetch an API server: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}

// install applies the manifest on the client's side, which fails for a CRD that
// is too large for an annotation.
func install(env *envtest.Environment) error {
	user, err := env.AddUser(envtest.User{Name: "installer", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return err
	}
	kubectl, err := user.Kubectl()
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"apply", "--warnings-as-errors", "-f", modeltest.Path("config", "install.yaml")},
		{"wait", "--for=condition=Established", "crd", "--all"},
	} {
		if _, stderr, err := kubectl.Run(args...); err != nil {
			complaint, _ := io.ReadAll(stderr)
			return fmt.Errorf("kubectl %s: %w: %s", args[0], err, complaint)
		}
	}
	return nil
}

func connect(ctx context.Context) (err error) {
	if err := v1alpha1.AddToScheme(clientgoscheme.Scheme); err != nil {
		return err
	}
	if admin, err = client.New(cluster, client.Options{FieldValidation: "Strict"}); err != nil {
		return err
	}
	if watched, err = cache.New(cluster, cache.Options{}); err != nil {
		return err
	}
	go func() { _ = watched.Start(ctx) }()
	watched.WaitForCacheSync(ctx)
	return nil
}
