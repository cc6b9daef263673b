package answer

import (
	"cmp"
	"context"
	"slices"
)

// leastAlone is the joint probability that readings need where the guess may not answer.
const leastAlone = 0.1

// choose reads the passages, weightiest first, until the rest could not change the
// outcome, and puts the winner in result.
func (q *Inquiry) choose(ctx context.Context, hits []hit, groundedOnly bool, result *Result) error {
	votes, weights := q.method.(reader).poll(*q.subject, hits, result.Guess)
	if q.form == WholePassage && giveBest(q.question, hits, weights, result) {
		return nil
	}
	if groundedOnly {
		votes.withoutGuess(leastAlone)
	}
	order, unread := make([]int, len(hits)), 0.0
	for i, w := range weights {
		order[i], unread = i, unread+w
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	for n, i := range order {
		if weights[i] == 0 || n > 0 && votes.margin() > unread {
			break
		}
		reading, err := q.read(ctx, hits[i], groundedOnly)
		if err != nil {
			return err
		}
		if unread -= weights[i]; reading.Text == "" {
			continue
		}
		quoted := quote(q.question, hits[i], reading.Text)
		result.Passages[i].Answer = quoted.text
		votes.add(quoted, weights[i]*reading.Probability, hits[i])
	}
	winner, _ := votes.ranked()
	result.Answer, result.Confidence = winner.text, winner.confidence()
	if result.Grounded = winner.grounded(); result.Grounded {
		result.Support = winner.support
	}
	return nil
}

func (q *Inquiry) read(ctx context.Context, h hit, groundedOnly bool) (reading Generation, err error) {
	key := readingKey{h.key(), h.focused(), groundedOnly}
	reading, ok := q.readings[key]
	if !ok {
		if reading, err = q.method.(reader).read(ctx, *q.subject, h, groundedOnly); err == nil {
			q.readings[key] = reading
		}
	}
	return reading, err
}
