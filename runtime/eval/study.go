package eval

import (
	"cmp"
	"context"
	"slices"

	"unirvqa.io/unirvqa/runtime/answer"
)

// recallDepth is the largest K of PRR@K.
const recallDepth = 10

// comparedK gives the numbers of passages in the paper's comparison, and the one in use.
func comparedK(own int) []int {
	return slices.Compact(slices.Sorted(slices.Values([]int{1, 3, 5, own})))
}

// Findings are what Study learns of a question besides its answer.
type Findings struct {
	// Best has the texts of the best passages, whether or not the answer retrieved.
	Best []string `json:"best"`
	// Never is the answer of that mode, and Kept that of adaptive mode where it keeps the guess.
	Never string `json:"never,omitempty"`
	Kept  string `json:"kept,omitempty"`
	// Always has the answer of that mode for each K that is compared.
	Always []string `json:"always,omitempty"`
	// RetrievesFrom is the least of the tried thresholds at which adaptive mode retrieves, or nil for none.
	RetrievesFrom *float64 `json:"retrievesFrom,omitempty"`
}

// Study is Run with an engine that has knowledge. It also gives PRR@K, and a
// Comparison if opts ask for one. That work counts in no latency.
func Study(ctx context.Context, questions []Question, engine *answer.Engine, opts Options) (*Report, error) {
	threshold := engine.Threshold(opts.Settings)
	if opts.Key != "" {
		opts.Key += map[bool]string{false: " studied", true: " compared"}[opts.Compare]
	}
	report, err := askAll(ctx, questions, opts, func(ctx context.Context, req answer.Request) (*answer.Result, followUp, error) {
		inquiry := engine.Inquire(req)
		result, err := inquiry.Answer(ctx, req.Settings)
		return result, func() (*Findings, error) { return find(ctx, inquiry, req.Settings, threshold, opts.Compare) }, err
	})
	if err == nil && opts.Compare {
		report.Comparison = compare(questions, report.Rows, threshold, cmp.Or(opts.Settings.TopK, answer.DefaultTopK))
	}
	return report, err
}

func find(ctx context.Context, inquiry *answer.Inquiry, own answer.Settings, threshold float64, compare bool) (*Findings, error) {
	best, err := inquiry.Retrieve(ctx, recallDepth)
	f := &Findings{Best: []string{}}
	for _, p := range best {
		f.Best = append(f.Best, p.Text)
	}
	if err != nil || !compare {
		return f, err
	}
	// Each way declines what the run's own settings decline.
	under := func(mode answer.Mode, topK int, threshold float64) (*answer.Result, error) {
		s := own
		s.Mode, s.TopK, s.Threshold = mode, topK, &threshold
		return inquiry.Answer(ctx, s)
	}
	for _, k := range comparedK(own.TopK) {
		result, err := under(answer.Always, k, threshold)
		if err != nil {
			return nil, err
		}
		f.Always = append(f.Always, result.Answer)
	}
	// More than the guess's confidence decides, so the engine is asked. A higher threshold never retrieves less.
	for tried := thresholds(threshold); len(tried) > 0; {
		middle := len(tried) / 2
		result, err := under(answer.Adaptive, 1, tried[middle])
		switch {
		case err != nil:
			return nil, err
		case result.Retrieved:
			f.RetrievesFrom, tried = new(tried[middle]), tried[:middle]
		default:
			f.Kept, tried = result.Answer, tried[middle+1:]
		}
	}
	if own.GroundedOnly {
		return f, nil
	}
	guessed, err := under(answer.Never, 1, threshold)
	if err != nil {
		return nil, err
	}
	f.Never = guessed.Answer
	return f, nil
}

// Comparison holds the scores of each way to retrieve.
type Comparison struct {
	// Threshold is that of the adaptive settings.
	Threshold   float64        `json:"threshold"`
	Settings    []Setting      `json:"settings"`
	Curves      []Curve        `json:"curves"`
	Recommended Recommendation `json:"recommended"`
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

func compare(questions []Question, rows []Row, threshold float64, ownK int) *Comparison {
	// under gives the rows as they would be if those that retrieve read the k-th compared number of passages.
	under := func(k int, retrieves func(Row) bool) []Row {
		changed := make([]Row, len(rows))
		for i, row := range rows {
			result := &answer.Result{Answer: row.Findings.Kept, Retrieved: retrieves(row)}
			if result.Retrieved {
				result.Answer = row.Findings.Always[k]
			}
			changed[i] = newRow(questions[i], result, 0)
		}
		return changed
	}
	never := make([]Row, len(rows))
	for i, row := range rows {
		never[i] = newRow(questions[i], &answer.Result{Answer: row.Findings.Never}, 0)
	}
	always := func(Row) bool { return true }
	below := func(threshold float64) func(Row) bool {
		return func(row Row) bool { return choiceOf(row).retrieves(threshold) }
	}
	guesses := under(0, func(Row) bool { return false })
	c := &Comparison{Threshold: threshold, Settings: []Setting{{answer.Never, 0, scoresOf(never)}}}
	for k, topK := range comparedK(ownK) {
		read := under(k, always)
		c.Settings = append(c.Settings, Setting{answer.Always, topK, scoresOf(read)}, Setting{answer.Adaptive, topK, scoresOf(under(k, below(threshold)))})
		curve, choices := Curve{TopK: topK}, make([]choice, len(rows))
		for i, row := range rows {
			choices[i] = choiceOf(row)
			choices[i].keptRight, choices[i].readRight = guesses[i].Correct, read[i].Correct
		}
		for _, t := range thresholds(threshold) {
			curve.Points = append(curve.Points, pointAt(choices, t))
		}
		if topK == ownK {
			c.Recommended = recommend(choices, threshold, topK)
		}
		c.Curves = append(c.Curves, curve)
	}
	slices.SortStableFunc(c.Settings[1:], func(a, b Setting) int { return cmp.Compare(b.Mode, a.Mode) })
	return c
}

// thresholds gives the hundredths from 0 to 1, and others, in order.
func thresholds(others ...float64) []float64 {
	const steps = 100
	all := slices.Clone(others)
	for step := range steps + 1 {
		all = append(all, float64(step)/steps)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
