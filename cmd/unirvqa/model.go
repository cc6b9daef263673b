package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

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
		func(ctx context.Context, src model.Source, opts model.Options) (string, error) {
			if dst == "" {
				return model.Resolve(ctx, src, model.Everything, opts)
			}
			_, err := model.Import(ctx, src, dst, opts)
			return dst, err
		})
	importing.Flags().StringVarP(&dst, "output", "o", "", "a new folder for the bundle")

	inspecting := bundleCommand("inspect [MODEL]", "Describe a model's bundle, and check its files against their digests",
		func(ctx context.Context, src model.Source, opts model.Options) (string, error) {
			dir, err := model.Resolve(ctx, src, model.Everything, opts)
			if err != nil {
				return "", err
			}
			return dir, bundle.Verify(dir)
		})
	cmd.AddCommand(importing, inspecting)
	return cmd
}

// bundleCommand is a command that gets hold of a bundle and describes it.
func bundleCommand(use, short string, get func(context.Context, model.Source, model.Options) (dir string, err error)) *cobra.Command {
	var flags modelFlags
	var out output
	cmd := &cobra.Command{
		Use: use, Short: short,
		Args: arguments(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := flags.local(cmd.Context(), cmp.Or(append(args, flags.name)...), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			src, err := model.ParseSource(name)
			if err != nil {
				return err
			}
			flags.options.Progress = cmd.ErrOrStderr()
			dir, err := get(cmd.Context(), src, flags.options)
			if err != nil {
				return err
			}
			m, err := bundle.Read(dir)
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
	parts := [][2]string{{"guesser", m.Guesser.Checkpoint}, {"linker", m.Linker.Checkpoint}, {"reader", m.Reader.Checkpoint}}
	if u := m.Unified; u != nil {
		parts = [][2]string{{"trained", fmt.Sprintf("seed %d, threshold %v, %d beams", u.Seed, u.Threshold, u.Beams)}, parts[1]}
	}
	if k := m.KBCEN; k != nil {
		parts = [][2]string{{"trained", "no"}, {"detector", k.Detector.Checkpoint}, {"encoder", k.Text.Checkpoint}, parts[1]}
		if r := k.Reasoning; r != nil {
			parts[0][1] = fmt.Sprintf("seed %d, %d answers, %d relations", r.Seed, len(r.Answers), len(r.Relations)-1)
			parts = append(parts, [2]string{"without", r.Without})
		}
	}
	for _, line := range slices.Concat([][2]string{
		{"bundle", dir},
		{"digest", m.Digest()},
		{"architecture", fmt.Sprintf("%s, %s, %s, format %d", m.Architecture, m.Precision, humanize.Bytes(uint64(m.Size())), m.FormatVersion)},
	}, parts, [][2]string{
		{"retriever", m.Retriever.Checkpoint},
		{"  digest", m.Retriever.Digest},
		{"  width", fmt.Sprint(m.Retriever.Width)},
	}) {
		if line[1] != "" {
			fmt.Fprintf(w, "%-14s%s\n", line[0], line[1])
		}
	}
}
