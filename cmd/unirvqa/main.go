// Command unirvqa answers questions about photos from a user's own documents.
// It is also what the operator's pods and Jobs run.
package main

import (
	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/onnx/library"
)

func main() { cli.Main(rootCommand()) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "unirvqa",
		Short:         "Answer questions about photos from your own documents",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(askCommand(), indexCommand(), searchCommand(), evalCommand(), datasetCommand(), serveCommand(), modelCommand(), podCommand(), jobCommand())
	cli.AddVersion(root, library.Version)
	return root
}

var arguments = cli.Arguments
