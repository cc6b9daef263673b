package eval

import (
	"math"
	"slices"
)

const calibrationBins = 10

// Bin is the answers with a confidence from From up to To. The last bin takes in 1.
type Bin struct {
	From      float64 `json:"from"`
	To        float64 `json:"to"`
	Questions int     `json:"questions"`
	// Confidence is their mean. In a calibrated model it is near their ExactMatch.
	Confidence float64 `json:"confidence"`
	ExactMatch float64 `json:"exactMatch"`
}

// Cut is what a least confidence would give.
type Cut struct {
	MinConfidence float64
	// Answered is a share of all questions, and ExactMatch of the answered ones.
	Answered, ExactMatch float64
}

// Cuts has one for the lower edge of each bin.
func (r *Report) Cuts() []Cut {
	cuts, answered, right := make([]Cut, len(r.Calibration)), 0.0, 0.0
	for i, b := range slices.Backward(r.Calibration) {
		answered, right = answered+float64(b.Questions), right+float64(b.Questions)*b.ExactMatch
		cuts[i] = Cut{b.From, answered / float64(r.Questions), right / answered}
	}
	return cuts
}

func (row Row) confidence() float64 { return row.Result.Confidence }

// calibrationOf gives the bins that are not empty, and the expected calibration
// error. With no answers there is neither.
func calibrationOf(rows []Row) (bins []Bin, expectedError *float64) {
	answered := slices.DeleteFunc(slices.Clone(rows), Row.declined)
	if len(answered) == 0 {
		return nil, nil
	}
	var parts [calibrationBins][]Row
	for _, row := range answered {
		i := min(max(int(row.confidence()*calibrationBins), 0), calibrationBins-1)
		parts[i] = append(parts[i], row)
	}
	gaps := 0.0
	for i, part := range parts {
		if len(part) > 0 {
			b := Bin{float64(i) / calibrationBins, float64(i+1) / calibrationBins, len(part), mean(part, Row.confidence), share(part, Row.correct)}
			bins, gaps = append(bins, b), gaps+float64(b.Questions)*math.Abs(b.Confidence-b.ExactMatch)
		}
	}
	return bins, new(gaps / float64(len(answered)))
}
