package rollout

import (
	"fmt"
	"strings"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// tolerance absorbs rounding in a difference of scores.
const tolerance = 1e-9

// Measured turns a gate Job's result into its record, by one metric.
func Measured(result *jobspec.GateResult, metric, scoredOn string) *v1alpha1.GateResult {
	record := &v1alpha1.GateResult{
		ScoredOn: scoredOn, Questions: int64(result.Questions),
		Score: score(result.Candidate, metric), WorseCount: int64(result.WorseCount),
	}
	if result.Baseline != nil {
		record.ServingScore = new(score(*result.Baseline, metric))
	}
	for _, w := range result.Worse {
		record.Worse = append(record.Worse, v1alpha1.Regression(w))
	}
	return record
}

func score(s jobspec.Scores, metric string) float64 {
	switch metric {
	case "vqaScore":
		return s.VQAScore
	case "tokenF1":
		return s.TokenF1
	}
	return s.ExactMatch
}

// JudgeGate says why a result fails the gate, or returns "" if it passes.
func JudgeGate(gate *v1alpha1.Gate, r *v1alpha1.GateResult) string {
	var why string
	switch {
	case r.ServingScore != nil && *r.ServingScore-r.Score > gate.MaxDrop+tolerance:
		why = fmt.Sprintf("%s fell from %.3f to %.3f, and maxDrop is %g", gate.Metric, *r.ServingScore, r.Score, gate.MaxDrop)
	case r.Score < gate.MinScore-tolerance:
		why = fmt.Sprintf("%s is %.3f, and minScore is %g", gate.Metric, r.Score, gate.MinScore)
	default:
		return ""
	}
	if len(r.Worse) == 0 {
		return why
	}
	var named []string
	for _, w := range r.Worse[:min(len(r.Worse), 3)] {
		named = append(named, strings.TrimSpace(fmt.Sprintf("%s %q", w.ID, w.Question)))
	}
	did := "got worse"
	if r.ServingScore == nil {
		did = "were answered wrongly"
	}
	return fmt.Sprintf("%s; %d of %d questions %s: %s (see status.trial.gate.worse)", why, r.WorseCount, r.Questions, did, strings.Join(named, ", "))
}
