package eval

import (
	"cmp"
	"context"
	"slices"

	"unirvqa.io/unirvqa/runtime/answer"
)

// recallDepth is the largest K of PRR@K.
const recallDepth = 10

// comparedK are the numbers of passages in the paper's comparison.
var comparedK = []int{1, 3, 5}

// Findings are what Study learns of a question besides its answer.
type Findings struct {
	// Best has the texts of the best passages, whether or not the answer retrieved.
	Best []string `json:"best"`
	// Always has the answer of that mode for each K that is compared.
	Always []string `json:"always,omitempty"`
	// Matched says that adaptive mode retrieves at any threshold.
	Matched bool `json:"matched,omitempty"`
}

// Study is Run with an engine that has knowledge. It also gives PRR@K, and a
// Comparison if opts ask for one. That work counts in no latency.
func Study(ctx context.Context, questions []Question, engine *answer.Engine, opts Options) (*Report, error) {
	if opts.Key != "" {
		opts.Key += map[bool]string{false: " studied", true: " compared"}[opts.Compare]
	}
	report, err := askAll(ctx, questions, opts, func(ctx context.Context, req answer.Request) (*answer.Result, followUp, error) {
		inquiry := engine.Inquire(req)
		result, err := inquiry.Answer(ctx, req.Settings)
		return result, func() (*Findings, error) { return find(ctx, inquiry, opts.Compare) }, err
	})
	if err == nil && opts.Compare {
		report.Comparison = compare(questions, report.Rows, engine.Threshold(opts.Settings))
	}
	return report, err
}

func find(ctx context.Context, inquiry *answer.Inquiry, compare bool) (*Findings, error) {
	best, err := inquiry.Retrieve(ctx, recallDepth)
	f := &Findings{Best: []string{}}
	for _, p := range best {
		f.Best = append(f.Best, p.Text)
	}
	if err != nil || !compare {
		return f, err
	}
	for _, k := range comparedK {
		result, err := inquiry.Answer(ctx, answer.Settings{Mode: answer.Always, TopK: k})
		if err != nil {
			return nil, err
		}
		f.Always = append(f.Always, result.Answer)
	}
	trusting, err := inquiry.Answer(ctx, answer.Settings{Mode: answer.Adaptive, TopK: 1, Threshold: new(0.0)})
	if err != nil {
		return nil, err
	}
	f.Matched = trusting.Retrieved
	return f, nil
}

// Comparison holds the scores of each way to retrieve.
type Comparison struct {
	// Threshold is that of the adaptive settings.
	Threshold float64   `json:"threshold"`
	Settings  []Setting `json:"settings"`
	Curves    []Curve   `json:"curves"`
}

// Setting is a mode and a number of passages, with its scores.
type Setting struct {
	Mode answer.Mode `json:"mode"`
	TopK int         `json:"topK,omitempty"`
	Scores
}

// Curve follows adaptive mode as its threshold rises from 0 to 1.
type Curve struct {
	TopK   int     `json:"topK"`
	Points []Point `json:"points"`
}

// Point is what one threshold gives.
type Point struct {
	Threshold     float64 `json:"threshold"`
	RetrievalRate float64 `json:"retrievalRate"`
	ExactMatch    float64 `json:"exactMatch"`
}

// curveSteps is the most points that a curve has between its ends.
const curveSteps = 50

func compare(questions []Question, rows []Row, threshold float64) *Comparison {
	// under gives the rows as they would be if those that retrieve read comparedK[k] passages.
	under := func(k int, retrieves func(Row) bool) []Row {
		changed := make([]Row, len(rows))
		for i, row := range rows {
			result := &answer.Result{Answer: row.Result.Guess.Answer, Retrieved: retrieves(row)}
			if result.Retrieved {
				result.Answer = row.Findings.Always[k]
			}
			changed[i] = newRow(questions[i], result, 0)
		}
		return changed
	}
	always := func(Row) bool { return true }
	below := func(threshold float64) func(Row) bool {
		return func(row Row) bool { return row.Findings.Matched || row.Result.Guess.Confidence < threshold }
	}
	guesses, thresholds := under(0, func(Row) bool { return false }), thresholdsOf(rows, threshold)
	c := &Comparison{Threshold: threshold, Settings: []Setting{{answer.Never, 0, scoresOf(guesses)}}}
	for k, topK := range comparedK {
		read := under(k, always)
		c.Settings = append(c.Settings, Setting{answer.Always, topK, scoresOf(read)}, Setting{answer.Adaptive, topK, scoresOf(under(k, below(threshold)))})
		curve := Curve{TopK: topK}
		for _, t := range thresholds {
			mixed := slices.Clone(guesses)
			for i, row := range rows {
				if below(t)(row) {
					mixed[i] = read[i]
				}
			}
			curve.Points = append(curve.Points, Point{t, share(mixed, Row.retrieved), share(mixed, Row.correct)})
		}
		c.Curves = append(c.Curves, curve)
	}
	slices.SortStableFunc(c.Settings[1:], func(a, b Setting) int { return cmp.Compare(b.Mode, a.Mode) })
	return c
}

// thresholdsOf steps evenly through the questions by confidence, and takes in 0, 1 and own.
func thresholdsOf(rows []Row, own float64) []float64 {
	confidences := make([]float64, len(rows))
	for i, row := range rows {
		confidences[i] = row.Result.Guess.Confidence
	}
	slices.Sort(confidences)
	thresholds := []float64{0, own, 1}
	for step := 1; step < curveSteps; step++ {
		thresholds = append(thresholds, confidences[step*len(rows)/curveSteps])
	}
	slices.Sort(thresholds)
	return slices.Compact(thresholds)
}
