package answer

import "strings"

// ballot pools the joint probabilities of equal answers. The guess is the first
// candidate, and wins a tie.
type ballot []candidate

type candidate struct {
	text, stem string
	// guessed is the guess's confidence and prior its vote, if this is the guess.
	guessed, prior float64
	// read is the sum of the readings' joint probabilities.
	read float64
}

func (c candidate) votes() float64 { return c.prior + c.read }

// confidence is the chance that the guess or the readings are right.
func (c candidate) confidence() float64 { return 1 - (1-c.guessed)*(1-c.read) }

// grounded says that readings gave a good part of the votes. A guess that a
// passage of no relevance merely echoes is still a guess.
func (c candidate) grounded() bool { return c.read > c.prior/2 }

func newBallot(guess Guess, weight float64) *ballot {
	return &ballot{{text: guess.Answer, stem: key(guess.Answer), guessed: guess.Confidence, prior: weight * guess.Confidence}}
}

func (b *ballot) add(text string, probability float64) {
	stem := key(text)
	if text == "" || stem == key("unanswerable") { // Flan's word for a passage without the answer
		return
	}
	for i := range *b {
		if c := &(*b)[i]; c.stem == stem {
			c.read += probability
			if betterSpelling(text, c.text) {
				c.text = text
			}
			return
		}
	}
	*b = append(*b, candidate{text: text, stem: stem, read: probability})
}

// betterSpelling prefers the shorter of two equal answers, but of a number the
// fuller, with its "$" or "%".
func betterSpelling(text, than string) bool {
	if strings.ContainsAny(text, "0123456789") {
		return len(text) > len(than)
	}
	return !closed(than) && len(text) < len(than)
}

// ranked gives the leader, and the votes of the one behind it.
func (b *ballot) ranked() (leader candidate, second float64) {
	leader = (*b)[0]
	for _, c := range (*b)[1:] {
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
