package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/cmd/internal/cli"
)

func reindexCommand(k *kubeFlags) *cobra.Command {
	var waiting waitFlags
	cmd := &cobra.Command{
		Use:   "reindex (KNOWLEDGEBASE | vqaep/ENDPOINT)",
		Short: "Check the sources now, index what has changed, and retry what has failed",
		Example: `  kubectl unirvqa reindex zoo --wait
  kubectl unirvqa reindex vqaep/zoo`,
		Args:              cli.Arguments(cobra.ExactArgs(1)),
		ValidArgsFunction: inTurn(k.names(&v1alpha1.KnowledgeBaseList{})),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := k.connect()
			if err != nil {
				return err
			}
			bases, err := c.knowledgeBases(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			for _, kb := range bases {
				if kb.Suspended() {
					return fmt.Errorf("KnowledgeBase %s is suspended; unset its spec.suspend first", kb.Name)
				}
			}
			request := time.Now().UTC().Format(time.RFC3339Nano)
			for _, kb := range bases {
				if err := c.patch(cmd.Context(), kb, fields{"metadata": fields{"annotations": fields{v1alpha1.ReconcileAnnotation: request}}}); err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "KnowledgeBase %s: reindex requested\n", kb.Name)
			}
			return waiting.until(cmd, func(ctx context.Context) (bool, string, error) { return c.reindexed(ctx, bases, cmd.OutOrStdout()) })
		},
	}
	waiting.register(cmd, "the index is up to date")
	return cmd
}

// knowledgeBases gives the one that an argument names, or else those of the Endpoint that it names.
func (c *cluster) knowledgeBases(ctx context.Context, arg string) (bases []*v1alpha1.KnowledgeBase, err error) {
	if name, ok := nameOf(arg, knowledgeBaseKind); ok {
		kb := new(v1alpha1.KnowledgeBase)
		if err = c.get(ctx, name, kb); !apierrors.IsNotFound(err) || name != arg {
			return append(bases, kb), err
		}
	}
	ep, epErr := c.endpoint(ctx, arg)
	if epErr != nil {
		return nil, cmp.Or(err, epErr)
	}
	if len(ep.Spec.KnowledgeBaseRefs) == 0 {
		return nil, fmt.Errorf("the Endpoint %s has no knowledge base", ep.Name)
	}
	for _, ref := range ep.Spec.KnowledgeBaseRefs {
		kb := new(v1alpha1.KnowledgeBase)
		if err := c.get(ctx, ref.Name, kb); err != nil {
			return nil, err
		}
		bases = append(bases, kb)
	}
	return bases, nil
}

// reindexed reports whether the manager has acted on each one's latest request, and is done.
func (c *cluster) reindexed(ctx context.Context, bases []*v1alpha1.KnowledgeBase, out io.Writer) (done bool, state string, err error) {
	var states []string
	for _, asked := range bases {
		var kb v1alpha1.KnowledgeBase
		if err := c.get(ctx, asked.Name, &kb); err != nil {
			return false, "", err
		}
		n := nodeOf("KnowledgeBase", &kb)
		state = fmt.Sprintf("KnowledgeBase %s: %s", kb.Name, n.state())
		switch {
		case n.State != stateSuspended && kb.Status.LastHandledReconcileAt != kb.Annotations[v1alpha1.ReconcileAnnotation]:
			return false, "the manager has not seen the request yet", nil
		case n.State == stateFailed || n.State == stateSuspended:
			return false, "", errors.New(state)
		case n.State != stateReady:
			return false, state, nil
		}
		states = append(states, state)
	}
	for _, state := range states {
		cli.Line(out, "%s", state)
	}
	return true, "", nil
}
