package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/eval/page"
)

type evalFlags struct {
	engineFlags
	questionFlags
	manyFlags
	output
	rows                        bool
	predictions, baseline       string
	results, plot, report, save string
}

// evaluation is what eval prints.
type evaluation struct {
	*eval.Record
	Baseline *eval.Diff `json:"baseline,omitempty"`
}

const reportUsage = "write a page with the scores and each photo, answer and passage to this HTML file"

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval QUESTIONS",
		Short: "Score the answers to a file of questions",
		Long: `Score the answers to a file of questions.

Each line is a JSON object with "id", "image" (a path relative to the file),
"question" and "answers" (the accepted ones), and optionally "caption", "subject"
and "filter". The official files of OK-VQA, A-OKVQA and InfoSeek are read too.`,
		Example: `  unirvqa eval questions.jsonl --knowledge guides/ --report report.html --save before.json
  unirvqa eval questions.jsonl --knowledge guides/ --retrieval always --baseline before.json`,
		Args: arguments(cobra.ExactArgs(1)),
		// With a subcommand, the default would complete no file.
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE:              f.run,
	}
	f.engineFlags.register(cmd)
	f.questionFlags.register(cmd)
	f.manyFlags.register(cmd, "")
	f.output.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.opts.Exact, "exact", false, "score every passage in each search")
	flags.BoolVar(&f.opts.Compare, "compare", false, "also score never, always and adaptive retrieval, with 1, 3 and 5 passages, and recommend a threshold")
	flags.StringVar(&f.plot, "plot", "", "compare, and draw exact match against the share of questions that retrieve in this SVG file")
	flags.StringVar(&f.report, "report", "", reportUsage+"; with knowledge, it compares")
	flags.StringVar(&f.save, "save", "", "write the run, with each question's result, to this JSON file")
	flags.StringVar(&f.baseline, "baseline", "", "compare with an earlier run that --save wrote")
	flags.BoolVar(&f.options.KeepFeatures, "keep-features", false, "with a kbcen model, keep what it sees in each photo in the cache; timings then leave that out")
	flags.BoolVar(&f.rows, "rows", false, "also print each question's result")
	flags.StringVar(&f.results, "results", "", "write the answers to this file, as the benchmark's own script reads them")
	flags.StringVar(&f.predictions, "predictions", "", `score this file of {"id", "answer", "passages"} lines, and run no model`)
	for _, other := range []string{"knowledge", "index", "journal", "compare", "plot"} {
		cmd.MarkFlagsMutuallyExclusive("predictions", other)
	}
	cmd.AddCommand(diffCommand())
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, args []string) (err error) {
	f.opts.Compare = f.opts.Compare || f.plot != "" || f.report != "" && f.hasKnowledge() && !f.changed("compare")
	if f.opts.Compare && !f.hasKnowledge() {
		return errors.New("--compare and --plot need --knowledge or --index")
	}
	// A run may be saved over its baseline, to be the next one's.
	inputs := []string{args[0], f.predictions, f.opts.Journal}
	if err := cmp.Or(checkOutputs(inputs, f.results, f.plot, f.report, f.save), checkOutputs([]string{f.baseline}, f.results, f.plot, f.report)); err != nil {
		return err
	}
	var baseline *eval.Record
	if f.baseline != "" {
		if baseline, err = eval.ReadRecord(f.baseline); err != nil {
			return err
		}
	}
	set, err := eval.Read(args[0], f.Files)
	if err != nil {
		return err
	}
	questions := set.Scored()
	e := evaluation{Record: &eval.Record{Format: set.Format, Unscored: len(set.Questions) - len(questions)}}
	if e.Digests.Questions = set.Digest; f.predictions != "" {
		e.Report, err = set.Score(f.predictions)
	} else {
		err = f.ask(cmd, questions, e.Record)
	}
	if err != nil {
		return err
	}
	// The scores are printed, whatever fails from here on.
	if baseline != nil {
		e.Baseline, err = eval.NewDiff(baseline, e.Record)
	}
	if err = errors.Join(err, f.write(cmd.Context(), filepath.Base(args[0]), e)); !f.rows {
		e.Rows = nil
	}
	return errors.Join(f.print(cmd, e, e.describe), err)
}

func (f *evalFlags) ask(cmd *cobra.Command, questions []eval.Question, r *eval.Record) error {
	s, err := f.start(cmd, &f.engineFlags)
	if err != nil {
		return err
	}
	defer s.Close()
	m := s.model.Manifest()
	r.Release, r.Precision, r.Provider, r.Kernel = s.engine.Release(), m.Precision, s.model.Provider(), s.kernel
	r.Digests.Model, r.Digests.Retriever, r.Digests.Program = m.Digest(), m.Retriever.Digest, f.program
	r.Settings = s.settings
	if r.Settings.Threshold = new(s.engine.Threshold(s.settings)); m.Unified != nil {
		r.Seed = &m.Unified.Seed
	}
	if len(s.indexes) == 0 {
		r.Report, err = eval.Run(cmd.Context(), questions, s.engine.Answer, f.opts)
		return err
	}
	r.Digests.Index = s.indexes[0].Generation()
	r.Report, err = eval.Study(cmd.Context(), questions, s.engine, f.opts)
	return err
}

// write writes each file that the flags name, even if another fails.
func (f *evalFlags) write(ctx context.Context, title string, e evaluation) error {
	return errors.Join(
		writeFile(f.save, func(w io.Writer) error { return cli.WriteJSON(w, e.Record, "") }),
		writeFile(f.plot, func(w io.Writer) error { _, err := w.Write(e.Comparison.Plot()); return err }),
		writeFile(f.results, func(w io.Writer) error {
			results, err := eval.Results(e.Format, e.Rows)
			if err == nil {
				_, err = w.Write(results)
			}
			return err
		}),
		writeFile(f.report, func(w io.Writer) error { return page.Write(ctx, w, title, e.Record, e.Baseline) }),
	)
}

// writeFile leaves the old file if content fails, and does nothing for an empty path.
func writeFile(path string, content func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var data bytes.Buffer
	if err := content(&data); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o644)
}

func diffCommand() *cobra.Command {
	var out output
	var report string
	cmd := &cobra.Command{
		Use:     "diff BEFORE.json AFTER.json",
		Aliases: []string{"compare"},
		Short:   "Compare two runs that --save wrote",
		Args:    arguments(cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) error {
			before, errBefore := eval.ReadRecord(args[0])
			after, errAfter := eval.ReadRecord(args[1])
			if err := cmp.Or(errBefore, errAfter, checkOutputs(args, report)); err != nil {
				return err
			}
			diff, err := eval.NewDiff(before, after)
			if err != nil {
				return err
			}
			title := filepath.Base(args[1]) + " against " + filepath.Base(args[0])
			err = writeFile(report, func(w io.Writer) error { return page.Write(cmd.Context(), w, title, after, diff) })
			return errors.Join(out.print(cmd, diff, func(w io.Writer) { describeDiff(w, diff) }), err)
		},
	}
	out.register(cmd)
	cmd.Flags().StringVar(&report, "report", "", reportUsage)
	return cmd
}
