package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/eval"
)

func (e evaluation) describe(w io.Writer) {
	for _, row := range e.Rows {
		verdict := "wrong"
		if row.Correct {
			verdict = "right"
		}
		cli.Line(w, "%s  %s  %s  %q", verdict, row.ID, row.Question, row.Result.Answer)
	}
	line := func(name, format string, args ...any) { cli.Line(w, "%-20s%s", name, fmt.Sprintf(format, args...)) }
	if line("questions", "%d", e.Questions); e.Unscored > 0 {
		line("left out", "%d, as the benchmark does", e.Unscored)
	}
	for _, f := range e.Figures() {
		if f.Value != nil {
			line(f.Name, "%.3f", *f.Value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Splits)) {
		line("exact match", "%.3f in %s", e.Splits[name].ExactMatch, name)
	}
	if e.Release != "" {
		line("latency", "mean %.0f ms, median %.0f ms, 95th percentile %.0f ms", e.Latency.Mean, e.Latency.P50, e.Latency.P95)
	}
	fmt.Fprintln(w)
	for _, c := range e.Conditions() {
		if c.Value != "" {
			line(c.Name, "%s", c.Value)
		}
	}
	if e.Comparison != nil {
		describeComparison(w, e.Report)
	}
	if e.Baseline != nil {
		fmt.Fprintln(w)
		describeDiff(w, e.Baseline)
	}
}

func describeComparison(w io.Writer, r *eval.Report) {
	if len(r.Calibration) > 0 {
		fmt.Fprintf(w, "\nmin-confidence  answered  exact match of those\n")
	}
	for _, c := range r.Cuts() {
		fmt.Fprintf(w, "%-14.1f  %8.3f  %20.3f\n", c.MinConfidence, c.Answered, c.ExactMatch)
	}
	fmt.Fprintf(w, "\nretrieval   K  exact match  VQA score  retrieval rate\n")
	for _, s := range r.Comparison.Settings {
		fmt.Fprintf(w, "%-9s  %2d  %11.3f  %9.3f  %14.3f\n", s.Mode, s.TopK, s.ExactMatch, s.VQAScore, s.RetrievalRate)
	}
	fmt.Fprintf(w, "\n%s\n", r.Comparison.Recommended)
}

func describeDiff(w io.Writer, d *eval.Diff) {
	const most = 20
	list := func(kind string, flips []eval.Flip) {
		for _, f := range flips[:min(len(flips), most)] {
			cli.Line(w, "%-6s  %s  %s  %.80q, now %.80q", kind, f.ID, f.Question, f.Before, f.After)
		}
		if len(flips) > most {
			fmt.Fprintf(w, "%-6s  %d more, which --json and --report list\n", kind, len(flips)-most)
		}
	}
	list("fixed", d.Fixed)
	if list("broken", d.Broken); len(d.Fixed)+len(d.Broken) > 0 {
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "%-20sbefore   after  change\n", "")
	for _, s := range d.Shifts() {
		fmt.Fprintf(w, "%-20s%6.3f  %6.3f  %+6.3f\n", s.Name, s.Before, s.After, s.Change)
	}
	fmt.Fprintln(w)
	for _, c := range d.Conditions {
		cli.Line(w, "%-20s%.19s, now %.19s", c.Name, cmp.Or(c.Before, "none"), cmp.Or(c.After, "none"))
	}
	if d.OnlyBefore+d.OnlyAfter > 0 {
		fmt.Fprintf(w, "Left out: %d questions that only the earlier run asked, and %d that only the later did.\n", d.OnlyBefore, d.OnlyAfter)
	}
	fmt.Fprintln(w, d.Verdict())
}
