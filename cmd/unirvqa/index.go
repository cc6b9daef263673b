package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
)

func indexCommand() *cobra.Command {
	var flags modelFlags
	var out output
	var dir string
	var bits int
	cmd := &cobra.Command{
		Use:   "index PATH... --index DIR",
		Short: "Build an index of files and folders, or bring it up to date",
		Long: `Build an index of files and folders, or bring it up to date.

The index mirrors the paths of this call: only what is new or changed is
encoded, and passages of files that are gone, or no longer named, are removed.`,
		Args: arguments(cobra.MinimumNArgs(1)),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := checkPaths(paths); err != nil {
				return err
			}
			m, err := flags.open(cmd.Context(), model.Indexing, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer m.Close()
			r, err := syncIndex(cmd.Context(), m, dir, paths, knowledge.SyncOptions{Bits: bits}, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			result := struct {
				*knowledge.Report
				Provider string `json:"provider"`
			}{r, m.Provider()}
			return out.print(cmd, result, func(w io.Writer) {
				fmt.Fprintf(w, "%d documents, %d passages, %s: %d encoded, %d removed, %d skipped\n",
					r.Documents, r.Passages, humanize.Bytes(uint64(r.Bytes)), r.Encoded, r.Removed, len(r.Skipped))
				fmt.Fprintf(w, "%d titles, linking %s\nkernel %s, %s, %s\n", r.Titles, r.Linking, r.Kernel, m.Provider(), m.Manifest().Precision)
			})
		},
	}
	flags.register(cmd)
	out.register(cmd)
	cmd.Flags().StringVar(&dir, "index", "", "the index's folder")
	cmd.Flags().IntVar(&bits, "bits", 0, "bits for each value of a residual, 2 or 4 (default the index's own, or 4)")
	cobra.CheckErr(cmd.MarkFlagRequired("index"))
	return cmd
}

func checkPaths(paths []string) error {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("reading the knowledge: %w", err)
		}
	}
	return nil
}

// syncIndex brings dir up to date with paths, and names the first files that it skipped.
func syncIndex(ctx context.Context, m *model.Model, dir string, paths []string, opts knowledge.SyncOptions, stderr io.Writer) (*knowledge.Report, error) {
	opts.Retriever, opts.Linker, opts.Progress = m.Retriever(), m.Linker(), progress(stderr, "encoding passages")
	opts.Waiting = func() { fmt.Fprintln(stderr, "waiting for another build of", dir) }
	report, err := knowledge.Sync(ctx, dir, paths, opts)
	if err != nil {
		return nil, err
	}
	const shown = 10
	for _, s := range report.Skipped[:min(len(report.Skipped), shown)] {
		fmt.Fprintln(stderr, plain("skipped "+s.Source+": "+s.Reason))
	}
	if more := len(report.Skipped) - shown; more > 0 {
		fmt.Fprintf(stderr, "skipped %d more; `unirvqa index --json` lists them\n", more)
	}
	return report, nil
}
