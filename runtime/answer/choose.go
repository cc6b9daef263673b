package answer

import (
	"context"
	"math"
	"strings"
	"unicode"

	"unirvqa.io/unirvqa/runtime/eval/score"
)

// reflect gives the confidence in a guess: its probability, discounted where
// there are so few answers to choose from that a wrong one is probable too.
func (e *Engine) reflect(guess Generation) float64 {
	if closed(guess.Text) {
		return guess.Probability * e.manifest.Calibration.ClosedWeight
	}
	return guess.Probability
}

// closed says whether an answer is yes, no or starts with a number.
func closed(answer string) bool {
	answer = score.Normalize(answer)
	return answer == "yes" || answer == "no" || strings.IndexFunc(answer, unicode.IsDigit) == 0
}

// weights gives the most that each passage's reading can count for: its
// retrieval probability among the hits, times a gate on its absolute
// relevance. Without the gate, the best of five useless passages would count
// for as much as a good one.
func (e *Engine) weights(question string, s subject, hits []hit) []float64 {
	c := e.manifest.Calibration
	relevance, best := make([]float64, len(hits)), math.Inf(-1)
	for i, h := range hits {
		relevance[i] = h.relevance
		if s.linked(h) {
			relevance[i] += c.LinkedBonus
		} else if s.foreign(question, h) {
			relevance[i] -= c.ForeignPenalty
		}
		best = max(best, relevance[i])
	}
	weights, total := make([]float64, len(hits)), 0.0
	for i, r := range relevance {
		weights[i] = math.Exp(c.Sharpness * (r - best))
		total += weights[i]
	}
	for i, r := range relevance {
		weights[i] /= total * (1 + math.Exp(-c.Slope*(r-c.Midpoint)))
	}
	return weights
}

// read has the reader answer from each passage in turn, until the rest could
// not change the outcome, and puts the winner in result.
func (e *Engine) read(ctx context.Context, question string, s subject, hits []hit, result *Result) error {
	weights, unread := e.weights(question, s, hits), 0.0
	for _, w := range weights {
		unread += w
	}
	votes := newBallot(result.Guess, e.manifest.Calibration.GuessWeight)
	for i, h := range hits {
		if i > 0 && votes.margin() > unread {
			break
		}
		prompt := strings.NewReplacer("{question}", question, "{shows}", s.shows(), "{passage}", h.Content()).Replace(e.manifest.Prompts.Read)
		reading, err := e.model.Read(ctx, prompt)
		if err != nil {
			return err
		}
		result.Passages[i].Answer = reading.Text
		votes.add(reading.Text, weights[i]*reading.Probability)
		unread -= weights[i]
	}
	winner, _ := votes.ranked()
	result.Answer, result.Confidence, result.Grounded = winner.text, winner.confidence(), winner.grounded()
	return nil
}
