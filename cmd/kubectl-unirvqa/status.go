package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/cmd/internal/cli"
)

func statusCommand(k *kubeFlags) *cobra.Command {
	var everywhere, asJSON bool
	cmd := &cobra.Command{
		Use:               "status [ENDPOINT]",
		Short:             "Show each Endpoint's model, knowledge bases and sources, and what blocks it",
		Args:              cli.Arguments(cobra.MaximumNArgs(1)),
		ValidArgsFunction: inTurn(k.names(&v1alpha1.EndpointList{})),
		RunE: func(cmd *cobra.Command, args []string) error {
			if everywhere && len(args) > 0 {
				return errors.New("an Endpoint cannot be named across all namespaces")
			}
			c, err := k.connect()
			if err != nil {
				return err
			}
			if everywhere {
				c.namespace = ""
			}
			trees, err := c.trees(cmd.Context(), args)
			if err != nil {
				return err
			}
			if len(trees) == 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "No Endpoints, knowledge bases or models in %s namespace.\n", cmp.Or(c.namespace, "any"))
			}
			return cli.Print(cmd.OutOrStdout(), asJSON, trees, func(w io.Writer) { describeTrees(w, trees) })
		},
	}
	cmd.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "show those of every namespace")
	cli.JSONFlag(cmd, &asJSON)
	return cmd
}

// trees gives that of the named Endpoint, or those of all and then of what none uses.
func (c *cluster) trees(ctx context.Context, named []string) ([]*node, error) {
	var endpoints v1alpha1.EndpointList
	var bases v1alpha1.KnowledgeBaseList
	var models v1alpha1.UniRVQAModelList
	lists := []client.ObjectList{&bases, &models, &endpoints}
	if len(named) > 0 {
		ep, err := c.endpoint(ctx, named[0])
		if err != nil {
			return nil, err
		}
		endpoints.Items, lists = []v1alpha1.Endpoint{*ep}, lists[:2]
	}
	for _, list := range lists {
		if err := c.List(ctx, list, client.InNamespace(c.namespace)); err != nil {
			return nil, explained(err)
		}
	}
	f, trees := newForest(bases.Items, models.Items), []*node{}
	for i := range endpoints.Items {
		trees = append(trees, f.endpoint(&endpoints.Items[i]))
	}
	if len(named) == 0 {
		trees = append(trees, f.unused(bases.Items, models.Items)...)
	}
	for _, tree := range trees {
		tree.BlockedBy = tree.blockers("")
	}
	return trees, nil
}

func describeTrees(w io.Writer, trees []*node) {
	for i, tree := range trees {
		if i > 0 {
			fmt.Fprintln(w)
		}
		describeNode(w, tree, "", "")
		for _, b := range tree.BlockedBy {
			cli.Line(w, "Blocked by %s", b)
		}
	}
}

// describeNode prints lead before a node's own line, and indent before those under it.
func describeNode(w io.Writer, n *node, lead, indent string) {
	name := n.Name
	if lead == "" {
		name = n.Namespace + "/" + name
	}
	cli.Line(w, "%s", strings.TrimRight(fmt.Sprintf("%s%s %s  %s", lead, n.Kind, name, n.state()), " "))
	rail := "│  "
	if len(n.Children) == 0 {
		rail = "   "
	}
	for _, detail := range n.Details {
		cli.Line(w, "%s%s%s", indent, rail, detail)
	}
	for i, child := range n.Children {
		if i == len(n.Children)-1 {
			describeNode(w, child, indent+"└─ ", indent+"   ")
		} else {
			describeNode(w, child, indent+"├─ ", indent+"│  ")
		}
	}
}
