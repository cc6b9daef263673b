package eval

import (
	"fmt"
	"slices"
)

// Recommendation is the threshold that retrieves least, of those whose exact
// match on these questions is within recommendWithin of the best.
type Recommendation struct {
	Point
	TopK int `json:"topK"`
	// InUse is what the run's own threshold gives.
	InUse Point `json:"inUse"`
	// HeldOut is the exact match when each fifth of the questions gets the threshold
	// that the others recommend. Unlike ExactMatch, it is not flattered by the choice.
	HeldOut *float64 `json:"heldOut,omitempty"`
}

const (
	recommendWithin = 0.01
	folds           = 5
	// leastToHoldOut questions leave a few in each fold.
	leastToHoldOut = 20
)

// choice is what a threshold decides for one question.
type choice struct {
	retrievesFrom        *float64
	keptRight, readRight bool
}

func choiceOf(row Row) choice { return choice{retrievesFrom: row.Findings.RetrievesFrom} }

func (c choice) retrieves(threshold float64) bool {
	return c.retrievesFrom != nil && threshold >= *c.retrievesFrom
}

func pointAt(choices []choice, threshold float64) Point {
	retrieved, right := 0.0, 0.0
	for _, c := range choices {
		isRight := c.keptRight
		if c.retrieves(threshold) {
			retrieved, isRight = retrieved+1, c.readRight
		}
		if isRight {
			right++
		}
	}
	return Point{threshold, retrieved / float64(len(choices)), right / float64(len(choices))}
}

func recommend(choices []choice, inUse float64, topK int) Recommendation {
	r := Recommendation{Point: bestPoint(choices), TopK: topK, InUse: pointAt(choices, inUse)}
	if len(choices) < leastToHoldOut {
		return r
	}
	right := 0.0
	for fold := range folds {
		from, to := fold*len(choices)/folds, (fold+1)*len(choices)/folds
		threshold := bestPoint(slices.Concat(choices[:from], choices[to:])).Threshold
		right += float64(to-from) * pointAt(choices[from:to], threshold).ExactMatch
	}
	r.HeldOut = new(right / float64(len(choices)))
	return r
}

func bestPoint(choices []choice) Point {
	var points []Point
	best := 0.0
	for i, threshold := range thresholds() {
		points = append(points, pointAt(choices, threshold))
		best = max(best, points[i].ExactMatch)
	}
	least := points[slices.IndexFunc(points, func(p Point) bool { return best-p.ExactMatch <= recommendWithin+1e-9 })]
	// Of the thresholds that part these questions alike, the middle one is the furthest from any of them.
	alike := slices.DeleteFunc(points, func(p Point) bool { return p.RetrievalRate != least.RetrievalRate })
	return alike[len(alike)/2]
}

// String advises a person.
func (r Recommendation) String() string {
	gives := func(p Point) string {
		return fmt.Sprintf("an exact match of %.3f, with %.0f%% of the questions retrieving", p.ExactMatch, 100*p.RetrievalRate)
	}
	advice := fmt.Sprintf("Use --threshold %g: it gives %s. The one in use, %.3g, gives %s.", r.Threshold, gives(r.Point), r.InUse.Threshold, gives(r.InUse))
	if r.RetrievalRate == r.InUse.RetrievalRate {
		advice = fmt.Sprintf("Keep --threshold %.3g: it gives %s.", r.InUse.Threshold, gives(r.InUse))
	}
	if r.HeldOut == nil {
		return advice + fmt.Sprintf(" With fewer than %d questions, that is only a hint.", leastToHoldOut)
	}
	return advice + fmt.Sprintf(" On questions held out of the choice, a threshold chosen so scores %.3f.", *r.HeldOut)
}
