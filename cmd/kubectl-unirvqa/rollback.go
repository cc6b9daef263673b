package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/yaml"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/cmd/internal/cli"
)

type rollbackFlags struct {
	waitFlags
	to                 string
	unpin, print, list bool
}

func rollbackCommand(k *kubeFlags) *cobra.Command {
	var f rollbackFlags
	cmd := &cobra.Command{
		Use:   "rollback ENDPOINT",
		Short: "Pin an Endpoint to the release that served before, or to another",
		Example: `  kubectl unirvqa rollback zoo --list
  kubectl unirvqa rollback zoo --wait
  kubectl unirvqa rollback zoo --print > pin.yaml
  kubectl unirvqa rollback zoo --unpin`,
		Args:              cli.Arguments(cobra.ExactArgs(1)),
		ValidArgsFunction: inTurn(k.names(&v1alpha1.EndpointList{})),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := k.connect()
			if err != nil {
				return err
			}
			ep, err := c.endpoint(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return f.run(cmd, c, ep)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.to, "to", "", "the id of a release that has served (default the one before the serving one)")
	flags.BoolVar(&f.unpin, "unpin", false, "follow the newest release again")
	flags.BoolVar(&f.print, "print", false, "change nothing, and print the patch to commit")
	flags.BoolVar(&f.list, "list", false, "change nothing, and list the releases that have served")
	f.register(cmd, "the release serves")
	cmd.MarkFlagsMutuallyExclusive("to", "unpin", "list")
	cmd.MarkFlagsMutuallyExclusive("print", "list", "wait")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("to", k.completing(func(ctx context.Context, c *cluster, args []string) []string {
		if len(args) == 0 {
			return nil
		}
		ep, _ := c.endpoint(ctx, args[0])
		return pastIDs(ep)
	})))
	return cmd
}

func (f *rollbackFlags) run(cmd *cobra.Command, c *cluster, ep *v1alpha1.Endpoint) (err error) {
	out := cmd.OutOrStdout()
	if f.list {
		return describeHistory(out, ep)
	}
	// As from an unset variable, which must not pass for the default.
	if cmd.Flags().Changed("to") && f.to == "" {
		return errors.New("--to is empty")
	}
	var id string
	spec := fields{"release": nil}
	if !f.unpin {
		if id, err = target(ep, f.to); err != nil {
			return err
		}
		spec["release"] = id
	}
	if f.print {
		patch, err := yaml.Marshal(fields{
			"apiVersion": v1alpha1.GroupVersion.String(), "kind": "Endpoint", "metadata": fields{"name": ep.Name}, "spec": spec,
		})
		if err == nil {
			_, err = out.Write(patch)
		}
		return err
	}
	if ep.Suspended() {
		return fmt.Errorf("the Endpoint %s is suspended, and would not change its release; unset its spec.suspend first", ep.Name)
	}
	if err := c.patch(cmd.Context(), ep, fields{"spec": spec}); err != nil {
		return err
	}
	if f.unpin {
		fmt.Fprintf(out, "Endpoint %s follows the newest release\n", ep.Name)
	} else {
		fmt.Fprintf(out, "Endpoint %s is pinned to release %s, and takes no new model or knowledge until --unpin\n", ep.Name, id)
	}
	if tool := deployedBy(ep); tool != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s manages this Endpoint, and may undo that; commit what --print gives\n", tool)
	}
	return f.until(cmd, func(ctx context.Context) (bool, string, error) { return c.serves(ctx, ep.Name, id) })
}

func pastIDs(ep *v1alpha1.Endpoint) (ids []string) {
	for _, past := range ep.Status.History {
		ids = append(ids, past.ID)
	}
	return ids
}

// target gives the release to pin. A pinned Endpoint has no default, so that running
// the command twice does not bring the bad release back.
func target(ep *v1alpha1.Endpoint, to string) (string, error) {
	ids, serving := pastIDs(ep), ep.Status.Serving
	switch {
	case to != "" && slices.Contains(ids, to):
		return to, nil
	case to != "":
		return "", fmt.Errorf("release %q is not among those that have served: [%s]", to, strings.Join(ids, " "))
	case ep.Spec.Release != "":
		return "", fmt.Errorf("the Endpoint %s is pinned to %s already; name another release with --to (see --list), or give --unpin", ep.Name, ep.Spec.Release)
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return serving != nil && id != serving.ID }); i >= 0 {
		return ids[i], nil
	}
	return "", fmt.Errorf("the Endpoint %s has served no earlier release", ep.Name)
}

// serves reports whether an Endpoint serves a release, or the newest if id is empty.
func (c *cluster) serves(ctx context.Context, name, id string) (done bool, state string, err error) {
	ep, err := c.endpoint(ctx, name)
	if err != nil {
		return false, "", err
	}
	n, serving := nodeOf("Endpoint", ep), ep.Status.Serving
	state = fmt.Sprintf("Endpoint %s: %s", name, n.state())
	switch {
	case n.State == statePending:
	case serving != nil && (serving.ID == id || id == "" && meta.IsStatusConditionTrue(ep.Status.Conditions, v1alpha1.ConditionUpToDate)):
		return true, fmt.Sprintf("release %s serves", serving.ID), nil
	case n.State == stateFailed:
		return false, "", errors.New(state)
	}
	return false, state, nil
}

// deployedBy tells a GitOps tool from the marks that it leaves.
func deployedBy(ep *v1alpha1.Endpoint) string {
	switch {
	case ep.Labels["kustomize.toolkit.fluxcd.io/name"] != "" || ep.Labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case ep.Annotations["argocd.argoproj.io/tracking-id"] != "" || ep.Labels["argocd.argoproj.io/instance"] != "":
		return "Argo CD"
	}
	return ""
}

func describeHistory(out io.Writer, ep *v1alpha1.Endpoint) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "RELEASE\tPROMOTED\tGATE SCORE\tAGAINST THE SERVING ONE")
	for _, past := range ep.Status.History {
		score := "-"
		if past.Score != nil {
			score = fmt.Sprintf("%.3f", *past.Score)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", past.ID, past.PromotedAt.UTC().Format(time.RFC3339), score, contrast(past.Release, ep.Status.Serving))
	}
	return w.Flush()
}

func contrast(r v1alpha1.Release, serving *v1alpha1.Release) string {
	if serving == nil {
		return "-"
	}
	var other []string
	for part, same := range map[string]bool{
		"model": r.Model == serving.Model, "knowledge": slices.Equal(r.Generations, serving.Generations), "settings": equality.Semantic.DeepEqual(r.Retrieval, serving.Retrieval),
	} {
		if !same {
			other = append(other, "other "+part)
		}
	}
	slices.Sort(other)
	return cmp.Or(strings.Join(other, ", "), "serving")
}
