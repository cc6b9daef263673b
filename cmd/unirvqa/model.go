package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/model"
)

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "model", Short: "Import and inspect models",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var dst string
	importing := bundleCommand("import [MODEL]", "Convert a model to a bundle, in the cache or a folder",
		func(cmd *cobra.Command, f *modelFlags) (string, *bundle.Manifest, error) {
			if dst == "" {
				return f.resolve(cmd.Context(), model.Everything, cmd.ErrOrStderr())
			}
			src, err := model.ParseSource(f.name)
			if err != nil {
				return "", nil, err
			}
			f.options.Progress = cmd.ErrOrStderr()
			manifest, err := model.Import(cmd.Context(), src, dst, f.options)
			return dst, manifest, err
		})
	importing.Flags().StringVarP(&dst, "output", "o", "", "a new folder for the bundle")

	inspecting := bundleCommand("inspect [MODEL]", "Describe a model's bundle, and check its files against their digests",
		func(cmd *cobra.Command, f *modelFlags) (string, *bundle.Manifest, error) {
			dir, manifest, err := f.resolve(cmd.Context(), model.Everything, cmd.ErrOrStderr())
			if err == nil {
				err = manifest.Verify(dir)
			}
			return dir, manifest, err
		})
	cmd.AddCommand(importing, inspecting)
	return cmd
}

// bundleCommand is a command that gets hold of a bundle and describes it.
func bundleCommand(use, short string, get func(*cobra.Command, *modelFlags) (string, *bundle.Manifest, error)) *cobra.Command {
	var flags modelFlags
	var out output
	cmd := &cobra.Command{
		Use: use, Short: short,
		Args: arguments(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags.name = cmp.Or(append(args, flags.name)...)
			dir, m, err := get(cmd, &flags)
			if err != nil {
				return err
			}
			result := struct {
				Path   string `json:"path"`
				Digest string `json:"digest"`
				Bytes  int64  `json:"bytes"`
				*bundle.Manifest
			}{dir, m.Digest(), m.Size(), m}
			return out.print(cmd, result, func(w io.Writer) { describeBundle(w, dir, m) })
		},
	}
	flags.register(cmd)
	out.register(cmd)
	return cmd
}

func describeBundle(w io.Writer, dir string, m *bundle.Manifest) {
	for _, line := range [][2]string{
		{"bundle", dir},
		{"digest", m.Digest()},
		{"architecture", fmt.Sprintf("%s, %s, %s, format %d", m.Architecture, m.Precision, humanize.Bytes(uint64(m.Size())), m.FormatVersion)},
		{"guesser", m.Guesser.Checkpoint},
		{"linker", m.Linker.Checkpoint},
		{"reader", m.Reader.Checkpoint},
		{"retriever", m.Retriever.Checkpoint},
		{"  digest", m.Retriever.Digest},
		{"  width", fmt.Sprint(m.Retriever.Width)},
	} {
		if line[1] != "" {
			fmt.Fprintf(w, "%-14s%s\n", line[0], line[1])
		}
	}
}
