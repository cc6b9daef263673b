package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/answer/cite"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
)

type indexFlags struct {
	modelFlags
	sourceFlags
	output
	dir, memory string
	bits        int
	dryRun      bool
}

func indexCommand() *cobra.Command {
	var f indexFlags
	cmd := &cobra.Command{
		Use:   "index PATH|URL... --index DIR",
		Short: "Build an index of files, folders and remote sources, or bring it up to date",
		Long: `Build an index of files, folders and remote sources, or bring it up to date.

The index mirrors the sources of this call: only what is new or changed is read
and encoded, and passages of files that are gone, or no longer named, are removed.`,
		Example: `  unirvqa index manuals/ --index parts.index
  unirvqa index https://example.org/zoo.git#main s3://manuals/pumps --index all.index
  unirvqa index stock.xlsx photos/ --id-column 'Inv. No' --text-column Notes --picture-column 'Foto 1' --dry-run`,
		Args: arguments(cobra.MinimumNArgs(1)),
		RunE: f.run,
	}
	f.modelFlags.register(cmd)
	f.sourceFlags.register(cmd)
	f.output.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.dir, "index", "", "the index's folder")
	flags.IntVar(&f.bits, "bits", 0, "bits for each value of a residual, 2 or 4 (default the index's own, or 4)")
	flags.StringVar(&f.memory, "memory", "", "the most memory to use, such as 4GiB; a build that needs more is refused")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would be indexed and what that would take, and write nothing")
	cmd.MarkFlagsOneRequired("index", "dry-run")
	return cmd
}

func (f *indexFlags) run(cmd *cobra.Command, args []string) error {
	ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
	memory, err := humanize.ParseBytes(cmp.Or(f.memory, "0"))
	if err != nil || memory > math.MaxInt64 {
		return fmt.Errorf("--memory is %q; give a size such as 4GiB", f.memory)
	}
	if err := f.recall(f.dir, stderr); err != nil {
		return err
	}
	fd, err := f.feed(args, f.dir, stderr)
	if err != nil {
		return err
	}
	fd.opts.Bits, fd.opts.Memory = f.bits, int64(memory)
	m, err := f.open(ctx, model.Indexing, stderr)
	if err != nil {
		return err
	}
	defer m.Close()
	if f.dryRun {
		p, err := run(ctx, fd, m, stderr, knowledge.DryRun)
		if err != nil {
			return err
		}
		return f.print(cmd, p, func(w io.Writer) { describePreview(w, p) })
	}
	r, err := fd.sync(ctx, m, stderr)
	if err != nil {
		return err
	}
	result := struct {
		*knowledge.Report
		Provider string `json:"provider"`
	}{r, m.Provider()}
	return f.print(cmd, result, func(w io.Writer) {
		fmt.Fprintf(w, "%d documents, %d passages, %d pictures, %s: %d encoded, %d removed, %d skipped\n",
			r.Documents, r.Passages, r.Pictures, size(r.Bytes), r.Encoded, r.Removed, len(r.Skipped))
		fmt.Fprintf(w, "%d titles, linking %s\nkernel %s, %s, %s\n", r.Titles, r.Linking, r.Kernel, m.Provider(), m.Manifest().Precision)
	})
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func describePreview(w io.Writer, p *knowledge.Preview) {
	for _, s := range p.Samples {
		cli.Line(w, "%s", cite.Place(answer.Passage{Source: s.Source, Title: s.Title, Heading: s.Heading, Sheet: s.Sheet, Place: s.Place}))
		cli.DescribeText(w, s.Text, "", s.Metadata)
		fmt.Fprintln(w)
	}
	if describeSkipped(w, p.Skipped, 50); len(p.Skipped) > 0 {
		fmt.Fprintln(w)
	}
	e := p.Estimate
	fmt.Fprintf(w, "%d documents, %d passages, %d pictures: %d passages to encode, %d pictures to embed, %d passages to remove\n",
		p.Documents, p.Passages, p.Pictures, p.ToEncode, p.ToEmbed, p.Removed)
	fmt.Fprintf(w, "disk    about %s more, and %s while building; %s are free\nmemory  about %s\ntime    about %v\n",
		size(e.Bytes), size(e.Disk), size(e.FreeDisk), size(e.Memory), time.Duration(math.Ceil(e.Seconds))*time.Second)
	if e.Disk > e.FreeDisk {
		fmt.Fprintln(w, "The build would not fit on this disk.")
	}
}
