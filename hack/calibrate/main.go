// Command calibrate fits the constants of the answering procedure on training
// questions, by running the real procedure under one value after another. It
// prints them as the "calibration" of a unirvqa.json. Model outputs are kept in
// the scratch folder, so a stopped run resumes.
//
//	go run ./hack/calibrate -data ../shared/data
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"unirvqa.io/unirvqa/hack/internal/corpus"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/onnx"
)

var (
	data     = flag.String("data", "../shared/data", "the folder of public data")
	scratch  = flag.String("scratch", "bin/calibrate", "where indexes and model outputs are kept")
	name     = flag.String("model", model.Base, "the model")
	override = flag.String("with", "{}", `"prompts" and "calibration" to start from, as JSON`)
	only     = flag.String("sets", "", "a pattern for the names of the sets to use")
	rounds   = flag.Int("rounds", 2, "passes over the constants; 0 only scores")
	tuned    = flag.String("fit", "", "a pattern for the names of the constants to fit")
	verbose  = flag.Bool("v", false, "print each wrong reply")
)

// retrievalCost is the exact match that retrieving for every question must gain.
const retrievalCost = 0.04

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	opts := model.Options{Threads: 1, Progress: os.Stderr}
	m, err := model.OpenNamed(ctx, *name, model.Answering, opts)
	if err != nil {
		return err
	}
	defer m.Close()
	if err := os.MkdirAll(*scratch, 0o755); err != nil {
		return err
	}
	memoFile := filepath.Join(*scratch, bundle.Short(bundle.DigestOf(weightFiles(m.Manifest())))+".gob")
	remembered, err := loadMemo(m, memoFile)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remembered.save(memoFile)) }()
	if err := json.Unmarshal([]byte(*override), &remembered.manifest); err != nil {
		return err
	}

	sets, err := trainingSets(*data, *scratch)
	if err != nil {
		return err
	}
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	f := fit{memo: remembered, sets: slices.DeleteFunc(sets, func(s set) bool { return !pattern.MatchString(s.name) })}
	for _, s := range f.sets {
		x, err := corpus.Open(ctx, m, s.knowledge, filepath.Join(*scratch, filepath.Base(s.knowledge)+".index"))
		if err != nil {
			return err
		}
		defer x.Close()
		engine, err := answer.New(ctx, remembered, []*knowledge.Index{x})
		if err != nil {
			return err
		}
		f.engines = append(f.engines, engine)
	}
	return f.run(ctx)
}

func weightFiles(m *bundle.Manifest) []bundle.File {
	return slices.DeleteFunc(slices.Clone(m.Files), func(f bundle.File) bool { return filepath.Ext(f.Name) != ".weights" })
}

type fit struct {
	memo    *memo
	sets    []set
	engines []*answer.Engine
}

func (f fit) run(ctx context.Context) error {
	// Always comes first: it fills the memo while each photo is still encoded.
	var best float64
	for _, mode := range []answer.Mode{answer.Always, answer.Never, answer.Adaptive} {
		if *rounds == 0 && mode != answer.Adaptive {
			continue
		}
		var err error
		if best, err = f.objective(ctx, mode, true); err != nil {
			return err
		}
	}
	if *rounds == 0 {
		return nil
	}
	c := &f.memo.manifest.Calibration
	// The grids are coarse on purpose: the sets are small.
	grids := []struct {
		name     string
		constant *float64
		values   []float64
	}{
		{"LinkFloor", &c.LinkFloor, []float64{0, 0.5, 1, 1.5, 2}},
		{"NamedLinkFloor", &c.NamedLinkFloor, []float64{-8, -6, -4}},
		{"QuestionBonus", &c.QuestionBonus, []float64{0, 2, 4, 6}},
		{"SceneWeight", &c.SceneWeight, []float64{0.05, 0.1, 0.25}},
		{"Unlinked.Midpoint", &c.Unlinked.Midpoint, []float64{0.4, 0.45, 0.5, 0.55, 0.6}},
		{"Unlinked.GuessWeight", &c.Unlinked.GuessWeight, []float64{0.35, 0.5, 0.7, 1}},
		{"Unlinked.Slope", &c.Unlinked.Slope, []float64{12, 16, 24, 32}},
		{"WordBonus", &c.WordBonus, []float64{0, 0.05, 0.1, 0.15, 0.2}},
		{"Linked.Midpoint", &c.Linked.Midpoint, []float64{0.56, 0.6, 0.64, 0.68, 0.72, 0.76}},
		{"Linked.GuessWeight", &c.Linked.GuessWeight, []float64{0.1, 0.25, 0.5, 1}},
		{"Linked.Slope", &c.Linked.Slope, []float64{16, 24, 32, 48}},
		{"Sharpness", &c.Sharpness, []float64{8, 16, 32, 48}},
		{"ForeignPenalty", &c.ForeignPenalty, []float64{0.1, 0.15, 0.2, 0.3}},
		{"UnquotedWeight", &c.UnquotedWeight, []float64{0.1, 0.25, 0.5, 1}},
		{"ClosedWeight", &c.ClosedWeight, []float64{0.3, 0.5, 0.7}},
	}
	wanted, err := regexp.Compile(*tuned)
	if err != nil {
		return err
	}
	for range *rounds {
		for _, g := range grids {
			if !wanted.MatchString(g.name) {
				continue
			}
			chosen := *g.constant
			for _, *g.constant = range g.values {
				value, err := f.objective(ctx, answer.Adaptive, false)
				if err != nil {
					return err
				}
				fmt.Printf("%s %v: %.3f\n", g.name, *g.constant, value)
				if value > best {
					best, chosen = value, *g.constant
				}
			}
			*g.constant = chosen
		}
	}
	if _, err := f.objective(ctx, answer.Adaptive, true); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"calibration": c})
}

// objective is the weighted share of right replies, less the cost of retrieving.
func (f fit) objective(ctx context.Context, mode answer.Mode, report bool) (float64, error) {
	var total float64
	for i, s := range f.sets {
		r, err := eval.Run(ctx, s.questions, f.engines[i].Answer, eval.Options{Settings: answer.Settings{Mode: mode}, Workers: onnx.Cores()})
		if err != nil {
			return 0, err
		}
		var right float64
		for _, row := range r.Rows {
			if s.right(row) {
				right += 1 / float64(len(r.Rows))
			} else if *verbose && report && mode == answer.Adaptive {
				describe(row)
			}
		}
		total += s.weight * (right - retrievalCost*r.RetrievalRate)
		if report {
			fmt.Printf("%-9s%-16s %4d questions  right %.3f  retrieved %.2f  PRR %.2f  calibration error %.3f\n",
				mode, s.name, r.Questions, right, r.RetrievalRate, r.PRR, *r.CalibrationError)
		}
	}
	return total, nil
}

func describe(row eval.Row) {
	r := row.Result
	fmt.Printf("  %s %s %q: %q %.2f, guess %q %.2f, subject %q", row.ID, row.Question, row.Answers, r.Answer, r.Confidence, r.Guess.Answer, r.Guess.Confidence, r.Subject)
	for _, p := range r.Passages {
		if p.Answer != "" {
			fmt.Printf(" | %.1f %s %q", p.Score, p.Title, p.Answer)
		}
	}
	fmt.Println()
}
