// Command kubectl-unirvqa is the plugin behind `kubectl unirvqa`.
package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"unirvqa.io/unirvqa/cmd/internal/cli"
)

func main() {
	// Whatever fails comes back as an error too.
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
	root := rootCommand()
	// kubectl completes a plugin by running kubectl_complete-NAME, which may be a link to this program.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	cli.Main(root)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-unirvqa",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl unirvqa"},
		Short:         "Look at, ask and steer the Endpoints of a cluster",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	k := newKubeFlags(root)
	root.AddCommand(statusCommand(k), askCommand(k), openCommand(k), reindexCommand(k), rollbackCommand(k))
	cli.AddVersion(root, "")
	return root
}
