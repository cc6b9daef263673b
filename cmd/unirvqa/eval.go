package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/onnx"
)

func evalCommand() *cobra.Command {
	var flags engineFlags
	var out output
	var opts eval.Options
	var rows bool
	cmd := &cobra.Command{
		Use:   "eval QUESTIONS.jsonl",
		Short: "Score the answers to a file of questions",
		Long: `Score the answers to a file of questions.

Each line is a JSON object with "id", "image" (a path relative to the file),
"question" and "answers" (the accepted ones).`,
		Args: arguments(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.Workers < 1 {
				return fmt.Errorf("--workers is %d; use 1 or more", opts.Workers)
			}
			questions, err := eval.Load(args[0])
			if err != nil {
				return err
			}
			if opts.Workers > 1 {
				opts.Workers = min(opts.Workers, onnx.Cores())
				flags.options.Threads = onnx.Cores() / opts.Workers
			}
			s, err := flags.open(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer s.Close()
			if err := s.model.Warm(cmd.Context()); err != nil {
				return err
			}
			opts.Settings, opts.Key, opts.Progress = s.settings, s.engine.Release(), progress(cmd.ErrOrStderr(), "answering")
			r, err := eval.Run(cmd.Context(), questions, s.engine.Answer, opts)
			if err != nil {
				return err
			}
			if !rows {
				r.Rows = nil
			}
			result := struct {
				*eval.Report
				Release   string `json:"release"`
				Precision string `json:"precision"`
				Provider  string `json:"provider"`
				Kernel    string `json:"kernel"`
			}{r, opts.Key, s.model.Manifest().Precision, s.model.Provider(), s.kernel}
			return out.print(cmd, result, func(w io.Writer) {
				describeReport(w, r)
				fmt.Fprintf(w, "run on          %s, %s, kernel %s\n", result.Provider, result.Precision, result.Kernel)
			})
		},
	}
	flags.register(cmd)
	out.register(cmd)
	cmd.Flags().IntVar(&opts.Workers, "workers", 1, "questions to ask at once; more finish sooner, with fewer cores for each")
	cmd.Flags().StringVar(&opts.Journal, "journal", "", "a file that keeps each result, so that a stopped run resumes")
	cmd.Flags().BoolVar(&rows, "rows", false, "also print each question's result")
	return cmd
}

func describeReport(w io.Writer, r *eval.Report) {
	for _, row := range r.Rows {
		verdict := "wrong"
		if row.Correct {
			verdict = "right"
		}
		fmt.Fprintf(w, "%s  %s  %s  %q\n", verdict, row.ID, row.Question, row.Result.Answer)
	}
	fmt.Fprintf(w, `questions       %d
exact match     %.3f
VQA score       %.3f
token F1        %.3f
PRR             %.3f
retrieval rate  %.3f
latency         mean %.0f ms, median %.0f ms, 95th percentile %.0f ms
`, r.Questions, r.ExactMatch, r.VQAScore, r.TokenF1, r.PRR, r.RetrievalRate, r.Latency.Mean, r.Latency.P50, r.Latency.P95)
}
