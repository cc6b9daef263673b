package answer

import (
	"math"
	"slices"
)

// ballot pools the joint probabilities of equal answers. The guess is the first
// candidate, and wins a tie.
type ballot struct {
	candidates []candidate
	// key is the same for equal answers.
	key func(string) string
	// backs, if set, says whether a passage is evidence for its own reading.
	backs func(h hit, reading string) bool
}

type candidate struct {
	text, stem string
	// guessed is the guess's confidence and prior its vote, if this is the guess.
	guessed, prior float64
	// read is the sum of the readings' joint probabilities.
	read float64
	// support is that of the weightiest reading which its passage backs.
	support   *Support
	supported float64
}

func (c candidate) votes() float64 { return c.prior + c.read }

// confidence is the chance that the guess or the readings are right.
func (c candidate) confidence() float64 { return 1 - (1-c.guessed)*(1-c.read) }

// grounded says that readings gave a good part of the votes. A guess that a
// passage of no relevance merely echoes is still a guess.
func (c candidate) grounded() bool { return c.support != nil && c.read > c.prior/2 }

// newBallot gives the guess its votes.
func newBallot(guess Guess, votes float64, key func(string) string) *ballot {
	return &ballot{key: key, candidates: []candidate{{text: guess.Answer, stem: key(guess.Answer), guessed: guess.Confidence, prior: votes}}}
}

// withoutGuess takes the guess's vote away, and has no answer win unless one gets more than least.
func (b *ballot) withoutGuess(least float64) {
	b.candidates[0].prior = 0
	b.candidates = slices.Insert(b.candidates, 0, candidate{prior: least})
}

func (b *ballot) add(reading quotation, joint float64, from hit) {
	text, stem := reading.text, b.key(reading.text)
	if text == "" || stem == b.key("unanswerable") { // Flan's word for a passage without the answer
		return
	}
	i := slices.IndexFunc(b.candidates, func(c candidate) bool { return c.stem == stem })
	if i < 0 {
		i, b.candidates = len(b.candidates), append(b.candidates, candidate{text: text, stem: stem})
	}
	c := &b.candidates[i]
	if c.read += joint; joint > c.supported && (b.backs == nil || b.backs(from, text)) {
		c.support, c.supported = reading.support(from), joint
	}
	if betterSpelling(text, c.text) {
		c.text = text
	}
}

// betterSpelling prefers the shorter of two equal answers, but of a number the
// fuller, with its "$" or "%".
func betterSpelling(text, than string) bool {
	if hasDigit(text) {
		return len(text) > len(than)
	}
	return !closed(than) && len(text) < len(than)
}

// ranked gives the leader, and the votes of the one behind it.
func (b *ballot) ranked() (leader candidate, second float64) {
	leader = b.candidates[0]
	for _, c := range b.candidates[1:] {
		if c.votes() > leader.votes() {
			leader, c = c, leader
		}
		second = max(second, c.votes())
	}
	return leader, second
}

func (b *ballot) margin() float64 {
	leader, second := b.ranked()
	return leader.votes() - second
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// softmax gives each score's share after scaling. All are zero if no score is finite.
func softmax(scores []float64, scale float64) []float64 {
	shares, total := make([]float64, len(scores)), 0.0
	best := slices.Max(append([]float64{math.Inf(-1)}, scores...))
	if math.IsInf(best, -1) {
		return shares
	}
	for i, score := range scores {
		shares[i] = math.Exp(scale * (score - best))
		total += shares[i]
	}
	for i := range shares {
		shares[i] /= total
	}
	return shares
}
