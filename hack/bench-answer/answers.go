package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// answers asks one question at a time, of each side in turn, so that the
// machine's drift falls on both. Neither keeps a photo between questions.
func (b *bench) answers(ctx context.Context) error {
	if err := b.share(1); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "mean ms\t\tphoto\tvision\tguess\tlink\tquery\tsearch\tread\ttotal\tretrieved\texact match\t")
	var ours, theirs, piped, seconds float64
	var asked, same int
	for _, s := range b.sets {
		if _, err := b.pair(ctx, ctx, s, s.questions[len(s.questions)/2]); err != nil { // warms both
			return err
		}
		b.peers[0].piped = 0
		var rows [2][]eval.Row
		for _, q := range s.questions {
			pair, err := b.pair(onnx.Watch(ctx, b.runs.watcher("")), ctx, s, q)
			if err != nil {
				return err
			}
			rows[0], rows[1] = append(rows[0], pair[0]), append(rows[1], pair[1])
			if asked++; pair[0].Result.Answer == pair[1].Result.Answer {
				same++
			}
		}
		us, them := printStages(table, s.name, "ours", rows[0]), printStages(table, "", "PyTorch", rows[1])
		pipe := 1000 * b.peers[0].piped.Seconds() / float64(len(s.questions))
		sets := float64(len(b.sets))
		ours, theirs, piped = ours+us/sets, theirs+(them-pipe)/sets, piped+pipe/sets
		seconds += (them - pipe) * float64(len(s.questions)) / 1000
	}
	if err := table.Flush(); err != nil {
		return err
	}
	b.peerSeconds = seconds
	b.Note("A warm answer, mean of the three sets", "%.0f ms; PyTorch %.0f ms, after taking off %.1f ms in the pipe to it", ours, theirs, piped)
	b.Check("  as a share of PyTorch's time (the aim is 0.33)", fmt.Sprintf("%.2f", ours/theirs), "0.50 at most", ours <= theirs/2)
	b.Check("  answers that are the same on both sides", fmt.Sprintf("%d of %d", same, asked), "4 in 5 at least", 5*same >= 4*asked)
	return b.furtherQuestion(ctx)
}

// pair gives our row for a question, and then the peer's.
func (b *bench) pair(ours, theirs context.Context, s *set, q eval.Question) (rows [2]eval.Row, err error) {
	settle()
	b.model.Forget()
	if rows[0], err = ask(ours, s.ours, q); err == nil {
		rows[1], err = ask(theirs, s.theirs[0], q)
	}
	return rows, err
}

func ask(ctx context.Context, engine *answer.Engine, q eval.Question) (eval.Row, error) {
	report, err := eval.Run(ctx, []eval.Question{q}, engine.Answer, eval.Options{})
	if err != nil {
		return eval.Row{}, err
	}
	return report.Rows[0], nil
}

func printStages(table *tabwriter.Writer, set, side string, rows []eval.Row) (mean float64) {
	r := eval.Summarize(rows)
	s := r.Latency.Stages
	fmt.Fprintf(table, "%s\t%s\t%.1f\t%.0f\t%.0f\t%.0f\t%.0f\t%.1f\t%.0f\t%.0f\t%.2f\t%.2f\t\n",
		set, side, s.Photo, s.Vision, s.Guess, s.Link, s.Query, s.Search, s.Read, r.Latency.Mean, r.RetrievalRate, r.ExactMatch)
	return r.Latency.Mean
}

// furtherQuestion asks twice about a photo, where the knowledge has titles to link it to.
func (b *bench) furtherQuestion(ctx context.Context) error {
	s, manifest := b.sets[1], b.model.Manifest()
	image, err := os.ReadFile(s.questions[0].Image)
	if err != nil {
		return err
	}
	b.model.Forget()
	var encoders [2]int
	var result *answer.Result
	for i, question := range []string{s.questions[0].Question, "Where does it come from?"} {
		watched := onnx.Watch(ctx, func(r onnx.Run) {
			if slices.Contains([]string{manifest.Guesser.Vision, manifest.Linker.Vision}, r.Graph) {
				encoders[i]++
			}
		})
		if result, err = s.ours.Answer(watched, answer.Request{Image: image, Question: question, Settings: answer.Settings{Mode: answer.Always}}); err != nil {
			return err
		}
	}
	b.Check("Image encoders run for a photo's first and second question",
		fmt.Sprintf("%d and %d (%.0f ms)", encoders[0], encoders[1], result.Timings.Total), "2 and 0", encoders == [2]int{2, 0})
	return nil
}
