package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/onnx"
)

type evalFlags struct {
	engineFlags
	questionFlags
	output
	opts                       eval.Options
	rows                       bool
	results, plot, predictions string
}

// evaluation is a report, with all that is needed to repeat it.
type evaluation struct {
	*eval.Report
	Format eval.Format `json:"format"`
	// Unscored counts the questions that the benchmark leaves out.
	Unscored int `json:"unscored,omitempty"`
	Digests  struct {
		Questions string `json:"questions"`
		Model     string `json:"model,omitempty"`
		Retriever string `json:"retriever,omitempty"`
		Index     string `json:"index,omitempty"`
	} `json:"digests"`
	// Seed is that of the model's training. Nothing in an evaluation is drawn at random.
	Seed      *int64 `json:"seed"`
	Release   string `json:"release,omitempty"`
	Precision string `json:"precision,omitempty"`
	Provider  string `json:"provider,omitempty"`
	Kernel    string `json:"kernel,omitempty"`
}

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval QUESTIONS",
		Short: "Score the answers to a file of questions",
		Long: `Score the answers to a file of questions.

Each line is a JSON object with "id", "image" (a path relative to the file),
"question" and "answers" (the accepted ones). The official files of OK-VQA,
A-OKVQA and InfoSeek are read too.`,
		Args: arguments(cobra.ExactArgs(1)),
		RunE: f.run,
	}
	f.engineFlags.register(cmd)
	f.questionFlags.register(cmd)
	f.output.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.opts.Workers, "workers", 1, "questions to ask at once; more finish sooner, with fewer cores for each")
	flags.StringVar(&f.opts.Journal, "journal", "", "a file that keeps each result, so that a stopped run resumes")
	flags.BoolVar(&f.opts.Exact, "exact", false, "score every passage in each search")
	flags.BoolVar(&f.opts.Compare, "compare", false, "also score never, always and adaptive retrieval, with 1, 3 and 5 passages")
	flags.StringVar(&f.plot, "plot", "", "compare, and draw exact match against the share of questions that retrieve in this SVG file")
	flags.BoolVar(&f.rows, "rows", false, "also print each question's result")
	flags.StringVar(&f.results, "results", "", "write the answers to this file, as the benchmark's own script reads them")
	flags.StringVar(&f.predictions, "predictions", "", `score this file of {"id", "answer", "passages"} lines, and run no model`)
	for _, other := range []string{"knowledge", "index", "journal", "compare", "plot"} {
		cmd.MarkFlagsMutuallyExclusive("predictions", other)
	}
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, args []string) error {
	f.opts.Compare = f.opts.Compare || f.plot != ""
	if err := f.check(); err != nil {
		return err
	}
	set, err := eval.Read(args[0], f.Files)
	if err != nil {
		return err
	}
	questions := set.Scored()
	e := &evaluation{Format: set.Format, Unscored: len(set.Questions) - len(questions)}
	if e.Digests.Questions = set.Digest; f.predictions != "" {
		e.Report, err = set.Score(f.predictions)
	} else {
		err = f.ask(cmd, questions, e)
	}
	if err != nil {
		return err
	}
	// The scores are printed even if a file cannot be written.
	saveErr := f.save(e)
	if !f.rows {
		e.Rows = nil
	}
	return errors.Join(f.print(cmd, e, e.describe), saveErr)
}

func (f *evalFlags) check() error {
	if f.opts.Workers < 1 {
		return fmt.Errorf("--workers is %d; use 1 or more", f.opts.Workers)
	}
	if f.opts.Compare && !f.hasKnowledge() {
		return errors.New("--compare and --plot need --knowledge or --index")
	}
	for _, path := range []string{f.results, f.plot} {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("%s cannot be written: %w", path, err)
		}
	}
	return nil
}

