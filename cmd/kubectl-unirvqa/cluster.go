package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // as in kubectl
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// kubeFlags are kubectl's own, which choose a cluster, a user and a namespace.
type kubeFlags struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func newKubeFlags(root *cobra.Command) *kubeFlags {
	k, flags := &kubeFlags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}, root.PersistentFlags()
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&k.overrides, flags, names)
	flags.StringVar(&k.rules.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file to use for CLI requests")
	cobra.CheckErr(errors.Join(
		root.RegisterFlagCompletionFunc("namespace", k.names(&corev1.NamespaceList{})),
		root.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			config, _ := k.loader().RawConfig()
			return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
		}),
	))
	return k
}

func (k *kubeFlags) loader() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(k.rules, &k.overrides)
}

// cluster is the API server, as one user in one namespace.
type cluster struct {
	client.Client
	config    *rest.Config
	namespace string
}

func (k *kubeFlags) connect() (c *cluster, err error) {
	c, loader, kinds := new(cluster), k.loader(), runtime.NewScheme()
	if c.config, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG, or give --kubeconfig")
	} else if err != nil {
		return nil, err
	}
	if c.namespace, _, err = loader.Namespace(); err != nil {
		return nil, err
	}
	if err := errors.Join(scheme.AddToScheme(kinds), v1alpha1.AddToScheme(kinds)); err != nil {
		return nil, err
	}
	c.config.QPS = -1 // a command makes few calls, and the limiter would put its own error in place of a timeout
	c.Client, err = client.New(c.config, client.Options{Scheme: kinds})
	return c, err
}

// explained names the cause of the one error that an API server puts obscurely.
func explained(err error) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("UniRVQA is not installed in this cluster: %w", err)
	}
	return err
}

// get reads an object of the namespace.
func (c *cluster) get(ctx context.Context, name string, into client.Object) error {
	err := c.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name}, into)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w in namespace %s", err, c.namespace)
	}
	return explained(err)
}

// The names that kubectl takes for each kind.
var (
	endpointKind      = []string{"vqaep", "endpoint", "endpoints"}
	knowledgeBaseKind = []string{"vqakb", "knowledgebase", "knowledgebases"}
)

// nameOf takes the kind off KIND/NAME. It is false for another kind.
func nameOf(arg string, kind []string) (name string, ok bool) {
	given, name, hasKind := strings.Cut(arg, "/")
	if !hasKind {
		return arg, true
	}
	given, _, _ = strings.Cut(strings.ToLower(given), ".")
	return name, slices.Contains(kind, given)
}

// endpoint reads the Endpoint that an argument names. Its name is set even if it cannot be read.
func (c *cluster) endpoint(ctx context.Context, arg string) (*v1alpha1.Endpoint, error) {
	ep := new(v1alpha1.Endpoint)
	name, ok := nameOf(arg, endpointKind)
	if ep.Namespace, ep.Name = c.namespace, name; !ok {
		return ep, fmt.Errorf("%s is not an Endpoint; give its name, or vqaep/NAME", arg)
	}
	return ep, c.get(ctx, name, ep)
}

type fields = map[string]any

// patch changes some fields of an object, and no others.
func (c *cluster) patch(ctx context.Context, obj client.Object, changes fields) error {
	patch, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	return c.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch))
}

// completionTimeout keeps a cluster that is away from hanging the shell.
const completionTimeout = 5 * time.Second

// completing offers what find gives, and nothing if that fails.
func (k *kubeFlags) completing(find func(context.Context, *cluster, []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		k.overrides.Timeout = completionTimeout.String()
		c, err := k.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return slices.DeleteFunc(find(cmd.Context(), c, args), func(s string) bool { return !strings.HasPrefix(s, begun) }), cobra.ShellCompDirectiveNoFileComp
	}
}

// names completes the names of a kind's objects.
func (k *kubeFlags) names(list client.ObjectList) cobra.CompletionFunc {
	return k.completing(func(ctx context.Context, c *cluster, _ []string) (names []string) {
		if c.List(ctx, list, client.InNamespace(c.namespace)) == nil {
			_ = meta.EachListItem(list, func(obj runtime.Object) error {
				names = append(names, obj.(client.Object).GetName())
				return nil
			})
		}
		return names
	})
}

// inTurn completes each argument by its own function. One that is nil stands for a file.
func inTurn(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		switch {
		case len(args) >= len(each):
			return nil, cobra.ShellCompDirectiveNoFileComp
		case each[len(args)] == nil:
			return nil, cobra.ShellCompDirectiveDefault
		}
		return each[len(args)](cmd, args, begun)
	}
}
