package answer

import (
	"context"
	"math"

	"unirvqa.io/unirvqa/runtime/bundle"
)

// reflect gives the confidence in a guess: its probability, discounted where
// a wrong one is probable too: there are few answers to choose from, or it only
// echoes the question.
func (e *Engine) reflect(question string, guess Generation) float64 {
	if closed(guess.Text) || mentions(question, guess.Text) > 0 && !auxiliaryFirst.MatchString(question) {
		return guess.Probability * e.manifest.Calibration.ClosedWeight
	}
	return guess.Probability
}

func (e *Engine) gate(s subject) bundle.Gate {
	if s.title != "" {
		return e.manifest.Calibration.Linked
	}
	return e.manifest.Calibration.Unlinked
}

// weights gives the most that each passage's reading can count for: its
// retrieval probability among the hits, times a gate on its absolute
// relevance. Without the gate, the best of five useless passages would count
// for as much as a good one.
func (e *Engine) weights(question string, s subject, hits []hit) []float64 {
	gate := e.gate(s)
	relevance, best := make([]float64, len(hits)), math.Inf(-1)
	for i, h := range hits {
		relevance[i] = h.relevance + e.bearing(question, s, h)
		best = max(best, relevance[i])
	}
	weights, total := make([]float64, len(hits)), 0.0
	if math.IsInf(best, -1) {
		return weights
	}
	for i, r := range relevance {
		weights[i] = math.Exp(e.manifest.Calibration.Sharpness * (r - best))
		total += weights[i]
	}
	for i, r := range relevance {
		weights[i] /= total * (1 + math.Exp(-gate.Slope*(r-gate.Midpoint)))
	}
	return weights
}

// prompt names the photo's subject in the question, if the passage has it. The
// reader would take any other word that it is given for the answer.
func (e *Engine) prompt(question string, s subject, h hit) string {
	p, content := e.manifest.Prompts, h.Content()
	prompt := p.Read
	if polar(question) {
		prompt = p.Decide
	}
	for _, name := range s.names(true) {
		if mentions(content, name) > 0 && mentions(question, name) == 0 {
			question = naming(topic(question), name)
			break
		}
	}
	return fill(prompt, question, s.shows(), content)
}

// idleGuessWeight discounts "cat" as the guess at "what is this animal fed?".
const idleGuessWeight = 0.2

// read has the reader answer from each passage in turn, until the rest could
// not change the outcome, and puts the winner in result.
func (e *Engine) read(ctx context.Context, question string, s subject, hits []hit, result *Result) error {
	weights, unread := e.weights(question, s, hits), 0.0
	for _, w := range weights {
		unread += w
	}
	weight := e.gate(s).GuessWeight
	if s.title != "" && key(result.Guess.Answer) == key(s.title) && naming(topic(question), s.title) != topic(question) {
		weight *= idleGuessWeight
	}
	votes := newBallot(result.Guess, weight)
	for i, h := range hits {
		if i > 0 && votes.margin() > unread {
			break
		}
		if weights[i] == 0 {
			continue
		}
		reading, err := e.model.Read(ctx, e.prompt(question, s, h))
		if err != nil {
			return err
		}
		result.Passages[i].Answer = reading.Text
		if !yesOrNo(reading.Text) && mentions(h.Content(), reading.Text) == 0 {
			reading.Probability *= e.manifest.Calibration.UnquotedWeight
		}
		votes.add(reading.Text, weights[i]*reading.Probability)
		unread -= weights[i]
	}
	winner, _ := votes.ranked()
	result.Answer, result.Confidence, result.Grounded = winner.text, winner.confidence(), winner.grounded()
	return nil
}
