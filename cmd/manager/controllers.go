package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"unirvqa.io/unirvqa/controllers"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/artifact"
)

type controllersFlags struct {
	settings                   string
	namespaces                 []string
	metricsListen, probeListen string
}

func controllersCommand() *cobra.Command {
	var f controllersFlags
	cmd := &cobra.Command{
		Use:   "controllers",
		Short: "Reconcile models, knowledge bases and Endpoints",
		Long: "Reconcile models, knowledge bases and Endpoints. Of several replicas, one is elected to work.\n" +
			"POD_NAMESPACE names the operator's namespace, and POD_NAME the pod whose image Jobs and pods run.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.run(cmd.Context(), os.Getenv("POD_NAMESPACE"))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.settings, "settings", "/etc/unirvqa/settings.yaml", "file of settings for every pod and Job")
	flags.StringSliceVar(&f.namespaces, "watch-namespaces", nil, "namespaces to work in (default all)")
	flags.StringVar(&f.metricsListen, "metrics-listen", ":8080", "address of /metrics, or 0 for none")
	flags.StringVar(&f.probeListen, "probe-listen", ":8081", "address of /healthz and /readyz, or 0 for none")
	return cmd
}

func (f *controllersFlags) run(ctx context.Context, namespace string) error {
	if namespace == "" {
		return errors.New("set POD_NAMESPACE to the operator's namespace")
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the API server: %w", err)
	}
	scheme, err := controllers.Scheme()
	if err != nil {
		return err
	}
	live, err := client.New(cluster, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	opts, err := f.options(ctx, live, namespace)
	if err != nil {
		return err
	}
	mgr, err := manager.New(cluster, manager.Options{
		Scheme:                        scheme,
		Cache:                         controllers.CacheOptions(f.namespaces),
		Metrics:                       metricsserver.Options{BindAddress: f.metricsListen},
		HealthProbeBindAddress:        f.probeListen,
		LeaderElection:                true,
		LeaderElectionID:              "unirvqa-manager",
		LeaderElectionNamespace:       namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	if err := errors.Join(mgr.AddHealthzCheck("alive", healthz.Ping), mgr.AddReadyzCheck("alive", healthz.Ping), controllers.Setup(mgr, opts)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func (f *controllersFlags) options(ctx context.Context, live client.Client, namespace string) (controllers.Options, error) {
	opts := controllers.Options{Namespaces: f.namespaces, Metrics: metrics.Registry}
	data, err := os.ReadFile(f.settings)
	if err != nil {
		return opts, fmt.Errorf("reading the settings: %w", err)
	}
	if opts.Settings, err = workload.ParseSettings(data, namespace); err != nil {
		return opts, fmt.Errorf("%s: %w", f.settings, err)
	}
	opts.Settings.HubMirror = cmp.Or(os.Getenv("HF_ENDPOINT"), opts.Settings.HubMirror)
	if opts.Settings.Image == "" {
		if opts.Settings.Image, err = ownImage(ctx, live, namespace); err != nil {
			return opts, err
		}
	}
	if opts.Key, err = signing.Ensure(ctx, live, namespace); err != nil {
		return opts, err
	}
	opts.Gateways = report.NewClient(live, namespace, opts.Key)
	// A reconciler that fails is run again, so the client need not insist.
	opts.Store, err = artifact.New(artifact.Options{URL: opts.Settings.StoreURL, TokenFile: os.Getenv(artifact.EnvTokenFile), Attempts: 2})
	return opts, err
}

// ownImage lets whatever sets the manager's image, such as Kustomize or an
// admission webhook that names a mirror, set that of pods and Jobs too.
func ownImage(ctx context.Context, live client.Reader, namespace string) (string, error) {
	var pod corev1.Pod
	if err := live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: os.Getenv("POD_NAME")}, &pod); err != nil {
		return "", fmt.Errorf("the settings name no image, and the manager's own pod (POD_NAME) cannot be read: %w", err)
	}
	for _, c := range pod.Spec.Containers {
		if c.Name == "manager" {
			return c.Image, nil
		}
	}
	return "", fmt.Errorf("the settings name no image, and pod %s has no container named manager", pod.Name)
}