func (f *evalFlags) ask(cmd *cobra.Command, questions []eval.Question, e *evaluation) error {
	ctx, opts := cmd.Context(), f.opts
	if opts.Workers > 1 {
		opts.Workers = min(opts.Workers, onnx.Cores())
		f.options.Threads = onnx.Cores() / opts.Workers
	}
	program, err := programDigest()
	if err != nil {
		return err
	}
	s, err := f.open(ctx, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.model.Warm(ctx); err != nil {
		return err
	}
	m := s.model.Manifest()
	e.Release, e.Precision, e.Provider, e.Kernel = s.engine.Release(), m.Precision, s.model.Provider(), s.kernel
	if e.Digests.Model, e.Digests.Retriever = m.Digest(), m.Retriever.Digest; m.Unified != nil {
		e.Seed = &m.Unified.Seed
	}
	opts.Settings, opts.Key, opts.Progress = s.settings, s.journalKey(program), progress(cmd.ErrOrStderr(), "answering")
	if len(s.indexes) == 0 {
		e.Report, err = eval.Run(ctx, questions, s.engine.Answer, opts)
		return err
	}
	e.Digests.Index = s.indexes[0].Generation()
	e.Report, err = eval.Study(ctx, questions, s.engine, opts)
	return err
}

func (f *evalFlags) save(e *evaluation) (err error) {
	if f.plot != "" {
		err = os.WriteFile(f.plot, e.Comparison.Plot(), 0o644)
	}
	if f.results == "" {
		return err
	}
	results, resultsErr := eval.Results(e.Format, e.Rows)
	if resultsErr == nil {
		resultsErr = os.WriteFile(f.results, results, 0o644)
	}
	return errors.Join(err, resultsErr)
}

func (e *evaluation) describe(w io.Writer) {
	for _, row := range e.Rows {
		verdict := "wrong"
		if row.Correct {
			verdict = "right"
		}
		fmt.Fprintf(w, "%s  %s  %s  %q\n", verdict, row.ID, row.Question, row.Result.Answer)
	}
	line := func(name, format string, args ...any) {
		fmt.Fprintf(w, "%-16s%s\n", name, fmt.Sprintf(format, args...))
	}
	if line("questions", "%d", e.Questions); e.Unscored > 0 {
		line("left out", "%d, as the benchmark does", e.Unscored)
	}
	line("exact match", "%.3f", e.ExactMatch)
	for _, name := range slices.Sorted(maps.Keys(e.Splits)) {
		line("", "%.3f in %s", e.Splits[name].ExactMatch, name)
	}
	if e.Top3 != nil {
		line("top 3", "%.3f", *e.Top3)
	}
	if e.Declined > 0 {
		line("declined", "%.3f", e.Declined)
	}
	if e.CalibrationError != nil {
		line("calibration", "expected error %.3f", *e.CalibrationError)
	}
	line("VQA score", "%.3f, or %.3f by the official formula", e.VQAScore, e.VQAOfficial)
	line("token F1", "%.3f", e.TokenF1)
	if line("PRR", "%.3f", e.PRR); e.PRRAt5 != nil {
		line("PRR@5", "%.3f", *e.PRRAt5)
		line("PRR@10", "%.3f", *e.PRRAt10)
	}
	if line("retrieval rate", "%.3f", e.RetrievalRate); e.Release != "" {
		line("latency", "mean %.0f ms, median %.0f ms, 95th percentile %.0f ms", e.Latency.Mean, e.Latency.P50, e.Latency.P95)
		line("run on", "%s, %s, kernel %s", e.Provider, e.Precision, e.Kernel)
		line("model", "%s", e.Digests.Model)
		line("index", "%s", cmp.Or(e.Digests.Index, "none"))
	}
	if line("question set", "%s", e.Digests.Questions); e.Seed != nil {
		line("training seed", "%d", *e.Seed)
	}
	if c := e.Comparison; c != nil {
		fmt.Fprintf(w, "\nretrieval  K  exact match  VQA score  retrieval rate\n")
		for _, s := range c.Settings {
			fmt.Fprintf(w, "%-9s  %d  %11.3f  %9.3f  %14.3f\n", s.Mode, s.TopK, s.ExactMatch, s.VQAScore, s.RetrievalRate)
		}
		fmt.Fprintf(w, "adaptive keeps a guess of confidence %.3g or more\n", c.Threshold)
	}
}
